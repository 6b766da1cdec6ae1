/** @import { Child } from "../dom.js" */
/** @import { Feed } from "../live/feed.js" */
/** @import { ConfigFile, Loaded, Plugin, Problem, Syntax, Vertex } from "../types.js" */
import { get, post } from "../api.js";
import { button, errorBox, fill, h, iconButton, set } from "../dom.js";
import { Canvas } from "../graph/canvas.js";
import { TracePanel } from "../live/trace.js";
import { exportDialog, pasteDialog } from "./dialogs.js";
import { Draft } from "./draft.js";
import { add, connect, remove, withEnds } from "./edits.js";
import { vertexForm } from "./form.js";
import { GrokPreview } from "./grok.js";
import { guardClosedList, historyKey } from "./keys.js";
import { drawPalette } from "./palette.js";
import { Verdict } from "./verdict.js";

/** Builds a graph to export. The server only checks and tries it, in a sandbox. */
export class Editor {
  /** @type {Plugin[]} */
  plugins = [];
  /** @type {Syntax[]} */
  syntaxes = [];
  started = false;
  /** Whether the next drawing is of another graph, and not an edit. */
  fresh = true;
  /** Whether the side panel is for trying lines, and not the form. */
  trying = false;
  selected = "";
  timer = 0;
  /** Ends the latest check. */
  checking = new AbortController();
  /** The field that was typed in since the draft last changed. Its own undo comes first. @type {EventTarget | null} */
  typedIn = null;
  draft = new Draft(() => this.changed());
  verdict = new Verdict((id) => this.select(id));
  palette = h("nav", { class: "palette", "aria-label": "Plugins" });
  form = h("div", { class: "form", keydown: guardClosedList, keypress: guardClosedList });
  news = h("div", { class: "news", role: "status" });
  undo = iconButton("undo", "Undo (Ctrl+Z)", () => this.travel(true));
  redo = iconButton("redo", "Redo (Ctrl+Shift+Z)", () => this.travel(false));
  exporter = button("Export", () => this.export(), { class: "primary" });
  tabs = ["Vertex", "Try lines"].map((name, i) => button(name, () => this.showTab(i === 1)));

  /** @param {Feed} feed */
  constructor(feed) {
    this.feed = feed;
    this.canvas = new Canvas({
      box: (members) => this.route()?.box(members) ?? this.verdict.look(members),
      wire: (wire) => this.route()?.wire(wire) ?? {},
      select: (id) => this.select(id),
      selectEdge: (from) => this.select(from),
      connect: (from, to) => {
        connect(this.draft, from, to);
        this.select(from);
      },
    });
    this.trial = new TracePanel("Try", "Files, the network and the environment are out of reach here.", {
      run: async (samples, signal) => {
        if (!this.draft.vertices.some((vertex) => /^(input|queue)-/.test(vertex.component))) throw new Error("Add an input first.");
        const { results, problems } = await this.send("try", { vertices: withEnds(this.draft.vertices), ...samples }, signal);
        const wrong = problems.find((/** @type {Problem} */ problem) => problem.severity === "error");
        if (wrong) throw new Error(`Mend this first: ${wrong.message}.`);
        return results ?? [];
      },
      shown: () => this.canvas.paint(),
      select: (id) => this.select(id),
    });
    this.preview = new GrokPreview(this.trial.text, (vertices, lines, signal) => this.send("try", { vertices, lines }, signal));
    const running = () => this.load({ running: true }).catch((error) => this.tell(errorBox(error)));
    const paste = () => pasteDialog((files) => this.load({ files }));
    this.welcome = h("div", { class: "welcome" }, h("h2", {}, "Draft a pipeline"),
      h("p", { class: "soft" }, "Add an input from the plugins, or start from a config. You export the result: the running process never changes."),
      h("div", { class: "row" }, button("Copy the running graph", running, { class: "primary" }), button("Paste a config", paste)));
    this.canvas.root.append(this.welcome, this.news);
    // The graph comes first, so that the Tab key reaches it soon. editor.css puts each part in its place.
    this.root = h("main", { class: "editor", inert: true }, this.canvas.root, this.palette,
      h("div", { class: "row bar" },
        h("div", { class: "row starts" }, h("small", {}, "Start from"),
          h("div", { class: "joined" }, button("Running graph", running), button("Pasted config", paste), button("Nothing", () => this.start([])))),
        h("div", { class: "joined" }, this.undo, this.redo), h("span", { class: "spacer" }), this.exporter),
      h("aside", { "aria-label": "Details" }, h("div", { class: "tabs" }, this.tabs), this.form, this.trial.root), this.verdict.root);
    this.root.addEventListener("input", (event) => (this.typedIn = event.target), { capture: true });
    addEventListener("keydown", (event) => this.onKey(event));
    addEventListener("storage", () => this.followOtherTab());
  }

