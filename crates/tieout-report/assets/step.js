// A gym step: the screenshot with the reference and each model's action, the history, and the raw replies.

const STEPS_IN_A_FILE = 40;
const LETTERS = { correct: "p", wrong: "f", invalid: "i", unscored: "u" };

async function stepPage(board, grid, index, chosen, keys) {
  const step = (await load(`${board.key}-steps${Math.floor(index / STEPS_IN_A_FILE)}`))[index % STEPS_IN_A_FILE];
  const context = step.context && (await load(step.context[0]))[step.context[1]];
  const models = board.order.map((entry, rank) => ({
    name: grid.models[entry].name,
    open: entry === chosen,
    rollouts: step.answers[entry],
    sign: String(rank + 1),
    tone: TONES[rank % TONES.length],
  }));
  const target = new StepTarget(grid.items[index], step);
  const layers = [
    referenceLayer(step, target),
    ...models.map((model) => ({ ...model, actions: model.rollouts.flatMap((each) => each.grade?.actions ?? []) })),
  ];
  const rollout = (each, open) => {
    const grade = each.grade;
    const notes = [grade?.failure && words(grade.failure), grade?.distance > 0 && `${grade.distance.toFixed(0)} units away`,
      grade?.repairs.length > 0 && `repaired: ${grade.repairs.map(words).join(", ")}`];
    return [
      h("div.bar", outcomeBadge(LETTERS[each.outcome]), targetBadge(each), h("span.soft.small.grow", notes.filter(Boolean).join(" · ")),
        acceptButton(target, each)),
      h("code", each.described || grade?.problem || each.error),
      each.reply && h("details", { open: open && "" }, h("summary.small", "Raw reply"), h("pre", each.reply)),
    ];
  };
  const answer = (model) => h("div.answer", h("div.name", pinKey(model.sign, model.tone), " ", h("strong", breakable(model.name))),
    model.rollouts.length ? model.rollouts.map((each) => rollout(each, model.open)) : h("span.soft", "Not in this run"));
  const history = context && table("table.small", ["Role", "Message"],
    context.history.map(([role, text]) => h("tr", h("th", role), h("td", h("code", text)))));
  const screen = screenView(context?.image, step.screen ?? [1664, 928], layers);
  return [
    h("p.prose", grid.titles[grid.items[index].title]),
    grid.lists.faults.includes(index) && h("section.card.warnings", "Most models agree with each other against the reference here, so it may be at fault."),
    h("div.columns.wide-first",
      h("section.card", screen,
        h("p.soft.small", context ? `The dashed ring is the tolerance: ${step.tolerance} grid units.` : "The screenshot is left out, because the dataset was not at hand."),
        targetEditor(board, grid, target, screen, keys)),
      h("section.card", h("div", pinKey("R", REFERENCE_TONE), " ", h("strong", "Reference")), h("code", step.described), models.map(answer))),
    history && h("section.card", h("h3", "History"), history),
  ];
}


/** The reference's points and their rings, with the boxes that count: the target's, and those of all alternatives. */
function referenceLayer(step, target) {
  const bare = (point) => point && { x: point.x, y: point.y };
  const own = step.reference.actions.map((action) => ({ ...action, at: bare(action.at), from: bare(action.from), to: bare(action.to) }));
  const accepted = target.line.alternatives.flat().flatMap((call) => call.boxes ?? []).filter(Array.isArray);
  return {
    actions: [own, ...step.reference.alternatives].flat(),
    boxes: [...target.boxes, ...accepted],
    tone: REFERENCE_TONE,
    sign: "R",
    tolerance: step.tolerance,
  };
}

/** Shown where the target's verdict is not the radius's. */
function targetBadge({ outcome, on_target: isOnTarget }) {
  const differs = isOnTarget !== null && isOnTarget !== (outcome === "correct");
  return differs && h(`span.outcome.${isOnTarget ? "p" : "f"}`, isOnTarget ? "✓ on target" : "✕ off target");
}

function acceptButton(target, { outcome, on_target: isOnTarget, calls }) {
  if (!calls?.length) return null;
  const isAccepted = target.positionOf(calls) >= 0;
  const isRight = isOnTarget ?? outcome === "correct";
  return (isAccepted || !isRight) && h("button.accept", { "aria-pressed": String(isAccepted), onclick: onSingleClick(() => target.toggleAlternative(calls)) },
    isAccepted ? "Accepted" : "Accept");
}
