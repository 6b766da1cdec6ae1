// The side panel while no vertex is selected: what limits the pipeline, and what is wrong in it.

/** @import { Queue } from "../types.js" */
/** @import { Feed } from "./feed.js" */
import { h, pill, section } from "../dom.js";
import { amount, count, duration, percent, prose } from "../format.js";
import { href } from "../place.js";
import { findingCards, whereIs } from "./alerts.js";
import { charts } from "./charts.js";
import { tones } from "./feed.js";
import { faultOf, severity, spoken } from "./signs.js";

const mostListed = 5;

/** @param {string} id */
export const vertexLink = (id) => h("a", { href: href({ vertex: id }) }, id);

/** @param {Queue} queue @param {number} now */
export function queueCard(queue, now) {
  const facts = [
    count(queue.workers, "worker"), `${amount(queue.backlog)} queued`, queue.blocked >= 0.01 && `inputs held ${percent(queue.blocked)} of the time`,
    queue.toFull > 0 && `full in ${duration(queue.toFull)}`, `${queue.status} for ${duration(Math.max(Math.round(now - queue.since), 1))}`,
  ];
  const cause = whereIs(queue);
  const pointless = queue.status === "green" || !queue.vertex || cause.address === href({});
  return h("article", { class: `verdict ${tones[queue.status]}` },
    h("div", { class: "row" }, vertexLink(queue.id), pill(tones[queue.status], `${queue.status}: ${spoken(queue.reason)}`)),
    h("p", {}, prose(queue.advice)),
    !pointless && h("a", { class: "button", href: cause.address }, `Show ${cause.name}`),
    h("small", {}, facts.filter(Boolean).join(" · ")));
}

/** @param {Feed} feed */
export function overview(feed) {
  const { reading, rates, model } = feed;
  if (!reading) return [];
  const troubles = [...model.members.values()].flatMap((member) => {
    const sign = faultOf(feed, member);
    return sign && sign.tone !== "good" && sign.badge !== "spare" ? [{ id: member.id, ...sign }] : [];
  }).sort((a, b) => severity[b.tone] - severity[a.tone]);
  const hottest = [...rates].filter(([, one]) => one.share > 0).sort(([, a], [, b]) => b.share - a.share).slice(0, mostListed);
  const more = (/** @type {number} */ n) => n > mostListed && h("small", {}, `and ${n - mostListed} more`);
  const findings = findingCards(feed);
  const elsewhere = findings.length > 0 && section("Also in this process", findings.slice(0, mostListed), more(findings.length));
  if (feed.unstarted()) return [elsewhere];
  return [
    section("Queues", feed.queues().slice(0, mostListed).map((queue) => queueCard(queue, reading.at)), more(reading.queues.length)),
    elsewhere,
    section("Where the workers' time goes", !hottest.length && h("p", { class: "soft" }, "They have had no work in the last seconds."),
      hottest.map(([id, { share }]) => h("a", { class: "share", href: href({ vertex: id }) },
        h("span", {}, id, h("small", {}, ` ${model.members.get(id)?.name}`)), h("progress", { value: share, class: share >= 0.25 && "hot" }), h("b", {}, percent(share))))),
    section("Failures and drops", !troubles.length && h("p", { class: "soft" }, "None in the last seconds."),
      troubles.slice(0, mostListed).map(({ id, tone, badge, detail }) =>
        h("div", { class: "trouble" }, h("div", { class: "row" }, vertexLink(id), pill(tone, badge)), detail && h("small", {}, detail))),
      more(troubles.length)),
    section("The last minutes", charts(reading.history.vertex ? [] : reading.history.points, "")),
  ];
}
