// Makes seeded random edits through the editor's own fields and buttons. After each, the form must show
// what the stored draft holds, and every so often the export must read back as that draft.
async function randomEdits(seed, steps) {
  const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const pick = (list) => list[random(list.length)];
  const all = (selector) => [...document.querySelectorAll(selector)];
  const until = async (found) => {
    while (!found()) await new Promise((resolve) => setTimeout(resolve, 10));
    return found();
  };
  const draft = () => JSON.parse(localStorage.getItem("sluice.draft")).vertices;
  const members = (vertices, parent = "") => vertices.flatMap((v) => [[parent + v.id, v], ...members(v.shards, `${parent}${v.id}/`)]);
  const log = [];
  const expect = (what, got, want) => {
    if (JSON.stringify(got) !== JSON.stringify(want)) throw new Error(`${what}:\n${JSON.stringify(got)}\n${JSON.stringify(want)}\nafter ${log.slice(-8).join("; ")}`);
  };

  let serial = 0;
  const type = (field) => {
    const label = field.ariaLabel;
    serial++;
    if (/ key \d+$/.test(label)) field.value = `k${serial}`;
    else if (label.startsWith("Condition")) field.value = `[c${serial}]`;
    else field.value = pick(["", `t${serial}`, `${serial}`, "1.50", "2.5", "007", "true", "a: b #c", "it's", "two\nlines", "${V:d}", "é😀"]);
    log.push(`${label} = ${field.value}`);
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const press = (button) => {
    if (!button) return;
    log.push(button.ariaLabel ?? button.textContent);
    button.click();
    // A new key or condition is empty, which no user would leave.
    all(".form textarea").filter((field) => !field.value && / key \d+$|^Condition/.test(field.ariaLabel)).forEach(type);
  };
  const select = async () => {
    const [id] = pick(members(draft()).filter(([, v]) => !v.component.startsWith("queue-")));
    log.push(`select ${id}`);
    document.querySelector(".editor [aria-label^=Fit]").click();
    const box = await until(() => document.querySelector(`.editor .box[data-id="${id}"]`));
    box.dispatchEvent(new Event("click"));
  };
  const inOptions = (selector) => all(`.form .field:not(.preview) ${selector}`).filter((element) => !element.hidden && !element.closest("details:not([open]) .nested"));
  const edits = [
    ...Array(6).fill(() => [pick(inOptions(":is(textarea, input)"))].filter(Boolean).forEach(type)),
    ...Array(5).fill(() => press(pick(inOptions("button")))),
    ...Array(2).fill(() => {
      const list = pick(inOptions("select"));
      if (!list) return;
      list.selectedIndex = random(list.length);
      log.push(`${list.ariaLabel} = ${list.value}`);
      list.dispatchEvent(new Event("change"));
    }),
    () => press(document.querySelector(`.bar [aria-label^=${pick(["Undo", "Undo", "Redo"])}]`)),
    () => all(".form textarea[aria-label^=Condition]").filter((field) => field.value !== "__ELSE__").slice(0, 1).forEach(type),
    () => press(pick(all(".form .actions button").filter((button) => button.textContent !== "Remove" || document.querySelector(".form .heading.filter")))),
    select, select,
  ];

  const texts = (value) => [value.text, ...(value.items ?? []).flatMap(texts), ...(value.entries ?? []).flatMap((entry) => [entry.key, ...texts(entry.value)])].filter(Boolean);
  const checkForm = () => {
    const selected = document.querySelector(".form [aria-label=Id]")?.value;
    const component = document.querySelector(".form [data-option=''] b")?.textContent;
    const shown = Object.fromEntries(all(".form .field[data-option]").filter((field) => !field.closest(".nested")).map((field) => {
      const filled = [...field.querySelectorAll("textarea, input, select")].map((one) => one.value).filter(Boolean);
      const inner = [...field.querySelectorAll(".nested .field")].filter((one) =>
        one.querySelector(":scope > .row > .kind").ariaPressed === "true").map((one) => one.dataset.option);
      return [field.dataset.option, [...filled, ...inner].sort()];
    }).filter(([, values]) => values.length).sort());
    const held = members(draft()).map(([, v]) => v).filter((v) => v.id === selected && `${v.component}. ` === component)
      .map((v) => Object.fromEntries(v.options.map(({ key, value }) => [key, texts(value).sort()]).filter(([, values]) => values.length).sort()));
    if (selected !== undefined) expect("the form and the draft", shown, held.find((one) => JSON.stringify(one) === JSON.stringify(shown)) ?? held);
  };

  // A Logstash config has no booleans, orders a hash by itself, and may write one as a list.
  const exact = (value) => (value.kind === "list" ? (value.items ?? []).map(exact) : value.kind === "map"
    ? { map: (value.entries ?? []).map((entry) => [entry.key, exact(entry.value)]).sort() } : `${value.kind} ${value.text ?? ""}`);
  const forms = {
    yaml: ([id, v]) => [id, v.component, exact({ kind: "map", entries: v.options }), v.to, v.arms, v.weight],
    conf: ([, v]) => [v.component, v.options.map(({ key, value }) => [key, texts(value).sort()]).sort(), v.arms.map((arm) => arm.condition)],
  };
  const checkExport = async (format) => {
    all(".bar button").find((button) => button.textContent === "Export").click();
    document.querySelector(`dialog button[value=${format}]`).click();
    const shown = await until(() => document.querySelector("dialog pre, dialog .exported [role=alert]"));
    const notes = all("dialog .exported .notice").map((note) => note.textContent);
    document.querySelector("dialog [aria-label=Close]").click();
    await until(() => !document.querySelector("dialog"));
    expect("the notes of the export", notes, []);
    const answer = await fetch("api/parse", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ text: shown.textContent }) });
    const { vertices, error } = await answer.json();
    expect(`reading back\n${shown.textContent}`, error, undefined);
    const form = (some) => members(some).map(forms[format]).map((one) => JSON.stringify(one)).sort();
    expect(`the ${format} export and the draft`, form(vertices), form(draft()));
  };

  await select();
  for (let step = 1; step <= steps; step++) {
    if (!draft().length) press(document.querySelector(".bar [aria-label^=Redo]"));
    await pick(edits)();
    checkForm();
    if (step % 25 === 0 && draft().length) for (const format of ["yaml", "conf"]) await checkExport(format);
  }
  return `agreed after ${log.length} edits`;
}
