// Items by models, with filters that live in the address, so that any view can be linked to.

const OUTCOMES = {
  p: ["✓", "pass"], f: ["✕", "fail"], i: ["∅", "no valid answer"], m: ["◐", "some rollouts pass"],
  r: ["?", "review"], u: ["…", "unscored"], e: ["–", "excluded"],
};
const ROWS_AT_ONCE = 200;

const outcomeBadge = (letter) => h(`span.outcome.${letter}`, OUTCOMES[letter].join(" "));

/** The position among the grid's models of the one with this name. */
function entryNamed(grid, name) {
  const entry = grid.models.findIndex((model) => model.name === name);
  if (entry < 0) throw new Error(`This ranking has no model ${name}. It has ${grid.models.map((model) => model.name).join(", ")}.`);
  return entry;
}

function matchingItems(grid, query) {
  const [a, b] = ["a", "b"].map((name) => query.get(name) && grid.models[entryNamed(grid, query.get(name))]);
  const [search, tag, outcome, failure, flip] = ["q", "tag", "outcome", "failure", "flip"].map((name) => query.get(name) ?? "");
  // An item without a valid answer has failed, as it has in every summary.
  const verdict = (model, index) => model.cells[index].replace("i", "f");
  const differ = (index) => verdict(a, index) !== verdict(b, index) && ![a, b].some((model) => "ue".includes(model.cells[index]));
  const fits = (model, index) => (!outcome || [model.cells[index], verdict(model, index)].includes(outcome))
    && (!failure || model.failures[failure]?.includes(index));
  const text = (item) => [item.label, grid.titles[item.title], ...item.tags].join(" ").toLowerCase();
  return [...(grid.lists?.[query.get("list")] ?? grid.items.keys())].filter((index) => {
    const item = grid.items[index];
    return (!tag || item.tags.includes(tag))
      && (a ? [a] : grid.models).some((model) => fits(model, index))
      && (!a || !b || (differ(index) && (!flip || verdict(flip === "a" ? a : b, index) === "p")))
      && search.toLowerCase().split(" ").every((word) => !word || text(item).includes(word));
  });
}

function gridPage(board, grid, query, keys) {
  const models = board.order.map((entry) => grid.models[entry]);
  const results = h("section.card");
  const row = (index) => {
    const item = grid.items[index];
    const href = withQuery(address(board.key, item.id), query);
    return h("tr",
      h("th", h("a", { href }, item.label)),
      h("td.title", { title: grid.titles[item.title] }, h("a", { href, tabindex: -1 }, grid.titles[item.title])),
      h("td.tags", item.tags.slice(0, 2).map((tag) => h("span.tag", tag))),
      models.map((model) => {
        const letter = model.cells[index];
        const person = model.by_people.includes(index);
        const title = `${model.name}: ${OUTCOMES[letter][1]}${person ? ", decided by a person" : ""}`;
        return h("td.cell", h(`a.outcome.${letter}`, { href: withQuery(address(board.key, item.id, model.name), query), title, "aria-label": title },
          OUTCOMES[letter][0], person && "*"));
      }));
  };
  const fill = () => {
    const found = matchingItems(grid, query);
    const most = Number(query.get("rows")) || ROWS_AT_ONCE;
    flips.hidden = !query.get("a") || !query.get("b");
    const present = Object.keys(OUTCOMES).filter((letter) => models.some((model) => model.cells.includes(letter)));
    results.replaceChildren(...h("div",
      h("div.bar", h("strong.grow", { id: "count", role: "status" }, `${found.length} of ${counted(grid.items.length, noun(board))}`),
        present.map(outcomeBadge), models.some((model) => model.by_people.length) && h("span.soft.small", "* decided by a person")),
      table("table.items", ["#", "Task", ["tags", ""], ...models.map((model) => ["cell", breakable(model.name)])], found.slice(0, most).map(row)),
      found.length > most && h("button", { onclick: () => set("rows", most + 5 * ROWS_AT_ONCE) }, "Show more")).childNodes);
  };
  const set = (name, value) => {
    query.delete("rows");
    if (value) query.set(name, value);
    else query.delete(name);
    readdress(withQuery(address(board.key), query));
    fill();
  };
  const change = (name) => (event) => set(name, event.target.value);
  const select = (name, none, options) => h("select", { name, "aria-label": none, onchange: change(name) },
    [["", none], ...options].map(([value, text]) => h("option", { value, selected: value === query.get(name) && "" }, text)));
  const names = models.map((model) => [model.name, model.name]);
  const tags = [...new Set(grid.items.flatMap((item) => item.tags))].sort().map((tag) => [tag, tag]);
  const search = h("input.grow", { type: "search", name: "q", placeholder: "Search ( / )", "aria-label": "Search", value: query.get("q"), oninput: change("q") });
  const failures = [...new Set(models.flatMap((model) => Object.keys(model.failures)))].sort().map((kind) => [kind, kind]);
  const flips = select("flip", "either way", [["a", "only the first passes"], ["b", "only the second passes"]]);
  keys["/"] = () => search.focus();
  fill();
  return [
    h("div.bar", search, select("tag", "Any type", tags),
      select("outcome", "Any outcome", Object.entries(OUTCOMES).map(([letter, [, name]]) => [letter, name])),
      failures.length > 0 && select("failure", "Any failure", failures),
      grid.lists && select("list", "Any step", [["faults", "likely faults of the dataset"], ["changed", "changed by its target"]]),
      select("a", "Any model", names), select("b", "where it differs from…", names), flips),
    results,
  ];
}

/** An item's heading, with the way back to the grid and on to its neighbours there. `query` is the grid's. */
function itemHeading(board, grid, index, keys, model, query) {
  const items = matchingItems(grid, query);
  const link = (other) => other !== undefined && withQuery(address(board.key, grid.items[other].id, ...(model ? [model] : [])), query);
  const back = withQuery(address(board.key), query);
  keys.Escape = () => (location.hash = back);
  const item = grid.items[index];
  return h("div.bar", h("h1", `${noun(board) === "task" ? "Task" : "Step"} ${item.label}`),
    h("span.grow", item.tags.map((tag) => [h("span.tag", tag), " "])),
    h("a.button", { href: back }, `All ${noun(board)}s`),
    pager(keys, link(items.findLast((other) => other < index)), link(items.find((other) => other > index))));
}
