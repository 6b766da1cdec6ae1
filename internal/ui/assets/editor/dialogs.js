/** @import { Syntax, Vertex } from "../types.js" */
import { post } from "../api.js";
import { button, errorBox, fill, h, iconButton, set, write } from "../dom.js";
import { count } from "../format.js";

/** @param {string} title @param {import("../dom.js").Child[]} children */
function open(title, ...children) {
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, close: () => dialog.remove() },
    h("div", { class: "row" }, h("h2", { class: "spacer" }, title), iconButton("close", "Close", () => dialog.close())), children);
  document.body.appendChild(dialog).showModal();
  return dialog;
}

/** Asks for the text of a config. @param {string} pipeline @param {(vertices: Vertex[]) => void} take */
export function pasteDialog(pipeline, take) {
  const text = h("textarea", { rows: 18, autofocus: true, spellcheck: "false", "aria-label": "Config", placeholder: "A Logstash config, or a graph in YAML or JSON" });
  const problem = h("div");
  const load = async () => {
    try {
      take((await post("parse", { text: text.value }, pipeline)).vertices);
      dialog.close();
    } catch (error) {
      fill(problem, errorBox(error));
    }
  };
  const dialog = open("Paste a config", text, problem,
    h("div", { class: "row" }, h("small", { class: "spacer" }, "Comments are not kept."), button("Open", load, { class: "primary" })));
}

/**
 * Shows a draft as text, to copy or save.
 * @param {Syntax[]} syntaxes @param {string} pipeline @param {Vertex[]} vertices @param {number} errors
 */
export function exportDialog(syntaxes, pipeline, vertices, errors) {
  const body = h("div", { class: "exported" });
  const save = h("a", { class: "button primary" }, "Download");
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(body); // where there is no clipboard, the keys can copy it
    await navigator.clipboard?.writeText(body.textContent ?? "").then(() => write(copy, "Copied"), () => write(copy, "Press Ctrl+C"));
  });
  let wanted = "";
  const show = async (/** @type {Syntax} */ { name: format, ending }) => {
    wanted = format;
    for (const tab of tabs) set(tab, "aria-pressed", String(tab.value === format));
    write(copy, "Copy");
    save.hidden = copy.hidden = true;
    try {
      const { text } = await post("export", { vertices, format }, pipeline);
      if (wanted !== format) return;
      fill(body, h("pre", { tabindex: 0 }, text));
      URL.revokeObjectURL(save.href);
      Object.assign(save, { href: URL.createObjectURL(new Blob([text])), download: `pipeline${ending}`, hidden: (copy.hidden = false) });
    } catch (error) {
      if (wanted === format) fill(body, errorBox(error));
    }
  };
  const tabs = syntaxes.map((syntax) => button(syntax.title, () => show(syntax), { value: syntax.name }));
  open("Export", h("div", { class: "joined" }, tabs),
    errors > 0 && h("p", { class: "notice bad" }, `The draft has ${count(errors, "error")}, so it will not run as it is.`), body,
    h("div", { class: "row" }, h("small", { class: "spacer" }, "Run it with sluice run -f FILE. The running process is not changed."), copy, save))
    .addEventListener("close", () => URL.revokeObjectURL(save.href));
  show(syntaxes[0]);
}
