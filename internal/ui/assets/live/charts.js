/** @import { Moment } from "../types.js" */
import { h, svg } from "../dom.js";
import { amount, duration, percent, rate } from "../format.js";

const width = 340, height = 46;

/** @typedef {{key: keyof Moment, name: string}} Series */

/**
 * A chart of one or two series; the second is dashed.
 * @param {Moment[]} points @param {Series[]} series @param {(n: number) => string} format @param {number} least The lowest top of the scale.
 */
function chart(points, series, format, least) {
  const last = points[points.length - 1];
  const span = Math.max(last.at - points[0].at, 10);
  const top = Math.max(least, ...points.flatMap((point) => series.map(({ key }) => point[key])));
  const x = (/** @type {Moment} */ point) => (width * (1 - (last.at - point.at) / span)).toFixed(1);
  const line = (/** @type {Series} */ { key }) => points.map((point) => `${x(point)} ${(height - 1 - (height - 4) * point[key] / top).toFixed(1)}`).join("L");
  return h("figure", { class: "chart" },
    h("figcaption", {}, series.map((one, i) => h("span", { class: `series-${i}` }, `${one.name} `, h("b", {}, format(last[one.key])))),
      h("small", {}, `0 to ${format(top)}`)),
    svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" },
      svg("path", { class: "area", d: `M${x(points[0])} ${height}L${line(series[0])}V${height}z` }),
      series.map((one, i) => svg("path", { class: `series-${i}`, d: `M${line(one)}` }))));
}

/** The charts of the last minutes. @param {Moment[]} points @param {string} kind That of the vertex, or "" for the whole pipeline. */
export function charts(points, kind) {
  if (points.length < 2) return [h("p", { class: "soft" }, "The first samples are being taken.")];
  return [
    chart(points, kind === "input" ? [{ key: "out", name: "Out" }] : [{ key: "in", name: "In" }, { key: "out", name: "Out" }], rate, 1),
    kind !== "input" && kind !== "queue" && chart(points, [{ key: "busy", name: kind ? "Of the workers' capacity" : "Workers busy" }], percent, 0.1),
    (!kind || kind === "queue") && chart(points, [{ key: "backlog", name: "Events queued" }], amount, 10),
    h("div", { class: "axis" }, h("small", {}, `${duration(Math.max(points[points.length - 1].at - points[0].at, 10))} ago`), h("small", {}, "now")),
  ];
}
