// The fields of a form, made from a plugin's options. They change the entries that they are given.

/** @import { Entry, Option, Plugin, Value } from "../types.js" */
import { button, h, iconButton, options } from "../dom.js";

/**
 * @typedef {object} Editing
 * @property {Plugin[]} plugins
 * @property {(source: Element) => void} typed Called after a change that leaves the form as it is.
 * @property {() => void} reshaped Called after a change for which the form must be made anew.
 */

/** @returns {Value} */
const empty = () => ({ kind: "string", text: "" });

/** Text is a number or a boolean where the option wants one, or where it was one. @param {string} text @param {string} type @returns {Value} */
function scalar(text, type) {
  if (/integer|number/.test(type) && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) return { kind: "number", text };
  return { kind: type.includes("bool") && /^(true|false)$/.test(text) ? "bool" : "string", text };
}

/** A field that grows with its text. @param {string} text @param {string} label @param {(text: string, field: Element) => void} input @param {string} [placeholder] */
export function textField(text, label, input, placeholder) {
  const field = h("textarea", { rows: Math.min(text.split("\n").length, 12), spellcheck: "false", "aria-label": label, placeholder, input: () => input(field.value, field) }, text);
  // Enter would add a line that is hard to see; a text that has lines already, or Shift, takes one.
  field.addEventListener("keydown", (event) => event.key === "Enter" && !event.shiftKey && !field.value.includes("\n") && event.preventDefault());
  return field;
}

/**
 * Edits a value in whatever shape it has.
 * @param {Value} value @param {string} type @param {string} label @param {(value: Value) => void} store @param {Editing} editing @returns {HTMLElement}
 */
function valueField(value, type, label, store, editing) {
  const change = (/** @type {() => unknown} */ edit) => () => {
    edit();
    store(value);
    editing.reshaped();
  };
  if (value.kind === "list") {
    const items = (value.items ??= []);
    return h("div", { class: "rows" }, items.map((item, i) => h("div", { class: "row" },
      valueField(item, type, `${label} ${i + 1}`, (next) => (items[i] = next), editing), iconButton("close", `Remove item ${i + 1} of ${label}`, change(() => items.splice(i, 1))))),
    button("+ Item", change(() => items.push(empty())), { class: "link", "aria-label": `Add an item to ${label}` }));
  }
  if (value.kind === "map") {
    const entries = (value.entries ??= []);
    return h("div", { class: "rows" }, entries.map((entry, i) => h("div", { class: "row pair" },
      textField(entry.key, `${label} key ${i + 1}`, (text, field) => {
        entry.key = text;
        editing.typed(field);
      }, "key"),
      valueField(entry.value, "", `${label} value ${i + 1}`, (next) => (entry.value = next), editing),
      entry.value.kind !== "list" && entry.value.kind !== "map" &&
        iconButton("plus", `Make value ${i + 1} of ${label} a list`, change(() => (entry.value = { kind: "list", items: [entry.value, empty()] }))),
      iconButton("close", `Remove pair ${i + 1} of ${label}`, change(() => entries.splice(i, 1))))),
    button("+ Pair", change(() => entries.push({ key: "", value: empty() })), { class: "link", "aria-label": `Add a pair to ${label}` }));
  }
  return textField(value.text ?? "", label, (text, field) => {
    store(scalar(text, `${type} ${value.kind}`));
    editing.typed(field);
  });
}

/** @param {Option} option @param {string[]} values @param {string} chosen @param {(text: string, field: Element) => void} pick */
function choiceField(option, values, chosen, pick) {
  const unset = option.default ? `${option.default} (default)` : option.required ? "Choose…" : "(default)";
  const choices = [...new Set(["", ...values, chosen])];
  const field = h("select", { "aria-label": option.name, change: () => pick(field.value, field) }, options(choices.map((text) => [text, text || unset]), chosen));
  return field;
}

