// A gym step's target, a person's corrections to it, and what the front page says of targets.

const AUTHORS = { pixels: "found from the screenshot", model: "amended by a judge", person: "set by a person" };
/** A shorter drag is a slip of the hand. In grid units. */
const SMALLEST_BOX = 2;
/** An accepted click stands for those within this many units. The radius would let its neighbours pass too. */
const ALIKE = 8;

const onGrid = (box) => box.map((edge) => Math.min(Math.max(edge, 0), 1000));

function withSmallBox(call) {
  if (!call.coordinate || call.action === "scroll") return call;
  const [x, y] = call.coordinate;
  return { ...call, boxes: [onGrid([x - ALIKE, y - ALIKE, x + ALIKE, y + ALIKE])] };
}

/** One step's target. A correction is kept in the browser under the row's id, so it outlasts a rebuilt report. */
class StepTarget {
  constructor(item, step) {
    this.item = item;
    this.step = step;
  }

  /** Read anew each time, so that two open tabs do not overwrite each other's. */
  get correction() {
    return storage.get("targets")?.[this.item.id];
  }

  get line() {
    const blank = { format: 1, index: Number(this.item.label), id: this.item.id, boxes: [], alternatives: [] };
    return this.correction ?? this.step.target ?? blank;
  }

  get points() {
    return this.step.reference.actions.flatMap((action) => [action.from, action.at ?? action.to]).filter(Boolean);
  }

  get dataBoxes() {
    return this.points.flatMap((point) => point.boxes ?? []);
  }

  /** Whether the dataset's own boxes count, and not the line's. */
  get usesDataBoxes() {
    return this.dataBoxes.length > 0 && !(this.line.by === "person" && this.line.boxes.length > 0);
  }

  get boxes() {
    return this.usesDataBoxes ? this.dataBoxes : this.line.boxes;
  }

  /** Whether the scores on the page were made without this target. */
  get isUnscored() {
    const content = (line) => JSON.stringify([line?.boxes, line?.alternatives, Boolean(line?.ignore_case)]);
    return Boolean(this.correction) && content(this.correction) !== content(this.step.target);
  }

  correct(fields) {
    this.keep({ ...this.line, boxes: this.usesDataBoxes ? [] : this.line.boxes, ...fields, by: "person" });
  }

  keep(correction) {
    storage.set("targets", { ...storage.get("targets"), [this.item.id]: correction });
    refresh();
  }

  /** A new box replaces those that it overlaps. */
  draw(box) {
    const isApart = (other) => other[0] > box[2] || other[2] < box[0] || other[1] > box[3] || other[3] < box[1];
    this.correct({ boxes: [...this.boxes.filter(isApart).map(onGrid), box] });
  }

  positionOf(calls) {
    const withoutBoxes = (list) => JSON.stringify(list, (name, value) => (name === "boxes" ? undefined : value));
    return this.line.alternatives.findIndex((other) => withoutBoxes(other) === withoutBoxes(calls));
  }

  toggleAlternative(calls) {
    const position = this.positionOf(calls);
    this.correct({ alternatives: position < 0 ? [...this.line.alternatives, calls.map(withSmallBox)] : this.line.alternatives.toSpliced(position, 1) });
  }
}

