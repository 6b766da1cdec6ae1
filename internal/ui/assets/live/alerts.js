// What is wrong in the whole process: the banners over the graph, and the cards beside it.

/** @import { Finding } from "../types.js" */
/** @import { Feed } from "./feed.js" */
import { h, pill } from "../dom.js";
import { prose } from "../format.js";
import { here, href } from "../place.js";
import { tones } from "./feed.js";

const mostBanners = 3;

/**
 * The name and address of a pipeline, or of a vertex or shard in it. The pipeline on show goes unnamed.
 * @param {{pipeline: string, vertex: string, shard: string}} place
 */
export function whereIs({ pipeline, vertex, shard }) {
  const shown = here().pipeline;
  const id = shard || vertex;
  const elsewhere = pipeline && (pipeline !== shown || !id);
  return { name: [elsewhere && pipeline, id].filter(Boolean).join(" › "), address: href({ view: "graph", pipeline: pipeline || shown, vertex: id }) };
}

/** @param {Finding} finding */
function placeLink(finding) {
  const { name, address } = whereIs(finding);
  return h("a", { href: address }, name);
}

/** The server's advice as a sentence. @param {string} text */
const sentence = (text) => prose(text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : "."));

/** The findings that get a banner. Those of dead letters need the operator's hand even while yellow. @param {Feed} feed */
function urgent(feed) {
  const problems = feed.node?.problems ?? [];
  const own = (/** @type {Finding} */ finding) => finding.pipeline === feed.reading?.id;
  const pressing = problems.filter((finding) => finding.status === "red" || (own(finding) && finding.kind === "dead_letter_queue"));
  return pressing.sort((a, b) => Number(own(b)) - Number(own(a))).slice(0, mostBanners);
}

/** @param {Feed} feed */
export function banners(feed) {
  const { reading, error } = feed;
  if (error) return [h("p", { class: "notice bad" }, `${error} ${reading ? "What you see is the last that came. " : ""}This page keeps trying.`)];
  return [
    ...urgent(feed).map((finding) => h("p", { class: `notice ${tones[finding.status]}` },
      placeLink(finding), ": ", prose(finding.cause), finding.action && h("span", { class: "action" }, sentence(finding.action)))),
    reading?.reloadError && h("p", { class: "notice warn" }, `The latest reload failed, so this is the config from before it: ${reading.reloadError}`),
  ];
}

/** The cards of the findings that have neither a banner nor a queue's card on this page. @param {Feed} feed */
export function findingCards(feed) {
  const bannered = urgent(feed);
  // Every queue that waits on one cause has a finding, and one card says it for all.
  const told = new Set(feed.reading?.queues.filter((queue) => queue.status !== "green").map((queue) => whereIs(queue).address));
  const cards = [];
  for (const finding of feed.node?.problems ?? []) {
    const { status, kind, cause, action } = finding;
    const { address } = whereIs(finding);
    if (bannered.includes(finding) || (kind === "queue" && told.has(address))) continue;
    told.add(address);
    cards.push(h("article", { class: `verdict ${tones[status]}` },
      h("div", { class: "row" }, placeLink(finding), pill(tones[status], status)),
      h("p", {}, prose(kind === "queue" ? "" : cause)), action && h("p", {}, sentence(action))));
  }
  return cards;
}

/** What stands in the place of the graph of a pipeline that has none. @param {string} id */
export function unstartedPipeline(id) {
  return [h("h2", {}, `“${id}” did not start`), h("p", { class: "soft" }, "It has no graph to show until its config loads.")];
}

/** What stands in the place of a pipeline that the address names in vain. @param {Feed} feed */
export function missingPipeline(feed) {
  return [
    h("h2", {}, `There is no pipeline “${feed.missing}”`),
    h("p", { class: "soft" }, "It may have been removed or renamed since this link was made. If it comes back, this page will show it. These are here now:"),
    h("div", { class: "row" }, feed.pipelines.map(({ id }) => h("a", { class: "button", href: href({ pipeline: id, vertex: "" }) }, id))),
  ];
}

/** @param {string} vertex */
export function missingVertex(vertex) {
  return h("p", { class: "notice warn" },
    `This pipeline has no vertex “${vertex}”. It may have been removed, and a generated id changes with the plugin's options. `,
    h("a", { href: href({ vertex: "" }) }, "Dismiss"));
}
