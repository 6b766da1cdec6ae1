// The filter of a tap: words that a sample must contain, and fields that must have a value.

/**
 * @typedef {{keys: string[], text: string, items: string[]}} Field
 *   A value that is no object. items are the members of a list.
 * @typedef {{field: string, negated: boolean, text: string}} Term field is "" for a word.
 */

/** @param {unknown} value */
const spelled = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** The fields of an event. @param {unknown} value @param {string[]} keys @returns {Field[]} */
export function fieldsOf(value, keys = []) {
  const list = Array.isArray(value);
  // JSON.rawJSON keeps the spelling of a number in an object without a prototype.
  const entries = value && typeof value === "object" && !list && Object.getPrototypeOf(value) ? Object.entries(value) : [];
  if (entries.length) return entries.flatMap(([key, inner]) => fieldsOf(inner, [...keys, key]));
  return [{ keys, text: spelled(value), items: list ? value.map(spelled) : [] }];
}

/** Reads `[host][name]=web1 level!=debug "timed out"`. @param {string} text @returns {Term[]} */
export function parseFilter(text) {
  const field = /(?<field>(?:\[[^\]]+\])+|[^\s"'=!]+)\s*(?<operator>==?|!=)\s*/;
  const value = /"(?<double>[^"]*)"?|'(?<single>[^']*)'?|(?<bare>\S+)/;
  const terms = text.matchAll(new RegExp(`(?:${field.source})?(?:${value.source})`, "g"));
  return [...terms].map(({ groups = {} }) =>
    ({ field: groups.field ?? "", negated: groups.operator === "!=", text: groups.double ?? groups.single ?? groups.bare }));
}

/** @param {Field} field @param {string} name A path in brackets or with dots. */
function isNamed({ keys }, name) {
  return name === keys.join(".") || name === `[${keys.join("][")}]`;
}

/** @param {Field[]} fields @param {Term[]} terms */
export function matches(fields, terms) {
  return terms.every(({ field, negated, text }) => {
    if (!field) return fields.some((one) => `${one.keys.join(".")}=${one.text}`.toLowerCase().includes(text.toLowerCase()));
    const equal = fields.some((one) => isNamed(one, field) && (one.text === text || one.items.includes(text)));
    return equal !== negated;
  });
}

/** Says how a filter was understood. @param {Term[]} terms */
export function describe(terms) {
  return terms.map(({ field, negated, text }) => (field ? `${field} is ${negated ? "not" : "exactly"} “${text}”` : `the text holds “${text}”`)).join(" and ");
}
