/** @import { Plugin } from "../types.js" */
import { fill, h, icon } from "../dom.js";
import { split } from "../graph/model.js";

/** The list of plugins to add. @param {Plugin[]} plugins @param {(component: string) => void} add */
export function palette(plugins, add) {
  const list = h("div", { class: "plugins" });
  const draw = () => {
    const wanted = search.value.toLowerCase().split(/\s+/);
    const found = plugins.filter((plugin) => wanted.every((word) => plugin.component.includes(word)));
    fill(list, ["input", "filter", "predicate", "queue", "output"].map((kind) => {
      const some = found.filter((plugin) => split(plugin.component).kind === kind).sort((a, b) => a.component.localeCompare(b.component));
      return some.length > 0 && h("details", { open: true, class: kind }, h("summary", {}, `${kind}s`), some.map(({ component, summary }) =>
        h("button", { type: "button", title: summary, value: component, click: () => add(component) }, icon(kind), split(component).name)));
    }));
  };
  const search = h("input", {
    type: "search", placeholder: "Add a plugin", "aria-label": "Find a plugin to add", input: draw,
    keydown: (event) => event.key === "Enter" && list.querySelector("button")?.click(),
  });
  draw();
  return [search, list];
}
