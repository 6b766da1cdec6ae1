import { h } from "./dom.js";

/** A number in about three digits: 0.4, 17, 4.21k. @param {number} n */
export function amount(n) {
  for (const [size, suffix] of /** @type {const} */ ([[1e9, "G"], [1e6, "M"], [1e3, "k"]])) {
    if (n >= size * 0.9995) return Number((n / size).toPrecision(3)) + suffix;
  }
  return n > 0 && n < 0.05 ? "<0.1" : String(Number(n.toFixed(n < 10 ? 1 : 0)));
}

/** @param {number} perSecond */
export const rate = (perSecond) => `${amount(perSecond)}/s`;

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

/** @param {number} seconds */
export function duration(seconds) {
  for (const [size, unit] of /** @type {const} */ ([[3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]])) {
    if (seconds >= size) return `${amount(seconds / size)} ${unit}`;
  }
  return `${Math.round(seconds * 1e9)} ns`;
}

/** A duration that fits in the corner of a box. @param {number} seconds */
export const brief = (seconds) => duration(seconds).replace(" ", "");

/** @param {number} n @param {string} one @param {string} [many] */
export const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

/** A place in a config, without the file's folder. @param {string} file @param {number} line */
export const fileLine = (file, line) => `${file.split(/[\\/]/).pop()}:${line}`;

/** A sentence from the server, in which backticks set code apart. @param {string} text */
export const prose = (text) => text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** The time of day. @param {number} seconds Since 1970. */
export const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString("en-GB");

/** @param {string} condition */
export const armLabel = (condition) => (condition === "__ELSE__" ? "else" : condition.replace(/\s+/g, " "));

/** Indented JSON, with keys, strings and other values set apart. @param {unknown} value */
export function json(value) {
  const pieces = JSON.stringify(value, null, 2).split(/("(?:[^"\\]|\\.)*":?)/);
  return h("pre", { class: "json" }, pieces.map((text, i) => (i % 2 ? h("span", { class: text.endsWith(":") ? "key" : "string" }, text) : text)));
}
