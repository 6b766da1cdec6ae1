// What the numbers say of a vertex, in a tone and in words.

/** @import { Tone } from "../dom.js" */
/** @import { Member } from "../graph/model.js" */
/** @import { BoxLook } from "../graph/shapes.js" */
/** @import { Queue } from "../types.js" */
/** @import { Feed } from "./feed.js" */
import { brief, percent, rate } from "../format.js";
import { tones } from "./feed.js";

/** @typedef {{tone: Tone, badge: string, detail?: string}} Sign */

export const severity = { "": 0, good: 1, warn: 2, bad: 3 };

/** @param {string} reason */
export const spoken = (reason) => reason.replaceAll("_", " ");

/** Whether a queue waits on a vertex or a shard of the pipeline on show. @param {Feed} feed @param {Queue} queue @param {string} id */
export function waitsOn(feed, { status, pipeline, vertex, shard }, id) {
  const here = !pipeline || pipeline === feed.reading?.id;
  return status !== "green" && here && (vertex === id || shard === id);
}

/** The most pressing thing to say of a vertex. @param {Feed} feed @param {Member} member @returns {Sign | undefined} */
export function signOf(feed, member) {
  const queues = feed.reading?.queues ?? [];
  const own = queues.find((queue) => queue.id === member.id);
  if (own) return { tone: tones[own.status], badge: spoken(own.reason) };
  const fault = faultOf(feed, member);
  const held = fault?.tone !== "bad" && queues.find((queue) => waitsOn(feed, queue, member.id) && (member.parent || !queue.shard));
  return held ? { tone: tones[held.status], badge: "bottleneck" } : fault;
}

/** A shard's state, or how a vertex fails or drops events. @param {Feed} feed @param {Member} member @returns {Sign | undefined} */
export function faultOf(feed, { id, kind }) {
  const rates = feed.rates.get(id);
  if (!rates) return undefined;
  if (rates.shard) {
    const { state, error } = rates.shard;
    const tone = state === "active" ? "good" : state === "ejected" ? "bad" : state === "probing" ? "warn" : "";
    return { tone, badge: state, detail: severity[tone] > severity.good ? error : "" };
  }
  if (rates.totals.trouble) return { tone: "bad", badge: "failing", detail: rates.totals.trouble };
  if (rates.failed) {
    const what = kind === "output" ? "were refused" : "fail here";
    return { tone: "warn", badge: `${rate(rates.failed)} failed`, detail: `${percent(Math.min(rates.failed / rates.in, 1))} of its events ${what}.` };
  }
  return rates.dropped ? { tone: "", badge: `${rate(rates.dropped)} dropped` } : undefined;
}

/** The look of a vertex, or of a group, which shows the worst sign within it. @param {Feed} feed @param {Member[]} members @returns {BoxLook} */
export function lookOf(feed, members) {
  let heat = 0;
  /** @type {Sign | undefined} */
  let worst;
  for (const member of members) {
    heat += feed.rates.get(member.id)?.share ?? 0;
    const sign = signOf(feed, member);
    if (sign && (members.length === 1 || severity[sign.tone] > severity[worst?.tone ?? "good"])) worst = sign;
  }
  const latency = members.length === 1 && feed.rates.get(members[0].id)?.shard?.latency;
  if (latency) return { figure: brief(latency), ...worst };
  return { heat, figure: heat >= 0.005 ? percent(heat) : "", ...worst };
}