  /** Calls the server, which reads a draft under the settings of the pipeline on show. @param {string} route @param {object} body @param {AbortSignal} [signal] */
  send(route, body, signal) {
    return post(route, body, this.feed.reading?.id ?? "", signal);
  }

  route() {
    return this.trying ? this.trial.route : undefined;
  }

  /** Loads the editor when it is first shown. */
  async render() {
    if (this.started) return;
    this.started = true;
    try {
      [this.plugins, this.syntaxes] = await Promise.all([get("plugins"), get("syntaxes")]);
    } catch (error) {
      this.started = false;
      return this.tell(errorBox(error));
    }
    drawPalette(this.palette, this.plugins, (component) => this.added(add(this.draft, component, this.selected)));
    this.root.inert = false;
    this.draft.follow();
    this.changed();
    this.select("");
  }

  /** Says something over the graph, until the next change. @param {Child[]} parts */
  tell(...parts) {
    fill(this.news, parts, iconButton("close", "Dismiss", () => fill(this.news)));
  }

  /** @param {string} text */
  offerUndo(text) {
    this.tell(h("span", {}, text), button("Undo", () => this.travel(true), { class: "link" }));
  }

  /** @param {{running: true} | {files: ConfigFile[]}} what */
  async load(what) {
    const { vertices, loaded } = await this.send("parse", what);
    this.start(vertices, loaded);
  }

  /** @param {Vertex[]} vertices @param {Loaded} [loaded] */
  start(vertices, loaded) {
    const had = this.draft.vertices.length > 0;
    this.fresh = true;
    this.draft.replace(vertices, loaded);
    this.select("");
    if (had && this.draft.stored) this.offerUndo("The earlier draft was replaced.");
  }

  followOtherTab() {
    if (!this.started || !this.draft.follow()) return;
    this.drawForm();
    this.offerUndo("The draft was changed in another tab.");
  }

  /** @param {boolean} back */
  travel(back) {
    const { loaded } = this.draft.state;
    this.draft.travel(back);
    this.fresh ||= this.draft.state.loaded !== loaded;
    this.drawForm();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (this.root.hidden || document.querySelector("dialog[open]")) return;
    const way = historyKey(event);
    if (way && event.target !== this.typedIn) {
      event.preventDefault();
      this.travel(way === "undo");
    } else if (event.target === this.canvas.surface && (event.key === "Delete" || event.key === "Backspace")) {
      event.preventDefault();
      remove(this.draft, this.canvas.cursor);
      this.select("");
    }
  }

