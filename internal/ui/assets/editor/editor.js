/** @import { Member } from "../graph/model.js" */
/** @import { BoxLook } from "../graph/shapes.js" */
/** @import { Feed } from "../live/feed.js" */
/** @import { Plugin, Problem, Syntax, Vertex } from "../types.js" */
import { get, post } from "../api.js";
import { button, errorBox, fill, h, iconButton, pill, set, typing } from "../dom.js";
import { count } from "../format.js";
import { Canvas } from "../graph/canvas.js";
import { TracePanel } from "../live/trace.js";
import { exportDialog, pasteDialog } from "./dialogs.js";
import { Draft } from "./draft.js";
import { vertexForm } from "./form.js";
import { palette } from "./palette.js";

const mostProblems = 50;

/** @param {Problem} problem */
const sentence = ({ message, hint }) => (hint ? `${message}; ${hint}` : message);
/** @param {Problem} problem */
const toneOf = (problem) => (problem.severity === "error" ? "bad" : "warn");

/** Builds a graph to export. The server only checks and tries it, in a sandbox. */
export class Editor {
  /** @type {Plugin[]} */
  plugins = [];
  /** @type {Syntax[]} */
  syntaxes = [];
  /** @type {Problem[]} */
  problems = [];
  /** @type {Map<string | undefined, Problem[]>} */
  problemsByVertex = new Map();
  started = false;
  /** Whether the next drawing is of another graph, and not an edit. */
  fresh = true;
  /** Whether the side panel is for trying lines, and not the form. */
  trying = false;
  selected = "";
  timer = 0;
  draft = new Draft(() => this.changed());
  palette = h("nav", { class: "palette", "aria-label": "Plugins" });
  form = h("div", { class: "form" });
  verdict = h("div", { class: "problems", role: "status" });
  undo = iconButton("undo", "Undo (Ctrl+Z)", () => this.travel(true));
  redo = iconButton("redo", "Redo (Ctrl+Shift+Z)", () => this.travel(false));
  tabs = ["Vertex", "Try lines"].map((name, i) => button(name, () => this.showTab(i === 1)));

  /** @param {Feed} feed */
  constructor(feed) {
    this.feed = feed;
    this.canvas = new Canvas({
      box: (members) => this.route()?.box(members) ?? this.look(members),
      wire: (wire) => this.route()?.wire(wire) ?? {},
      select: (id) => this.select(id),
      selectEdge: (from) => this.select(from),
      connect: (from, to) => {
        this.draft.connect(from, to);
        this.select(from);
      },
    });
    this.trial = new TracePanel("Try", "Files, the network and the environment are out of reach here.", {
      run: async (samples) => {
        const { results, problems } = await post("try", { vertices: this.draft.vertices, ...samples }, this.pipeline());
        if (problems.some((/** @type {Problem} */ problem) => problem.severity === "error")) throw new Error("Mend the errors first.");
        return results ?? [];
      },
      shown: () => this.canvas.paint(),
      select: (id) => this.select(id),
    });
    const running = () => this.start(feed.graph?.vertices ?? []);
    const paste = () => pasteDialog(this.pipeline(), (vertices) => this.start(vertices));
    this.welcome = h("div", { class: "welcome" }, h("h2", {}, "Draft a pipeline"),
      h("p", { class: "soft" }, "Add an input from the list, or start from a config. You export the result: the running process never changes."),
      h("div", { class: "row" }, button("Copy the running graph", running, { class: "primary" }), button("Paste a config", paste)));
    this.canvas.root.append(this.welcome);
    this.root = h("main", { class: "editor", keydown: (event) => this.onKey(event) }, this.palette,
      h("div", { class: "stage" },
        h("div", { class: "row bar" }, h("small", {}, "Start from"),
          h("div", { class: "joined" }, button("Running graph", running), button("Pasted config", paste), button("Nothing", () => this.start([]))),
          h("div", { class: "joined" }, this.undo, this.redo), h("span", { class: "spacer" }),
          button("Export", () => exportDialog(this.syntaxes, this.pipeline(), this.draft.vertices, this.problems.filter((p) => p.severity === "error").length), { class: "primary" })),
        this.canvas.root, this.verdict),
      h("aside", { "aria-label": "Details" }, h("div", { class: "tabs" }, this.tabs), this.form, this.trial.root));
  }

  pipeline() {
    return this.feed.reading?.id ?? "";
  }

  route() {
    return this.trying ? this.trial.route : undefined;
  }

  /** Loads the editor when it is first shown. */
  async render() {
    if (this.started) return;
    this.started = true;
    try {
      [this.plugins, this.syntaxes] = await Promise.all([get("plugins"), get("syntaxes")]);
    } catch (error) {
      this.started = false;
      return fill(this.verdict, errorBox(error));
    }
    fill(this.palette, palette(this.plugins, (component) => this.select(this.draft.add(component, this.selected))));
    this.changed();
    this.select("");
  }

  /** @param {Vertex[]} vertices */
  start(vertices) {
    this.fresh = true;
    this.draft.replace(vertices);
    this.select("");
  }

