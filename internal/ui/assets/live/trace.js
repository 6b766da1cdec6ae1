/** @import { Origin, Result, Sample } from "../types.js" */
import { button, errorBox, fill, h, options, patch, set } from "../dom.js";
import { clock } from "../format.js";
import { keep, recall } from "../place.js";
import { Route, stepList } from "./steps.js";

/**
 * @typedef {object} Owner
 * @property {(samples: {input?: string, lines?: string[], tapped?: Origin, live: boolean}, signal: AbortSignal) => Promise<Result[]>} run
 * @property {(result: Result | undefined) => void} shown Called when the route changes.
 * @property {(id: string, pipeline?: string) => void} select The pipeline is given for a step beyond a link.
 */

/** A form for sample lines, and the steps that they took. The trace and the editor each have one. */
export class TracePanel {
  /** @type {Route | undefined} */
  route;
  /** The tapped event that is traced in place of the form's lines. @type {Sample | undefined} */
  sample;
  /** Ends the run that is under way. */
  running = new AbortController();
  input = h("select", { "aria-label": "The input that reads the lines" });
  tapped = h("section", { class: "tapped", hidden: true });
  progress = h("section", { class: "working", role: "status", hidden: true },
    h("div", { class: "row" }, h("span", { class: "spinner" }), h("span", { class: "spacer" }, "Tracing…"), button("Cancel", () => this.cancel())));
  results = h("div", { class: "traced", "aria-live": "polite" });

  /** @param {string} verb @param {string} note @param {Owner} owner */
  constructor(verb, note, owner) {
    this.owner = owner;
    this.text = h("textarea", {
      rows: 4, spellcheck: "false", placeholder: "Paste a log line, or several", "aria-label": "Sample lines",
      input: () => keep("sessionStorage", verb, this.text.value),
      keydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && this.run(),
    }, recall("sessionStorage", verb));
    this.form = h("section", {}, this.text,
      h("div", { class: "row controls" }, h("small", { class: "spacer" }, note), this.input, button(verb, () => this.run(), { class: "primary", title: "Ctrl+Enter" })));
    this.root = h("div", { class: "trace" }, this.form, this.tapped, this.progress, this.results);
  }

  /** @param {string[]} ids */
  setInputs(ids) {
    const chosen = this.input.value;
    patch(this.input, options(ids.map((id) => [id, id]), ""));
    this.input.value = ids.includes(chosen) ? chosen : ids[0];
    this.input.hidden = ids.length < 2;
  }

  /** Ends any run, and goes back to the empty form. */
  clear() {
    this.stop();
    this.route = undefined;
    this.sample = undefined;
    this.form.hidden = false;
    this.tapped.hidden = true;
    fill(this.results);
  }

  stop() {
    this.running.abort();
    this.setWorking(false);
  }

  cancel() {
    this.stop();
    this.show([], 0);
    fill(this.results, h("section", {}, h("p", { class: "soft" }, "The trace was cancelled.")));
  }

  /** @param {boolean} working */
  setWorking(working) {
    this.progress.hidden = !working;
    set(this.results, "data-working", String(working));
  }

  /** Traces a tapped event. @param {Sample} sample @param {boolean} fromInput Whether its origin is an input. */
  follow(sample, fromInput) {
    this.clear();
    const { from, to, at, origin } = sample;
    const back = () => {
      this.clear();
      this.owner.shown(undefined);
      this.text.focus();
    };
    const start = fromInput ? ["It came by the input ", h("b", {}, origin.from), ". A copy of the filters runs it again from there."]
      : ["The trace starts at ", h("b", {}, origin.from), ". The event was under way before the tap began, or a filter made it, so its earlier form is not known."];
    fill(this.tapped, h("div", { class: "row" }, h("h2", { class: "spacer" }, "A tapped event"), button("Trace other lines", back)),
      h("p", {}, `Tapped at ${clock(at)} on `, h("b", {}, from === to ? from : `${from} → ${to}`), ". ", start));
    this.sample = sample;
    this.form.hidden = true;
    this.tapped.hidden = false;
    this.run();
  }

  /** @param {boolean} live Whether this one run may call other systems. */
  async run(live = false) {
    this.running.abort();
    this.running = new AbortController();
    const { signal } = this.running;
    const samples = this.sample ? { tapped: this.sample.origin } : { input: this.input.value, lines: this.text.value.split(/\r?\n/).filter(Boolean) };
    this.setWorking(true);
    try {
      const results = await this.owner.run({ ...samples, live }, signal);
      if (signal.aborted) return;
      this.show(results, 0);
      if (!results.length) fill(this.results, h("section", { class: "soft" }, samples.lines?.length ? "The input made no event of these lines." : "Paste a line first."));
    } catch (error) {
      if (signal.aborted) return;
      this.show([], 0);
      fill(this.results, h("section", {}, errorBox(error)));
    }
    this.setWorking(false);
  }

  /** Names the filters that were left out for the world's sake, and offers to run them. @param {Result[]} results */
  withheld(results) {
    const steps = results.flatMap((result) => result.steps ?? []).filter((step) => step.withheld);
    const ids = [...new Set(steps.map((step) => step.vertex))];
    return ids.length > 0 && h("section", { class: "withheld" },
      h("p", { class: "notice warn" }, `Skipped ${ids.join(", ")}. A trace does not call other systems or run a real Ruby unless you ask, since that uses the pipeline's credentials and may change things.`),
      button("Trace again, and run them for real", () => this.run(true)));
  }

  /** Warns if the copy of a tapped event did not come to where the event was tapped. @param {Result[]} results */
  strayed(results) {
    if (!this.sample || !results.length) return false;
    const { from, to } = this.sample;
    const steps = results.flatMap((result) => result.steps ?? []).filter((step) => !step.pipeline);
    if (steps.some((step) => step.vertex === from && (from === to || step.to?.includes(to)))) return false;
    return h("section", { class: "strayed" }, h("p", { class: "notice warn" },
      `The real event went to ${to}, and this copy did not. A filter was skipped, depends on chance, time or earlier events, or has changed since.`));
  }

  /** @param {Result[]} results @param {number} chosen */
  show(results, chosen) {
    const result = results.at(chosen);
    this.route = result && new Route(result);
    const tab = (/** @type {Result} */ one, /** @type {number} */ i) => button(`${i + 1}${one.steps?.some((step) => step.failed) ? " ■" : ""}`, () => {
      this.show(results, i);
      /** @type {HTMLElement} */ (this.results.querySelectorAll(".lines button")[i]).focus();
    }, { "aria-pressed": String(i === chosen), title: one.line });
    fill(this.results, this.strayed(results), this.withheld(results), result && h("section", {},
      results.length > 1 && h("div", { class: "row lines" }, h("small", {}, "Event"), results.map(tab)), stepList(result, this.owner.select)));
    this.owner.shown(result);
  }
}
