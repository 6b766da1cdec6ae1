// Changes to the shape of a draft. Each is one step to undo. Those that make a vertex return its full id.

/** @import { Member } from "../graph/model.js" */
/** @import { Arm, Vertex } from "../types.js" */
/** @import { Draft } from "./draft.js" */
import { split } from "../graph/model.js";

const otherwise = "__ELSE__";

/** Each list of targets in the vertices. @param {Vertex[]} vertices */
const exits = (vertices) => vertices.flatMap((vertex) => [vertex, ...vertex.arms]);

/** @param {Vertex} vertex */
const elseArm = (vertex) => vertex.arms.find((arm) => arm.condition === otherwise);

/** @param {Draft} draft @param {Member} member */
const siblingsOf = (draft, member) => member.parent?.vertex.shards ?? draft.vertices;

/** @param {Member | undefined} parent @param {string} id */
const fullId = (parent, id) => (parent ? `${parent.id}/${id}` : id);

/** @param {string} base @param {Vertex[]} siblings */
function freeId(base, siblings) {
  const taken = new Set(siblings.map((vertex) => vertex.id));
  let id = base;
  for (let n = 2; taken.has(id); n++) id = `${base}-${n}`;
  return id;
}

/** @param {string} component @param {Vertex[]} siblings @returns {Vertex} */
function blank(component, siblings) {
  const { kind, name } = split(component);
  const base = kind === "predicate" ? "route" : kind === "queue" ? "queue" : name;
  const arms = kind === "predicate" ? [{ condition: "", to: [] }, { condition: otherwise, to: [] }] : [];
  return { id: freeId(base, siblings), component, options: [], to: [], arms, shards: [] };
}

/** @param {Draft} draft @param {string} id @param {string[]} targets */
function redirect(draft, id, targets) {
  for (const exit of exits(draft.vertices)) {
    if (exit.to.includes(id)) exit.to = [...new Set(exit.to.flatMap((to) => (to === id ? targets : [to])))];
  }
}

/**
 * Puts a vertex on one way out of another. An output goes beside what is there, and anything else before it.
 * @param {Vertex} vertex @param {Vertex} before @param {{to: string[]}} exit
 */
function insert(vertex, before, exit) {
  if (split(vertex.component).kind !== "output") {
    // What goes into an empty arm then meets the events of the else arm again.
    const next = exit.to.length ? exit.to.splice(0) : elseArm(before)?.to ?? [];
    const onward = vertex.arms.length ? elseArm(vertex) : vertex;
    if (onward) onward.to = [...next];
  }
  exit.to.push(vertex.id);
}

/**
 * Adds a vertex into the flow after another, where that makes sense. An output goes beside another.
 * @param {Draft} draft @param {string} component @param {string} after
 * @param {Arm} [arm] Which arm of a predicate takes it. By default that is the first empty one, or else the first.
 */
export function add(draft, component, after, arm) {
  const vertex = blank(component, draft.vertices);
  const before = draft.model.members.get(after);
  if (split(component).kind === "input") {
    vertex.to = [...(draft.vertices.find((other) => split(other.component).kind === "input")?.to ?? [])];
  } else if (before && before.kind !== "output") {
    const { arms } = before.vertex;
    insert(vertex, before.vertex, arm ?? arms.find((one) => !one.to.length) ?? arms[0] ?? before.vertex);
  } else if (before && !before.parent && split(component).kind === "output") {
    redirect(draft, after, [after, vertex.id]);
  }
  const at = before && !before.parent ? draft.vertices.indexOf(before.vertex) + 1 : draft.vertices.length;
  draft.vertices.splice(at, 0, vertex);
  draft.commit();
  return vertex.id;
}

/** @param {Draft} draft @param {Member} member @param {string} component */
export function addShard(draft, member, component) {
  const shard = blank(component, member.vertex.shards);
  member.vertex.shards.push(shard);
  draft.commit();
  return fullId(member, shard.id);
}

