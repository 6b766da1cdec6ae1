/** @import { Drawing, Point } from "../types.js" */
/** @import { Wire } from "./fold.js" */
/** @import { Member, Model } from "./model.js" */
/** @import { Finder } from "./search.js" */
/** @import { BoxLook, WireLook } from "./shapes.js" */
/** @import { Area } from "./viewport.js" */
import { post, Refusal } from "../api.js";
import { button, errorBox, fill, h, iconButton, set, svg, typing } from "../dom.js";
import { Folds, membersOf, smallGraph } from "./fold.js";
import { flatten } from "./model.js";
import { graphFinder, searchBox } from "./search.js";
import { Box, boxSize, curve, Line } from "./shapes.js";
import { follow, Viewport } from "./viewport.js";

/**
 * @typedef {object} Owner What a canvas shows, and whom it tells.
 * @property {(members: Member[]) => BoxLook} box The look of a vertex, or of a folded group of them.
 * @property {(wire: Wire) => WireLook} wire
 * @property {(id: string, passing: boolean) => void} select Given "" for no vertex. An arrow key's step is passing.
 * @property {(from: string, to: string) => void} selectEdge
 * @property {(from: string, to: string) => void} [connect] Makes the canvas one for editing.
 * @property {Finder} [finder] Searches more than the graph on show.
 */

/** A graph to look at: it is laid out by the server, and folds, pans, zooms and takes keys. */
export class Canvas {
  folds = new Folds(flatten([]));
  /** @type {Map<string, Box>} */
  boxes = new Map();
  /** @type {Line[]} */
  lines = [];
  /** Only what is near the view is in the page, which keeps panning quick. @type {{area?: Area, boxes: Box[], lines: Line[]}} */
  near = { boxes: [], lines: [] };
  /** The id of the vertex or group that is selected. */
  cursor = "";
  /** Counts requests for a layout, so that only the latest is drawn. */
  turn = 0;
  world = svg("g");
  failure = h("div", { class: "failure" });