  /** @param {boolean} back */
  travel(back) {
    const before = this.draft.model.members.size;
    this.draft.travel(back);
    this.fresh ||= this.draft.model.members.size > 2 * before;
    this.drawForm();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (typing(event)) return;
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") this.travel(!event.shiftKey);
    else if (event.target === this.canvas.surface && (event.key === "Delete" || event.key === "Backspace")) {
      this.draft.remove(this.canvas.cursor);
      this.select("");
    } else return;
    event.preventDefault();
  }

  /** Draws and checks the draft, once the changes pause. */
  changed() {
    this.undo.disabled = !this.draft.past.length;
    this.redo.disabled = !this.draft.future.length;
    this.welcome.hidden = this.draft.vertices.length > 0;
    set(this.verdict, "aria-busy", "true");
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.check(), this.draft.source ? 250 : 0);
  }

  async check() {
    const { vertices, model, saved } = this.draft;
    const drawn = this.canvas.show(model, !this.fresh);
    this.fresh = false;
    this.trial.setInputs([...model.members.values()].filter((member) => member.kind === "input").map((member) => member.id));
    await drawn;
    try {
      /** @type {{problems: Problem[]}} */
      const { problems } = vertices.length ? await post("try", { vertices }, this.pipeline()) : { problems: [] };
      if (saved !== this.draft.saved) return;
      this.problems = problems.filter((problem) => problem.severity !== "info").sort((a, b) => a.severity.localeCompare(b.severity));
      this.problemsByVertex = Map.groupBy(this.problems, (problem) => problem.vertex);
      this.drawProblems();
      if (this.trial.results.hasChildNodes()) this.trial.run();
    } catch (error) {
      fill(this.verdict, errorBox(error));
    }
    set(this.verdict, "aria-busy", "false");
  }

  /** @param {Member[]} members @returns {BoxLook} */
  look(members) {
    const problems = members.flatMap((member) => this.problemsByVertex.get(member.id) ?? []);
    const errors = problems.filter((problem) => problem.severity === "error").length;
    if (errors) return { tone: "bad", badge: count(errors, "error") };
    return problems.length ? { tone: "warn", badge: count(problems.length, "warning") } : {};
  }

  drawProblems() {
    const { problems } = this;
    fill(this.verdict, this.draft.vertices.length > 0 && !problems.length && h("div", { class: "row" }, pill("good", "No problems")),
      problems.slice(0, mostProblems).map((problem) => h("div", { class: "row" }, pill(toneOf(problem), problem.severity),
        problem.vertex && button(problem.vertex, () => this.select(problem.vertex ?? ""), { class: "link" }), h("span", {}, sentence(problem)))),
      problems.length > mostProblems && h("small", {}, `and ${problems.length - mostProblems} more`));
    this.annotateForm();
    this.canvas.paint();
  }

  /** Puts each problem of the selected vertex under the option that it is about. */
  annotateForm() {
    const problems = this.problemsByVertex.get(this.selected) ?? [];
    for (const field of this.form.querySelectorAll("[data-option]")) {
      const own = field.closest(".nested") ? [] : problems.filter((problem) => (problem.option ?? "") === field.getAttribute("data-option"));
      fill(field.querySelector(":scope > .said") ?? h("div"), own.map((problem) => h("p", { class: `notice ${toneOf(problem)}` }, sentence(problem))));
    }
  }

  /** @param {string} id */
  select(id) {
    if (id !== this.selected) fill(this.form);
    this.canvas.select((this.selected = id));
    this.drawForm();
    this.showTab(false);
  }

  /** @param {boolean} trying */
  showTab(trying) {
    this.form.hidden = this.trying = trying;
    this.trial.root.hidden = !trying;
    this.tabs.forEach((tab, i) => set(tab, "aria-pressed", String(trying === (i === 1))));
    this.canvas.paint();
  }

  /** Makes the form anew, and keeps the user's place in it. */
  drawForm() {
    const { draft, form } = this;
    const member = draft.model.members.get(this.selected);
    const focused = form.contains(document.activeElement) && document.activeElement?.getAttribute("aria-label");
    const opened = [...form.querySelectorAll("details")].filter((details) => details.open).map((details) => details.dataset.name);
    const reshaped = () => {
      draft.commit();
      this.drawForm();
    };
    fill(form, member
      ? vertexForm(member, { draft, plugins: this.plugins, select: (id) => this.select(id), typed: (field) => draft.commit(field), reshaped })
      : h("section", { class: "soft" }, h("p", {}, "Select a vertex to set its options."), h("p", {}, "A plugin that you add goes after the selected vertex."),
        h("p", {}, "To connect two, drag from the dot under one to the other.")));
    for (const details of form.querySelectorAll("details")) details.open = opened.includes(details.dataset.name);
    const again = [...form.querySelectorAll("[aria-label]")].find((element) => element.getAttribute("aria-label") === focused);
    const added = again?.matches(".rows > .link") && again.previousElementSibling?.querySelector("textarea");
    if (added) added.focus();
    else if (again instanceof HTMLElement) again.focus();
    this.annotateForm();
  }
}
