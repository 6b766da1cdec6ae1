/** @import { Entry, Plugin, Problem, Result, Value, Vertex } from "../types.js" */
import { errorBox, fill, h, pill, set } from "../dom.js";
import { missCard } from "../live/steps.js";
import { textValue } from "./values.js";

const mostLines = 20;

/** The fields that a grok matches. Its match is a hash, or a list of keys and values. @param {Vertex} grok */
function fieldsOf(grok) {
  const match = grok.options.find((option) => option.key === "match")?.value;
  const keys = match?.entries?.map((entry) => entry.key) ?? match?.items?.filter((_, i) => i % 2 === 0).map((item) => item.text ?? "") ?? [];
  return [...new Set(keys)].filter(Boolean);
}

/** @param {string} field */
const isMessage = (field) => field === "message" || field === "[message]";

/**
 * A graph that puts each line into the grok's fields, and does nothing else but match. So the rest of
 * the draft may be unfinished or wrong.
 * @param {Vertex} grok @param {Plugin | undefined} plugin @returns {Vertex[]}
 */
function alone(grok, plugin) {
  const unwanted = ["patterns_dir", "tag_on_failure", ...(plugin?.options ?? []).filter((option) => option.common).map((option) => option.name)];
  const kept = grok.options.filter(({ key }) => key === "ecs_compatibility" || !unwanted.includes(key));
  /** @type {Value} */
  const copies = { kind: "map", entries: fieldsOf(grok).filter((field) => !isMessage(field)).map((key) => ({ key, value: textValue("%{message}") })) };
  /** @type {(id: string, component: string, options: Entry[], to: string[]) => Vertex} */
  const vertex = (id, component, options, to) => ({ id, component, options, to, arms: [], shards: [] });
  return [
    vertex("in", "input-stdin", [], ["fill"]), vertex("fill", "filter-mutate", [{ key: "replace", value: copies }], ["grok"]),
    vertex("grok", grok.component, kept, ["out"]), vertex("out", "output-null", [], []),
  ];
}

/** @param {Result} result */
function lineCard({ line, steps, error }) {
  const step = steps?.find((one) => one.vertex === "grok");
  const card = (/** @type {import("../dom.js").Child[]} */ ...parts) => h("div", { class: "tried" }, parts);
  const heading = (/** @type {HTMLElement} */ verdict) => h("div", { class: "row" }, verdict, h("code", { title: line }, line));
  if (!step || error) return card(heading(pill("", "not tried")), errorBox(error ?? "The line gave no event."));
  if (step.skipped) return card(heading(pill("", "not tried")), h("p", {}, `Not run: ${step.skipped}.`));
  if (step.failed) return card(heading(pill("bad", "no match")), step.error && errorBox(step.error), ...(step.misses ?? []).map(missCard));
  const captures = (step.changes ?? []).flatMap(({ field, after }) => [h("dt", { class: "key" }, field), h("dd", {}, JSON.stringify(after))]);
  return card(heading(pill("good", "match")), captures.length ? h("dl", {}, captures) : h("p", { class: "soft" }, "It captures nothing."));
}

/** Shows what a grok makes of sample lines, while its patterns are typed. */
export class GrokPreview {
  /** @type {{grok: Vertex, plugin?: Plugin} | undefined} */
  shown;
  /** The samples for fields other than message, by field. @type {Map<string, string>} */
  samples = new Map();
  /** Ends the latest run. */
  running = new AbortController();
  timer = 0;
  title = h("b");
  results = h("div", { class: "rows", "aria-live": "polite" });
  text = h("textarea", { rows: 2, spellcheck: "false", "aria-label": "Lines to match", placeholder: "Paste a few, to see what the patterns capture", input: () => this.typed() });
  root = h("div", { class: "field preview" }, this.title, this.text, this.results);

  /**
   * @param {HTMLTextAreaElement} lines The sample lines of the whole draft, which are those of message too.
   * @param {(vertices: Vertex[], lines: string[], signal: AbortSignal) => Promise<{results: Result[] | null, problems: Problem[]}>} run
   */
  constructor(lines, run) {
    this.lines = lines;
    this.run = run;
  }

  field() {
    return (this.shown && fieldsOf(this.shown.grok)[0]) || "message";
  }

  /** @param {{grok: Vertex, plugin?: Plugin} | undefined} shown */
  show(shown) {
    if (shown?.grok.id !== this.shown?.grok.id) fill(this.results);
    this.shown = shown;
    this.refresh();
  }

  typed() {
    if (isMessage(this.field())) {
      this.lines.value = this.text.value;
      this.lines.dispatchEvent(new Event("input"));
    } else {
      this.samples.set(this.field(), this.text.value);
    }
    this.refresh();
  }

  /** Tries the lines again, once the typing pauses. */
  refresh() {
    clearTimeout(this.timer);
    this.running.abort();
    if (!this.shown) return;
    const field = this.field();
    const text = isMessage(field) ? this.lines.value : this.samples.get(field) ?? this.text.value;
    if (text !== this.text.value) this.text.value = text;
    this.title.textContent = `Sample lines, as the text of ${field}`;
    set(this.results, "aria-busy", "true");
    const { grok, plugin } = this.shown;
    const { signal } = (this.running = new AbortController());
    this.timer = setTimeout(async () => {
      const parts = await this.outcome(grok, plugin, signal).catch((error) => [errorBox(error)]);
      if (signal.aborted) return;
      fill(this.results, parts);
      set(this.results, "aria-busy", "false");
    }, 150);
  }

  /** @param {Vertex} grok @param {Plugin | undefined} plugin @param {AbortSignal} signal */
  async outcome(grok, plugin, signal) {
    const lines = this.text.value.split("\n").filter(Boolean);
    const remark = (/** @type {string} */ text) => h("p", { class: "soft" }, text);
    if (!lines.length) return [];
    if (!fieldsOf(grok).length) return [remark("Add a pair to match: a field such as message, and a pattern.")];
    const { results, problems } = await this.run(alone(grok, plugin), lines.slice(0, mostLines), signal);
    const wrong = problems.find((problem) => problem.severity === "error");
    return [
      grok.options.some((option) => option.key === "patterns_dir") && remark("The patterns in patterns_dir are out of reach here. To try one, put it in pattern_definitions."),
      wrong && remark(`Not tried: ${wrong.message}.`),
      ...(results ?? []).map(lineCard),
      lines.length > mostLines && remark(`Only the first ${mostLines} lines are tried.`),
    ];
  }
}
