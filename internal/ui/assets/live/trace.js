/** @import { Result } from "../types.js" */
import { button, errorBox, fill, h, options, patch } from "../dom.js";
import { keep, recall } from "../place.js";
import { Route, stepList } from "./steps.js";

/**
 * @typedef {object} Owner
 * @property {(samples: {input: string, lines: string[], live: boolean}) => Promise<Result[]>} run
 * @property {(result: Result | undefined) => void} shown Called when the route changes.
 * @property {(id: string) => void} select
 */

/** A form for sample lines, and the steps that they took. The trace and the editor each have one. */
export class TracePanel {
  /** @type {Route | undefined} */
  route;
  /** Counts runs, so that only the latest is shown. */
  turn = 0;
  input = h("select", { "aria-label": "The input that reads the lines" });
  results = h("div", { "aria-live": "polite" });

  /** @param {string} verb @param {string} note @param {Owner} owner */
  constructor(verb, note, owner) {
    this.owner = owner;
    this.text = h("textarea", {
      rows: 4, spellcheck: "false", placeholder: "Paste a log line, or several", "aria-label": "Sample lines",
      input: () => keep("sessionStorage", verb, this.text.value),
      keydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && this.run(),
    }, recall("sessionStorage", verb));
    this.root = h("div", { class: "trace" },
      h("section", {}, this.text, h("div", { class: "row" }, h("small", { class: "spacer" }, note), this.input, button(verb, () => this.run(), { class: "primary", title: "Ctrl+Enter" }))),
      this.results);
  }

  /** @param {string[]} ids */
  setInputs(ids) {
    patch(this.input, options(ids.map((id) => [id, id]), ""));
    this.input.hidden = ids.length < 2;
  }

  clear() {
    this.turn++;
    this.route = undefined;
    fill(this.results);
  }

  /** @param {boolean} live Whether this one run may call other systems. */
  async run(live = false) {
    const turn = ++this.turn;
    try {
      const results = await this.owner.run({ input: this.input.value, lines: this.text.value.split(/\r?\n/).filter(Boolean), live });
      if (turn === this.turn) this.show(results, 0);
    } catch (error) {
      if (turn !== this.turn) return;
      this.show([], 0);
      fill(this.results, h("section", {}, errorBox(error)));
    }
  }

  /** Names the filters that were left out for the world's sake, and offers to run them. @param {Result[]} results */
  withheld(results) {
    const steps = results.flatMap((result) => result.steps ?? []).filter((step) => step.withheld);
    const ids = [...new Set(steps.map((step) => step.vertex))];
    return ids.length > 0 && h("section", { class: "withheld" },
      h("p", { class: "notice warn" }, `Skipped ${ids.join(", ")}. A trace does not call other systems or run a real Ruby unless you ask, since that uses the pipeline's credentials and may change things.`),
      button("Trace again, and run them for real", () => this.run(true)));
  }

  /** @param {Result[]} results @param {number} chosen */
  show(results, chosen) {
    const result = results.at(chosen);
    this.route = result && new Route(result);
    const tab = (/** @type {Result} */ one, /** @type {number} */ i) => button(`${i + 1}${one.steps?.some((step) => step.failed) ? " ■" : ""}`, () => {
      this.show(results, i);
      this.results.querySelectorAll("button")[i].focus();
    }, { "aria-pressed": String(i === chosen), title: one.line });
    fill(this.results, this.withheld(results), result && h("section", {},
      results.length > 1 && h("div", { class: "row lines" }, h("small", {}, "Event"), results.map(tab)), stepList(result, this.owner.select)));
    this.owner.shown(result);
  }
}
