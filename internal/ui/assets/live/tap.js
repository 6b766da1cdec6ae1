import { parseExactly, Refusal, request } from "../api.js";
import { button, errorBox, fill, h, icon, options, write } from "../dom.js";
import { json } from "../format.js";

const mostKept = 200;

/** The fields of an event, as paths with their values. @param {unknown} value @param {string} path @returns {[string, string][]} */
function fields(value, path = "") {
  if (!value || typeof value !== "object" || Array.isArray(value) || "rawJSON" in value) return [[path, typeof value === "string" ? value : JSON.stringify(value)]];
  return Object.entries(value).flatMap(([key, inner]) => fields(inner, path ? `${path}.${key}` : key));
}

/** The panel that shows samples of the events on an edge. */
export class TapPanel {
  /** What is being tapped, as one text, and the means to stop. */
  key = "";
  stream = new AbortController();
  paused = false;
  title = h("h2");
  note = h("small", { role: "status" });
  problem = h("div");
  list = h("div", { class: "samples" });
  filter = h("input", { type: "search", placeholder: "Only samples that contain…", "aria-label": "Filter the samples", input: () => this.sift() });
  rate = h("select", { "aria-label": "Samples a second", change: () => this.connect() }, options(["1", "5", "20", "100"].map((n) => [n, `${n}/s`]), "5"));
  pause = button("Pause", () => this.setPaused(!this.paused));
  query = { pipeline: "", vertex: "", to: "" };

  /** @param {(line: string) => void} trace Shows the trace of a line. */
  constructor(trace) {
    this.trace = trace;
    this.controls = h("div", { class: "row controls" }, this.filter, this.rate, this.pause, button("Clear", () => fill(this.list)));
    this.root = h("div", { class: "tap" }, h("div", { class: "heading" }, icon("output"), h("div", {}, this.title, this.note)), this.controls, this.problem, this.list);
  }

  /** Taps a vertex, or with vertex "" nothing. @param {typeof this.query} query @param {string} instance The run of the pipeline. */
  follow(query, instance) {
    const key = JSON.stringify([query, instance]);
    if (key === this.key) return;
    if (JSON.stringify(query) !== JSON.stringify(this.query)) fill(this.list);
    Object.assign(this, { key, query });
    write(this.title, query.to ? `${query.vertex} → ${query.to}` : query.vertex || "Tap");
    this.controls.hidden = !query.vertex;
    this.setPaused(false);
  }

  /** @param {boolean} paused */
  setPaused(paused) {
    this.paused = paused;
    write(this.pause, paused ? "Resume" : "Pause");
    this.connect();
  }

  async connect() {
    this.stream.abort();
    const { signal } = (this.stream = new AbortController());
    fill(this.problem);
    write(this.note, !this.query.vertex ? "Click an edge or a vertex to see samples of its events." : this.paused ? "Paused" : "Waiting for events…");
    if (!this.query.vertex || this.paused) return;
    try {
      const response = await request("../_sluice/tap", { ...this.query, rate: this.rate.value }, { signal });
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", chunk; (chunk = await reader?.read()) && !chunk.done && !signal.aborted;) {
        const lines = (rest + chunk.value).split("\n");
        rest = lines.pop() ?? "";
        for (const line of lines) this.add(parseExactly(line));
      }
      if (!signal.aborted) write(this.note, "The pipeline has ended.");
    } catch (error) {
      if (signal.aborted) return;
      write(this.note, "Not connected");
      if (error instanceof Refusal) fill(this.problem, errorBox(error));
      else setTimeout(() => signal.aborted || this.connect(), 2000);
    }
  }

  /** @param {{from: string, to: string, event: Record<string, any>}} sample */
  add({ from, to, event }) {
    write(this.note, "Live samples, newest first. Opening one pauses them.");
    const line = [event.event?.original, event.message].find((text) => typeof text === "string");
    const all = fields(event);
    const text = all.map((field) => field.join("=")).join(" ").toLowerCase();
    if (!text.includes(this.filter.value.toLowerCase())) return;
    const dull = (/** @type {string} */ name) => Number(/^(@|host\b|event\.original|user_agent\b)/.test(name)) - Number(name === "message" || name === "tags");
    const open = () => {
      if (!this.paused) this.setPaused(true);
      if (row.children.length === 1) row.append(json(event), line ? button("Trace this line", () => this.trace(line)) : "");
    };
    const row = h("details", { "data-text": text }, h("summary", { click: open },
      h("time", {}, new Date().toLocaleTimeString("en-GB")),
      h("span", {}, !this.query.to && to !== from && h("em", {}, `→ ${to} `),
        all.sort(([a], [b]) => dull(a) - dull(b)).slice(0, 12).flatMap(([name, value]) => [h("span", { class: "key", title: name }, `${name.split(".").pop()}=`), `${value.slice(0, 300)} `]))));
    this.list.prepend(row);
    while (this.list.children.length > mostKept) this.list.lastChild?.remove();
  }

  sift() {
    for (const row of this.list.querySelectorAll("details")) row.hidden = !row.dataset.text?.includes(this.filter.value.toLowerCase());
  }
}
