// The front page: each ranking with its intervals, score against cost, and breakdowns.

const span = ([low, high]) => `${(100 * low).toFixed(1)}–${percent(high)}`;
const dollars = (cost) => (cost === null ? "–" : `$${cost.toFixed(cost > 0 && cost < 0.1 ? 3 : 2)}`);
const duration = (seconds) => (seconds < 120 ? `${seconds.toFixed(1)} s` : `${(seconds / 60).toFixed(1)} min`);
const noun = (board) => (board.benchmark === "finch" ? "task" : "step");

function frontPage() {
  const warnings = h("ul", DATA.warnings.map((warning) => h("li", warning)));
  return [
    DATA.warnings.length > 0 && h("section.card.warnings", h("details", { open: DATA.warnings.length <= 3 && "" },
      h("summary", counted(DATA.warnings.length, "warning")), warnings)),
    DATA.boards.map(rankingCard),
    DATA.boards.map((board) => [
      h("h2", `${board.title}${board.differs ? ", ranked apart," : ""} in detail`),
      h("div.columns", targetCard(board), likelyFaultCard(board), costCards(board), failureCard(board), flipCard(board), breakdownCards(board), toleranceCard(board)),
      h("section.card", comparisons(board), h("details", h("summary", "Methods"), h("p", board.methods))),
    ]),
    h("p.soft.small", "Also as ", ["leaderboard.json", "leaderboard.md", "leaderboard.csv", "leaderboard.tex", "items.csv", "likely-faults.csv", "methods.md"]
      .map((file, position) => [position ? " · " : "", h("a", { href: file }, file)])),
  ];
}

function rankingCard(board) {
  const any = (test) => board.models.some(test);
  const has = {
    open: any((m) => m.review + m.unscored > 0),
    corrected: any((m) => m.corrected),
    credit: any((m) => m.credit !== null),
    attempts: any((m) => m.attempts),
    perTask: any((m) => m.cost_per_task !== undefined || m.seconds_per_task !== undefined),
    review: board.benchmark === "finch",
    cost: any((m) => m.cost !== null),
    latency: any((m) => m.latency !== null),
  };
  const judge = has.review ? "Judge's " : "";
  const number = (text, shown = true) => shown && ["number", text];
  const axis = h("svg", [0, 50, 100].map((at, position) =>
    h(at === 50 ? "text.middle" : "text", { x: `${at}%`, y: 16, "text-anchor": ["start", "middle", "end"][position] }, `${at}%`)));
  const headers = ["Tier", "Model", number("Score"), ["interval", axis], number("95% interval"), number("Worst to best case", has.open),
    number("Credit", has.credit), number("Attempts", has.attempts), number("Corrected", has.corrected),
    number("Coverage"), number("Review", has.review), number("Unscored"), number("Per task", has.perTask),
    number(judge ? `${judge}cost` : "Cost", has.cost), number(judge ? `${judge}latency` : "Latency", has.latency)];
  const rows = board.models.map((m, rank) => h(rank && m.tier !== board.models[rank - 1].tier ? "tr.new-tier" : "tr",
    h("td", h(m.tier === 1 ? "span.tier.first" : "span.tier", m.tier ?? "–")),
    h("th.name", h("a", { href: `${address(board.key)}?${new URLSearchParams({ a: m.model })}` }, breakable(m.model))),
    h("td.number.score", { title: `${m.passed} of ${m.scored}` }, percent(m.score)),
    h("td.interval", intervalView(m)),
    h("td.number.soft", m.ci95 ? span(m.ci95) : "–"),
    has.open && h("td.number.soft", m.score !== null && m.review + m.unscored ? span([m.worst_case, m.best_case]) : "–"),
    has.credit && h("td.number.credit", { title: m.credit_high > m.credit && `Up to ${percent(m.credit_high)} if every undecided check is met` },
      percent(m.credit), m.credit_ci95 && h("div.soft.small", span(m.credit_ci95))),
    has.attempts && attemptsCell(m.attempts?.at(-1)),
    has.corrected && h("td.number", m.corrected ? [percent(m.corrected.value), h("div.soft.small", span(m.corrected.ci95))] : "–"),
    h("td.number", percent(m.coverage, m.coverage === 1 ? 0 : 1)),
    has.review && h("td.number", m.review, m.settled_by_people > 0 && h("div.soft.small", `${m.settled_by_people} settled by people`)),
    h("td.number", m.unscored),
    has.perTask && h("td.number", dollars(m.cost_per_task ?? null), m.seconds_per_task !== undefined && h("div.soft.small", duration(m.seconds_per_task))),
    has.cost && h("td.number", dollars(m.cost)),
    has.latency && h("td.number", m.latency === null ? "–" : `${m.latency.toFixed(1)} s`)));
  const size = counted(board.items, noun(board)) + (has.review ? "" : ` in ${counted(board.clusters, "episode")}`);
  const gap = board.smallest_gap;
  return h("section.card",
    h("div.bar", h("h1", board.title), h("span.soft.grow", `${size} · ${board.basis.protocol}`),
      h("a.button", { href: address(board.key) }, `Browse ${noun(board)}s`)),
    board.differs && h("p.prose", `Ranked apart, because these runs differ from the others (${board.differs}).`),
    table("table", headers, rows),
    h("p.soft.small", "The band is the 95% interval. ", has.credit && "Credit is the mean share of a task's checks that are met. ",
      has.attempts && "pass@k is the share of tasks that at least one of k attempts passes, and pass^k the share that all of them pass. ",
      has.open && "The dashes run from the worst to the best case for open items. ",
      gap !== null && "A new tier starts where a model is significantly below its tier's leader. ",
      gap !== null && (gap < 1 ? `The smallest gap that this data could show is about ${Math.round(100 * gap)} points.` : "There is too little data to show any gap.")));
}

