/** @import { Sample } from "../types.js" */
/** @import { Field } from "./filter.js" */
import { get, parseExactly, Refusal } from "../api.js";
import { button, copyButton, errorBox, fill, h, icon, options, patch, write } from "../dom.js";
import { clock, json } from "../format.js";
import { describe, fieldsOf, matches, parseFilter } from "./filter.js";

/** So many samples are kept that pass the filter, and so many that do not. */
const mostKept = 200;
const mostFields = 12;
/** The milliseconds between two requests for samples, and after one that failed. */
const interval = 300, retry = 1000;

/** Orders the fields of a sample's summary: the telling ones come first. @param {Field} field */
function dullness({ keys }) {
  const name = keys.join(".");
  if (name === "message" || name === "tags") return -1;
  return Number(/^(@|host\b|event\.original|user_agent\b)/.test(name));
}

/** The panel that shows samples of the events on an edge. */
export class TapPanel {
  query = { pipeline: "", vertex: "", to: "" };
  /** The name by which the server knows this page's tap. */
  viewer = Math.random().toString(36).slice(2);
  /** Counts connections, so that only the latest goes on. */
  turn = 0;
  paused = false;
  /** The newest first. @type {{fields: Field[], row: HTMLElement}[]} */
  samples = [];
  terms = parseFilter("");
  /** How many events have gone by since the filter was last changed. */
  passed = 0;
  title = h("h2");
  note = h("small", { role: "status" });
  problem = h("div");
  nothing = h("div", { role: "status" });
  list = h("div", { class: "samples" });
  filter = h("input", {
    type: "search", placeholder: "Words, or host.name=web1", "aria-label": "Filter the samples", spellcheck: "false", input: () => this.sift(),
  });
  rate = h("select", { "aria-label": "Samples a second", change: () => this.connect() }, options(["1", "5", "20", "100"].map((n) => [n, `${n}/s`]), "5"));
  pause = button("Pause", () => this.setPaused(!this.paused));

  /** @param {(sample: Sample) => void} trace Shows the route of a sample. */
  constructor(trace) {
    this.trace = trace;
    this.controls = h("div", { class: "row controls" }, this.filter, this.rate, this.pause, button("Clear", () => this.clear()));
    this.root = h("div", { class: "tap" }, h("div", { class: "heading" }, icon("output"), h("div", {}, this.title, this.note)),
      this.controls, this.problem, this.nothing, this.list);
    this.root.hidden = true;
  }

  /**
   * Taps a vertex, or with vertex "" nothing. A tap that is only out of sight keeps its samples and
   * stays paused, so that Back from a trace finds it as it was.
   * @param {typeof this.query} query @param {boolean} shown
   */
  follow(query, shown) {
    const hidden = this.root.hidden;
    this.root.hidden = !shown;
    if (shown && JSON.stringify(query) !== JSON.stringify(this.query)) {
      this.query = query;
      this.clear();
      write(this.title, query.to ? `${query.vertex} → ${query.to}` : query.vertex || "Tap");
      this.controls.hidden = !query.vertex;
      this.setPaused(false);
    } else if (hidden !== this.root.hidden) this.connect();
  }

  /** @param {boolean} paused */
  setPaused(paused) {
    this.paused = paused;
    write(this.pause, paused ? "Resume" : "Pause");
    this.connect();
  }

  /** Asks for samples again and again, until it is called anew. The server follows reloads. */
  async connect() {
    const turn = ++this.turn;
    fill(this.problem);
    write(this.note, !this.query.vertex ? "Click an edge or a vertex to see samples of its events." : this.paused ? "Paused" : "Connecting…");
    if (!this.query.vertex || this.paused || this.root.hidden) return;
    while (turn === this.turn) {
      const wait = await this.fetchSamples(turn);
      await new Promise((resume) => setTimeout(resume, wait));
    }
  }

  /** Returns how long to wait before asking again. @param {number} turn */
  async fetchSamples(turn) {
    try {
      const fields = JSON.stringify(this.terms.filter((term) => term.field));
      /** @type {{samples: Sample[], passed: number, ended: boolean}} */
      const { samples, passed, ended } = await get("tap", { ...this.query, rate: this.rate.value, fields, viewer: this.viewer, turn: String(turn) });
      if (turn !== this.turn) return 0;
      this.passed += passed;
      for (const sample of samples) this.add(sample);
      this.trim();
      fill(this.problem);
      const flowing = this.samples.length || this.passed ? "Live samples, newest first. Opening one pauses them." : "Waiting for events…";
      write(this.note, ended ? "The pipeline has stopped, or is reloading." : flowing);
      return interval;
    } catch (error) {
      if (turn !== this.turn) return 0;
      write(this.note, "Not connected");
      patch(this.problem, error instanceof Refusal && errorBox(error));
      return retry;
    }
  }

  /** @param {Sample} sample */
  add(sample) {
    const event = parseExactly(sample.event);
    const fields = fieldsOf(event).sort((a, b) => dullness(a) - dullness(b));
    const open = () => {
      if (!this.paused) this.setPaused(true);
      if (row.children.length > 1) return;
      row.append(h("div", { class: "row" }, button("Trace this line", () => this.trace(sample)), copyButton("Copy", () => sample.event)), json(event));
    };
    const summary = fields.slice(0, mostFields).flatMap(({ keys, text }) => [h("span", { class: "key" }, `${keys.join(".")}=`), `${text.slice(0, 300)} `]);
    const row = h("details", { hidden: !matches(fields, this.terms) },
      h("summary", { click: open }, h("time", {}, clock(sample.at)),
        h("span", {}, !this.query.to && sample.to !== sample.from && h("em", {}, `→ ${sample.to} `), summary)));
    this.list.prepend(row);
    this.samples.unshift({ fields, row });
  }

  /** Drops the oldest samples, and says so if the filter hides all the others. */
  trim() {
    const kept = { shown: 0, hidden: 0 };
    this.samples = this.samples.filter(({ row }) => {
      const keep = ++kept[row.hidden ? "hidden" : "shown"] <= mostKept;
      if (!keep) row.remove();
      return keep;
    });
    const words = this.terms.some((term) => !term.field);
    const none = `Nothing matches so far. The filter asks that ${describe(this.terms)}.` +
      (words ? " Words are sought only in the samples; to catch a rare event, write field=value." : "");
    patch(this.nothing, this.terms.length > 0 && !kept.shown && (kept.hidden > 0 || this.passed > 0) && h("p", { class: "notice" }, none));
  }

  sift() {
    this.terms = parseFilter(this.filter.value);
    this.passed = 0;
    for (const { fields, row } of this.samples) row.hidden = !matches(fields, this.terms);
    this.trim();
  }

  clear() {
    this.samples = [];
    this.passed = 0;
    fill(this.list);
    fill(this.nothing);
  }
}
