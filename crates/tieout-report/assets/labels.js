// People's labels. Each is for one output, named by its hash, so it outlasts a rebuilt report and never moves to
// another output. It is on the whole output or on one check, and belongs to one sample: blind, queue or task.

function labelKey(grid, [entry, index], sample, check = "") {
  const model = grid.models[entry];
  return JSON.stringify([model.labelled_as, grid.items[index].id, sample, check, model.outputs[index]]);
}

/** Those that the report was built with, under this browser's own. Read anew each time, so that two open tabs do not
    overwrite each other's. A cleared label is an empty string. */
function currentLabels(grid) {
  adoptEarlierLabels(grid);
  return { ...Object.fromEntries(grid.review.given.map(([key, label]) => [JSON.stringify(key), label])), ...storage.get("labels") };
}

function setLabel(key, label) {
  storage.set("labels", { ...storage.get("labels"), [key]: label });
}

/** The first release kept labels by model and task, under a name of each report's own. */
function adoptEarlierLabels(grid) {
  const earlier = storage.get(grid.review.store);
  if (!earlier || earlier.adopted) return;
  for (const sample of ["blind", "queue"]) {
    for (const [key, label] of Object.entries(earlier[sample])) {
      const [model, id] = JSON.parse(key);
      const pair = [grid.models.findIndex((each) => each.name === model), grid.items.findIndex((item) => item.id === id)];
      if (!pair.includes(-1)) setLabel(labelKey(grid, pair, sample), label);
    }
  }
  storage.set(grid.review.store, { ...earlier, adopted: true });
}

/** Saves the labels of all outputs in this report. */
async function saveLabels() {
  const field = (text) => `"${(/^([\t\r]|\s*[=+\-@])/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  const lines = new Set();
  for (const board of DATA.boards.filter((each) => each.benchmark === "finch")) {
    const grid = await load(`${board.key}-grid`);
    const indexes = new Map(grid.items.map((item, index) => [item.id, index]));
    for (const [key, label] of Object.entries(currentLabels(grid))) {
      const [model, id, sample, check, output] = JSON.parse(key);
      const isHere = grid.models.some((each) => each.labelled_as === model && each.outputs[indexes.get(id)] === output);
      if (label && isHere) lines.add(`${[field(model), field(id), label, sample, field(check), output].join(",")}\r\n`);
    }
  }
  download("labels.csv", "text/csv", `\ufeffmodel,task_id,label,sample,check,output\r\n${[...lines].join("")}`);
}

function saveButton(keys) {
  keys.s = saveLabels;
  return h("button", { id: "save", onclick: saveLabels }, "Save labels.csv ", h("kbd", "s"));
}

const storageWarning = () => !storage.works
  && h("section.card.warnings", "This browser keeps nothing for this page. Save the labels before you close it.");

/** Met and Not met for one check. Pressing the chosen one again clears it. */
function rulingButtons(grid, key) {
  const buttons = [["pass", "Met"], ["fail", "Not met"]].map(([label, text]) => h("button.small", {
    value: label,
    onclick: onSingleClick(() => {
      setLabel(key, currentLabels(grid)[key] === label ? "" : label);
      press();
    }),
  }, text));
  const press = () => buttons.forEach((button) => button.setAttribute("aria-pressed", currentLabels(grid)[key] === button.value));
  press();
  return h("span.ruling", buttons);
}
