/** @import { Plugin } from "../types.js" */
import { fill, h, icon } from "../dom.js";
import { split } from "../graph/model.js";

const kinds = ["input", "filter", "predicate", "queue", "output"];

/**
 * The list of plugins to add. It is one stop for the Tab key, and arrows move within it. On a narrow
 * screen the list shows only while the palette has the class open.
 * @param {HTMLElement} root @param {Plugin[]} plugins @param {(component: string) => void} add
 */
export function drawPalette(root, plugins, add) {
  const open = (/** @type {boolean} */ shown) => root.classList.toggle("open", shown);
  const pick = (/** @type {string} */ component) => {
    search.focus({ preventScroll: true });
    if (search.value) {
      search.value = "";
      draw();
    }
    open(false);
    add(component);
  };
  const draw = () => {
    const wanted = search.value.toLowerCase().split(/\s+/);
    const found = plugins.filter((plugin) => wanted.every((word) => plugin.component.includes(word)));
    fill(list, !search.value && jumps, !found.length && h("p", { class: "soft" }, "No plugin has that name."), kinds.map((kind) => {
      const some = found.filter((plugin) => split(plugin.component).kind === kind).sort((a, b) => a.component.localeCompare(b.component));
      return some.length > 0 && h("details", { open: true, class: kind }, h("summary", { tabindex: -1 }, `${kind}s`), some.map(({ component, summary }) =>
        h("button", { type: "button", tabindex: -1, title: summary, value: component, click: () => pick(component) }, icon(kind), split(component).name)));
    }));
  };
  const choices = () => [...list.querySelectorAll("button")].filter((one) => one.value);
  const move = (/** @type {number} */ step) => {
    open(true);
    const stops = [search, ...choices()].filter((stop) => stop.checkVisibility());
    stops[stops.findIndex((stop) => stop === document.activeElement) + step]?.focus();
  };
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      move(event.key === "ArrowDown" ? 1 : -1);
    } else if (event.key === "Escape") {
      search.focus();
      open(false);
    } else if (event.key === "Enter" && event.target === search && search.value.trim()) {
      (choices().find((one) => one.textContent === search.value.trim()) ?? choices()[0])?.click();
    }
  };
  const jumps = h("div", { class: "jumps" }, kinds.map((kind) => h("button", {
    type: "button", class: kind, tabindex: -1, title: `Go to the ${kind}s`, "aria-label": `Go to the ${kind}s`,
    click: () => list.scrollTo(0, /** @type {HTMLElement} */ (list.querySelector(`details.${kind}`)).offsetTop - jumps.offsetHeight),
  }, icon(kind))));
  const list = h("div", { class: "plugins", tabindex: -1 });
  const search = h("input", {
    type: "search", placeholder: "Add a plugin", "aria-label": "Find a plugin to add", click: () => open(true),
    input: () => {
      open(true);
      draw();
    },
  });
  root.addEventListener("keydown", onKey);
  root.addEventListener("focusout", (event) => root.contains(/** @type {Node | null} */ (event.relatedTarget)) || open(false));
  draw();
  fill(root, search, list);
}
