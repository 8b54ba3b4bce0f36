// Labelling Finch tasks. The blind sample measures the judge, and the queue settles what the judge could not.
// They are kept apart because the queue is no random sample.

const SAMPLES = {
  blind: ["Blind sample", "Outputs in random order, with the model and verdict hidden. Label from the start without skipping, and stop whenever you like: what you have done is a random sample."],
  queue: ["Queue", "Outputs under review, and those with split votes. A label settles an item under review."],
};

async function reviewPage(board, grid, [sample = "blind", number], keys) {
  if (!Object.hasOwn(SAMPLES, sample)) throw new Error("There is no such list.");
  const list = grid.review[sample];
  const labels = currentLabels(grid);
  const labelled = (name) => grid.review[name].filter((pair) => labels[labelKey(grid, pair, name)]).length;
  const firstOpen = list.findIndex((pair) => !labels[labelKey(grid, pair, sample)]);
  const position = Number(number) >= 1 ? Math.floor(Number(number)) - 1 : firstOpen < 0 ? list.length : firstOpen;
  const at = (place) => place >= 0 && place <= list.length && address("review", board.key, sample, place + 1);
  // Without its number, the address would mean another output once this one is labelled, and Back would lead there.
  if (!number) readdress(at(position));
  const heading = [
    h("div.bar", h("h1.grow", "Review"),
      Object.entries(SAMPLES).map(([name, [title]]) => h("a.button", { href: address("review", board.key, name), "aria-current": name === sample && "true" },
        `${title} · ${labelled(name)} of ${grid.review[name].length}`)),
      saveButton(keys)),
    h("p.soft", SAMPLES[sample][1], " Then give the saved file to ", h("code", "tieout report --labels"), "."),
    storageWarning(),
  ];
  if (position >= list.length) {
    return [heading, h("section.card", h("div.bar", h("span.grow", list.length ? "That was the last one." : "There is nothing in this list."), pager(keys, at(list.length - 1))))];
  }
  const pair = list[position];
  const [entry, index] = pair;
  const task = await load(`${board.key}-task${index}`);
  const answer = task.answers[entry];
  const key = labelKey(grid, pair, sample);
  const button = (label, text, shortcut) => {
    keys[shortcut] = () => {
      setLabel(key, label);
      if (label) location.hash = at(position + 1);
      else refresh();
    };
    return h("button", { id: label || "clear", onclick: onSingleClick(keys[shortcut]), "aria-pressed": String(Boolean(label) && labels[key] === label) },
      `${text} `, h("kbd", shortcut));
  };
  const known = sample === "queue";
  return [
    heading,
    // The buttons come first, so that nothing of varying width can move them.
    h("section.card.pinned", h("div.bar",
      button("pass", "✓ Pass", "p"), button("fail", "✕ Fail", "f"), button("", "Clear", "u"), pager(keys, at(position - 1), at(position + 1)),
      h("strong.grow", `${position + 1} of ${list.length}`, known && ` · task ${grid.items[index].label} · ${grid.models[entry].name}`))),
    instructionCard(task),
    known ? [checklistCard(grid, pair, answer), verdictCard(answer, grid.models[entry].cells[index])] : blindChecklistCard(grid, pair, answer),
    evidenceCards(task, answer),
  ];
}
