/** @import { Vertex } from "../types.js" */
import { armLabel } from "../format.js";

/**
 * @typedef {{id: string, kind: string, name: string, vertex: Vertex, parent?: Member}} Member
 *   A vertex or a shard, whose id is "parent/shard".
 * @typedef {{from: string, to: string, label: string, index: number, arm: number, shard: boolean}} Link
 *   index counts the edges out of a vertex; arm is -1 if it is no predicate.
 * @typedef {{members: Map<string, Member>, links: Link[]}} Model
 */

/** @param {string} component */
export function split(component) {
  const [kind, ...name] = component.split("-");
  return { kind, name: name.join("-") };
}

/** Lists the vertices with their shards, and the edges whose ends exist. @param {Vertex[]} vertices @returns {Model} */
export function flatten(vertices) {
  /** @type {Model} */
  const { members, links } = { members: new Map(), links: [] };
  /** @param {Vertex} vertex @param {Member} [parent] */
  const add = (vertex, parent) => {
    const id = parent ? `${parent.id}/${vertex.id}` : vertex.id;
    const member = { id, ...split(vertex.component), vertex, parent };
    members.set(id, member);
    if (parent) links.push({ from: parent.id, to: id, label: vertex.weight ? `weight ${vertex.weight}` : "", index: -1, arm: -1, shard: true });
    let index = 0;
    [{ condition: "", to: vertex.to }, ...vertex.arms].forEach((arm, i) => {
      for (const to of arm.to) links.push({ from: id, to, label: armLabel(arm.condition), index: index++, arm: i - 1, shard: false });
    });
    for (const shard of vertex.shards) add(shard, member);
  };
  for (const vertex of vertices) add(vertex);
  return { members, links: links.filter((link) => members.has(link.to)) };
}