  /** Draws and checks the draft, once the changes pause. */
  changed() {
    const { past, future, vertices, stored, source } = this.draft;
    this.undo.disabled = !past.length;
    this.redo.disabled = !future.length;
    this.exporter.disabled = !vertices.length;
    this.welcome.hidden = vertices.length > 0;
    this.typedIn = null;
    if (stored) fill(this.news);
    else this.tell(h("span", {}, "The browser cannot store this draft. Export it before you close the tab."));
    if (vertices.length) this.verdict.wait();
    else this.verdict.clear();
    this.preview.refresh();
    this.checking.abort();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.drawAndCheck(), source ? 250 : 0);
  }

  async drawAndCheck() {
    const { model, vertices } = this.draft;
    const { signal } = (this.checking = new AbortController());
    const drawn = this.canvas.show(model, !this.fresh);
    this.fresh = false;
    this.trial.setInputs([...model.members.values()].filter((member) => member.kind === "input").map((member) => member.id));
    const [problems] = await Promise.all([vertices.length ? this.check(signal) : [], drawn]);
    if (signal.aborted) return;
    if (vertices.length) this.verdict.show(problems);
    this.verdict.annotate(this.form, this.selected);
    this.canvas.paint();
    if (this.trial.results.hasChildNodes()) this.trial.run();
  }

  /** @param {AbortSignal} [signal] @returns {Promise<Problem[]>} */
  async check(signal) {
    const { vertices, state } = this.draft;
    try {
      return (await this.send("try", { vertices, inputOptional: state.loaded?.inputOptional }, signal)).problems;
    } catch (error) {
      return [{ severity: "info", code: "unchecked", message: `The draft could not be checked: ${error instanceof Error ? error.message : error}` }];
    }
  }

  export() {
    const { vertices, state: { loaded } } = this.draft;
    const cautions = async () => {
      if (this.verdict.root.ariaBusy === "true") this.verdict.take(await this.check());
      return this.verdict.cautions();
    };
    exportDialog(this.syntaxes, loaded, (format) => this.send("export", { vertices, loaded, format }), cautions());
  }

  /** @param {string} id */
  select(id) {
    const other = id !== this.selected;
    const hadFocus = this.form.contains(document.activeElement);
    if (other) fill(this.form);
    this.selected = id;
    this.canvas.select(id);
    this.drawForm();
    this.showTab(false);
    if (other) this.form.parentElement?.scrollTo(0, 0);
    if (hadFocus && !this.form.contains(document.activeElement)) this.canvas.surface.focus({ preventScroll: true });
  }

  /** Selects a new vertex. On a narrow screen the page may have been scrolled away from the graph. @param {string} id */
  added(id) {
    this.select(id);
    this.canvas.root.scrollIntoView({ block: "nearest" });
  }

  /** @param {boolean} trying */
  showTab(trying) {
    if (this.trying && !trying) this.preview.refresh();
    this.form.hidden = this.trying = trying;
    this.trial.root.hidden = !trying;
    this.tabs.forEach((tab, i) => set(tab, "aria-pressed", String(trying === (i === 1))));
    this.canvas.paint();
  }

  /** Makes the form anew, and keeps the user's place in it. */
  drawForm() {
    const { draft, form, plugins } = this;
    const member = draft.model.members.get(this.selected);
    const focused = form.contains(document.activeElement) && document.activeElement?.getAttribute("aria-label");
    const opened = [...form.querySelectorAll("details")].filter((details) => details.open).map((details) => details.dataset.name);
    const reshaped = () => {
      draft.commit();
      this.drawForm();
    };
    fill(form, member
      ? vertexForm(member, { draft, plugins, select: (id) => this.select(id), added: (id) => this.added(id), typed: (field) => draft.commit(field), reshaped })
      : h("section", { class: "soft" }, h("p", {}, "Select a vertex to set its options."), h("p", {}, "A plugin that you add goes after the selected vertex."),
        h("p", {}, "To connect two, drag from the dot under one to the other.")));
    const grok = member?.vertex.component === "filter-grok" ? member.vertex : undefined;
    form.classList.toggle("patterns", !!grok);
    this.preview.show(grok && { grok, plugin: plugins.find((plugin) => plugin.component === grok.component) });
    if (grok) form.querySelector("[data-option=match]")?.after(this.preview.root);
    for (const details of form.querySelectorAll("details")) details.open = opened.includes(details.dataset.name);
    if (focused) this.refocus(focused);
    this.verdict.annotate(form, this.selected);
  }

  /** After a button has added a row, the focus goes to that row. @param {string} label */
  refocus(label) {
    const again = [...this.form.querySelectorAll("[aria-label]")].find((element) => element.getAttribute("aria-label") === label);
    const row = again?.matches(".rows > .link") && again.previousElementSibling?.querySelector("textarea");
    if (row) row.focus();
    else if (again instanceof HTMLElement) again.focus();
  }
}
