// The report's addresses: #/BOARD, #/BOARD/ITEM[/MODEL] and #/review/BOARD[/LIST[/NUMBER]].

const boardName = (board) => board.title + (board.differs ? ` (apart ${board.key.replace(/\D/g, "")})` : "");

start([
  ["#/", "Leaderboard"],
  ...DATA.boards.map((board) => [address(board.key), `${boardName(board)} ${noun(board)}s`]),
  ...DATA.boards.filter((board) => board.benchmark === "finch")
    .map((board) => [address("review", board.key), board.differs ? `Review ${boardName(board)}` : "Review"]),
], async (parts, query, keys) => {
  if (!parts.length) return frontPage();
  const reviewing = parts[0] === "review";
  const [key, ...rest] = parts.slice(reviewing ? 1 : 0);
  const board = DATA.boards.find((each) => each.key === key);
  if (!board) throw new Error("This report has no such ranking.");
  const grid = await load(`${board.key}-grid`);
  if (reviewing) return reviewPage(board, grid, rest, keys);
  if (!rest.length) return gridPage(board, grid, query, keys);
  const index = grid.items.findIndex((item) => item.id === rest[0]);
  if (index < 0) throw new Error(`This report has no item ${rest[0]}.`);
  const name = rest[1] ?? query.get("a");
  const entry = name ? entryNamed(grid, name) : null;
  const heading = itemHeading(board, grid, index, keys, rest[1], query);
  return [heading, await (board.benchmark === "finch" ? taskPage(board, grid, index, entry, query, keys) : stepPage(board, grid, index, entry, keys))];
});
