// The fields of a form, made from a plugin's options. They change the entries that they are given.

/** @import { Entry, Option, Value } from "../types.js" */
/** @import { Editing } from "./values.js" */
import { button, h, options, set, write } from "../dom.js";
import { kindOf, textValue, valueField } from "./values.js";

/** @typedef {(value?: Value) => void} Store Sets an option, or without a value unsets it. */

/** Shows what a help text has between backticks as code. @param {string} text */
export const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** @param {Value} value */
const isEmpty = (value) => !value.text && !value.items?.length && !value.entries?.length;

/** The empty value of an option, if it has one. @param {Option} option @returns {Value | undefined} */
function emptyValue({ type, values }) {
  if (type.startsWith("list")) return { kind: "list" };
  if (type.startsWith("hash")) return { kind: "map" };
  return values || /codec|boolean|integer|number|duration|size/.test(type) ? undefined : textValue("");
}

/** @param {Option} option @param {string[]} values @param {string} chosen @param {(text: string) => void} pick */
function choiceField(option, values, chosen, pick) {
  const unset = option.default ? `${option.default} (default)` : option.required ? "Choose…" : "(default)";
  const choices = [...new Set(["", ...values, chosen])];
  const field = h("select", { "aria-label": option.name, change: () => pick(field.value) }, options(choices.map((text) => [text, text || unset]), chosen));
  return field;
}

/** A codec is its name, or a map from its name to its options. @param {Option} option @param {Value | undefined} value @param {Store} store @param {Editing} editing @returns {HTMLElement} */
function codecField(option, value, store, editing) {
  const written = value?.entries?.[0];
  const name = written?.key ?? value?.text ?? "";
  const entries = written?.value.entries ?? [];
  const codecs = editing.plugins.filter((plugin) => plugin.component.startsWith("codec-"));
  const codec = codecs.find((plugin) => plugin.component === `codec-${name}`);
  const save = () => store(entries.length ? { kind: "map", entries: [{ key: name, value: { kind: "map", entries } }] } : textValue(name));
  /** @type {Editing} */
  const inner = {
    ...editing,
    typed: (field) => {
      save();
      editing.typed(field);
    },
    reshaped: () => {
      save();
      editing.reshaped();
    },
  };
  return h("div", {}, choiceField(option, codecs.map((plugin) => plugin.component.slice("codec-".length)), name, (text) => {
    store(text ? textValue(text) : undefined);
    editing.reshaped();
  }), (codec || entries.length > 0) && h("div", { class: "nested" }, optionFields(codec?.options ?? [], entries, inner, `${name} codec`)));
}

/** Shows dots for a secret, but not for a variable or for what the server hid. @param {string} name @param {string} text @param {Store} store @param {Editing} editing */
function secretField(name, text, store, editing) {
  const typeFor = (/** @type {string} */ shown) => (shown.startsWith("${") || shown === "<hidden>" ? "text" : "password");
  const field = h("input", { type: typeFor(text), autocomplete: "off", "aria-label": name, placeholder: "${VARIABLE}", value: text, input: () => {
    field.type = typeFor(field.value);
    store(field.value ? textValue(field.value) : undefined);
    editing.typed(field);
  } });
  return field;
}

/** A field that is cleared unsets its option. @param {Option} option @param {Value | undefined} value @param {Store} store @param {Editing} editing @returns {HTMLElement} */
function control(option, value, store, editing) {
  const { name, type } = option;
  const slot = { type, label: name, placeholder: option.default, store: (/** @type {Value} */ next) => store(isEmpty(next) ? undefined : next) };
  if (type === "codec" && value?.kind !== "list" && (value?.entries?.length ?? 0) < 2) return codecField(option, value, store, editing);
  if (value?.kind === "list" || value?.kind === "map") return valueField(value, slot, editing);
  if (type.startsWith("list")) {
    // A list that was written as one value stays so, until it has a second.
    const keepSingle = (/** @type {Value} */ list) => (value && list.items?.length === 1 ? store(list.items[0]) : slot.store(list));
    return valueField({ kind: "list", items: value && value.kind !== "null" ? [value] : [] }, { ...slot, store: keepSingle }, editing);
  }
  if (type.startsWith("hash") && !value?.text) return valueField({ kind: "map" }, slot, editing);
  if (type === "boolean" || option.values) {
    return choiceField(option, option.values ?? ["true", "false"], value?.text ?? "", (text) => {
      slot.store({ kind: /boolean|integer/.test(type) ? kindOf(text) : "string", text });
      editing.reshaped();
    });
  }
  if (option.secret) return secretField(name, value?.text ?? "", store, editing);
  return valueField(value ?? textValue(""), slot, editing);
}

/** @param {Option} option @param {Entry[]} entries @param {Editing} editing */
function optionField(option, entries, editing) {
  const { name } = option;
  const current = () => entries.find((entry) => entry.key === name)?.value;
  /** Where the option stood, so that it comes back there after it was cleared. */
  let place = entries.length;
  /** @type {Store} */
  const store = (next) => {
    const at = entries.findIndex((entry) => entry.key === name);
    if (at >= 0) place = at;
    entries.splice(place, at < 0 ? 0 : 1, ...(next ? [{ key: name, value: next }] : []));
    showEmptiness();
  };
  const empty = emptyValue(option);
  const emptier = button("", () => {
    store(current() ? undefined : empty);
    editing.reshaped();
  }, { class: "kind", "aria-label": `Set ${name} to empty`, title: "Whether the option is set to an empty value, and not left at its default" });
  const showEmptiness = () => {
    const value = current();
    emptier.hidden = value ? !isEmpty(value) : !empty;
    const { kind } = value ?? empty ?? {};
    const spelling = kind === "list" ? "[]" : kind === "map" ? "{}" : kind === "null" ? "null" : '""';
    write(emptier, value ? `is ${spelling} ✕` : `Set to ${spelling}`);
    set(emptier, "aria-pressed", String(!!value));
  };
  showEmptiness();
  const written = current();
  const body = control(written && isEmpty(written) ? { ...option, default: "" } : option, written, store, editing);
  return h("div", { class: "field", "data-option": name },
    h("div", { class: "row" }, h("b", {}, name), option.required && h("small", { class: "required" }, "required"), h("small", { class: "type" }, option.type), emptier),
    body, h("div", { class: "said" }), h("small", {}, withCode(option.help)));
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
  const field = (/** @type {Option} */ option) => optionField(option, entries, editing);
  const rest = all.filter((option) => !first.includes(option));
  return [...first.map(field), rest.length > 0 && h("details", { "data-name": name }, h("summary", {}, `More options of the ${name} (${rest.length})`), rest.map(field))];
}
