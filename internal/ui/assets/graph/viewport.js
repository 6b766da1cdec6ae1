/** @import { Drawing, Point } from "../types.js" */
import { fill, set, svg } from "../dom.js";

/** @typedef {{left: number, right: number, top: number, bottom: number}} Area */

/** Room for the toolbar above the drawing, and a little below. */
const top = 44, bottom = 12;

/** Pans and zooms a drawing with the pointer, and keeps a small map of it. */
export class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  /** Until the view has been moved, it fits itself to the drawing. */
  moved = false;
  /** Whether the latest press was a drag, and so no click. */
  dragged = false;
  size = { w: 1, h: 1 };
  frame = svg("rect", { class: "frame" });
  map = svg("svg", { class: "minimap", "aria-hidden": "true" });

  /** @param {SVGSVGElement} surface @param {SVGGElement} world @param {() => void} changed */
  constructor(surface, world, changed) {
    this.changed = changed;
    this.surface = surface;
    this.world = world;
    new ResizeObserver(() => (this.moved ? this.apply() : this.fit())).observe(surface);
    surface.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.0015)), this.local(event));
    }, { passive: false });
    surface.addEventListener("pointerdown", (press) => {
      const { x, y } = this;
      this.dragged = false;
      follow(press, (event) => {
        const [dx, dy] = [event.clientX - press.clientX, event.clientY - press.clientY];
        if ((this.dragged ||= Math.hypot(dx, dy) > 4)) this.moveTo(x + dx, y + dy);
      });
    });
    this.map.addEventListener("pointerdown", (press) => {
      const jump = (/** @type {PointerEvent} */ event) =>
        this.centre(new DOMPoint(event.clientX, event.clientY).matrixTransform(this.map.getScreenCTM()?.inverse()), this.scale);
      jump(press);
      follow(press, jump);
    });
  }

  /** @param {Drawing} drawing */
  show(drawing) {
    this.size = drawing;
    set(this.map, "viewBox", `0 0 ${drawing.w} ${drawing.h}`);
    fill(this.map, svg("path", { d: drawing.boxes.map((box) => `M${box.x - 100} ${box.y}h200`).join("") }), this.frame);
    if (this.moved) this.apply();
    else this.fit();
  }

  /** Where the pointer is on the surface. @param {MouseEvent} event */
  local(event) {
    const { left, top } = this.surface.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  /** Where the pointer is in the drawing. @param {MouseEvent} event */
  inDrawing(event) {
    const { x, y } = this.local(event);
    return { x: (x - this.x) / this.scale, y: (y - this.y) / this.scale };
  }

  fittingScale() {
    return Math.min(this.surface.clientWidth / this.size.w, (this.surface.clientHeight - top - bottom) / this.size.h, 1.1);
  }

  fit() {
    if (!this.surface.clientWidth) return;
    this.scale = this.fittingScale();
    this.moveTo((this.surface.clientWidth - this.size.w * this.scale) / 2, (this.surface.clientHeight + top - bottom - this.size.h * this.scale) / 2);
    this.moved = false;
  }

  /** @param {number} factor @param {Point} [at] The place on the surface that stays still. */
  zoom(factor, at = { x: this.surface.clientWidth / 2, y: this.surface.clientHeight / 2 }) {
    const change = Math.min(Math.max(this.scale * factor, this.fittingScale() / 2), 2.5) / this.scale;
    this.scale *= change;
    this.moveTo(at.x - (at.x - this.x) * change, at.y - (at.y - this.y) * change);
  }

  /** @param {Point} point @param {number} scale */
  centre(point, scale) {
    this.scale = scale;
    this.moveTo(this.surface.clientWidth / 2 - point.x * scale, this.surface.clientHeight / 2 - point.y * scale);
  }

  /** Moves only if a box at the point is out of sight, or too small to read. @param {Point} point */
  bringIntoView(point) {
    const [x, y] = [this.x + point.x * this.scale, this.y + point.y * this.scale];
    const [dx, dy] = [110 * this.scale, 28 * this.scale];
    if (this.scale < 0.55) this.centre(point, 0.85);
    else if (x < dx || y < top + dy || x > this.surface.clientWidth - dx || y > this.surface.clientHeight - dy) this.centre(point, this.scale);
  }

  /** @param {number} x @param {number} y */
  moveTo(x, y) {
    Object.assign(this, { x, y, moved: true });
    this.apply();
  }

  apply() {
    const { x, y, scale, size, surface: { clientWidth: width, clientHeight: height } } = this;
    set(this.world, "transform", `translate(${x} ${y}) scale(${scale})`);
    this.surface.classList.toggle("far", scale < 0.3);
    this.map.classList.toggle("needed", x < -30 || y < -30 || x + size.w * scale > width + 30 || y + size.h * scale > height + 30);
    for (const [name, value] of Object.entries({ x: -x, y: -y, width, height })) set(this.frame, name, value / scale);
    this.changed();
  }

  /** The part of the drawing in sight. @param {number} margin How much to add on each side, in screens. @returns {Area} */
  area(margin) {
    const [w, h] = [this.surface.clientWidth / this.scale, this.surface.clientHeight / this.scale];
    const [left, top] = [-this.x / this.scale, -this.y / this.scale];
    return { left: left - margin * w, right: left + (1 + margin) * w, top: top - margin * h, bottom: top + (1 + margin) * h };
  }
}

/**
 * Reports the pointer's moves until it is let go.
 * @param {PointerEvent} press @param {(event: PointerEvent) => void} move @param {(event: PointerEvent) => void} [release]
 */
export function follow(press, move, release) {
  if (press.button !== 0) return;
  const pressed = new AbortController();
  const end = (/** @type {PointerEvent} */ event) => {
    pressed.abort();
    release?.(event);
  };
  addEventListener("pointermove", move, pressed);
  addEventListener("pointerup", end, pressed);
  addEventListener("pointercancel", end, pressed);
}
