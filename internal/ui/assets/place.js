// Where the user is lives in the address, so that it survives a reload and can be sent to a colleague.

/** @typedef {{view: string, pipeline: string, vertex: string, to: string}} Place */

export const views = ["graph", "tap", "trace", "editor"];

/** @returns {Place} */
export function here() {
  const query = new URLSearchParams(location.hash.slice(1));
  const part = (/** @type {string} */ name) => query.get(name) ?? "";
  return { view: views.includes(part("view")) ? part("view") : "graph", pipeline: part("pipeline"), vertex: part("vertex"), to: part("to") };
}

/** The address of the present place with some changes. @param {Partial<Place>} changes */
export function href(changes) {
  return `#${new URLSearchParams(Object.entries({ ...here(), to: "", ...changes }).filter(([, value]) => value))}`;
}

/** @param {Partial<Place>} changes @param {boolean} [passing] Whether it is a step that Back should skip. */
export function go(changes, passing = false) {
  if (passing) location.replace(href(changes));
  else location.hash = href(changes);
}

/** Reads what was kept, if the browser allows keeping. @param {"localStorage" | "sessionStorage"} store @param {string} key */
export function recall(store, key) {
  try {
    return window[store].getItem(`sluice.${key}`) ?? "";
  } catch {
    return "";
  }
}

/** @param {"localStorage" | "sessionStorage"} store @param {string} key @param {string} text */
export function keep(store, key, text) {
  try {
    window[store].setItem(`sluice.${key}`, text);
  } catch {
    // Storage is full or forbidden, so this lasts only as long as the page.
  }
}