/** Adds an empty arm to a predicate, before its else. @param {Vertex} vertex */
export function addArm({ arms }) {
  /** @type {Arm} */
  const arm = { condition: "", to: [] };
  arms.splice(arms.at(-1)?.condition === otherwise ? -1 : arms.length, 0, arm);
  return arm;
}

/**
 * Copies a vertex or shard. An input or output goes beside its original, and anything else after it.
 * @param {Draft} draft @param {Member} member
 */
export function copy(draft, member) {
  const { vertex, kind, parent } = member;
  const siblings = siblingsOf(draft, member);
  /** @type {Vertex} */
  const twin = JSON.parse(JSON.stringify(vertex, (key, value) => (["origin", "generated", "implicit"].includes(key) ? undefined : value)));
  twin.id = freeId(vertex.generated && !parent ? blank(vertex.component, []).id : vertex.id, siblings);
  const onward = kind === "predicate" ? elseArm(vertex) : vertex;
  if (kind === "predicate") {
    for (const arm of twin.arms) arm.to = [...(onward?.to ?? [])];
  }
  if (kind === "output" || !onward) {
    if (!parent) redirect(draft, vertex.id, [vertex.id, twin.id]);
  } else if (kind !== "input") {
    onward.to = [twin.id];
  }
  siblings.splice(siblings.indexOf(vertex) + 1, 0, twin);
  draft.commit();
  return fullId(parent, twin.id);
}

/** Makes an output the first shard of a new sharded one, which takes its place. @param {Draft} draft @param {Member} member */
export function wrap(draft, member) {
  const { vertex, parent } = member;
  const siblings = siblingsOf(draft, member);
  const sharded = { ...blank("output-sharded", siblings), shards: [vertex], weight: vertex.weight };
  siblings.splice(siblings.indexOf(vertex), 1, sharded);
  if (!parent) redirect(draft, vertex.id, [sharded.id]);
  if (vertex.generated && !parent) vertex.id = member.name;
  delete vertex.generated;
  delete vertex.weight;
  draft.commit();
  return fullId(parent, sharded.id);
}

/**
 * From a predicate, the edge goes to its first arm that has none, or else to a new arm.
 * @param {Draft} draft @param {string} from @param {string} to
 */
export function connect(draft, from, to) {
  const member = draft.model.members.get(from);
  if (!member) return;
  const { vertex } = member;
  const exit = member.kind === "predicate" ? vertex.arms.find((arm) => !arm.to.length) ?? addArm(vertex) : vertex;
  if (!exit.to.includes(to)) exit.to.push(to);
  draft.commit();
}

/** Removes a vertex or shard. What led to it then leads to where it led. @param {Draft} draft @param {string} id */
export function remove(draft, id) {
  const member = draft.model.members.get(id);
  if (!member) return;
  const siblings = siblingsOf(draft, member);
  siblings.splice(siblings.indexOf(member.vertex), 1);
  redirect(draft, id, (elseArm(member.vertex) ?? member.vertex).to);
  draft.commit();
}

/** Returns the new full id, or "" if the name is empty or taken. @param {Draft} draft @param {Member} member @param {string} name */
export function rename(draft, { id, parent, vertex }, name) {
  const full = fullId(parent, name);
  if (name === vertex.id) return full;
  if (!name || draft.model.members.has(full)) return "";
  vertex.id = name;
  delete vertex.generated;
  redirect(draft, id, [full]);
  draft.commit();
  return full;
}

/** The vertices with an output after each that leads nowhere yet, so that lines can be tried. @param {Vertex[]} vertices */
export function withEnds(vertices) {
  const end = { ...blank("output-null", []), id: freeId("the end of the draft", vertices) };
  const loose = (/** @type {Vertex} */ vertex) => !vertex.to.length && /^(input-|filter-|queue-(?!kafka))/.test(vertex.component);
  if (!vertices.some(loose)) return vertices;
  return [...vertices.map((vertex) => (loose(vertex) ? { ...vertex, to: [end.id] } : vertex)), end];
}
