import { h, iconButton, marks, options, patch, pill } from "./dom.js";
import { Editor } from "./editor/editor.js";
import { Feed, tones } from "./live/feed.js";
import { LiveView } from "./live/view.js";
import { go, here, href, keep, recall } from "./place.js";

const feed = new Feed(render);
const live = new LiveView(feed);
const editor = new Editor(feed);
const tabs = h("nav", { "aria-label": "Views" });
const state = h("span", { class: "state" });
const pipelines = h("select", { "aria-label": "Pipeline", change: () => go({ pipeline: pipelines.value, vertex: "" }) });
const theme = document.documentElement.dataset;

function switchTheme() {
  const dark = theme.theme ? theme.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  keep("localStorage", "theme", (theme.theme = dark ? "light" : "dark"));
}

function render() {
  const { view } = here();
  const { reading } = feed;
  patch(tabs, ["Graph", "Tap", "Trace", "Editor"].map((name) =>
    h("a", { href: href({ view: name.toLowerCase() }), "aria-current": name.toLowerCase() === view && "page" }, name)));
  const all = reading?.pipelines ?? [];
  const current = all.find((p) => p.id === reading?.id);
  const tone = (/** @type {typeof all[0]} */ p) => (p.state === "running" ? tones[p.status] : p.state === "failed" ? "bad" : "");
  const word = (/** @type {typeof all[0]} */ p) => (p.state === "running" ? p.status : p.state);
  patch(pipelines, options(all.map((p) => [p.id, p === current ? p.id : `${p.id}  ${marks[tone(p)]}${word(p)}`]), current?.id ?? ""));
  if (pipelines.value !== current?.id) pipelines.value = current?.id ?? "";
  pipelines.hidden = !current;
  const unwell = all.filter((p) => p !== current && (tone(p) === "bad" || tone(p) === "warn"));
  patch(state, feed.error ? pill("bad", "no connection") : current && pill(tone(current), word(current)),
    unwell.slice(0, 3).map((p) => h("a", { href: href({ pipeline: p.id, vertex: "" }) }, pill(tone(p), `${p.id} is ${word(p)}`))));
  document.title = current ? `${marks[tone(current)]}${current.id} · Sluice` : "Sluice";
  editor.root.hidden = view !== "editor";
  live.root.hidden = view === "editor";
  live.render();
  if (view === "editor") editor.render();
}

theme.theme = recall("localStorage", "theme");
document.body.append(
  h("header", {},
    h("h1", {}, h("img", { src: "logo.svg", alt: "" }), "Sluice"), tabs, h("span", { class: "spacer" }), pipelines, state,
    iconButton("theme", "Switch between light and dark", switchTheme)),
  live.root, editor.root);
addEventListener("hashchange", () => {
  feed.poll();
  render();
});
render();
feed.poll();
