/** @import { Tone } from "../dom.js" */
/** @import { Member } from "../graph/model.js" */
/** @import { BoxLook } from "../graph/shapes.js" */
/** @import { Problem } from "../types.js" */
import { button, fill, h, pill, set } from "../dom.js";
import { count } from "../format.js";

const mostProblems = 50;

/** The grades of a problem, the worst first. @type {{name: string, tone: Tone}[]} */
const grades = [{ name: "error", tone: "bad" }, { name: "warning", tone: "warn" }, { name: "not checked", tone: "" }, { name: "note", tone: "" }];
const [error, warning, unchecked, note] = grades;

/** @param {Problem} problem */
function gradeOf({ severity, code }) {
  if (severity === "info") return code === "unchecked" ? unchecked : note;
  return severity === "error" ? error : warning;
}

/** @param {Problem} problem */
const sentence = ({ message, hint }) => (hint ? `${message}; ${hint}` : message);

/** @param {Problem[]} problems @param {typeof error} grade */
const countOf = (problems, grade) => problems.filter((problem) => gradeOf(problem) === grade).length;

/** What `sluice check` says of a draft: in a list, on the graph, in the form and beside an export. */
export class Verdict {
  /** @type {Problem[]} */
  problems = [];
  /** @type {Map<string | undefined, Problem[]>} */
  byVertex = new Map();
  root = h("div", { class: "problems", role: "status" });

  /** @param {(id: string) => void} select */
  constructor(select) {
    this.select = select;
  }

  /** Says that the draft has changed since it was checked. */
  wait() {
    set(this.root, "aria-busy", "true");
    if (!this.root.hasChildNodes()) fill(this.root, h("p", { class: "soft" }, "Checking…"));
  }

  clear() {
    this.take([]);
    fill(this.root);
    set(this.root, "aria-busy", "false");
  }

  /** @param {Problem[]} problems */
  take(problems) {
    this.problems = problems.toSorted((a, b) => grades.indexOf(gradeOf(a)) - grades.indexOf(gradeOf(b)));
    this.byVertex = Map.groupBy(this.problems, (problem) => problem.vertex);
  }

  /** @param {Problem[]} problems */
  show(problems) {
    this.take(problems);
    set(this.root, "aria-busy", "false");
    const [errors, warnings, left] = [error, warning, unchecked].map((grade) => countOf(problems, grade));
    const row = (/** @type {Problem} */ problem) => h("p", {}, pill(gradeOf(problem).tone, gradeOf(problem).name), " ",
      problem.vertex && button(problem.vertex, () => this.select(problem.vertex ?? ""), { class: "link" }), problem.vertex && ": ", sentence(problem));
    fill(this.root,
      h("p", { class: "summary" }, errors + warnings + left === 0 ? pill("good", "No problems") : [
        errors > 0 && count(errors, "error"), warnings > 0 && count(warnings, "warning"),
        errors + warnings === 0 && "Nothing wrong was found", left > 0 && `${left} not fully checked`,
      ].filter(Boolean).join(" · ")),
      this.problems.slice(0, mostProblems).map(row),
      problems.length > mostProblems && h("small", {}, `and ${problems.length - mostProblems} more`));
  }

  /** The look of a vertex, or of a folded group. @param {Member[]} members @returns {BoxLook} */
  look(members) {
    const problems = members.flatMap((member) => this.byVertex.get(member.id) ?? []);
    for (const grade of [error, warning]) {
      const n = countOf(problems, grade);
      if (n) return { tone: grade.tone, badge: count(n, grade.name) };
    }
    return countOf(problems, unchecked) ? { badge: unchecked.name } : {};
  }

  /** Puts each problem of a vertex under the option that it is about. @param {Element} form @param {string} id */
  annotate(form, id) {
    const fields = [...form.querySelectorAll("[data-option]")].filter((field) => !field.closest(".nested"));
    const names = fields.map((field) => field.getAttribute("data-option"));
    const placed = Map.groupBy(this.byVertex.get(id) ?? [], ({ option }) => (option && names.includes(option) ? option : ""));
    fields.forEach((field, i) => {
      const own = placed.get(names[i] ?? "") ?? [];
      fill(field.querySelector(":scope > .said") ?? h("div"), own.map((problem) => h("p", { class: `notice ${gradeOf(problem).tone}` }, sentence(problem))));
    });
  }

  /** What someone who exports the draft should know. */
  cautions() {
    const hidden = this.problems.filter((problem) => problem.code === "hidden-value");
    const places = [...new Set(hidden.map(({ vertex, option }) => `${option} of ${vertex}`))];
    const errors = countOf(this.problems, error) - hidden.length;
    return [
      places.length > 0 && h("p", { class: "notice bad" },
        `This text has <hidden> in place of secrets, and will not run until you fill them in: ${places.slice(0, 8).join(", ")}${places.length > 8 ? ` and ${places.length - 8} more` : ""}.`),
      errors > 0 && h("p", { class: "notice bad" }, `The draft has ${count(errors, hidden.length ? "other error" : "error")}, so it will not run as it is.`),
      countOf(this.problems, unchecked) > 0 && h("p", { class: "notice warn" }, "Not all of the draft could be checked here. Run sluice check on the export, where it is to run."),
    ];
  }
}
