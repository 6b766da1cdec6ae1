/** @import { Counters, Graph, Pipeline, Reading, Shard } from "../types.js" */
import { get, Refusal } from "../api.js";
import { flatten } from "../graph/model.js";
import { here, href } from "../place.js";

/**
 * @typedef {object} Rates One vertex or shard over the last seconds.
 * @property {number} in
 * @property {number} out
 * @property {number} failed
 * @property {number} dropped
 * @property {number} busy How many workers it keeps busy.
 * @property {number} share Its part of the time that workers are busy.
 * @property {number[]} edges
 * @property {Counters} totals
 * @property {Shard} [shard]
 */

export const tones = /** @type {const} */ ({ green: "good", yellow: "warn", red: "bad" });

/** The seconds over which rates are taken. */
const span = 5;
/** The milliseconds that a poll may wait before the page says that Sluice does not answer. */
const patience = 2500;

/** Polls the pipeline that the address names, and follows it across reloads and restarts. */
export class Feed {
  /** @type {Graph | undefined} */
  graph;
  model = flatten([]);
  /** @type {Reading | undefined} */
  reading;
  /** @type {Reading[]} */
  earlier = [];
  /** @type {Map<string, Rates>} */
  rates = new Map();
  /** The greatest rate on any edge. */
  peak = 0;
  /** @type {Pipeline[]} */
  pipelines = [];
  /** The health of the whole process. @type {Reading["node"] | undefined} */
  node;
  /** The pipeline that the address names, if there is none such. */
  missing = "";
  /** Why the latest poll failed or is overdue, or "". */
  error = "";
  timer = 0;
  /** Runs from the first poll that has had no answer. */
  watchdog = 0;
  polling = new AbortController();

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
    document.addEventListener("visibilitychange", () => this.poll());
  }

  /** Reads now, and then each second. A tab out of sight goes on, for the sake of its title. */
  async poll() {
    clearTimeout(this.timer);
    this.polling.abort();
    this.polling = new AbortController();
    const { signal } = this.polling;
    this.watchdog ||= setTimeout(() => this.overdue(), patience);
    try {
      await this.read(signal);
      this.error = "";
    } catch (error) {
      if (signal.aborted) return;
      this.error = error instanceof Refusal ? `Sluice is not ready: ${error.message}.` : "Sluice does not answer. It may have stopped.";
    }
    this.answered();
    this.timer = setTimeout(() => this.poll(), this.earlier.length === 1 ? 400 : 1000);
    this.changed();
  }

  overdue() {
    this.error ||= "Sluice does not answer. It may be frozen.";
    this.changed();
  }

  answered() {
    clearTimeout(this.watchdog);
    this.watchdog = 0;
  }

  /** @param {AbortSignal} signal */
  async read(signal) {
    const { pipeline, vertex } = here();
    /** @type {Reading} */
    const reading = await get("live", { pipeline, vertex }, signal).catch((error) => {
      if (error instanceof Refusal && error.status === 404) return get("live", {}, signal); // for the other pipelines
      throw error;
    });
    const gone = pipeline !== "" && pipeline !== reading.id;
    /** @type {Graph | undefined} */
    const graph = gone || reading.instance === this.graph?.instance ? this.graph : await get("graph", { pipeline: reading.id }, signal);
    signal.throwIfAborted();
    this.pipelines = reading.pipelines;
    this.node = reading.node;
    this.missing = gone ? pipeline : "";
    if (gone) this.reading = undefined;
    else if (graph?.instance === reading.instance) this.take(graph, reading); // or else it was reloaded between the two
    if (!here().pipeline) history.replaceState(null, "", href({ pipeline: reading.id, to: here().to }));
  }

  /** @param {Graph} graph @param {Reading} now */
  take(graph, now) {
    if (graph !== this.graph) Object.assign(this, { graph, model: flatten(graph.vertices), earlier: [] });
    this.earlier.push((this.reading = now));
    while (this.earlier.length > 2 && now.at - this.earlier[1].at >= span) this.earlier.shift();
    const then = this.earlier[0];
    const change = (a = 0, b = 0) => (now.at > then.at ? Math.max(a - b, 0) / (now.at - then.at) : 0);
    this.rates = new Map();
    this.peak = 0;
    let working = 0;
    for (const [id, totals] of Object.entries(now.vertices)) {
      const old = then.vertices[id];
      const busy = this.model.members.get(id)?.kind === "input" ? 0 : change(totals.busy, old.busy);
      const edges = (totals.edges ?? []).map((n, i) => change(n, old.edges?.[i]));
      this.rates.set(id, {
        in: change(totals.in, old.in), out: change(totals.out, old.out), failed: change(totals.failed, old.failed),
        dropped: change(totals.dropped, old.dropped), busy, share: 0, edges, totals,
      });
      totals.shards?.forEach((shard, i) => {
        const out = change(shard.out, old.shards?.[i]?.out);
        const failed = change(shard.failures, old.shards?.[i]?.failures);
        this.rates.set(shard.id, { in: out, out, failed, dropped: 0, busy: 0, share: 0, edges: [], totals: { out: shard.out, failed: shard.failures }, shard });
      });
      working += busy;
      this.peak = Math.max(this.peak, ...edges);
    }
    for (const rates of this.rates.values()) rates.share = working ? rates.busy / working : 0;
  }

  /** @param {import("../graph/model.js").Link} link */
  flow(link) {
    return (link.shard ? this.rates.get(link.to)?.out : this.rates.get(link.from)?.edges[link.index]) ?? 0;
  }

  /** Whether the pipeline's config did not load, so that its graph is only a stand-in. */
  unstarted() {
    return this.reading?.queues.length === 0;
  }

  /** The queues, the worst first. */
  queues() {
    const rank = { red: 0, yellow: 1, green: 2 };
    return [...(this.reading?.queues ?? [])].sort((a, b) => rank[a.status] - rank[b.status]);
  }
}