function attemptsCell(most) {
  if (!most?.pass_at_k) return h("td.number", "–");
  const line = (name, rate) => h("div.small", { title: `95% interval: ${span(rate.ci95)}` }, h("span.soft", name), " ", percent(rate.value, 0));
  return h("td.number", line(`pass@${most.k}`, most.pass_at_k), line(`pass^${most.k}`, most.pass_all_k));
}

function intervalView(m) {
  const at = (rate) => `${100 * rate}%`;
  const across = (kind, [low, high], y) => h(`line.${kind}`, { x1: at(low), x2: at(high), y1: y, y2: y });
  return h("svg", { "aria-hidden": "true" },
    [0, 0.25, 0.5, 0.75, 1].map((rate) => h("line.rule", { x1: at(rate), x2: at(rate), y1: 0, y2: 22 })),
    m.ci95 && [across("range", m.ci95, 10), h("circle.dot", { cx: at(m.score), cy: 10, r: 5.5 })],
    m.ci95 && m.review + m.unscored > 0 && across("open", [m.worst_case, m.best_case], 20));
}

function costCards(board) {
  const title = board.benchmark === "finch" ? "Score against the judge's cost" : "Score against cost";
  return [costCard("Score against cost per task", board.models.map((m) => ({ ...m, cost: m.cost_per_task ?? null }))), costCard(title, board.models)];
}

function costCard(title, models) {
  const priced = models.filter((m) => m.cost !== null && m.score !== null);
  if (!priced.length) return null;
  const most = Math.max(...priced.map((m) => m.cost)) * 1.1 || 1;
  const x = (cost) => 50 + (430 * cost) / most;
  const y = (rate) => 230 - 215 * rate;
  let free = -Infinity;
  const point = (m) => {
    const right = m.cost > most / 2;
    // Labels of close scores move down until they are a line apart.
    const line = (free = Math.max(y(m.score) + 4, free + 13));
    return [
      h("line.whisker", { x1: x(m.cost), x2: x(m.cost), y1: y(m.ci95[0]), y2: y(m.ci95[1]) }),
      h("circle.dot", { cx: x(m.cost), cy: y(m.score), r: 5 }),
      h("text.label", { x: x(m.cost) + (right ? -9 : 9), y: line, "text-anchor": right ? "end" : "start" }, m.model.slice(0, 32)),
    ];
  };
  return h("section.card", h("h3", title),
    h("svg", { viewBox: "0 0 500 260", role: "img", "aria-label": "Score against cost; the ranking has the same figures" },
      [0, 0.25, 0.5, 0.75, 1].map((share) => [
        h("line.rule", { x1: 50, x2: 480, y1: y(share), y2: y(share) }),
        h("text", { x: 42, y: y(share) + 4, "text-anchor": "end" }, percent(share, 0)),
        h("text", { x: x(share * most), y: 252, "text-anchor": "middle" }, dollars(share * most)),
      ]),
      priced.toSorted((a, b) => b.score - a.score).map(point)));
}

