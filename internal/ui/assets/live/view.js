/** @import { Wire } from "../graph/fold.js" */
/** @import { Feed } from "./feed.js" */
import { get, post } from "../api.js";
import { h, patch, set } from "../dom.js";
import { rate } from "../format.js";
import { Canvas } from "../graph/canvas.js";
import { go, here } from "../place.js";
import { banners, missingPipeline, missingVertex, unstartedPipeline } from "./alerts.js";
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
  missing = h("div", { class: "missing" });
  numbers = h("div", { class: "numbers" });

  /** @param {Feed} feed */
  constructor(feed) {
    this.feed = feed;
    this.canvas = new Canvas({
      box: (members) => this.route()?.box(members) ?? lookOf(feed, members),
      wire: (wire) => this.wireLook(wire),
      select: (vertex, passing) => go({ vertex }, passing),
      finder: {
        prompt: "Search all pipelines",
        find: (text, signal) => get("search", { text, pipeline: here().pipeline }, signal),
        open: ({ pipeline, vertex }) => {
          if (pipeline === here().pipeline) this.canvas.select(vertex); // which the address may name already
          go({ pipeline, vertex });
        },
      },
      selectEdge: (vertex, to) => go(feed.model.members.get(to)?.parent ? { vertex: to } : { view: "tap", vertex, to }),
    });
    this.trace = new TracePanel("Trace", "Runs a copy of the filters. No input or output is touched, and no other system is changed.", {
      run: async (samples, signal) => (await post("trace", samples, here().pipeline, signal)).results ?? [],
      select: (vertex, pipeline) => go(pipeline ? { view: "graph", pipeline, vertex } : { vertex }),
      shown: (result) => {
        // Unfolding a long way would bury it, so that only shows where it went wrong.
        const steps = result?.steps?.filter((step) => !step.pipeline) ?? [];
        const odd = steps.filter((step) => step.failed || step.dropped);
        this.canvas.reveal((steps.length > 40 ? odd : steps).map((step) => step.vertex), (odd[0] ?? steps[steps.length >> 1])?.vertex);
        this.canvas.paint();
      },
    });
    this.tap = new TapPanel((sample) => {
      this.trace.follow(sample, feed.model.members.get(sample.origin.from)?.kind === "input");
      go({ view: "trace", vertex: "" });
    });
    this.side = h("aside", { "aria-label": "Details" }, this.numbers, this.tap.root, this.trace.root);
    this.root = h("main", { class: "live" }, h("div", { class: "stage" }, this.alerts, this.missing, this.canvas.root), this.side);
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
    const { feed } = this;
    this.place = here();
    const { view, pipeline, vertex, to } = this.place;
    // Just after the address has changed, the reading is still that of the pipeline before.
    const current = feed.reading?.id === pipeline;
    const member = current ? feed.model.members.get(vertex) : undefined;
    this.tap.follow({ pipeline, vertex: member?.parent?.id ?? vertex, to }, view === "tap" && current);
    if (view === "editor") return;
    set(this.root, "data-view", view);
    this.root.classList.toggle("stale", !!feed.error);
    this.trace.root.hidden = view !== "trace";
    this.numbers.hidden = view !== "graph";
    const unstarted = feed.unstarted();
    this.missing.hidden = !feed.missing && !unstarted;
    this.canvas.root.hidden = !feed.reading || unstarted;
    this.side.hidden = !feed.reading || (unstarted && view !== "graph");
    patch(this.missing, feed.missing ? missingPipeline(feed) : unstarted && unstartedPipeline(pipeline));
    patch(this.alerts, banners(feed), current && vertex && !member && !unstarted && missingVertex(vertex));
    if (!current) return;
    this.renderGraph(member?.id ?? "");
    if (view === "graph") patch(this.numbers, member ? inspector(feed, member) : overview(feed));
  }

  /** @param {string} vertex */
  renderGraph(vertex) {
    const { canvas, drawn, feed: { model, graph } } = this;
    const { pipeline } = this.place;
    const instance = graph?.instance ?? "";
    if (drawn.instance !== instance) {
      canvas.cursor = vertex;
      canvas.show(model, drawn.pipeline === pipeline && model.members.size < 2 * canvas.folds.model.members.size);
      this.trace.clear();
      this.trace.setInputs([...model.members.values()].filter((one) => one.kind === "input").map((one) => one.id));
    } else if (drawn.vertex !== vertex) {
      canvas.select(vertex);
      if (!this.numbers.hidden) this.side.scrollTop = 0;
    } else canvas.paint();
    this.drawn = { pipeline, instance, vertex };
  }
}
