/** @import { Member } from "../graph/model.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Editing } from "./fields.js" */
import { button, h, icon, iconButton, options, section } from "../dom.js";
import { addArm } from "./draft.js";
import { optionFields, textField } from "./fields.js";

/** @typedef {Editing & {draft: Draft, select: (id: string) => void}} Context */

/** A list that acts on a choice. Its choices are made when it is reached, as there may be thousands. @param {string} label @param {() => string[]} choices @param {(choice: string) => void} pick */
function adder(label, choices, pick) {
  const load = () => list.length > 1 || list.append(...options(choices().map((choice) => [choice, choice]), ""));
  const list = h("select", { class: "adder", "aria-label": label, focus: load, pointerdown: load, change: () => pick(list.value) }, options([["", `+ ${label}`]], ""));
  return list;
}

/** @param {{to: string[]}} exit @param {Member} member @param {Context} context */
function targets(exit, member, { draft, reshaped, select }) {
  const free = () => [...draft.model.members.values()]
    .filter((other) => other.id !== member.id && other.kind !== "input" && !other.parent && !exit.to.includes(other.id)).map((other) => other.id);
  return h("div", { class: "targets" },
    exit.to.map((id, i) => h("span", { class: "tag" }, button(id, () => select(id), { class: "link" }), iconButton("close", `Remove the edge to ${id}`, () => {
      exit.to.splice(i, 1);
      reshaped();
    }))),
    adder("Connect to", free, (id) => {
      exit.to.push(id);
      reshaped();
    }));
}

/** @param {Member} member @param {Context} context */
function arms(member, context) {
  const { vertex } = member;
  const edit = (/** @type {() => unknown} */ change) => () => {
    change();
    context.reshaped();
  };
  return section("Arms", h("small", {}, "The first true condition wins. __ELSE__ takes the rest."),
    vertex.arms.map((arm, i) => h("div", { class: "arm" },
      h("div", { class: "row" },
        textField(arm.condition, `Condition ${i + 1}`, (text, field) => {
          arm.condition = text;
          context.typed(field);
        }, "[status] >= 500"),
        i > 0 && iconButton("up", `Move arm ${i + 1} up`, edit(() => vertex.arms.splice(i - 1, 2, arm, vertex.arms[i - 1]))),
        iconButton("close", `Remove arm ${i + 1}`, edit(() => vertex.arms.splice(i, 1)))),
      targets(arm, member, context))),
    button("+ Arm", edit(() => addArm(vertex)), { class: "link" }));
}

/** @param {Member} member @param {Context} context */
function shards({ id, vertex }, { draft, plugins, select }) {
  const outputs = () => plugins.map((plugin) => plugin.component).filter((component) => component.startsWith("output-"));
  return section("Shards", h("div", { class: "targets" },
    vertex.shards.map((shard) => h("span", { class: "tag" }, button(shard.id, () => select(`${id}/${shard.id}`), { class: "link" }),
      iconButton("close", `Remove the shard ${shard.id}`, () => {
        draft.remove(`${id}/${shard.id}`);
        select(id);
      }))),
    adder("Add a shard", outputs, (component) => select(draft.addShard(id, component)))));
}

/** The form of one vertex or shard. @param {Member} member @param {Context} context */
export function vertexForm(member, context) {
  const { id, kind, name, vertex, parent } = member;
  const { draft, select } = context;
  const plugin = context.plugins.find((one) => one.component === vertex.component);
  const rename = () => {
    const renamed = draft.rename(id, title.value.trim());
    title.setCustomValidity(renamed ? "" : "Choose an id that no other vertex has.");
    if (title.reportValidity()) setTimeout(() => select(renamed)); // once the focus has moved on
  };
  const title = h("input", { value: vertex.id, "aria-label": "Id", spellcheck: "false", change: rename });
  const weight = h("input", { type: "number", min: 1, placeholder: "1", value: vertex.weight, "aria-label": "Weight", input: () => {
    vertex.weight = Math.trunc(weight.valueAsNumber) || undefined;
    context.typed(weight);
  } });
  const fields = optionFields(plugin?.options ?? [], vertex.options, context, kind).filter(Boolean);
  return [
    h("div", { class: `heading ${kind}` }, icon(kind), title, button("Remove", () => {
      draft.remove(id);
      select(parent?.id ?? "");
    })),
    h("section", { "data-option": "" }, h("p", { class: "soft" }, h("b", {}, `${vertex.component}. `), plugin?.summary), h("div", { class: "said" })),
    kind === "predicate" ? arms(member, context) : kind !== "output" && section("Sends to", targets(vertex, member, context)),
    name === "sharded" && shards(member, context),
    parent && section("Weight", weight),
    fields.length > 0 && section("Options", fields),
  ];
}