/** A codec is its name, or a map from its name to its options. @param {Option} option @param {Value | undefined} value @param {(value?: Value) => void} store @param {Editing} editing @returns {HTMLElement} */
function codecField(option, value, store, editing) {
  const written = value?.entries?.[0];
  const name = written?.key ?? value?.text ?? "";
  const entries = written?.value.entries ?? [];
  const codecs = editing.plugins.filter((plugin) => plugin.component.startsWith("codec-"));
  const codec = codecs.find((plugin) => plugin.component === `codec-${name}`);
  const save = () => store(entries.length ? { kind: "map", entries: [{ key: name, value: { kind: "map", entries } }] } : scalar(name, ""));
  /** @type {Editing} */
  const inner = { ...editing, typed: (field) => (save(), editing.typed(field)), reshaped: () => (save(), editing.reshaped()) };
  return h("div", {}, choiceField(option, codecs.map((plugin) => plugin.component.slice("codec-".length)), name, (text) => {
    store(text ? scalar(text, "") : undefined);
    editing.reshaped();
  }), codec && h("div", { class: "nested" }, optionFields(codec.options, entries, inner, `${name} codec`)));
}

/** @param {Option} option @param {Entry[]} entries @param {Editing} editing @returns {HTMLElement} */
function control(option, entries, editing) {
  const { name, type } = option;
  const value = entries.find((entry) => entry.key === name)?.value;
  const store = (/** @type {Value | undefined} */ next = undefined) => {
    const at = entries.findIndex((entry) => entry.key === name);
    const kept = next && (next.text || next.items?.length || next.entries?.length) ? [{ key: name, value: next }] : [];
    entries.splice(at < 0 ? entries.length : at, 1, ...kept);
  };
  const typed = (/** @type {string} */ text, /** @type {Element} */ field) => {
    store(scalar(text, type === "any" ? value?.kind ?? "" : type));
    editing.typed(field);
  };
  if (type === "codec" && (value?.entries?.length ?? 0) < 2) return codecField(option, value, store, editing);
  if (value?.kind === "list" || value?.kind === "map") return valueField(value, type, name, store, editing);
  if (type.startsWith("list")) return valueField({ kind: "list", items: value ? [value] : [] }, type, name, store, editing);
  if (type.startsWith("hash") && !value) return valueField({ kind: "map" }, type, name, store, editing);
  if (type === "boolean" || option.values) return choiceField(option, option.values ?? ["true", "false"], value?.text ?? "", typed);
  if (!option.secret) return textField(value?.text ?? "", name, typed, option.default);
  const field = h("input", { type: "password", autocomplete: "off", "aria-label": name, placeholder: "${VARIABLE}", value: value?.text, input: () => typed(field.value, field) });
  return field;
}

/**
 * The fields of a plugin: first those that are set or needed, and the rarer ones folded away.
 * @param {Option[]} declared @param {Entry[]} entries @param {Editing} editing @param {string} name
 */
export function optionFields(declared, entries, editing, name) {
  const isSet = (/** @type {Option} */ option) => entries.some((entry) => entry.key === option.name);
  /** Options that the plugin does not list are shown too, so that they can be mended or removed. @type {Option[]} */
  const strays = entries.filter((entry) => !declared.some((option) => option.name === entry.key)).map(({ key }) =>
    ({ name: key, type: "any", help: "", default: "", values: null, required: false, advanced: false, secret: false, common: false }));
  const all = [...declared, ...strays];
  const usual = name.endsWith(" codec") ? [] : all.filter((option) => !option.advanced && !option.common).slice(0, 4);
  const first = all.filter((option) => option.required || isSet(option) || usual.includes(option));
  const field = (/** @type {Option} */ option) => h("div", { class: "field", "data-option": option.name },
    h("div", { class: "row" }, h("b", {}, option.name), option.required && h("small", { class: "required" }, "required"), h("small", { class: "type" }, option.type)),
    control(option, entries, editing), h("div", { class: "said" }), h("small", {}, option.help));
  const rest = all.filter((option) => !first.includes(option));
  return [...first.map(field), rest.length > 0 && h("details", { "data-name": name }, h("summary", {}, `More options of the ${name} (${rest.length})`), rest.map(field))];
}
