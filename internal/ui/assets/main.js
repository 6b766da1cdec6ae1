/** @import { Pipeline } from "./types.js" */
import { h, iconButton, marks, options, patch, pill } from "./dom.js";
import { Editor } from "./editor/editor.js";
import { Feed, tones } from "./live/feed.js";
import { LiveView } from "./live/view.js";
import { go, here, href, keep, recall, views } from "./place.js";

const feed = new Feed(render);
const live = new LiveView(feed);
const editor = new Editor(feed);
const tabs = h("nav", { "aria-label": "Views" });
const state = h("span", { class: "state" });
/** Whether an arrow key is stepping through the closed list of pipelines. */
let stepping = false;
const pipelines = h("select", {
  "aria-label": "Pipeline",
  keydown: (event) => (stepping = event.key.startsWith("Arrow")),
  keyup: () => (stepping = false),
  change: () => go({ pipeline: pipelines.value, vertex: "" }, stepping),
});
const theme = document.documentElement.dataset;

function switchTheme() {
  const dark = theme.theme ? theme.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  theme.theme = dark ? "light" : "dark";
  keep("localStorage", "theme", theme.theme);
}

/** @param {Pipeline} pipeline */
function pipelineLabel({ id, state, status }) {
  if (feed.error || (state === "running" && status === "green")) return id;
  return `${id}  ${marks[tones[status]]}${state === "running" ? status : state}`;
}

/** @param {string} current */
function renderPipelines(current) {
  /** @type {[string, string][]} */
  const choices = feed.pipelines.map((pipeline) => [pipeline.id, pipelineLabel(pipeline)]);
  if (feed.missing) choices.push([feed.missing, `${feed.missing} (gone)`]);
  patch(pipelines, options(choices, current));
  if (pipelines.value !== current) pipelines.value = current;
  pipelines.hidden = !choices.length;
}

/** Shows the colour of the whole process in the header and the title, whichever pipeline is on show. @param {string} current */
function renderState(current) {
  const status = feed.node?.status;
  const tone = feed.error ? "bad" : status ? tones[status] : "";
  const word = feed.error ? "no answer" : status;
  const worst = feed.node?.problems[0];
  const place = href({ view: "graph", pipeline: worst?.pipeline ?? current, vertex: "" });
  patch(state, word && h("a", { href: place, title: "The health of the whole process" }, pill(tone, `Sluice: ${word}`)));
  const parts = [tone !== "good" && word, current, "Sluice"];
  document.title = marks[tone] + parts.filter(Boolean).join(" · ");
}

function render() {
  const { view, pipeline } = here();
  patch(tabs, views.map((name) =>
    h("a", { href: href({ view: name }), "aria-current": name === view && "page" }, name[0].toUpperCase() + name.slice(1))));
  renderPipelines(pipeline);
  renderState(pipeline);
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
