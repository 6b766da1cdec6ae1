/** @import { Vertex } from "../types.js" */
import { flatten, split } from "../graph/model.js";
import { keep, recall } from "../place.js";

const mostUndos = 100;

/** Each list of targets in a vertex. @param {Vertex} vertex */
const exits = (vertex) => [vertex, ...vertex.arms];

/** @param {string} component @param {Vertex[]} siblings @returns {Vertex} */
function blank(component, siblings) {
  const { kind, name } = split(component);
  const base = kind === "predicate" ? "route" : kind === "queue" ? "queue" : name;
  let id = base;
  for (let n = 2; siblings.some((vertex) => vertex.id === id); n++) id = `${base}-${n}`;
  const arms = kind === "predicate" ? [{ condition: "", to: [] }, { condition: "__ELSE__", to: [] }] : [];
  return { id, component, options: [], to: [], arms, shards: [] };
}

/** The graph being edited, with its history. It lives in this tab alone. */
export class Draft {
  /** @type {string[]} */
  past = [];
  /** @type {string[]} */
  future = [];
  saved = recall("sessionStorage", "draft") || "[]";
  /** @type {Vertex[]} */
  vertices = JSON.parse(this.saved);
  model = flatten(this.vertices);
  /** What made the latest change. @type {unknown} */
  source;

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
  }

  /** Records the changes made to the vertices. @param {unknown} [source] Changes in a row from one source are undone as one. */
  commit(source) {
    const text = JSON.stringify(this.vertices);
    if (text === this.saved) return;
    if (!source || source !== this.source) this.past = [...this.past.slice(-mostUndos), this.saved];
    Object.assign(this, { source, future: [] });
    this.save(text);
  }

  /** @param {string} text */
  save(text) {
    keep("sessionStorage", "draft", (this.saved = text));
    this.model = flatten(this.vertices);
    this.changed();
  }

  /** Undoes or redoes a change. @param {boolean} back */
  travel(back) {
    const text = (back ? this.past : this.future).pop();
    if (!text) return;
    (back ? this.future : this.past).push(this.saved);
    Object.assign(this, { vertices: JSON.parse(text), source: undefined });
    this.save(text);
  }

  /** @param {Vertex[]} vertices */
  replace(vertices) {
    this.vertices = JSON.parse(JSON.stringify(vertices, (key, value) => (key === "source" ? undefined : value)));
    this.commit();
  }

  /** Adds a vertex into the flow after another, where that makes sense, and returns its id. @param {string} component @param {string} after */
  add(component, after) {
    const vertex = blank(component, this.vertices);
    const { kind } = split(component);
    const before = this.model.members.get(after);
    if (kind === "input") {
      vertex.to = [...(this.vertices.find((other) => split(other.component).kind === "input")?.to ?? [])];
    } else if (before && before.kind !== "output") {
      const exit = before.vertex.arms.find((arm) => !arm.to.length) ?? before.vertex.arms[0] ?? before.vertex;
      if (kind !== "output") (vertex.arms.at(-1) ?? vertex).to = exit.to.splice(0);
      exit.to.push(vertex.id);
    }
    this.vertices.push(vertex);
    this.commit();
    return vertex.id;
  }

  /** Returns the id of the new shard. @param {string} id @param {string} component */
  addShard(id, component) {
    const shards = this.model.members.get(id)?.vertex.shards ?? [];
    const shard = blank(component, shards);
    shards.push(shard);
    this.commit();
    return `${id}/${shard.id}`;
  }

  /** From a predicate, the edge goes to its first arm that has none, or else to a new arm. @param {string} from @param {string} to */
  connect(from, to) {
    const vertex = this.model.members.get(from)?.vertex;
    if (!vertex) return;
    /** @type {{to: string[]} | undefined} */
    let exit = split(vertex.component).kind === "predicate" ? vertex.arms.find((arm) => !arm.to.length) : vertex;
    exit ??= addArm(vertex);
    if (!exit.to.includes(to)) exit.to.push(to);
    this.commit();
  }

  /** Removes a vertex or shard. What led to it then leads to where it led. @param {string} id */
  remove(id) {
    const member = this.model.members.get(id);
    if (!member) return;
    const siblings = member.parent?.vertex.shards ?? this.vertices;
    siblings.splice(siblings.indexOf(member.vertex), 1);
    this.redirect(id, member.vertex.arms.find((arm) => arm.condition === "__ELSE__")?.to ?? member.vertex.to);
    this.commit();
  }

  /** Returns the new full id, or "" if the name is empty or taken. @param {string} id @param {string} name */
  rename(id, name) {
    const member = this.model.members.get(id);
    const full = member?.parent ? `${member.parent.id}/${name}` : name;
    if (!member || !name || (full !== id && this.model.members.has(full))) return "";
    Object.assign(member.vertex, { id: name, generated: undefined });
    this.redirect(id, [full]);
    this.commit();
    return full;
  }

  /** @param {string} id @param {string[]} targets */
  redirect(id, targets) {
    for (const exit of this.vertices.flatMap(exits)) {
      if (exit.to.includes(id)) exit.to = [...new Set(exit.to.flatMap((to) => (to === id ? targets : [to])))];
    }
  }
}

/** Adds an empty arm to a predicate, before its else. @param {Vertex} vertex */
export function addArm({ arms }) {
  /** @type {Vertex["arms"][0]} */
  const arm = { condition: "", to: [] };
  arms.splice(arms.at(-1)?.condition === "__ELSE__" ? -1 : arms.length, 0, arm);
  return arm;
}