  /** @param {Owner} owner */
  constructor(owner) {
    this.owner = owner;
    const head = svg("marker", { id: "head", refX: 5, refY: 1, markerWidth: 10, markerHeight: 7, markerUnits: "userSpaceOnUse" },
      svg("path", { d: "M0 0h10L5 7z" }));
    /** @type {SVGSVGElement} */
    this.surface = svg("svg", {
      class: "surface", tabindex: 0, role: "listbox", "aria-label": "The graph. Arrow keys follow its edges.",
      keydown: (event) => this.onKey(event),
      click: (event) => event.target === this.surface && !this.viewport.dragged && this.choose(""),
    }, this.world);
    if (!document.getElementById("head")) document.body.append(svg("svg", { class: "definitions", "aria-hidden": "true" }, head));
    this.viewport = new Viewport(this.surface, this.world, () => this.attach());
    const finder = owner.finder ?? graphFinder(() => this.folds.model.members.values(), (id) => this.choose(id));
    const search = searchBox(finder, () => this.surface.focus());
    this.foldButton = button("Fold", () => this.fold(), { title: "Fold the group round the selection (F)" });
    this.foldButtons = h("div", { class: "joined folding" }, this.foldButton,
      button("Fold all", () => this.refold(() => this.folds.foldAll())), button("Unfold all", () => this.refold(() => this.folds.folded.clear())));
    this.root = h("div", { class: "canvas" },
      h("div", { class: "tools" }, search.element, h("span", { class: "spacer" }), this.foldButtons, h("div", { class: "joined" },
        iconButton("minus", "Zoom out (-)", () => this.viewport.zoom(1 / 1.3)), iconButton("plus", "Zoom in (+)", () => this.viewport.zoom(1.3)),
        iconButton("fit", "Fit the graph (0)", () => this.viewport.fit()))),
      this.surface, this.viewport.map, this.failure);
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || typing(event) || !this.root.offsetParent) return;
      event.preventDefault();
      search.input.select();
    });
  }

  /** @param {Model} model @param {boolean} edited Whether it is a new state of the graph on show. */
  async show(model, edited) {
    this.folds = new Folds(model, edited ? this.folds : undefined);
    if (!edited) this.viewport.moved = false;
    this.folds.reveal(this.cursor);
    await this.draw(this.cursor);
  }

  /** @param {string} focus The id of a box to bring into view. */
  async draw(focus) {
    const turn = ++this.turn;
    const { parts, wires } = this.folds.visible();
    const boxes = parts.map((part) => new Box(part, !!this.owner.connect));
    const lines = wires.map((wire) => new Line(wire, !this.owner.connect));
    const index = new Map(parts.map((part, i) => [part.id, i]));
    const edges = lines.map(({ wire, size }) => ({ from: index.get(wire.from), to: index.get(wire.to), ...size }));
    /** @type {Drawing} */
    let drawing;
    try {
      drawing = await post("layout", { boxes: parts.map(() => boxSize), edges });
    } catch (error) {
      if (turn !== this.turn) return;
      fill(this.failure, errorBox(error));
      if (!(error instanceof Refusal)) setTimeout(() => turn === this.turn && this.draw(focus), 2000);
      return;
    }
    if (turn !== this.turn) return;
    boxes.forEach((box, i) => {
      box.place(drawing.boxes[i]);
      box.element.id = `box-${this.owner.connect ? "draft" : "live"}-${i}`;
      box.element.addEventListener("click", () => this.viewport.dragged || this.open(box));
      box.element.querySelector(".port")?.addEventListener("pointerdown", (event) => this.dragEdge(box, /** @type {PointerEvent} */ (event)));
    });
    lines.forEach((line, i) => {
      const { from, to } = line.wire.links[0];
      line.place(drawing.routes[i]);
      for (const element of [line.element, line.label]) element.addEventListener("click", () => this.viewport.dragged || this.owner.selectEdge(from, to));
    });
    this.boxes = new Map(boxes.map((box) => [box.part.id, box]));
    this.lines = lines;
    this.near = { boxes: [], lines: [] };
    fill(this.failure);
    this.viewport.show(drawing);
    this.look(focus);
  }

  /** Puts in the page what is near the view, unless that is there already. */
  attach() {
    const [seen, had, area] = [this.viewport.area(0.1), this.near.area, this.viewport.area(0.75)];
    const covers = had && had.left <= seen.left && had.right >= seen.right && had.top <= seen.top && had.bottom >= seen.bottom;
    if (covers && had.right - had.left < 2 * (area.right - area.left)) return;
    const touches = (/** @type {Point[]} */ points) => points.some((p) => p.x > area.left) && points.some((p) => p.x < area.right) &&
      points.some((p) => p.y > area.top) && points.some((p) => p.y < area.bottom);
    const boxes = [...this.boxes.values()].filter((box) => touches([box.at]));
    const lines = this.lines.filter((line) => touches(line.points));
    const same = boxes.length === this.boxes.size && boxes.length > 0 && this.near.boxes.length === boxes.length && this.near.lines.length === lines.length;
    this.near = { area, boxes, lines };
    if (same) return;
    this.paint();
    fill(this.world, lines.map((line) => line.element), lines.map((line) => line.label), boxes.map((box) => box.element));
  }

  /** Asks the owner again how everything looks. */
  paint() {
    for (const box of this.near.boxes) box.paint(this.owner.box(membersOf(box.part)), box.part.id === this.cursor);
    for (const line of this.near.lines) line.paint(this.owner.wire(line.wire));
    set(this.surface, "aria-activedescendant", this.boxes.get(this.cursor)?.element.id ?? "");
    this.foldButtons.hidden = !this.folds.groups.size;
    this.foldButtons.classList.toggle("needed", this.folds.model.members.size > smallGraph);
    this.foldButton.disabled = !this.folds.around(this.cursor);
  }

  /** @param {string} id */
  look(id) {
    const box = this.boxes.get(id);
    if (box) this.viewport.bringIntoView(box.at);
  }

  /** Moves the selection, unfolding and panning as needed. @param {string} id */
  select(id) {
    this.cursor = id;
    if (this.folds.reveal(id)) this.draw(id);
    else this.look(id);
    this.paint();
  }

  /** Unfolds what hides any of the vertices. @param {string[]} ids @param {string} focus */
  reveal(ids, focus) {
    if (ids.filter((id) => this.folds.reveal(id)).length) this.draw(focus);
  }

  /** Selects for the user. @param {string} id @param {boolean} [passing] */
  choose(id, passing = false) {
    this.select(id);
    if (!this.folds.groups.has(id)) this.owner.select(id, passing);
  }

  /** Selects a vertex, or unfolds a group. @param {Box} box */
  open({ part }) {
    if (!("parts" in part)) return this.choose(part.id);
    this.folds.folded.delete(part.id);
    const middle = part.parts[part.branches ? part.parts.length >> 1 : 0].id;
    if (this.cursor === part.id) this.choose(middle);
    this.draw(middle);
  }

  fold() {
    const group = this.folds.around(this.cursor);
    if (!group) return;
    this.folds.folded.add(group.id);
    this.draw((this.cursor = group.id));
  }

  /** @param {() => void} change */
  refold(change) {
    change();
    this.viewport.moved = false;
    this.draw("");
  }

  /** @param {Box} from @param {PointerEvent} press */
  dragEdge(from, press) {
    press.stopPropagation();
    const band = this.world.appendChild(svg("path", { class: "band" }));
    const start = { x: from.at.x, y: from.at.y + boxSize.h / 2 };
    follow(press, (event) => set(band, "d", curve([start, this.viewport.inDrawing(event)])), (event) => {
      band.remove();
      const to = document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-id]")?.getAttribute("data-id");
      if (to && to !== from.part.id) this.owner.connect?.(from.part.id, to);
    });
  }

  /** The box that an arrow key leads to: along an edge, or sideways in its row. @param {number} dx @param {number} dy */
  neighbour(dx, dy) {
    const here = this.boxes.get(this.cursor);
    const all = [...this.boxes.values()];
    if (!here) return all[0];
    const joined = new Set(this.lines.flatMap(({ wire }) => ((dy > 0 ? wire.from : wire.to) === this.cursor ? [dy > 0 ? wire.to : wire.from] : [])));
    const distance = (/** @type {Box} */ box) => Math.hypot(box.at.x - here.at.x, box.at.y - here.at.y);
    return all.filter((box) => (dy ? joined.has(box.part.id) : box.at.y === here.at.y && (box.at.x - here.at.x) * dx > 0))
      .sort((a, b) => distance(a) - distance(b))[0];
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { viewport } = this;
    const box = this.boxes.get(this.cursor);
    const arrow = (/** @type {number} */ dx, /** @type {number} */ dy) => () =>
      (event.shiftKey ? viewport.moveTo(viewport.x - dx * 120, viewport.y - dy * 120) : this.choose(this.neighbour(dx, dy)?.part.id ?? this.cursor, true));
    const action = {
      ArrowUp: arrow(0, -1), ArrowDown: arrow(0, 1), ArrowLeft: arrow(-1, 0), ArrowRight: arrow(1, 0),
      "+": () => viewport.zoom(1.3), "=": () => viewport.zoom(1.3), "-": () => viewport.zoom(1 / 1.3), 0: () => viewport.fit(),
      Enter: () => box && this.open(box), f: () => this.fold(), Escape: () => this.choose(""),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
