// The side panel of one vertex: its numbers, its edges, and how it was written.

/** @import { Member } from "../graph/model.js" */
/** @import { Value } from "../types.js" */
/** @import { Feed } from "./feed.js" */
import { h, icon, pill, section } from "../dom.js";
import { amount, duration, fileLine, percent, rate } from "../format.js";
import { href } from "../place.js";
import { charts } from "./charts.js";
import { queueCard, vertexLink } from "./overview.js";
import { signOf, waitsOn } from "./signs.js";
import { destination, shardTable, tile } from "./traffic.js";

const mostEdges = 20;

/** @param {Value} value @param {boolean} [nested] @returns {string} */
function shown({ kind, text = "", items = [], entries = [] }, nested = false) {
  if (kind === "list") return `[${items.map((item) => shown(item, true)).join(", ")}]`;
  if (kind !== "map") return kind === "null" ? "null" : kind === "string" && (nested || !text) ? `"${text}"` : text;
  const pairs = entries.map((entry) => `${entry.key}: ${shown(entry.value, true)}`);
  return nested ? `{${pairs.join(", ")}}` : pairs.join("\n");
}

/** @param {Feed} feed @param {Member} member */
function numbers(feed, { id, kind, parent }) {
  const rates = feed.rates.get(id);
  if (!rates) return null;
  const counter = (/** @type {string} */ name, /** @type {"in" | "out" | "failed" | "dropped"} */ key) =>
    tile(name, rate(rates[key]), `${amount(rates.totals[key] ?? 0)} in all`);
  const works = !parent && kind !== "input" && kind !== "queue";
  return h("div", { class: "tiles" },
    !parent && kind !== "input" && counter("In", "in"), counter(kind === "output" ? "Delivered" : "Out", "out"),
    works && tile("Worker time", percent(rates.share), rates.in ? `${duration(rates.busy / rates.in)} an event` : ""),
    !!rates.totals.failed && counter(parent ? "Failed attempts" : "Failed", "failed"), !!rates.totals.dropped && counter("Dropped", "dropped"));
}

/** @param {Feed} feed @param {Member} member */
export function inspector(feed, member) {
  const { id, kind, vertex: { options, source, component } } = member;
  const { reading, graph } = feed;
  if (!reading || !graph) return [];
  const sign = signOf(feed, member);
  const queue = feed.queues().find((one) => one.id === id || waitsOn(feed, one, id));
  const links = feed.model.links.filter((link) => link.from === id && !link.shard);
  const shards = [...feed.model.members.values()].filter((one) => one.parent === member);
  const rates = feed.rates.get(id);
  const traffic = kind === "output" && !shards.length && (rates?.shard ?? rates?.totals);
  const lastError = rates?.shard?.error;
  return [
    h("div", { class: `heading ${kind}` }, icon(kind), h("div", {}, h("h2", {}, id), h("small", {}, component)),
      !member.parent && h("a", { class: "button", href: href({ view: "tap" }) }, "Tap"),
      h("a", { class: "button square", href: href({ vertex: "" }), "aria-label": "Back to the overview" }, icon("close"))),
    h("section", {},
      queue ? queueCard(queue, reading.at)
        : sign && h("div", { class: `verdict ${sign.tone}` }, pill(sign.tone, sign.badge), h("p", {}, sign.detail || (lastError && `Last error: ${lastError}`))),
      numbers(feed, member)),
    shards.length > 0 && shardTable(feed, shards),
    traffic && destination(traffic),
    source && section("Source", h("small", { title: source.file }, fileLine(source.file, source.line)),
      h("pre", { class: "source" }, source.lines.map((line, i) => h("span", { "data-line": source.line + i }, `${line}\n`)))),
    graph.locked && h("section", {}, h("p", { class: "notice" }, graph.locked)),
    options.length > 0 && section("Options", h("dl", {}, options.flatMap(({ key, value }) => [h("dt", {}, key), h("dd", {}, shown(value))]))),
    links.length > 0 && section("Edges out", links.slice(0, mostEdges).map((link) =>
      h("div", { class: "row edge" }, h("span", {}, vertexLink(link.to), link.label && h("small", {}, link.label)), h("b", {}, rate(feed.flow(link))),
        h("a", { class: "button", href: href({ view: "tap", to: link.to }), "aria-label": `Tap the edge to ${link.to}` }, "Tap"))),
    links.length > mostEdges && h("small", {}, `and ${links.length - mostEdges} more`)),
    !member.parent && section("The last minutes", charts(reading.history.vertex === id ? reading.history.points : [], kind)),
  ];
}
