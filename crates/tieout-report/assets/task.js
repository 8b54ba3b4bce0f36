// A Finch task: what was asked, how one model's output was judged, and on what evidence.

/** The rest are folded, so that the pictures stay near. */
const FINDINGS_OPEN = 6;

async function taskPage(board, grid, index, chosen, query, keys) {
  const task = await load(`${board.key}-task${index}`);
  const entry = chosen ?? board.order[0];
  const answer = task.answers[entry];
  const tabs = board.order.map((each, position) => {
    const model = grid.models[each];
    const href = withQuery(address(board.key, grid.items[index].id, model.name), query);
    keys[position + 1] = () => (location.hash = href);
    const letter = model.cells[index];
    return h("a.button", { href, "aria-current": each === entry && "true" }, h(`span.outcome.${letter}`, OUTCOMES[letter][0]), " ", model.name);
  });
  return [
    instructionCard(task),
    h("div.bar", tabs),
    answer
      ? [checklistCard(grid, [entry, index], answer, answer.checks && saveButton(keys)), storageWarning(),
        verdictCard(answer, grid.models[entry].cells[index]), evidenceCards(task, answer, !answer.checks), await transcriptCard(answer),
        await shownCards(answer)]
      : h("section.card", "This model's run leaves the task out."),
  ];
}

function instructionCard(task) {
  return h("section.card", h("h3", "Instruction"), h("p.prose", task.instruction || "The eval set does not record it."),
    task.constraints && h("p.prose.soft", task.constraints));
}

function verdictCard(answer, letter) {
  // The checklist says all that there is to say.
  if (!answer.problem && answer.checks?.length && !answer.votes.length && answer.label === null && "pfr".includes(letter)) return null;
  const vote = (each) => {
    const verdict = each.verdict;
    const faults = ["completeness", "correctness", "over_edit_avoidance", "readability"].filter((name) => verdict?.[name] === 0);
    return h("div.answer",
      h("div.bar", outcomeBadge(verdict ? (verdict.score ? "p" : "f") : "u"), h("strong", `${each.judge}, vote ${each.number + 1}`),
        faults.map((name) => h("span.tag", `fails ${words(name)}`)), each.shrunk && h("span.tag", "shown a smaller prompt")),
      h("p.prose", verdict?.detailed_analysis ?? each.error));
  };
  const repeated = answer.votes.some((each) => each.verdict?.detailed_analysis === answer.reason);
  return h("section.card", h("h3", "Verdict"),
    h("div.bar", outcomeBadge(letter), answer.decided_by && h("span.soft", `decided by ${answer.decided_by}`),
      answer.label !== null && h("span.tag", `a person's label: ${answer.label ? "pass" : "fail"}`)),
    !repeated && h("p.prose", answer.reason), answer.votes.map(vote));
}

function findingTables(all) {
  const finding = (each) => h(each.downstream || ["format", "layout"].includes(each.kind) ? "tr.soft" : "tr",
    h("td", h("code", [each.sheet, each.range].filter(Boolean).join("!"))),
    h("td", words(each.kind), each.detail && h("div.soft.small", each.detail)),
    h("td", { "data-label": "Expected" }, h("code", each.expected)), h("td", { "data-label": "Found" }, h("code", each.found)));
  const findings = (some) => table("table.findings", ["Place", "Finding", "Expected", "Found"], some.map(finding));
  const rest = all.slice(FINDINGS_OPEN);
  return [findings(all.slice(0, FINDINGS_OPEN)), rest.length > 0 && h("details", h("summary", counted(rest.length, "more finding")), findings(rest))];
}

/** All that a person needs to judge an output, and nothing that names the model or its verdict. */
function evidenceCards(task, answer, withFindings = true) {
  const place = (each) => [each.sheet || each.file, each.range].filter(Boolean).join(" ");
  const picture = (each) => h("figure",
    h("figcaption", h("strong", each.side[0].toUpperCase() + each.side.slice(1)), " ", place(each)),
    h("a.picture", { href: each.path, target: "_blank", title: "Open at full size" }, h("img", { src: each.path, alt: `${each.side} ${place(each)}` }),
      each.marks.map((mark) => h("span.mark", { vars: Object.fromEntries(["left", "top", "width", "height"].map((side, at) => [side, `${100 * mark[at]}%`])) }))));
  const groups = [...new Set(answer.pictures.map((each) => each.group))].map((group) =>
    ["source", "reference", "output"].flatMap((side) => answer.pictures.filter((each) => each.group === group && each.side === side)));
  const more = answer.findings_total - answer.findings.length;
  const texts = [[task.reference_text, ...task.reference_documents], [answer.output_text, ...answer.documents]].map((side) => side.filter(Boolean));
  const text = (title, contents) => h("div.texts", h("h3", title), (contents.length ? contents : ["(none)"]).map((content) => h("pre", content)));
  return [
    texts.flat().length > 0 && h("section.card", h("div.sides", text("Reference text", texts[0]), text("Output text", texts[1]))),
    withFindings && answer.findings.length > 0 && h("section.card", h("h3", "Findings"), findingTables(answer.findings),
      more > 0 && h("p.soft.small", `${counted(more, "further finding")}, which tieout grade lists.`)),
    groups.length > 0 && h("section.card", h("h3", "Pictures"), groups.map((group) => h("div.sides", group.map(picture)))),
  ];
}

/** A card for each different prompt that a judge was sent. */
async function shownCards(answer) {
  const gaps = answer.gaps.length > 0 && h("ul", answer.gaps.map((gap) => h("li", gap)));
  const shares = (all) => all.length > 0 && table("table.small", ["Evidence (lines or pictures)", ["number", "Shown"], ["number", "Left out"]],
    all.map((each) => h("tr", h("td", words(each.kind)), h("td.number", each.shown), h("td.number", each.total - each.shown))));
  if (!answer.sent) return !answer.checks && (answer.shown.length > 0 || gaps) && h("section.card", h("h3", "What a judge would be shown"), shares(answer.shown), gaps);
  const part = (each) => (each.image ? h("a.picture", { href: each.image, target: "_blank" }, h("img", { src: each.image, alt: "A picture in the prompt" })) : h("pre", each.text));
  const use = (each) => h("details.tool", h("summary", h("code", `${each.tool} ${each.arguments}`)), h("pre", each.result),
    each.pictures > 0 && h("p.soft.small", `With ${counted(each.pictures, "picture")}.`));
  return (await load(answer.sent)).map((sent) => h("section.card.sent",
    h("div.bar", h("h3", "What the judge was shown"), h("span.soft.small", sent.votes.join("; "))),
    sent.cuts.length > 0 && h("ul", sent.cuts.map((cut) => h("li", cut))),
    shares(sent.shares), gaps,
    sent.parts.length > 0
      ? h("details", h("summary", "The prompt, as it was sent"), h("div.texts", sent.parts.map(part)))
      : h("p.soft.small", "The task's folder does not hold this prompt."),
    sent.uses.length > 0 && [h("h3", "What it looked at"), sent.uses.map(use)]));
}
