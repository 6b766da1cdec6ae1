// The boxes and wires of a drawing.

/** @import { Tone } from "../dom.js" */
/** @import { Point } from "../types.js" */
/** @import { Part, Wire } from "./fold.js" */
import { icons, marks, set, svg, write } from "../dom.js";
import { armLabel, count } from "../format.js";

/**
 * @typedef {{figure?: string, heat?: number, tone?: Tone, badge?: string, dim?: boolean, lit?: boolean}} BoxLook
 *   heat, from 0 to 1, is drawn as a bar. badge says in words what tone says in colour.
 * @typedef {{text?: string, weight?: number, dim?: boolean, lit?: boolean}} WireLook
 */

export const boxSize = { w: 216, h: 50 };

const ruler = document.createElement("canvas").getContext("2d");
let family = "";

/** @param {string} text @param {string} font The weight and size that graph.css gives the text. */
function measure(text, font) {
  if (!ruler) return text.length * 7;
  ruler.font = `${font} ${(family ||= getComputedStyle(document.body).fontFamily)}`;
  return ruler.measureText(text).width;
}

/** Cuts out the middle, as the ends of ids and conditions tell them apart. @param {string} text @param {string} font @param {number} room */
function shorten(text, font, room) {
  let shown = text;
  for (let n = Math.min(text.length - 1, 48); n > 2 && measure(shown, font) > room; n--) {
    shown = `${text.slice(0, Math.floor(n * 0.4))}…${text.slice(-Math.ceil(n * 0.6))}`;
  }
  return shown;
}

export class Box {
  figure = svg("text", { class: "figure", x: boxSize.w - 11, y: 21 });
  heat = svg("rect", { class: "heat", x: 44, y: boxSize.h - 7, height: 3, rx: 1.5, width: 0 });
  badgeBack = svg("rect", { y: -10, height: 18, rx: 9 });
  badgeText = svg("text", { x: boxSize.w - 16, y: 3 });
  /** @type {Point} */
  at = { x: 0, y: 0 };

  /** @param {Part} part @param {boolean} editable */
  constructor(part, editable) {
    const { w, h } = boxSize;
    const folded = "parts" in part;
    this.part = part;
    this.kind = folded ? "group" : part.kind;
    const { id, generated, arms } = (folded ? part.members[0] : part).vertex;
    const title = (folded && generated && armLabel(arms[0]?.condition ?? "")) || id; // a made-up id says nothing of a group
    const subtitle = !folded ? `${part.name} ${part.parent ? "shard" : part.kind}`
      : part.branches ? `${part.branches} branches, ${count(part.members.length, "vertex", "vertices")}` : `and ${count(part.members.length - 1, "more vertex", "more vertices")}`;
    this.name = `${title}, ${subtitle}`;
    this.element = svg("g", { role: "option", "data-id": folded ? undefined : part.id },
      svg("title", {}, this.name),
      folded && svg("rect", { class: "card", x: 6, y: 5, width: w - 12, height: h, rx: 9 }),
      svg("rect", { class: "ring", x: -4, y: -4, width: w + 8, height: h + 8, rx: 13 }),
      svg("rect", { class: "card", width: w, height: h, rx: 9 }),
      svg("rect", { class: "chip", x: 9, y: 11, width: 28, height: 28, rx: 7 }),
      svg("path", { class: "glyph", transform: "translate(15 17)", d: icons[this.kind] ?? icons.filter }),
      svg("text", { class: "title", x: 44, y: 21 }, shorten(title, "600 14px", editable ? 162 : 124)),
      svg("text", { class: "subtitle", x: 44, y: 37 }, shorten(subtitle, "12px", 162)),
      this.figure, this.heat, svg("g", { class: "badge" }, this.badgeBack, this.badgeText),
      editable && !folded && part.kind !== "output" && svg("circle", { class: "port", cx: w / 2, cy: h, r: 6 }, svg("title", {}, "Drag to connect")));
  }

  /** @param {Point} at */
  place(at) {
    this.at = at;
    set(this.element, "transform", `translate(${at.x - boxSize.w / 2} ${at.y - boxSize.h / 2})`);
  }

  /** @param {BoxLook} look @param {boolean} selected */
  paint({ figure = "", heat = 0, tone = "", badge = "", dim, lit }, selected) {
    set(this.element, "class", ["box", this.kind, tone, heat >= 0.25 && "hot", dim && "dim", lit && "lit"].filter(Boolean).join(" "));
    set(this.element, "aria-selected", String(selected));
    set(this.element, "aria-label", [this.name, figure, badge].filter(Boolean).join(", "));
    set(this.heat, "width", Math.round(heat * (boxSize.w - 55)));
    write(this.figure, figure);
    const text = badge && marks[tone] + badge;
    if (text === this.badgeText.textContent) return;
    const width = text ? measure(text, "600 11px") + 16 : 0;
    write(this.badgeText, text);
    set(this.badgeBack, "width", width);
    set(this.badgeBack, "x", boxSize.w - 8 - width);
  }
}

export class Line {
  /** @type {Point[]} */
  points = [];
  condition = svg("text");
  text = svg("text", { class: "rate" });
  path = svg("path", { class: "stroke", "marker-end": "url(#head)" });
  target = svg("path", { class: "target" });

  /** @param {Wire} wire @param {boolean} rated Whether it needs room for a rate. */
  constructor(wire, rated) {
    const label = shorten(wire.label, "11.5px", 220);
    const [w, h] = [Math.ceil(Math.max(label ? measure(label, "11.5px") + 16 : 0, rated ? 58 : 0)), (label ? 18 : 0) + (rated ? 16 : 0)];
    this.wire = wire;
    this.size = { w, h };
    set(this.text, "y", h / 2 - 4);
    const ends = { "data-from": wire.links[0].from, "data-to": wire.links[0].to };
    this.element = svg("g", {}, this.target, this.path);
    this.label = svg("g", ends, svg("title", {}, wire.label), svg("rect", { x: -w / 2, y: -h / 2, width: w, height: h, rx: 6 }),
      this.condition, this.text);
    write(this.condition, label);
  }

  /** @param {{points: Point[], label: Point}} route */
  place({ points, label }) {
    const d = curve(points);
    this.points = points;
    set(this.path, "d", d);
    set(this.target, "d", d);
    set(this.label, "transform", `translate(${label.x} ${label.y})`);
  }

  /** @param {WireLook} look */
  paint({ text = "", weight = 0, dim, lit }) {
    const classes = ["wire", this.wire.links[0].shard && "shard", this.wire.label && "arm", dim && "dim", lit && "lit"].filter(Boolean).join(" ");
    set(this.element, "class", classes);
    set(this.label, "class", classes);
    set(this.path, "stroke-width", 1.25 + Math.round(weight * 5) / 2);
    write(this.text, text);
    set(this.label, "visibility", text || this.wire.label ? "visible" : "hidden");
    set(this.condition, "y", text ? -3 : 4);
  }
}

/** A path through the points that is vertical at each. @param {Point[]} points */
export function curve(points) {
  return points.map(({ x, y }, i) => {
    if (!i) return `M${x} ${y}`;
    const [from, end] = [points[i - 1], i === points.length - 1 ? y - 6 : y]; // the arrow's head does the rest
    const bend = end >= from.y ? (end - from.y) / 2 : 80;
    return `C${from.x} ${from.y + bend} ${x} ${end - bend} ${x} ${end}`;
  }).join("");
}
