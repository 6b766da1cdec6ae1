// How an output's destination answers, and what the tuner chose for it.

/** @import { Traffic } from "../types.js" */
/** @import { Member } from "../graph/model.js" */
/** @import { Feed } from "./feed.js" */
import { h, pill, section } from "../dom.js";
import { amount, duration, prose, rate } from "../format.js";
import { href } from "../place.js";
import { signOf } from "./signs.js";

/** @param {string} name @param {string} figure @param {string} [note] */
export const tile = (name, figure, note) => h("div", {}, h("small", {}, name), h("b", {}, figure), note && h("small", {}, note));

/** @param {Traffic} traffic */
const latencyOf = ({ latency }) => (latency ? duration(latency) : "–");

/** The section of an output or a shard that has a destination of its own. @param {Traffic} traffic */
export function destination(traffic) {
  const { tuning, inFlight = 0 } = traffic;
  return section("Destination",
    h("div", { class: "tiles" }, tile("Latency", latencyOf(traffic), "of a request"), tile("In flight", amount(inFlight), "requests now")),
    tuning && h("div", { class: "tuning" }, h("b", {}, "Self-tuning"), h("p", {}, prose(tuning.why))));
}

/** The section of a sharded output. @param {Feed} feed @param {Member[]} shards */
export function shardTable(feed, shards) {
  const rows = shards.flatMap((member) => {
    const rates = feed.rates.get(member.id);
    const sign = signOf(feed, member);
    if (!rates?.shard) return [];
    const { tuning, inFlight = 0 } = rates.shard;
    const notes = [member.vertex.weight && `Weight ${member.vertex.weight}.`, tuning?.why].filter(Boolean).join(" ");
    return h("tbody", { "data-shard": member.id },
      h("tr", {}, h("th", { scope: "row" }, h("a", { href: href({ vertex: member.id }) }, member.vertex.id), " ", sign && pill(sign.tone, sign.badge)),
        h("td", {}, rate(rates.out)), h("td", {}, latencyOf(rates.shard)), h("td", {}, amount(inFlight))),
      notes && h("tr", {}, h("td", { colspan: 4, class: "note" }, prose(notes))));
  });
  const heads = ["Shard", "Events", "Latency", "In flight"].map((name) => h("th", { scope: "col" }, name));
  return section("Shards", h("table", { class: "shards" }, h("thead", {}, h("tr", {}, heads)), rows));
}
