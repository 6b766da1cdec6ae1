// The fields that edit one value, whatever its shape.

/** @import { Plugin, Value } from "../types.js" */
import { button, h, iconButton, write } from "../dom.js";

/**
 * @typedef {object} Editing
 * @property {Plugin[]} plugins
 * @property {(source: Element) => void} typed Called after a change that leaves the form as it is.
 * @property {() => void} reshaped Called after a change for which the form must be made anew.
 */

/**
 * @typedef {object} Slot The place of a value in the draft.
 * @property {string} type The type of the option. Inside a hash it is "any".
 * @property {string} label
 * @property {(value: Value) => void} store Takes the whole value after every change.
 * @property {string} [placeholder]
 */

/** @param {string} text @returns {Value} */
export const textValue = (text) => ({ kind: "string", text });

/** What else a text can be. It is a number only if that is spelled the same way, so 007 and 1.10 lose nothing. @param {string} text */
export function kindOf(text) {
  if (text === "true" || text === "false") return "bool";
  const whole = /^(0|-?[1-9]\d*)$/.test(text);
  const decimal = /^-?(0|[1-9]\d{0,7})\.(0|\d{0,3}[1-9]\d{0,3})$/.test(text) && !/\.\d+0$/.test(text);
  return whole || decimal ? "number" : "string";
}

/** A field that grows with its text. @param {string} text @param {string} label @param {(text: string, field: Element) => void} input @param {string} [placeholder] */
export function textField(text, label, input, placeholder) {
  const field = h("textarea", { rows: Math.min(text.split("\n").length, 12), spellcheck: "false", "aria-label": label, placeholder, input: () => input(field.value, field) }, text);
  // Enter would add a line that is hard to see; a text that has lines already, or Shift, takes one.
  field.addEventListener("keydown", (event) => event.key === "Enter" && !event.shiftKey && !field.value.includes("\n") && event.preventDefault());
  return field;
}

/** Where the option's type does not say whether 404 is a number or text, a button does. @param {Value} value @param {Slot} slot @param {Editing} editing */
function scalarField(value, { type, label, store, placeholder }, editing) {
  const open = /any|hash/.test(type);
  const wasText = value.kind === "string" && kindOf(value.text ?? "") === "number";
  const takes = {
    number: value.kind === "number" || (!wasText && (open || /integer|number/.test(type))),
    bool: value.kind === "bool" || type.includes("boolean"),
    string: true,
  };
  const show = () => {
    const kind = kindOf(field.value);
    toggle.hidden = !open || kind === "string";
    write(toggle, takes[kind] ? kind : "text");
  };
  const save = (/** @type {Element} */ source) => {
    const kind = kindOf(field.value);
    store({ kind: takes[kind] ? kind : "string", text: field.value });
    show();
    editing.typed(source);
  };
  const field = textField(value.text ?? "", label, () => save(field), value.kind === "null" ? "null" : placeholder);
  const toggle = button("", () => {
    const kind = kindOf(field.value);
    takes[kind] = !takes[kind];
    save(toggle);
  }, { class: "kind", "aria-label": `Change the type of ${label}`, title: "Whether this is text. Click to change." });
  show();
  return h("div", { class: "scalar" }, field, toggle);
}

/** @param {Value} value @param {Slot} slot @param {Editing} editing @returns {HTMLElement} */
export function valueField(value, slot, editing) {
  if (value.kind !== "list" && value.kind !== "map") return scalarField(value, slot, editing);
  const { label } = slot;
  const change = (/** @type {() => unknown} */ edit) => () => {
    edit();
    slot.store(value);
    editing.reshaped();
  };
  /** The slot of a part of the value. @param {string} type @param {string} name @param {(part: Value) => void} put @returns {Slot} */
  const part = (type, name, put) => ({
    type, label: name, placeholder: "empty text",
    store: (next) => {
      put(next);
      slot.store(value);
    },
  });
  // The draft must not change until the user changes it, so an absent list is only made then.
  const items = value.items ?? [];
  const entries = value.entries ?? [];
  if (value.kind === "list") {
    return h("div", { class: "rows" },
      items.map((item, i) => h("div", { class: "row" },
        valueField(item, part(slot.type, `${label} ${i + 1}`, (next) => (items[i] = next)), editing),
        iconButton("close", `Remove item ${i + 1} of ${label}`, change(() => items.splice(i, 1))))),
      button("+ Item", change(() => (value.items = [...items, textValue("")])), { class: "link", "aria-label": `Add an item to ${label}` }));
  }
  return h("div", { class: "rows" },
    entries.map((entry, i) => h("div", { class: "pair" },
      textField(entry.key, `${label} key ${i + 1}`, (text, field) => {
        entry.key = text;
        slot.store(value);
        editing.typed(field);
      }, "key"),
      valueField(entry.value, part("any", `${label} value ${i + 1}`, (next) => (entry.value = next)), editing),
      h("div", { class: "row" },
        entry.value.kind !== "list" && entry.value.kind !== "map" &&
          iconButton("plus", `Make value ${i + 1} of ${label} a list`, change(() => (entry.value = { kind: "list", items: [entry.value, textValue("")] }))),
        iconButton("close", `Remove pair ${i + 1} of ${label}`, change(() => entries.splice(i, 1)))))),
    button("+ Pair", change(() => (value.entries = [...entries, { key: "", value: textValue("") }])), { class: "link", "aria-label": `Add a pair to ${label}` }));
}
