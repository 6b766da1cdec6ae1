/** @import { Member } from "./model.js" */
/** @import { Value } from "../types.js" */
import { fill, h, icon } from "../dom.js";

const mostShown = 8;

/** @param {Value} value @returns {string} */
function words({ text = "", items = [], entries = [] }) {
  return [text, ...items.map(words), ...entries.map((entry) => `${entry.key} ${words(entry.value)}`)].join(" ");
}

/**
 * A field that finds vertices by their id, plugin, options or conditions.
 * @param {() => Iterable<Member>} members @param {(id: string) => void} choose
 */
export function searchBox(members, choose) {
  /** @type {Member[]} */
  let found = [];
  let active = 0;
  const list = h("div", { class: "results", role: "listbox", "aria-label": "Vertices found" });
  const pick = (/** @type {Member | undefined} */ member) => member && choose(member.id);
  const draw = () => fill(list,
    found.slice(0, mostShown).map((member, i) =>
      h("div", { role: "option", class: member.kind, "aria-selected": String(i === active), pointerdown: () => pick(member) },
        icon(member.kind), h("b", {}, member.id), h("small", {}, member.vertex.component))),
    input.value && (!found.length || found.length > mostShown) && h("small", {}, found.length ? `and ${found.length - mostShown} more` : "No vertex matches."));
  const search = () => {
    const text = input.value.trim().toLowerCase();
    const rank = (/** @type {Member} */ { id, vertex }) => (id.toLowerCase() === text ? 0 : id.toLowerCase().includes(text) ? 1
      : `${vertex.component} ${words({ kind: "map", entries: vertex.options })} ${vertex.arms.map((arm) => arm.condition)}`.toLowerCase().includes(text) ? 2 : 3);
    const ranked = text ? [...members()].map((member) => ({ member, rank: rank(member) })) : [];
    found = ranked.filter((hit) => hit.rank < 3).sort((a, b) => a.rank - b.rank).map((hit) => hit.member);
    active = 0;
    draw();
  };
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    const shown = Math.min(found.length, mostShown);
    if (event.key === "Enter") pick(found[active]);
    else if (shown && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
      event.preventDefault();
      active = (active + (event.key === "ArrowDown" ? 1 : shown - 1)) % shown;
      draw();
    }
  };
  const input = h("input", { type: "search", placeholder: "Find a vertex   /", "aria-label": "Find a vertex", spellcheck: "false", input: search, keydown });
  return { input, element: h("div", { class: "search" }, input, list) };
}