function heatCard(title, board, rows) {
  const card = h("section.card", h("h3", title), table("table.small", ["", ...board.models.map((m) => ["number", breakable(m.model)])], rows));
  if (board.models.length > 4) card.style.gridColumn = "1 / -1";
  return card;
}

const heatCell = (score, title, ...more) => h("td.number.heat", { title, vars: { "--rate": score ?? 0 } }, percent(score, 0), more);

function breakdownCards(board) {
  return Object.entries(board.models[0].breakdowns).map(([name, groups]) => heatCard(`By ${words(name)}`, board,
    Object.keys(groups).map((group) => h("tr",
      h("th.name", h("a", { href: `${address(board.key)}?${new URLSearchParams({ tag: group })}` }, group), " ",
        h("span.soft", `(${Math.max(...board.models.map((m) => m.breakdowns[name][group].scored))})`)),
      board.models.map((m) => m.breakdowns[name][group]).map((own) => heatCell(own.score, `${own.passed} of ${own.scored}`))))));
}

function failureCard(board) {
  const kinds = [...new Set(board.models.flatMap((m) => Object.keys(m.failures)))].sort();
  const link = (query, text) => h("a", { href: withQuery(address(board.key), query) }, text);
  const cell = (m, kind) => h("td.number.heat", { vars: { "--rate": (m.failures[kind] ?? 0) / (m.scored || 1) } },
    m.failures[kind] ? link({ failure: kind, a: m.model }, m.failures[kind]) : 0);
  return kinds.length > 0 && heatCard("Failures by kind", board, kinds.map((kind) =>
    h("tr", h("th.name", link({ failure: kind }, kind)), board.models.map((m) => cell(m, kind)))));
}

function flipCard(board) {
  const cell = (a, b) => {
    const pair = board.comparisons.find(({ better, worse }) => (better === a && worse === b) || (better === b && worse === a));
    const count = pair && (pair.better === a ? pair.only_better_passes : pair.only_worse_passes);
    return h("td.number", count ? h("a", { href: withQuery(address(board.key), { a, b, flip: "a" }) }, count) : h("span.soft", count ?? "–"));
  };
  return board.comparisons.length > 0 && heatCard(`Flipped ${noun(board)}s: the row passes, the column does not`, board,
    board.models.map((a) => h("tr", h("th.name", breakable(a.model)), board.models.map((b) => cell(a.model, b.model)))));
}

function toleranceCard(board) {
  const tolerances = board.models[0].by_tolerance;
  return tolerances && heatCard("Score and rank under each tolerance", board, tolerances.map(({ tolerance }, position) =>
    h("tr", h("th.name", `${tolerance} units`), board.models.map((m) => m.by_tolerance[position])
      .map((own) => heatCell(own.score, null, own.rank && h("span.soft", ` #${own.rank}`))))));
}

function comparisons(board) {
  const points = (gap) => `${gap > 0 ? "+" : ""}${(100 * gap).toFixed(1)}`;
  const differing = (pair) => `${address(board.key)}?${new URLSearchParams({ a: pair.better, b: pair.worse })}`;
  return board.comparisons.length > 0 && h("details", h("summary", "Paired differences"),
    table("table", ["Pair", ["number", "Points"], ["number", "95% interval"], ["number", "p (Holm)"], ""],
      board.comparisons.map((pair) => h("tr",
        h("td.name", h("a", { href: differing(pair) }, `${pair.better} − ${pair.worse}`)),
        h("td.number", points(pair.difference)),
        h("td.number.soft", pair.ci95.map(points).join(" to ")),
        h("td.number", pair.p_holm < 0.001 ? "<0.001" : pair.p_holm.toFixed(3)),
        h("td", pair.significant ? "differ" : h("span.soft", "cannot tell"))))));
}

