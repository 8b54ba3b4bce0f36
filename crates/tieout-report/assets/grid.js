// Items by models, with filters that live in the address, so that any view can be linked to.

const OUTCOMES = {
  p: ["✓", "pass"], f: ["✕", "fail"], i: ["∅", "no valid answer"], m: ["◐", "some rollouts pass"],
  r: ["?", "review"], u: ["…", "unscored"], e: ["–", "excluded"],
};
const ROWS_AT_ONCE = 200;
/** Each board's latest filtered items, which Previous and Next walk through. */
const filtered = new Map();

const outcomeBadge = (letter) => h(`span.outcome.${letter}`, OUTCOMES[letter].join(" "));

function matchingItems(grid, query) {
  const [a, b] = ["a", "b"].map((name) => grid.models.find((model) => model.name === query.get(name)));
  const [search, tag, outcome] = ["q", "tag", "outcome"].map((name) => query.get(name) ?? "");
  const verdict = (model, index) => model.cells[index].replace("i", "f");
  const differ = (index) => verdict(a, index) !== verdict(b, index) && ![a, b].some((model) => "ue".includes(model.cells[index]));
  const text = (item) => [item.id, item.label, grid.titles[item.title], ...item.tags].join(" ").toLowerCase();
  return [...grid.items.keys()].filter((index) => {
    const item = grid.items[index];
    return (!tag || item.tags.includes(tag))
      && (!outcome || (a ? [a] : grid.models).some((model) => model.cells[index] === outcome))
      && (!a || !b || differ(index))
      && search.toLowerCase().split(" ").every((word) => !word || text(item).includes(word));
  });
}

function gridPage(board, grid, query, keys) {
  const models = board.order.map((entry) => grid.models[entry]);
  const results = h("section.card");
  const row = (index) => {
    const item = grid.items[index];
    const href = address(board.key, item.id);
    return h("tr",
      h("th", h("a", { href }, item.label)),
      h("td.title", { title: grid.titles[item.title] }, h("a", { href, tabindex: -1 }, grid.titles[item.title])),
      h("td.tags", item.tags.slice(0, 2).map((tag) => h("span.tag", tag))),
      models.map((model) => {
        const letter = model.cells[index];
        const person = model.by_people.includes(index);
        const title = `${model.name}: ${OUTCOMES[letter][1]}${person ? ", decided by a person" : ""}`;
        return h("td.cell", h(`a.outcome.${letter}`, { href: address(board.key, item.id, model.name), title, "aria-label": title },
          OUTCOMES[letter][0], person && "*"));
      }));
  };
  const fill = (most) => {
    const found = matchingItems(grid, query);
    filtered.set(board.key, { items: found, back: location.hash });
    const present = Object.keys(OUTCOMES).filter((letter) => models.some((model) => model.cells.includes(letter)));
    results.replaceChildren(...h("div",
      h("div.bar", h("strong.grow", { id: "count", role: "status" }, `${found.length} of ${counted(grid.items.length, noun(board))}`),
        present.map(outcomeBadge), models.some((model) => model.by_people.length) && h("span.soft.small", "* decided by a person")),
      table("table.items", ["#", "Task", ["tags", ""], ...models.map((model) => ["cell", breakable(model.name)])], found.slice(0, most).map(row)),
      found.length > most && h("button", { onclick: () => fill(most + 5 * ROWS_AT_ONCE) }, "Show more")).childNodes);
  };
  const change = (name) => (event) => {
    if (event.target.value) query.set(name, event.target.value);
    else query.delete(name);
    history.replaceState(null, "", `${address(board.key)}?${query}`);
    fill(ROWS_AT_ONCE);
  };
  const select = (name, none, options) => h("select", { name, "aria-label": none, onchange: change(name) },
    [["", none], ...options].map(([value, text]) => h("option", { value, selected: value === query.get(name) && "" }, text)));
  const names = models.map((model) => [model.name, model.name]);
  const tags = [...new Set(grid.items.flatMap((item) => item.tags))].sort().map((tag) => [tag, tag]);
  const search = h("input.grow", { type: "search", name: "q", placeholder: "Search ( / )", "aria-label": "Search", value: query.get("q"), oninput: change("q") });
  keys["/"] = () => search.focus();
  fill(ROWS_AT_ONCE);
  return [
    h("div.bar", search, select("tag", "Any type", tags),
      select("outcome", "Any outcome", Object.entries(OUTCOMES).map(([letter, [, name]]) => [letter, name])),
      select("a", "Any model", names), select("b", "where it differs from…", names)),
    results,
  ];
}

/** An item's heading, with the way back to the grid and on to its neighbours there. */
function itemHeading(board, grid, index, keys, model) {
  const latest = filtered.get(board.key);
  const items = latest?.items.includes(index) ? latest.items : [...grid.items.keys()];
  const neighbour = (offset) => {
    const item = grid.items[items[items.indexOf(index) + offset]];
    return item && address(board.key, item.id, ...(model ? [model] : []));
  };
  const back = latest?.back ?? address(board.key);
  keys.Escape = () => (location.hash = back);
  const item = grid.items[index];
  return h("div.bar", h("h1", `${noun(board) === "task" ? "Task" : "Step"} ${item.label}`),
    h("span.grow", item.tags.map((tag) => [h("span.tag", tag), " "])),
    h("a.button", { href: back }, `All ${noun(board)}s`), pager(keys, neighbour(-1), neighbour(1)));
}

