// What a task asks, check by check, and a person's ruling on each.

const STATUSES = { met: ["p", "✓ met"], unmet: ["f", "✕ not met"], undecided: ["r", "? undecided"] };
/** A check of negative weight names a pitfall, so meeting it is what counts against the output. */
const PITFALLS = { met: ["f", "✕ met"], unmet: ["p", "✓ not met"], undecided: STATUSES.undecided };

function statusBadge(status, check) {
  const [letter, text] = (check.weight < 0 ? PITFALLS : STATUSES)[status];
  return h(`span.outcome.${letter}`, text);
}

function checklistCard(grid, pair, answer, save) {
  if (!answer.checks) return null;
  const notes = (check) => [words(check.kind), !check.required && "not required", check.weight !== 1 && `weight ${check.weight}`,
    check.status === "unmet" && check.credit > 0 && `${percent(check.credit, 0)} right`].filter(Boolean).join(" · ");
  const decider = (check) => check.status !== "undecided"
    && h(check.decided_by === "a person" ? "span.tag.person" : "span.soft.small", `decided by ${check.decided_by}`);
  const row = (check) => h("div.check", { "data-check": check.id },
    h("div.bar", statusBadge(check.status, check), h("strong.grow.prose", check.asks || check.id), decider(check),
      rulingButtons(grid, labelKey(grid, pair, "task", check.id))),
    h("div.soft.small", notes(check)),
    check.findings.length > 0 && findingTables(check.findings),
    check.votes.map((vote) => checkVote(vote, check)));
  const credit = percent(answer.credit, 0) + (answer.credit_high > answer.credit ? `, or up to ${percent(answer.credit_high, 0)}` : "");
  return h("section.card", { id: "checklist" },
    h("div.bar", h("h3", "Checklist"), outcomeBadge(grid.models[pair[0]].cells[pair[1]]), h("strong.grow", `Credit ${credit}`), save),
    answer.checks.map(row),
    h("p.soft.small", "Your ruling on a check wins, once you save it and give the file to ", h("code", "tieout report --labels"), "."));
}

function checkVote(vote, check) {
  const cited = vote.cells.map((cell) => h("code.tag", `${cell.side} ${cell.cell} = ${cell.value}`));
  return h("div.vote",
    h("div.bar", statusBadge(vote.status, check), h("span.soft.small", `${vote.judge}, vote ${vote.number + 1}`), cited),
    h("p.prose", vote.reason), vote.void && h("p.soft.small", `This answer is void: ${vote.void}`));
}

/** The checks without their results, for labels that measure the judge. */
function blindChecklistCard(grid, pair, answer) {
  return answer.checks && h("section.card", { id: "checklist" }, h("h3", "What is asked"), answer.checks.map((check) =>
    h("div.check", { "data-check": check.id },
      h("div.bar", h("span.grow.prose", check.asks || check.id), rulingButtons(grid, labelKey(grid, pair, "blind", check.id))))));
}
