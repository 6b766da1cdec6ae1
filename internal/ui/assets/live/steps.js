// The way of one line through a graph, as a list and on the canvas.

/** @import { Wire } from "../graph/fold.js" */
/** @import { Member } from "../graph/model.js" */
/** @import { BoxLook } from "../graph/shapes.js" */
/** @import { Miss, Result, Step } from "../types.js" */
import { button, errorBox, h, icon, pill } from "../dom.js";
import { armLabel, brief, count, duration, json } from "../format.js";
import { split } from "../graph/model.js";

const mostSteps = 500, mostChanges = 12;

/** The name of a vertex, with its pipeline if that lies beyond a link. @param {{pipeline?: string, vertex: string}} place */
const nameOf = ({ pipeline, vertex }) => (pipeline ? `${pipeline} › ${vertex}` : vertex);

/** @param {Miss} miss */
export function missCard(miss) {
  const after = miss.pattern.slice(miss.pattern_matched.length);
  const inner = miss.within?.length ? miss.within : null;
  const stop = () => h("span", { class: "stop", title: "It stopped here" }, "▶");
  return h("div", { class: "miss" },
    h("p", {}, miss.stuck ? ["It stopped where it wanted ", h("code", {}, miss.stuck), inner && `, in ${inner.join(" › ")}`, "."] : "It did not match."),
    h("small", {}, `The text of ${miss.field}`), h("pre", {}, miss.skipped, h("mark", {}, miss.matched), stop(), miss.rest || h("em", {}, " (the end)")),
    h("small", {}, "The pattern"),
    h("pre", {}, miss.pattern.startsWith(miss.pattern_matched) ? [h("mark", {}, miss.pattern_matched), stop(), after] : miss.pattern));
}

/** @param {NonNullable<Step["changes"]>} changes @param {number} most How many are shown unfolded. */
function changeList(changes, most) {
  const rows = changes.map(({ field, before, after }) => {
    const [kind, sign] = before === undefined ? ["added", "+"] : after === undefined ? ["removed", "−"] : ["changed", "~"];
    return h("div", { class: `change ${kind}` }, h("b", { title: kind }, sign), h("span", { class: "key" }, field),
      h("span", {}, kind === "changed" && `${JSON.stringify(before)} → `, JSON.stringify(after === undefined ? before : after)));
  });
  const folded = rows.length > most + 2 ? rows.splice(most) : null;
  return h("div", { class: "changes" }, rows, folded && h("details", {}, h("summary", {}, `${folded.length} ${most ? "more changes" : "fields"}`), folded));
}

/** @param {Step} step @param {(id: string, pipeline?: string) => void} select */
function stepRow(step, select) {
  const { kind, name } = split(step.component);
  return h("li", { class: kind, "data-vertex": step.vertex }, icon(kind),
    h("div", { class: "row" }, button(nameOf(step), () => select(step.vertex, step.pipeline), { class: "link" }), h("small", {}, name), h("span", { class: "spacer" }),
      step.failed && pill("bad", "failed"), step.dropped && pill("warn", "dropped"), step.skipped && pill("", "skipped"),
      step.nanos > 0 && h("small", {}, duration(step.nanos / 1e9))),
    step.condition && h("p", {}, "Took ", h("code", {}, armLabel(step.condition))),
    kind === "predicate" && step.dropped && !step.condition && h("p", {}, "No condition is true."),
    step.skipped && h("p", {}, `Not run: ${step.skipped}.`), step.error && h("p", { class: "notice bad" }, step.error),
    !!step.emitted && h("p", {}, `Made ${count(step.emitted, "more event")}.`),
    step.misses?.map(missCard), step.changes && changeList(step.changes, kind === "input" ? 0 : mostChanges));
}

/** @param {Result} result @param {(id: string, pipeline?: string) => void} select */
export function stepList(result, select) {
  const [steps, outputs] = [result.steps ?? [], result.outputs ?? []];
  const failed = steps.find((step) => step.failed);
  const end = [...new Set(outputs.map(nameOf))].join(", ");
  return h("div", { class: "steps" },
    h("div", { class: "row outcome" },
      failed && pill("bad", `failed in ${nameOf(failed)}`), end ? pill(failed ? "" : "good", `reached ${end}`) : pill("warn", "reached no output"),
      h("small", {}, `${count(steps.length, "step")} in ${duration(steps.reduce((sum, step) => sum + step.nanos, 0) / 1e9)}`)),
    result.error && errorBox(result.error),
    h("ol", {}, steps.slice(0, mostSteps).map((step) => stepRow(step, select))),
    steps.length > mostSteps && h("p", { class: "soft" }, `The last ${steps.length - mostSteps} steps are not shown.`),
    outputs.slice(0, 20).map((output, i) => h("details", { open: i === 0 }, h("summary", {}, `The event at ${nameOf(output)}`), json(output.event))));
}

/** Lights up the way of a result. */
export class Route {
  /** @param {Result} result */
  constructor(result) {
    this.steps = Map.groupBy((result.steps ?? []).filter((step) => !step.pipeline), (step) => step.vertex);
  }

  /** @param {Member[]} members @returns {BoxLook} */
  box(members) {
    const steps = members.flatMap((member) => this.steps.get(member.id) ?? []);
    const nanos = steps.reduce((sum, step) => sum + step.nanos, 0);
    const look = { lit: steps.length > 0, dim: !steps.length, figure: nanos ? brief(nanos / 1e9) : "" };
    if (steps.some((step) => step.failed)) return { ...look, tone: "bad", badge: "failed" };
    if (steps.some((step) => step.dropped)) return { ...look, tone: "warn", badge: "dropped" };
    return { ...look, badge: steps.some((step) => step.skipped) ? "skipped" : "" };
  }

  /** @param {Wire} wire */
  wire({ links }) {
    const taken = (/** @type {Wire["links"][0]} */ { from, to, arm }) => this.steps.get(from)?.some((step) =>
      (arm < 0 ? !!step.to?.length && this.steps.has(to) : step.arm === arm));
    const lit = links.some(taken);
    return { lit, dim: !lit, weight: lit ? 0.5 : 0, text: "" };
  }
}
