// A Finch task: what was asked, how one model's output was judged, and on what evidence.

/** The rest are folded, so that the pictures stay near. */
const FINDINGS_OPEN = 6;

async function taskPage(board, grid, index, name, keys) {
  const task = await load(`${board.key}-task${index}`);
  const entry = board.order.find((each) => grid.models[each].name === name) ?? board.order[0];
  const answer = task.answers[entry];
  const tabs = board.order.map((each, position) => {
    const model = grid.models[each];
    const href = address(board.key, grid.items[index].id, model.name);
    keys[position + 1] = () => (location.hash = href);
    const letter = model.cells[index];
    return h("a.button", { href, "aria-current": each === entry && "true" }, h(`span.outcome.${letter}`, OUTCOMES[letter][0]), " ", model.name);
  });
  return [
    itemHeading(board, grid, index, keys, name),
    instructionCard(task),
    h("div.bar", tabs),
    answer
      ? [verdictCard(answer, grid.models[entry].cells[index]), evidenceCards(task, answer), shownCard(answer)]
      : h("section.card", "This model's run leaves the task out."),
  ];
}

function instructionCard(task) {
  return h("section.card", h("h3", "Instruction"), h("p.prose", task.instruction || "The eval set does not record it."),
    task.constraints && h("p.prose.soft", task.constraints));
}

function verdictCard(answer, letter) {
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

/** All that a person needs to judge an output, and nothing that names the model or its verdict. */
function evidenceCards(task, answer) {
  const finding = (each) => h(each.downstream ? "tr.soft" : "tr",
    h("td", h("code", [each.sheet, each.range].filter(Boolean).join("!"))),
    h("td", words(each.kind), each.detail && h("div.soft.small", each.detail)),
    h("td", { "data-label": "Expected" }, h("code", each.expected)), h("td", { "data-label": "Found" }, h("code", each.found)));
  const findings = (some) => table("table.findings", ["Place", "Finding", "Expected", "Found"], some.map(finding));
  const rest = answer.findings.slice(FINDINGS_OPEN);
  const picture = (each) => h("figure",
    h("figcaption", h("strong", each.side[0].toUpperCase() + each.side.slice(1)), " ", [each.sheet || each.file, each.range].filter(Boolean).join(" ")),
    h("a.picture", { href: each.path, target: "_blank", title: "Open at full size" }, h("img", { src: each.path, alt: each.caption }),
      each.marks.map((mark) => h("span.mark", { vars: Object.fromEntries(["left", "top", "width", "height"].map((side, at) => [side, `${100 * mark[at]}%`])) }))));
  const groups = [...new Set(answer.pictures.map((each) => each.group))].map((group) =>
    ["source", "reference", "output"].flatMap((side) => answer.pictures.filter((each) => each.group === group && each.side === side)));
  const more = answer.findings_total - answer.findings.length;
  const text = (title, content) => h("div", h("h3", title), h("pre", content || "(none)"));
  return [
    (task.reference_text || answer.output_text) && h("section.card", h("div.sides", text("Reference text", task.reference_text), text("Output text", answer.output_text))),
    answer.findings.length > 0 && h("section.card", h("h3", "Findings"),
      findings(answer.findings.slice(0, FINDINGS_OPEN)),
      rest.length > 0 && h("details", h("summary", counted(rest.length, "more finding")), findings(rest)),
      more > 0 && h("p.soft.small", `${counted(more, "further finding")}, which tieout grade lists.`)),
    groups.length > 0 && h("section.card", h("h3", "Pictures"), groups.map((group) => h("div.sides", group.map(picture)))),
  ];
}

function shownCard(answer) {
  const share = (each) => h("tr", h("td", words(each.kind)), h("td.number", each.shown), h("td.number", each.total - each.shown));
  return answer.shown.length + answer.gaps.length > 0 && h("section.card",
    h("h3", answer.votes.length ? "What the judge was shown" : "What a judge would be shown"),
    table("table.small", ["Evidence (lines or pictures)", ["number", "Shown"], ["number", "Left out"]], answer.shown.map(share)),
    answer.gaps.length > 0 && h("ul", answer.gaps.map((gap) => h("li", gap))));
}

