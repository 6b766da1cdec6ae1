/** @import { Loaded, Vertex } from "../types.js" */
import { flatten } from "../graph/model.js";
import { keep, recall } from "../place.js";

const mostUndos = 100;

/** The version of what is stored in the browser. */
const version = 1;

/** @typedef {{text: string, loaded?: Loaded}} State The vertices as JSON, and the config that they came from. */

/** @param {string} stored @returns {State} */
function readState(stored) {
  try {
    const state = JSON.parse(stored);
    if (state.version === version) return { text: JSON.stringify(state.vertices), loaded: state.loaded };
  } catch {
    // Nothing has been stored.
  }
  return { text: "[]" };
}

/** The graph being edited, with its history. The browser stores it, so it outlives the tab. */
export class Draft {
  /** @type {State[]} */
  past = [];
  /** @type {State[]} */
  future = [];
  state = readState(recall("localStorage", "draft"));
  /** @type {Vertex[]} */
  vertices = JSON.parse(this.state.text);
  model = flatten(this.vertices);
  /** What made the latest change. @type {unknown} */
  source;
  /** Whether the browser has stored the latest change. */
  stored = true;

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
  }

  /** Records the changes made to the vertices. @param {unknown} [source] Changes in a row from one source are undone as one. */
  commit(source) {
    const text = JSON.stringify(this.vertices);
    if (text === this.state.text) return;
    if (!source || source !== this.source) this.remember();
    this.state = { text, loaded: this.state.loaded };
    this.source = source;
    this.model = flatten(this.vertices);
    this.store();
    this.changed();
  }

  /** Replaces the whole draft, which can be undone. @param {Vertex[]} vertices @param {Loaded} [loaded] */
  replace(vertices, loaded) {
    this.remember();
    this.restore({ text: JSON.stringify(vertices), loaded });
    this.store();
    this.changed();
  }

  /** Takes over what another tab has stored, and reports whether that is another draft. */
  follow() {
    const state = readState(recall("localStorage", "draft"));
    if (!this.stored || JSON.stringify(state) === JSON.stringify(this.state)) return false;
    this.remember();
    this.restore(state);
    this.changed();
    return true;
  }

  /** Undoes or redoes a change. @param {boolean} back */
  travel(back) {
    const state = (back ? this.past : this.future).pop();
    if (!state) return;
    (back ? this.future : this.past).push(this.state);
    this.restore(state);
    this.store();
    this.changed();
  }

  remember() {
    this.past = [...this.past.slice(-mostUndos), this.state];
    this.future = [];
  }

  /** Makes new vertices, so a form of the old ones must be drawn again. @param {State} state */
  restore(state) {
    this.state = state;
    this.source = undefined;
    this.vertices = JSON.parse(state.text);
    this.model = flatten(this.vertices);
  }

  store() {
    const text = JSON.stringify({ version, vertices: this.vertices, loaded: this.state.loaded });
    keep("localStorage", "draft", text);
    this.stored = recall("localStorage", "draft") === text;
  }
}
