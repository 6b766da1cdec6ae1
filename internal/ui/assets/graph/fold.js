// Folding. A group is a part of the graph that events enter at one place: a branch, a few branches
// side by side, or a stretch of a chain. Groups nest, and each has few parts, so that a graph of
// any size opens a handful of boxes at a time.

/** @import { Link, Member, Model } from "./model.js" */

/**
 * @typedef {{id: string, branches: number, parts: Part[], members: Member[], within?: Group}} Group
 *   branches is how many stand side by side in it, or 0 for a chain.
 * @typedef {Member | Group} Part
 * @typedef {{from: string, to: string, label: string, links: Link[]}} Wire An edge as drawn: it may stand for many.
 * @typedef {{member?: Member, order: number, depth: number, size: number, from: Set<Dominated>, to: Set<Dominated>,
 *   parent?: Dominated, children: Dominated[]}} Dominated
 */

const mostParts = 5;
/** A graph of up to this many vertices starts unfolded, and a larger one with about so many boxes. */
export const smallGraph = 40;
const firstBoxes = 16;

/** @param {Part} part */
export const membersOf = (part) => ("parts" in part ? part.members : [part]);

/** Returns the root of the tree in which a vertex's parent is the last that all its events pass. @param {Model} model */
function dominators({ members, links }) {
  /** @param {Member} [member] @returns {Dominated} */
  const make = (member) => ({ member, order: 0, depth: 0, size: 1, from: new Set(), to: new Set(), children: [] });
  const root = make();
  const nodes = new Map([...members].map(([id, member]) => [id, make(member)]));
  const join = (/** @type {Dominated} */ a, /** @type {Dominated} */ b) => {
    a.to.add(b);
    b.from.add(a);
  };
  for (const link of links) join(nodes.get(link.from) ?? root, nodes.get(link.to) ?? root);
  for (const node of nodes.values()) if (!node.from.size) join(root, node);
  const sorted = [root];
  /** @type {Map<Dominated, number>} */
  const arrived = new Map();
  for (const node of sorted) {
    for (const next of node.to) {
      let [a, b] = [node, next.parent ?? node];
      while (a !== b) [a, b] = a.depth > b.depth ? [a.parent ?? root, b] : [a, b.parent ?? root];
      next.parent = a;
      arrived.set(next, (arrived.get(next) ?? 0) + 1);
      if (arrived.get(next) !== next.from.size) continue;
      next.depth = a.depth + 1;
      next.order = sorted.push(next);
      a.children.push(next);
    }
  }
  for (const node of sorted.reverse()) if (node.parent) node.parent.size += node.size;
  return { root, onCycles: [...nodes.values()].flatMap((node) => (node.member && !node.order ? [node.member] : [])) };
}

/** @param {Part[]} parts @param {number} branches @returns {Part} */
function group(parts, branches) {
  if (parts.length === 1) return parts[0];
  const members = parts.flatMap(membersOf);
  /** @type {Group} */
  const made = { id: `\n${members.length} ${members[0].id}`, branches, parts, members };
  for (const part of parts) if ("parts" in part) part.within = made;
  return made;
}

/** Gathers a long list into a few groups. @param {Part[][]} list @param {boolean} sideBySide @returns {Part[]} */
function gather(list, sideBySide) {
  if (list.length <= mostParts) return list.flat();
  const size = Math.max(Math.ceil(list.length / mostParts), 3);
  const groups = [];
  for (let i = 0; i < list.length; i += size) {
    const some = list.slice(i, i + size);
    groups.push(group(gather(some, sideBySide), sideBySide ? some.length : 0));
  }
  return groups;
}

/** The parts of the chain that starts at a node. @param {Dominated} first @returns {Part[]} */
function chain(first) {
  /** @type {Part[]} */
  const parts = [];
  /** @type {Part[][]} */
  let stretch = [];
  const close = () => {
    parts.push(...gather(stretch, false));
    stretch = [];
  };
  for (let /** @type {Dominated | undefined} */ node = first; node;) {
    const { member, children, size } = /** @type {Dominated} */ (node);
    // The chain goes on where the branches meet, or else along the one that holds most of the rest.
    /** @type {Dominated | undefined} */
    const next = children.findLast((child) => child.from.size > 1) ?? children.find((child) => !child.member?.parent && child.size >= 0.6 * (size - 1));
    const branches = children.filter((child) => child !== next).map((child) => [group(chain(child), 0)]);
    const block = [...(member ? [member] : []), ...gather(branches, true)];
    if (member?.kind === "filter" || member?.kind === "predicate") stretch.push(block);
    else {
      close(); // inputs, queues and outputs are the landmarks
      parts.push(...block);
    }
    node = next;
  }
  close();
  return parts;
}

/** The groups of a graph, and which of them are folded. */
export class Folds {
  /** @type {Map<string, Group>} */
  groups = new Map();
  /** The innermost group round each vertex. @type {Map<string, Group>} */
  home = new Map();
  /** @type {Set<string>} */
  folded = new Set();

  /** @param {Model} model @param {Folds} [before] Those of the graph before an edit, whose open parts stay open. */
  constructor(model, before) {
    const { root, onCycles } = dominators(model);
    this.model = model;
    this.top = [...chain(root), ...onCycles];
    const index = (/** @type {Part} */ part, /** @type {Group | undefined} */ within) => {
      if ("parts" in part) {
        this.groups.set(part.id, part);
        for (const inner of part.parts) index(inner, part);
      } else if (within) this.home.set(part.id, within);
    };
    for (const part of this.top) index(part, undefined);
    if (before) this.folded = new Set([...this.groups.keys()].filter((id) => before.folded.has(id)));
    else if (model.members.size > smallGraph) this.foldAll();
  }

  /** Folds the graph to its outline. */
  foldAll() {
    this.folded = new Set(this.groups.keys());
    let boxes = this.top.length;
    const waiting = [...this.top];
    for (const part of waiting) {
      // A group that is most of the graph says nothing about it.
      if (!("parts" in part) || part.members.length * 2 < this.model.members.size || boxes + part.parts.length > firstBoxes) continue;
      this.folded.delete(part.id);
      boxes += part.parts.length - 1;
      waiting.push(...part.parts);
    }
  }

  /** Unfolds the groups round a vertex, and says whether there were any. @param {string} id */
  reveal(id) {
    const before = this.folded.size;
    for (let around = this.home.get(id); around; around = around.within) this.folded.delete(around.id);
    return this.folded.size < before;
  }

  /** The group that holds a vertex or a group. @param {string} id */
  around(id) {
    return this.home.get(id) ?? this.groups.get(id)?.within;
  }

  /** What is to be drawn. */
  visible() {
    /** @param {Part} part @returns {Part[]} */
    const open = (part) => ("parts" in part && !this.folded.has(part.id) ? part.parts.flatMap(open) : [part]);
    const parts = this.top.flatMap(open);
    const shownAs = new Map(parts.flatMap((part) => membersOf(part).map((member) => [member.id, part.id])));
    /** @type {Map<string, Wire>} */
    const wires = new Map();
    this.model.links.forEach((link, i) => {
      const [from = "", to = ""] = [shownAs.get(link.from), shownAs.get(link.to)];
      const key = from === link.from && to === link.to ? String(i) : JSON.stringify([from, to]);
      const wire = wires.get(key);
      if (wire) Object.assign(wire, { label: "" }).links.push(link);
      else if (from !== to || from === link.from) wires.set(key, { from, to, label: from === link.from ? link.label : "", links: [link] });
    });
    return { parts, wires: [...wires.values()] };
  }
}
