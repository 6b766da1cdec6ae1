/** @import { Child } from "../dom.js" */
/** @import { ConfigFile, Export, Loaded, Syntax } from "../types.js" */
import { button, copyButton, errorBox, fill, h, iconButton, options, set } from "../dom.js";
import { count } from "../format.js";

/** @param {string} title @param {(Child | Child[])[]} children */
function open(title, ...children) {
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, close: () => dialog.remove() },
    h("div", { class: "row" }, h("h2", { class: "spacer" }, title), iconButton("close", "Close", () => dialog.close())), ...children);
  document.body.appendChild(dialog).showModal();
  return dialog;
}

/** Asks for the text of a config, or for its files. @param {(files: ConfigFile[]) => Promise<void>} load */
export function pasteDialog(load) {
  const text = h("textarea", { rows: 18, autofocus: true, spellcheck: "false", wrap: "off", "aria-label": "Config", placeholder: "A pipeline, in any syntax that Sluice reads" });
  const problem = h("div", { class: "said" });
  const take = async (/** @type {ConfigFile[]} */ files) => {
    try {
      await load(files);
      dialog.close();
    } catch (error) {
      fill(problem, errorBox(error));
    }
  };
  // File.text would drop a byte-order mark, which the export is to keep.
  const read = async (/** @type {File} */ file) => ({ name: file.name, text: new TextDecoder("utf-8", { ignoreBOM: true }).decode(await file.arrayBuffer()) });
  const picker = h("input", { type: "file", multiple: true, hidden: true, change: async () => {
    const files = await Promise.all([...(picker.files ?? [])].map(read));
    picker.value = "";
    take(files.sort((a, b) => (a.name < b.name ? -1 : 1)));
  } });
  const dialog = open("Paste a config", text, problem, picker,
    h("div", { class: "row foot" }, h("small", { class: "spacer" }, "Its comments and layout are kept. It is stored in this browser, secrets too."),
      button("Choose files…", () => picker.click()), button("Open", () => take([{ name: "config", text: text.value }]), { class: "primary" })));
}

/** A text with those lines marked that another text lacks. @param {string} text @param {string} before */
function withChanges(text, before) {
  /** @type {Map<string, number>} */
  const spare = new Map();
  for (const line of before.split("\n")) spare.set(line, (spare.get(line) ?? 0) + 1);
  /** @type {(HTMLElement | string)[]} */
  const parts = [];
  let same = "";
  text.split("\n").forEach((line, i, all) => {
    const ending = i < all.length - 1 ? "\n" : "";
    const left = spare.get(line) ?? 0;
    spare.set(line, left - 1);
    if (left > 0) {
      same += line + ending;
    } else {
      parts.push(same, h("mark", {}, line));
      same = ending;
    }
  });
  return [...parts, same];
}

/**
 * Shows a draft as text, to copy or save. It starts in the syntax that was loaded, if that can be written.
 * @param {Syntax[]} syntaxes @param {Loaded | undefined} loaded @param {(format: string) => Promise<Export>} write
 * @param {Promise<Child[]>} cautions
 */
export function exportDialog(syntaxes, loaded, write, cautions) {
  const warnings = h("div", { class: "said" });
  const body = h("div", { class: "exported" });
  const save = h("a", { class: "button primary" }, "Download");
  let shown = "";
  const copy = copyButton("Copy", () => shown);
  const original = (/** @type {ConfigFile} */ file) => loaded?.files.find((one) => one.name === file.name)?.text;

  /** @param {Export} answer @param {Syntax} syntax @param {number} [chosen] By default, the first file that has changed. */
  const show = (answer, syntax, chosen) => {
    const { files, patched, notes } = answer;
    const changed = files.filter((file) => file.text !== original(file));
    const file = files[chosen ?? -1] ?? changed[0] ?? files[0];
    const list = h("select", { "aria-label": "File", change: () => show(answer, syntax, list.selectedIndex) },
      options(files.map((one) => [one.name, changed.includes(one) ? `${one.name} (changed)` : one.name]), file.name));
    const summary = !changed.length ? "Nothing has changed since it was loaded."
      : `${files.length > 1 ? `${count(changed.length, "file")} of ${files.length} changed. ` : ""}New and changed lines are marked.`;
    const text = h("pre", { tabindex: 0 }, patched ? withChanges(file.text, original(file) ?? "") : file.text);
    const said = [...notes, /(^|\s)#.*<hidden>/.test(file.text) && "Some comments have <hidden> too, in place of what looked like a secret or the path of a URL."];
    fill(body, said.map((note) => note && h("p", { class: "notice warn" }, note)), patched && h("div", { class: "row foot" }, files.length > 1 && list, h("small", {}, summary)), text);
    text.scrollTop = (text.querySelector("mark")?.offsetTop ?? 0) - text.clientHeight / 3;
    if (chosen !== undefined) list.focus();
    shown = file.text;
    URL.revokeObjectURL(save.href);
    save.href = URL.createObjectURL(new Blob([file.text]));
    save.download = files.length > 1 || file.name.endsWith(syntax.ending) ? file.name.replace(/.*[/\\]/, "") : `pipeline${syntax.ending}`;
    save.hidden = copy.hidden = false;
  };

  let wanted = "";
  const choose = async (/** @type {Syntax} */ syntax) => {
    wanted = syntax.name;
    for (const tab of tabs) set(tab, "aria-pressed", String(tab.value === wanted));
    save.hidden = copy.hidden = true;
    fill(body, h("p", { class: "soft" }, "Writing…"));
    try {
      const answer = await write(syntax.name);
      if (wanted === syntax.name) show(answer, syntax);
    } catch (error) {
      if (wanted === syntax.name) fill(body, errorBox(error));
    }
  };
  const tabs = syntaxes.map((syntax) => button(syntax.title, () => choose(syntax), { value: syntax.name }));
  open("Export", h("div", { class: "joined" }, tabs), warnings, body,
    h("div", { class: "row foot" }, h("small", { class: "spacer" }, "Run it with sluice run -f FILE. The running process is not changed."), copy, save))
    .addEventListener("close", () => URL.revokeObjectURL(save.href));
  cautions.then((parts) => fill(warnings, parts));
  choose(syntaxes.find((syntax) => syntax.name === loaded?.syntax) ?? syntaxes[0]);
}
