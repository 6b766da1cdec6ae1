/** @import { Member } from "../graph/model.js" */
/** @import { Plugin } from "../types.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Editing } from "./values.js" */
import { button, h, icon, iconButton, options, section } from "../dom.js";
import { add, addArm, addShard, copy, remove, rename, wrap } from "./edits.js";
import { optionFields, withCode } from "./fields.js";
import { textField } from "./values.js";

/** @typedef {Editing & {draft: Draft, select: (id: string) => void, added: (id: string) => void}} Context */

/** A list that acts on a choice. Its choices are made when it is reached, as there may be thousands. @param {string} label @param {() => string[]} choices @param {(choice: string) => void} pick @param {string} [text] */
function adder(label, choices, pick, text = label) {
  const load = () => list.length > 1 || list.append(...options(choices().map((choice) => [choice, choice]), ""));
  const list = h("select", { class: "adder", "aria-label": label, focus: load, pointerdown: load, change: () => pick(list.value) }, options([["", `+ ${text}`]], ""));
  return list;
}

/** @param {Plugin[]} plugins @param {string[]} kinds */
function components(plugins, kinds) {
  const all = plugins.map((plugin) => plugin.component).sort();
  return kinds.flatMap((kind) => all.filter((component) => component.startsWith(`${kind}-`)));
}

/** @param {{to: string[]}} exit @param {Member} member @param {Context} context @param {string} where Tells the arms of a predicate apart. */
function targets(exit, member, { draft, reshaped, select }, where) {
  const free = () => [...draft.model.members.values()]
    .filter((other) => other.id !== member.id && other.kind !== "input" && !other.parent && !exit.to.includes(other.id)).map((other) => other.id);
  return [
    ...exit.to.map((id, i) => h("span", { class: "tag" }, button(id, () => select(id), { class: "link" }), iconButton("close", `Remove the edge${where} to ${id}`, () => {
      exit.to.splice(i, 1);
      reshaped();
    }))),
    adder(`Connect${where} to`, free, (id) => {
      exit.to.push(id);
      reshaped();
    }, "Connect to"),
  ];
}

/** @param {Member} member @param {Context} context */
function arms(member, context) {
  const { vertex } = member;
  const edit = (/** @type {() => unknown} */ change) => () => {
    change();
    context.reshaped();
  };
  const addable = () => components(context.plugins, ["filter", "predicate", "output", "queue"]);
  return section("Arms", h("small", {}, "The first true condition wins. __ELSE__ takes the rest."),
    vertex.arms.map((arm, i) => h("div", { class: "arm" },
      h("div", { class: "row" },
        textField(arm.condition, `Condition ${i + 1}`, (text, field) => {
          arm.condition = text;
          context.typed(field);
        }, "[status] >= 500"),
        i > 0 && iconButton("up", `Move arm ${i + 1} up`, edit(() => vertex.arms.splice(i - 1, 2, arm, vertex.arms[i - 1]))),
        iconButton("close", `Remove arm ${i + 1}`, edit(() => vertex.arms.splice(i, 1)))),
      h("div", { class: "targets" }, targets(arm, member, context, ` of arm ${i + 1}`),
        adder(`Add a plugin to arm ${i + 1}`, addable, (component) => context.added(add(context.draft, component, member.id, arm)), "Add a plugin")))),
    button("+ Arm", edit(() => addArm(vertex)), { class: "link", "aria-label": "Add an arm" }));
}

/** @param {Member} member @param {Context} context */
function shards(member, { draft, plugins, select, added }) {
  const { id, vertex } = member;
  return section("Shards", h("div", { class: "targets" },
    vertex.shards.map((shard) => h("span", { class: "tag" }, button(shard.id, () => select(`${id}/${shard.id}`), { class: "link" }),
      iconButton("close", `Remove the shard ${shard.id}`, () => {
        remove(draft, `${id}/${shard.id}`);
        select(id);
      }))),
    adder("Add a shard", () => components(plugins, ["output"]), (component) => added(addShard(draft, member, component)))));
}

/** @param {Member} member @param {Context} context */
function idField(member, { draft, select }) {
  const field = h("input", { value: member.vertex.id, "aria-label": "Id", spellcheck: "false", change: () => {
    const renamed = rename(draft, member, field.value.trim());
    field.setCustomValidity(renamed ? "" : "Choose an id that no other vertex has.");
    if (field.reportValidity()) setTimeout(() => field.isConnected && select(renamed)); // once the focus has moved on
  } });
  return field;
}

/** @param {Member} member @param {Context} context */
function weightField({ vertex }, context) {
  const field = h("input", { type: "number", min: 1, placeholder: "1", value: vertex.weight, "aria-label": "Weight", input: () => {
    vertex.weight = Math.max(Math.trunc(field.valueAsNumber), 0) || undefined;
    context.typed(field);
  } });
  return field;
}

/** The form of one vertex or shard. @param {Member} member @param {Context} context */
export function vertexForm(member, context) {
  const { id, kind, name, vertex, parent } = member;
  const { draft, select, added } = context;
  const plugin = context.plugins.find((one) => one.component === vertex.component);
  const fields = optionFields(plugin?.options ?? [], vertex.options, context, kind).filter(Boolean);
  return [
    h("div", { class: `heading ${kind}` }, icon(kind), idField(member, context)),
    h("section", { "data-option": "" }, h("p", { class: "soft" }, h("b", {}, `${vertex.component}. `), withCode(plugin?.summary ?? "")),
      h("div", { class: "row actions" },
        button("Copy", () => added(copy(draft, member)), { "aria-label": "Copy the vertex" }),
        kind === "output" && name !== "sharded" && button("Wrap in a sharded output", () => added(wrap(draft, member))),
        button("Remove", () => {
          remove(draft, id);
          select(parent?.id ?? "");
        }, { "aria-label": "Remove the vertex" })),
      h("div", { class: "said" })),
    kind === "predicate" ? arms(member, context) : kind !== "output" && section("Sends to", h("div", { class: "targets" }, targets(vertex, member, context, ""))),
    name === "sharded" && shards(member, context),
    parent && section("Weight", weightField(member, context)),
    fields.length > 0 && section("Options", fields),
  ];
}
