// Every element is made here. Text only ever becomes a text node, never markup.

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes
 *   A function listens for the event of its name; false and undefined leave an attribute out.
 */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {(Child | Child[])[]} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {(Child | Child[])[]} children */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @template {keyof SVGElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {(Child | Child[])[]} children */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces what an element holds. @param {Element} parent @param {(Child | Child[])[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren();
  build(parent, {}, children);
}

/**
 * Like fill, but changes only what differs, so that focus, scrolling and selected text stay.
 * Listeners are not carried over: what is patched uses links.
 * @param {Element} parent @param {(Child | Child[])[]} children
 */
export function patch(parent, ...children) {
  merge(parent, h("div", {}, ...children));
}

/** @param {Element} old @param {Element} fresh */
function merge(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, i) => {
    const there = old.childNodes[i];
    if (!there) old.append(node);
    else if (there instanceof Element && node instanceof Element && there.tagName === node.tagName) {
      for (const name of there.getAttributeNames()) if (!node.hasAttribute(name)) there.removeAttribute(name);
      for (const { name, value } of node.attributes) set(there, name, value);
      merge(there, node);
    } else if (!there.isEqualNode(node)) there.replaceWith(node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild?.remove();
}

/** Sets an attribute, unless it has that value. @param {Element} element @param {string} name @param {string | number} value */
export function set(element, name, value) {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
}

/** Sets an element's text, unless it has that text. @param {Element} element @param {string} text */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Strokes on a square of 16. @type {Record<string, string>} */
export const icons = {
  input: "M8 2v8M5 7l3 3 3-3M2.5 10v3.5h11V10",
  queue: "M3 4h10M3 8h10M3 12h10",
  filter: "M2.5 3h11L9.5 8.5V13l-3-1.5v-3z",
  predicate: "M8 2l6 6-6 6-6-6z",
  output: "M6 3H3v10h3M7 8h7M11 5l3 3-3 3",
  group: "M2.5 5.5h8v8h-8zM5.5 2.5h8v8",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  close: "M4 4l8 8M12 4l-8 8",
  undo: "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 010 7H6",
  redo: "M10 3l3 3-3 3M13 6H6.5a3.5 3.5 0 000 7H10",
  up: "M4 10l4-4 4 4",
  theme: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 2v12M8 5h4.5M8 8h6M8 11h4.5",
};

/** @param {string} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: icons[name] ?? icons.filter }));
}

/** @param {string} label @param {() => unknown} click @param {Attributes} [attributes] */
export function button(label, click, attributes = {}) {
  return h("button", { type: "button", click, ...attributes }, label);
}

/** A button that copies a text, and says so. @param {string} label @param {() => string} text */
export function copyButton(label, text) {
  const made = button(label, async () => {
    write(made, (await copy(text(), made)) ? "Copied" : "The browser refused");
    setTimeout(() => write(made, label), 2000);
  }, { "aria-live": "polite" });
  return made;
}

/** @param {string} text @param {HTMLElement} beside Where the focus is. */
async function copy(text, beside) {
  if (isSecureContext) return navigator.clipboard.writeText(text).then(() => true, () => false);
  // A page that came from another machine without TLS has only the older way.
  const field = h("textarea", {}, text);
  beside.after(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  beside.focus();
  return copied;
}

/** @param {string} name @param {string} label @param {() => unknown} click */
export function iconButton(name, label, click) {
  return h("button", { type: "button", class: "square", title: label, "aria-label": label, click }, icon(name));
}

/** @param {[string, string][]} choices Values with their labels. @param {string} chosen */
export function options(choices, chosen) {
  return choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
}

/** @param {string} title @param {(Child | Child[])[]} children */
export function section(title, ...children) {
  return h("section", {}, h("h3", {}, title), ...children);
}

/** @typedef {"" | "good" | "warn" | "bad"} Tone */

/** Each tone has a shape too, so that colour is never the only sign. */
export const marks = { "": "", good: "● ", warn: "▲ ", bad: "■ " };

/** @param {Tone} tone @param {string} text */
export function pill(tone, text) {
  return h("span", { class: `pill ${tone}` }, marks[tone] + text);
}

/** @param {unknown} error */
export function errorBox(error) {
  return h("p", { class: "notice bad", role: "alert" }, error instanceof Error ? error.message : String(error));
}

/** Whether a key goes to a field. @param {KeyboardEvent} event */
export function typing(event) {
  return event.target instanceof Element && event.target.matches("input, textarea, select");
}
