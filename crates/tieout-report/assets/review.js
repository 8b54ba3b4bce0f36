// Labelling Finch tasks. The blind sample measures the judge, and the queue settles what the judge could not.
// They are kept apart because the queue is no random sample.

const SAMPLES = {
  blind: ["Blind sample", "Outputs in random order, with the model and verdict hidden. Label from the start without skipping, and stop whenever you like: what you have done is a random sample."],
  queue: ["Queue", "Outputs under review, and those with split votes. A label settles an item under review."],
};

function labelsCsv(labels) {
  const field = (text) => `"${(/^([\t\r]|\s*[=+\-@])/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  // The queue comes last, so that its better-informed label is the one that settles an item.
  const lines = Object.keys(SAMPLES).flatMap((sample) => Object.entries(labels[sample]).map(([key, label]) =>
    [...JSON.parse(key).map(field), label, sample].join(",")));
  return `model,task_id,label,sample\r\n${lines.map((line) => `${line}\r\n`).join("")}`;
}

async function reviewPage(board, grid, [sample = "blind", number], keys) {
  if (!Object.hasOwn(SAMPLES, sample)) throw new Error("There is no such list.");
  const list = grid.review[sample];
  // Read anew each time, so that two open tabs do not overwrite each other's labels.
  const read = () => storage.get(grid.review.store) ?? { blind: {}, queue: {} };
  const keyOf = ([entry, index]) => JSON.stringify([grid.models[entry].name, grid.items[index].id]);
  const labels = read();
  const firstOpen = list.findIndex((pair) => !labels[sample][keyOf(pair)]);
  const position = Number(number) >= 1 ? Math.floor(Number(number)) - 1 : firstOpen < 0 ? list.length : firstOpen;
  const at = (place) => place >= 0 && place <= list.length && address("review", board.key, sample, place + 1);
  const save = () => {
    const href = URL.createObjectURL(new Blob([labelsCsv(read())], { type: "text/csv" }));
    h("a", { href, download: "labels.csv" }).click();
  };
  keys.s = save;
  const heading = [
    h("div.bar", h("h1.grow", "Review"),
      Object.entries(SAMPLES).map(([name, [title]]) => h("a.button", { href: address("review", board.key, name), "aria-current": name === sample && "true" },
        `${title} · ${Object.keys(labels[name]).length} of ${grid.review[name].length}`)),
      h("button", { id: "save", onclick: save }, "Save labels.csv ", h("kbd", "s"))),
    h("p.soft", SAMPLES[sample][1], " Then give the saved file to ", h("code", "tieout report --labels"), "."),
    !storage.works && h("section.card.warnings", "This browser keeps nothing for this page. Save the labels before you close it."),
  ];
  if (position >= list.length) {
    return [heading, h("section.card", h("div.bar", h("span.grow", list.length ? "That was the last one." : "There is nothing in this list."), pager(keys, at(list.length - 1))))];
  }
  const [entry, index] = list[position];
  const task = await load(`${board.key}-task${index}`);
  const key = keyOf(list[position]);
  const button = (label, text, shortcut) => {
    keys[shortcut] = () => {
      const latest = read();
      if (label) latest[sample][key] = label;
      else delete latest[sample][key];
      storage.set(grid.review.store, latest);
      const target = at(label ? position + 1 : position);
      if (location.hash === target) dispatchEvent(new Event("hashchange"));
      else location.hash = target;
    };
    return h("button", { id: label || "clear", onclick: keys[shortcut], "aria-pressed": String(labels[sample][key] === label) }, `${text} `, h("kbd", shortcut));
  };
  const known = sample === "queue";
  return [
    heading,
    h("section.card.pinned", h("div.bar",
      h("strong.grow", `${position + 1} of ${list.length}`, known && ` · task ${grid.items[index].label} · ${grid.models[entry].name}`),
      button("pass", "✓ Pass", "p"), button("fail", "✕ Fail", "f"), button("", "Clear", "u"), pager(keys, at(position - 1), at(position + 1)))),
    instructionCard(task),
    known && verdictCard(task.answers[entry], grid.models[entry].cells[index]),
    evidenceCards(task, task.answers[entry]),
  ];
}

