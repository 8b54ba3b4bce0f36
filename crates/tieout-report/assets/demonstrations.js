// Stepping through demonstrations: #/ lists them, and #/ID/STEP shows one step.

const findingList = (findings) => h("ul", findings.map((each) => h("li", `${each.place}: ${each.problem}`)));

const isListed = (each) => each.findings.some((finding) => finding.place === "review");
/** A reviewer's marks in this browser, over the list that the page was built with. */
const isKeptOut = (each) => storage.get("kept out")?.[each.mark] ?? isListed(each);

function keepOutButton(demonstration, keys) {
  const toggle = () => {
    storage.set("kept out", { ...storage.get("kept out"), [demonstration.mark]: !isKeptOut(demonstration) });
    refresh();
  };
  if (keys) keys.x = toggle;
  return h("button.keep-out", { onclick: onSingleClick(toggle), "aria-pressed": String(isKeptOut(demonstration)) },
    isKeptOut(demonstration) ? "Kept out" : "Keep out", keys && [" ", h("kbd", "x")]);
}

function saveKeptOut() {
  download("excluded.txt", "text/plain", DATA.demonstrations.filter(isKeptOut).map((each) => `${each.id}\n`).join(""));
}

function spreadCard(title, counts) {
  const most = Math.max(...Object.values(counts));
  return h("section.card", h("h3", title), h("table.small", h("tbody", Object.entries(counts).map(([name, count]) =>
    h("tr", h("th.name", name), h("td.interval", h("div.meter", { vars: { "--rate": count / most } })), h("td.number", count))))));
}

function listPage() {
  const row = (each) => h("tr",
    h("th.name", each.shown ? h("a", { href: address(each.id, 1) }, each.id) : each.id),
    h("td", !each.shown ? h("span.outcome.f", "✕ held out") : each.findings.length ? h("span.outcome.r", "? findings") : h("span.outcome.p", "✓ clean")),
    h("td.summary", each.task, each.scenario && [" ", h("span.tag", each.scenario)], each.findings.length > 0 && findingList(each.findings)),
    h("td.number", each.steps), h("td.number", each.removals), h("td.number", keepOutButton(each)));
  return [
    h("section.card.warnings", "Text was searched for personal data and credentials. Pixels were not: look through the screenshots before you share them."),
    h("section.card",
      h("div.bar", h("h1.grow", counted(DATA.demonstrations.length, "demonstration")), h("button", { id: "save", onclick: saveKeptOut }, "Save excluded.txt")),
      h("p.soft.small", "Put the saved file in the folder of recordings, and no pack holds those that you keep out."),
      table("table", ["Id", "", "Task and findings", ["number", "Steps"], ["number", "Events removed"], "Review"], DATA.demonstrations.map(row))),
    h("div.sides", spreadCard("Steps by action", DATA.spread.actions), spreadCard("Demonstrations by length", DATA.spread.lengths),
      spreadCard("Demonstrations by scenario", DATA.spread.scenarios)),
  ];
}

async function pictureSize(src) {
  const image = h("img", { src });
  await image.decode();
  return [image.naturalWidth, image.naturalHeight];
}

async function demonstrationPage(id, number, keys) {
  const position = DATA.demonstrations.findIndex((each) => each.id === id);
  const steps = position < 0 ? [] : await load(`demonstration${position}`);
  const step = steps[number - 1];
  if (!step) throw new Error("There is no such step.");
  const demonstration = DATA.demonstrations[position];
  const at = (other) => steps[other - 1] && address(id, other);
  const size = step.image ? await pictureSize(step.image).catch(() => null) : null;
  const actions = step.reference ? [step.reference.actions, ...step.reference.alternatives].flat() : [];
  return [
    h("div.bar", h("h1.grow", `${id}, step ${number} of ${steps.length}`), keepOutButton(demonstration, keys), pager(keys, at(number - 1), at(number + 1))),
    h("p.prose", demonstration.task),
    h("div.columns.wide-first",
      h("section.card", screenView(step.image, size ?? [1664, 928], [{ actions, tone: REFERENCE_TONE, sign: String(number), tolerance: 0 }]),
        h("code", step.described), step.narration && h("p.prose", `“${step.narration}”`),
        demonstration.findings.length > 0 && findingList(demonstration.findings)),
      h("section.card", h("h3", "Steps"), steps.map((each, index) =>
        h("a.button", { href: at(index + 1), "aria-current": each === step && "step" }, h("code", `${index + 1}. ${each.described}`))))),
  ];
}

start([["#/", "Demonstrations"]], ([id, number], _, keys) => (id ? demonstrationPage(id, Number(number ?? 1), keys) : listPage()));