/** Saves the targets that the report was built with, under this browser's corrections. */
async function saveTargets(board, grid) {
  const corrections = storage.get("targets") ?? {};
  const built = await load(`${board.key}-targets`);
  const corrected = grid.items.map((item) => corrections[item.id]).filter(Boolean);
  const isReplaced = (line) => corrected.some((other) => (line.id ? other.id === line.id : other.index === line.index));
  const lines = [...built.filter((line) => !isReplaced(line)), ...corrected].sort((a, b) => a.index - b.index);
  download("targets.jsonl", "application/jsonl", lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
}

/** Lets the next drag over the screenshot draw a box. */
function drawOn(screen, onDrawn) {
  const view = screen.viewBox.baseVal;
  const outline = h("rect.shape.zone", { vars: { "--tone": REFERENCE_TONE } });
  let start = null;
  function placeOf(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(screen.getScreenCTM().inverse());
    return [x / view.width, y / view.height].map((share) => Math.round(10000 * Math.min(Math.max(share, 0), 1)) / 10);
  }
  function boxTo(event) {
    const [x, y] = placeOf(event);
    return [Math.min(x, start[0]), Math.min(y, start[1]), Math.max(x, start[0]), Math.max(y, start[1])];
  }
  screen.addEventListener("pointerdown", (event) => {
    if (!screen.classList.contains("drawing") || event.button !== 0) return;
    event.preventDefault();
    screen.setPointerCapture(event.pointerId);
    start = placeOf(event);
  });
  screen.addEventListener("pointermove", (event) => {
    if (!start) return;
    const [left, top, right, bottom] = boxTo(event).map((edge, side) => (edge * (side % 2 ? view.height : view.width)) / 1000);
    Object.entries({ x: left, y: top, width: right - left, height: bottom - top }).forEach(([name, value]) => outline.setAttribute(name, value));
    screen.append(outline);
  });
  screen.addEventListener("pointerup", (event) => {
    if (!start) return;
    const box = boxTo(event);
    start = null;
    outline.remove();
    if (box[2] - box[0] >= SMALLEST_BOX && box[3] - box[1] >= SMALLEST_BOX) onDrawn(box);
  });
}

function targetEditor(board, grid, target, screen, keys) {
  const { line, points } = target;
  const drawButton = h("button", { id: "draw", "aria-pressed": "false", onclick: toggleDrawing }, "Draw a box ", h("kbd", "b"));
  function toggleDrawing() {
    drawButton.setAttribute("aria-pressed", screen.classList.toggle("drawing"));
  }
  drawOn(screen, (box) => target.draw(box));
  if (points.length) keys.b = toggleDrawing;
  keys.s = () => saveTargets(board, grid);
  const hasText = target.step.reference.actions.some((action) => "text" in action);
  const alternative = (calls) => h("div.bar", h("code.grow", [calls].flat().map(describeCall).join("; ")),
    h("button", { onclick: onSingleClick(() => target.toggleAlternative(calls)) }, "Remove"));
  return h("div.texts", { id: "target" },
    h("p.small", targetSentence(target)),
    line.alternatives.length > 0 && h("div.answer", h("span.soft.small", "Also right:"), line.alternatives.map(alternative)),
    h("div.bar",
      points.length > 0 && drawButton,
      line.boxes.length > 0 && !target.usesDataBoxes && h("button", { id: "clear", onclick: () => target.correct({ boxes: [] }) }, "Remove the boxes"),
      hasText && h("button", { id: "case", "aria-pressed": String(Boolean(line.ignore_case)), onclick: () => target.correct({ ignore_case: !line.ignore_case }) },
        "Letter case does not matter"),
      target.correction && h("button", { id: "undo", onclick: () => target.keep(undefined) }, "Undo my changes"),
      h("span.grow"),
      h("button", { id: "save", onclick: keys.s }, "Save targets.jsonl ", h("kbd", "s"))),
    target.isUnscored && h("p.small", { role: "status" }, "The scores do not show your changes yet. Save the file, and give it to ",
      h("code", "tieout gym score --run DIR --targets targets.jsonl"), "."),
    !storage.works && h("p.small", "This browser keeps nothing for this page. Save the targets before you close it."));
}

/** A call's values without their names, such as `left_click [504,555]`. */
function describeCall({ action, ...others }) {
  const values = Object.entries(others).filter(([name]) => name !== "boxes");
  return [action, ...values.map(([, value]) => JSON.stringify(value))].join(" ");
}

function targetSentence(target) {
  if (!target.points.length) return "This step points at nothing, so it has no box.";
  if (!target.boxes.length) return "No box is known for this step, so the radius decides.";
  return `The shaded box is the target, ${target.usesDataBoxes ? "as the dataset gives it" : AUTHORS[target.line.by]}.`;
}

function targetCard(board) {
  const models = board.models.filter((m) => m.rank_on_target);
  if (!models.length) return null;
  const move = (places) => (places ? `${places > 0 ? "▲" : "▼"} ${Math.abs(places)}` : h("span.soft", "–"));
  const row = (m) => h("tr", h("th.name", breakable(m.model)),
    h("td.number.soft", percent(m.score)), h("td.number.score", percent(m.accuracy_on_target)), h("td.number.soft", span(m.ci95_on_target)),
    h("td.number", m.rank_on_target), h("td.number", move(m.rank_by_radius - m.rank_on_target)));
  const headers = ["By radius", "On target", "95% interval", "Rank", "Move"].map((text) => ["number", text]);
  return h("section.card", { id: "on-target" }, h("h3", "Scored by the control that a click hits"),
    table("table.small", ["", ...headers], models.toSorted((a, b) => a.rank_on_target - b.rank_on_target).map(row)),
    h("p.soft.small", models[0].targets_known !== null && `${percent(models[0].targets_known, 0)} of the steps that point at the screen have a box. `,
      h("a", { href: withQuery(address(board.key), { list: "changed" }) }, "See the steps whose verdict changes.")));
}

function likelyFaultCard(board) {
  const { count, first } = board.likely_faults;
  const filter = { list: "faults" };
  const row = (fault) => h("tr", h("th", h("a", { href: withQuery(address(board.key, fault.id), filter) }, fault.label)),
    h("td", h("code", fault.reference)), h("td", h("code", fault.instead)), h("td.number", `${fault.agreeing} of ${fault.out_of}`));
  return count > 0 && h("section.card", { id: "likely-faults" }, h("h3", "Likely faults of the dataset"),
    table("table.small", ["Step", "Reference", "What most models do", ["number", "Models"]], first.map(row)),
    h("p.soft.small", "Here most models agree with each other against the reference. ",
      h("a", { href: withQuery(address(board.key), filter) }, `See ${count > 1 ? "all " : ""}${counted(count, "step")}.`)));
}
