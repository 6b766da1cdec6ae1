/** @import { Member } from "./model.js" */
/** @import { Entry, Hit, Value } from "../types.js" */
import { errorBox, fill, h, icon, set } from "../dom.js";
import { count, fileLine } from "../format.js";
import { split } from "./model.js";

/**
 * @typedef {object} Finder
 * @property {string} prompt
 * @property {(text: string, signal: AbortSignal) => Promise<{hits: Hit[], total: number}>} find
 * @property {(hit: Hit) => void} open
 */

/** How long typing must pause before a search, in milliseconds. */
const pause = 120;

/** @param {Value} value @returns {string} */
function words({ text = "", items = [], entries = [] }) {
  return [text, ...items.map(words), ...entries.map(pair)].filter(Boolean).join(" ");
}

/** @param {Entry} entry */
const pair = ({ key, value }) => `${key}: ${words(value)}`;

/**
 * Finds the vertices of one graph by their id, plugin, options or conditions.
 * @param {() => Iterable<Member>} members @param {(id: string) => void} choose @returns {Finder}
 */
export function graphFinder(members, choose) {
  const find = async (/** @type {string} */ sought) => {
    const hits = [...members()].flatMap(({ id, vertex: { component, options, arms } }) => {
      const lines = [id, component, ...options.map(pair), ...arms.map((arm) => arm.condition)];
      const text = lines.find((line) => line.toLowerCase().includes(sought.toLowerCase()));
      return text ? [{ vertex: id, component, text }] : [];
    });
    hits.sort((a, b) => Number(b.vertex === sought) - Number(a.vertex === sought));
    return { hits, total: hits.length };
  };
  return { prompt: "Find a vertex", find, open: (hit) => choose(hit.vertex) };
}

/** @param {string} text @param {string} sought */
function marked(text, sought) {
  const start = text.toLowerCase().indexOf(sought.toLowerCase());
  const end = start + sought.length;
  return start < 0 ? [text] : [text.slice(0, start), h("mark", {}, text.slice(start, end)), text.slice(end)];
}

/** @param {Hit} hit @param {string} sought @param {() => void} pick */
function hitRow({ pipeline, vertex, component, file = "", line, text }, sought, pick) {
  const { kind } = split(component);
  return h("div", { role: "option", class: kind, click: pick }, icon(kind),
    h("b", {}, pipeline && h("span", { class: "soft" }, `${pipeline} › `), vertex),
    h("small", { title: file }, line ? fileLine(file, line) : component),
    h("code", {}, marked(text, sought)));
}

/** A field that lists what a finder finds. @param {Finder} finder @param {() => void} picked */
export function searchBox(finder, picked) {
  /** @type {Hit[]} */
  let hits = [];
  let active = 0;
  let searching = new AbortController();
  let answered = Promise.resolve();
  // A press on the list must leave the focus in the field, or the list would close before the click.
  const list = h("div", { class: "results", role: "listbox", tabindex: -1, "aria-label": "Vertices found", mousedown: (event) => event.preventDefault() });

  const pick = (/** @type {Hit | undefined} */ hit) => {
    if (!hit) return;
    finder.open(hit);
    picked();
  };
  const activate = (/** @type {number} */ index) => {
    const rows = list.querySelectorAll("[role=option]");
    rows[active]?.removeAttribute("aria-selected");
    active = index;
    if (!rows[active]) return;
    set(rows[active], "aria-selected", "true");
    rows[active].scrollIntoView({ block: "nearest" });
  };
  const search = async () => {
    searching.abort();
    searching = new AbortController();
    const { signal } = searching;
    const sought = input.value.trim();
    hits = [];
    if (!sought) return fill(list);
    await new Promise((resume) => setTimeout(resume, pause));
    if (signal.aborted) return;
    try {
      const found = await finder.find(sought, signal);
      if (signal.aborted) return;
      hits = found.hits;
      const cut = found.total > hits.length ? `; these are the first ${hits.length}` : "";
      fill(list, h("small", {}, hits.length ? count(found.total, "hit") + cut : "Nothing matches."),
        hits.map((hit) => hitRow(hit, sought, () => pick(hit))));
      activate(0);
    } catch (error) {
      if (!signal.aborted) fill(list, errorBox(error));
    }
  };
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter") answered.then(() => pick(hits[active]));
    else if (hits.length && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
      event.preventDefault();
      activate((active + (event.key === "ArrowDown" ? 1 : hits.length - 1)) % hits.length);
    }
  };
  const input = h("input", {
    type: "search", placeholder: `${finder.prompt}   /`, "aria-label": "Find a vertex", spellcheck: "false", keydown,
    input: () => (answered = search()),
  });
  return { input, element: h("div", { class: "search" }, input, list) };
}
