/** @import { Wire } from "../graph/fold.js" */
/** @import { Feed } from "./feed.js" */
import { post } from "../api.js";
import { h, patch, set } from "../dom.js";
import { rate } from "../format.js";
import { Canvas } from "../graph/canvas.js";
import { go, here } from "../place.js";
import { tones } from "./feed.js";
import { inspector } from "./inspector.js";
import { overview } from "./overview.js";
import { lookOf } from "./signs.js";
import { TapPanel } from "./tap.js";
import { TracePanel } from "./trace.js";

/** The running graph, beside one of three panels: its numbers, a tap or a trace. */
export class LiveView {
  /** The pipeline, the run of it and the vertex that the canvas shows. */
  drawn = { pipeline: "", instance: "", vertex: "" };
  /** The address as of the latest render. */
  place = here();
  alerts = h("div", { class: "alerts", role: "status" });
  numbers = h("div", { class: "numbers" });

  /** @param {Feed} feed */
  constructor(feed) {
    this.feed = feed;
    this.canvas = new Canvas({
      box: (members) => this.route()?.box(members) ?? lookOf(feed, members),
      wire: (wire) => this.wireLook(wire),
      select: (vertex) => go({ vertex }),
      selectEdge: (vertex, to) => go(feed.model.members.get(to)?.parent ? { vertex: to } : { view: "tap", vertex, to }),
    });
    this.trace = new TracePanel("Trace", "Runs a copy of the filters. No input or output is touched, and no other system is changed.", {
      run: async (samples) => (await post("trace", samples, feed.reading?.id)).results ?? [],
      select: (vertex) => go({ vertex }),
      shown: (result) => {
        // Unfolding a long way would bury it, so that only shows where it went wrong.
        const steps = result?.steps ?? [];
        const odd = steps.filter((step) => step.failed || step.dropped);
        this.canvas.reveal((steps.length > 40 ? odd : steps).map((step) => step.vertex), (odd[0] ?? steps[steps.length >> 1])?.vertex);
        this.canvas.paint();
      },
    });
    this.tap = new TapPanel((line) => {
      this.trace.text.value = line;
      this.trace.run();
      go({ view: "trace", vertex: "" });
    });
    this.side = h("aside", { "aria-label": "Details" }, this.numbers, this.tap.root, this.trace.root);
    this.root = h("main", { class: "live" }, h("div", { class: "stage" }, this.alerts, this.canvas.root), this.side);
  }

  route() {
    return this.place.view === "trace" ? this.trace.route : undefined;
  }

  /** @param {Wire} wire */
  wireLook(wire) {
    const { view, vertex, to } = this.place;
    const flow = wire.links.reduce((sum, link) => sum + this.feed.flow(link), 0);
    const lit = view === "tap" && wire.links.some((link) => link.from === vertex && (!to || link.to === to));
    const text = this.feed.earlier.length > 1 ? rate(flow) : "…";
    return { text, weight: Math.min(Math.sqrt(flow / (this.feed.peak || 1)), 1), lit, ...this.route()?.wire(wire) };
  }

  render() {
    const { feed, canvas, drawn } = this;
    const { view, vertex, to } = (this.place = here());
    const { reading, model } = feed;
    const member = model.members.get(vertex);
    const tapped = view === "tap" && member ? (member.parent ?? member).id : "";
    this.tap.follow({ pipeline: reading?.id ?? "", vertex: tapped, to }, reading?.instance ?? "");
    if (view === "editor") return;
    set(this.root, "data-view", view);
    this.root.classList.toggle("stale", !!feed.error);
    this.tap.root.hidden = view !== "tap";
    this.trace.root.hidden = view !== "trace";
    this.numbers.hidden = view === "tap" || view === "trace";
    const failures = [
      feed.error && `${feed.error} ${reading ? "The numbers are the last that came. " : ""}This page keeps trying.`,
      reading?.failure && `The pipeline has stopped: ${reading.failure}`,
      reading?.reloadError && `The latest reload failed, so this is the config from before it: ${reading.reloadError}`,
    ].map((text) => text && h("p", { class: "notice bad" }, text));
    const letters = reading?.deadLetters;
    const advice = letters && `Dead letters: ${letters.cause}. To clear it, ${letters.action}.`;
    patch(this.alerts, [...failures, letters && h("p", { class: `notice ${tones[letters.status]}` }, advice)]);
    if (!reading) return;
    if (drawn.instance !== reading.instance) {
      canvas.cursor = vertex;
      canvas.show(model, drawn.pipeline === reading.id && model.members.size < 2 * canvas.folds.model.members.size);
      this.trace.clear();
      this.trace.setInputs([...model.members.values()].filter((one) => one.kind === "input").map((one) => one.id));
    } else if (drawn.vertex !== vertex) {
      canvas.select(vertex);
      if (!this.numbers.hidden) this.side.scrollTop = 0;
    } else canvas.paint();
    this.drawn = { pipeline: reading.id, instance: reading.instance, vertex };
    if (!this.numbers.hidden) patch(this.numbers, member ? inspector(feed, member) : overview(feed));
  }
}
