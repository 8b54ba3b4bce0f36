"""Pages of finance software for checks/targets.py: five layouts, each in any of the styles of screens/styles.toml."""

import random
import tomllib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SCREENS = Path(__file__).resolve().parent / "screens"
PACKAGES = SCREENS.parent.parent / "scripts" / "node_modules"
PLACES = ["Invoices", "Bills", "Bank accounts", "Journal", "Fixed assets", "Payroll", "Tax", "Reports", "Settings"]
COMMANDS = ["Open", "Save as draft", "Duplicate", "Export to CSV", "Print", "Mark as paid", "Reverse entry", "Delete"]
FIELDS = ["Supplier", "Invoice number", "Due date", "Amount", "Currency", "Cost centre", "Account", "Terms", "Memo"]
CHOICES = ["Taxable", "Send a reminder", "Recurring", "Include closed periods", "Paid", "Needs approval"]
FIRMS = ["Northwind Paper", "Harbour Freight Lines", "Summit Utilities", "Acme", "Orchard Legal", "Quay Logistics"]
ICONS = ["printer", "search", "funnel", "download", "gear", "trash", "pencil", "bell", "clipboard", "calendar", "star"]


@dataclass(frozen=True)
class Style:
    split: str
    framework: str
    theme: str
    font: str
    zoom: float
    quality: int
    gridline: str
    row: int
    #: The framework's class names for each part, and an empty string where it has none.
    classes: defaultdict[str, str]


def styles(split: str) -> list[Style]:
    file = tomllib.loads((SCREENS / "styles.toml").read_text(encoding="utf-8"))
    chosen = [style for style in file["styles"] if style["split"] == split]
    return [Style(**style, classes=defaultdict(str, file["frameworks"][style["framework"]])) for style in chosen]


class Widgets:
    """Writes controls in one style, with seeded content."""

    def __init__(self, style: Style, chance: random.Random) -> None:
        self.css, self.chance = style.classes, chance

    def amount(self) -> str:
        return f"{10 ** self.chance.uniform(1, 5.5):,.2f}"

    def icons(self, count: int) -> str:
        names = self.chance.sample(ICONS, count)
        return "".join(f'<a class="icon" data-kind="icon"><i class="bi-{name}"></i></a>' for name in names)

    def buttons(self, count: int) -> str:
        looks = ["primary", *["button"] * count]
        texts = self.chance.sample(COMMANDS, count)
        return "".join(
            f'<button class="{self.css[look]}" data-kind="button">{text}</button>' for look, text in zip(looks, texts)
        )

    def field(self) -> str:
        value = self.chance.choice(["", self.amount(), self.chance.choice(FIRMS)])
        if value and self.chance.random() < 0.4:
            return f'<select class="{self.css["select"]}" data-kind="field"><option>{value}</option></select>'
        hint = self.chance.choice(["", "Type to search"])
        return f'<input type="text" class="{self.css["field"]}" data-kind="field" value="{value}" placeholder="{hint}">'

    def choices(self, count: int, kind: str, between: str = "") -> str:
        box = f'<input type="{kind}" class="{self.css["check"]}" style="all: revert; margin-right: 6px"'
        if self.css["check"]:
            box = f'<input type="{kind}" class="{self.css["check"]}"'
        return between.join(
            f'<label class="choice" data-kind="checkbox">{box} {self.chance.choice(["", "checked"])}>{text}</label>'
            for text in self.chance.sample(CHOICES, count)
        )

    def links(self, texts: list[str], kind: str, item: str, link: str) -> str:
        """The items of a list, of which the first is the current one."""
        states = [self.css["active"], *[""] * len(texts)]
        return "".join(
            f'<li class="{self.css[item]} {state}">'
            f'<a href="#" class="{self.css[link]} {state}" data-kind="{kind}">{text}</a></li>'
            for text, state in zip(texts, states)
        )

    def tabs(self) -> str:
        items = self.links(self.chance.sample(PLACES, 5), "tab", "tab", "tab_link")
        return f'<div class="{self.css["tab_bar"]}"><ul class="{self.css["tabs"]}">{items}</ul></div>'

    def menu(self, left: int, top: int) -> str:
        items = self.links(self.chance.sample(COMMANDS, 7), "row", "item", "menu_link")
        return f'<ul class="{self.css["menu"]} floating" style="left: {left}px; top: {top}px">{items}</ul>'

    def table(self, rows: int) -> str:
        head = "".join(f'<th data-kind="table cell">{text}</th>' for text in ["Date", "Number", "Supplier", "Account"])
        head += "".join(f'<th data-kind="table cell" class="amount">{text}</th>' for text in ["Debit", "Balance"])
        body = "".join(self.table_row() for _ in range(rows))
        return f'<table class="{self.css["table"]} ledger"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'

    def table_row(self) -> str:
        date = f"2026-{self.chance.randint(1, 12):02}-{self.chance.randint(1, 28):02}"
        texts = [date, f"INV-{self.chance.randint(100, 9999)}", self.chance.choice(FIRMS), self.chance.choice(PLACES)]
        cells = [f'<td data-kind="table cell">{text}</td>' for text in texts]
        cells += [f'<td data-kind="table cell" class="amount">{self.amount()}</td>' for _ in range(2)]
        return f"<tr>{''.join(cells)}</tr>"

    def application(self, content: str) -> str:
        """A bar of links, a list at the side, and the content."""
        top = "".join(f'<a href="#" data-kind="tab">{text}</a>' for text in self.chance.sample(PLACES, 5))
        texts = self.chance.sample(PLACES, 9)
        if self.chance.random() < 0.5:
            texts = [f'<i class="bi-{icon}" style="margin-right: 8px"></i>{text}' for icon, text in zip(ICONS, texts)]
        side = f'<ul class="{self.css["side"]}">{self.links(texts, "row", "item", "side_link")}</ul>'
        return (
            f'<div class="top">{top}<span class="grow"></span>{self.icons(3)}</div>'
            f'<div class="split"><aside>{side}</aside><section class="{self.css["form"]}">{content}</section></div>'
        )


def sheet_cell(widgets: Widgets, row: int, column: int, width: int) -> str:
    look, text = "", ""
    if row == 0 or column == 0:
        look, text = "heading", str(row) if row else " ABCDEFGHIJKLMNOPQRSTUVWXYZ"[column]
    elif row == 2 and column < 12:
        look, text = "titled", widgets.chance.choice(FIELDS)
    elif 2 < row < 30 and column == 1:
        text = widgets.chance.choice(FIRMS)
    elif 2 < row < 30 and column < 12 and widgets.chance.random() < 0.85:
        look = "number total" if row % 9 == 0 else "number assumption" if column == 4 else "number"
        text = widgets.amount()
    look += " selected" if (row, column) == (7, 3) else ""
    return f'<div class="{look}" style="width: {width}px" data-kind="sheet cell">{text}</div>'


def sheet(widgets: Widgets) -> str:
    widths = [34, 170, *(widgets.chance.choice([64, 72, 80, 100, 120]) for _ in range(25))]
    rows = ("".join(sheet_cell(widgets, row, *column) for column in enumerate(widths)) for row in range(58))
    menus = ["File", "Home", "Insert", "Page Layout", "Formulas", "Data", "Review", "View"]
    return f"""
        <div class="ribbon">{"".join(f'<a class="word" data-kind="tab">{text}</a>' for text in menus)}</div>
        <div class="ribbon">{widgets.icons(11)}</div>
        <div class="ribbon"><input data-kind="field" value="C7" style="width: 90px">
            <input data-kind="field" value="=SUM(C3:C6)" class="grow" style="flex: 1"></div>
        <div class="cells">{"".join(f'<div class="cell-row">{row}</div>' for row in rows)}</div>
        <div class="ribbon">{"".join(f'<a class="word" data-kind="tab">{text}</a>' for text in PLACES[:4])}</div>"""


def ledger(widgets: Widgets) -> str:
    tools = f"{widgets.field()}{widgets.field()}{widgets.buttons(2)}<span>{widgets.icons(3)}</span>"
    return widgets.application(f'<div class="line">{tools}</div>{widgets.table(24)}')


def form(widgets: Widgets) -> str:
    fields = "".join(f"<div>{name}{widgets.field()}</div>" for name in widgets.chance.sample(FIELDS, 9))
    return widgets.application(f"""
        {widgets.tabs()}<div class="boxes">{fields}
        <div>{widgets.choices(3, "checkbox", "<br>")}</div>
        <div>Notes<textarea rows="3" class="{widgets.css["field"]}" data-kind="field"></textarea></div></div>
        <div class="line" style="gap: 24px">{widgets.choices(3, "radio")}</div>
        <div class="line">{widgets.buttons(4)}</div>""")


def menus(widgets: Widgets) -> str:
    content = f'{widgets.tabs()}<div class="line">{widgets.buttons(3)}</div>{widgets.table(12)}'
    return widgets.application(content) + widgets.menu(420, 190) + widgets.menu(980, 46)


def card(widgets: Widgets) -> str:
    firm, command = widgets.chance.choice(FIRMS), widgets.chance.choice(COMMANDS)
    return f"""<div class="{widgets.css["card"]}">
        <div class="line" style="margin: 0"><b class="grow">{widgets.chance.choice(PLACES)}</b>{widgets.icons(2)}</div>
        <div style="font-size: 28px">${widgets.amount()}</div>
        <p>Most is owed to <a href="#" data-kind="link">{firm}</a> this month.</p>
        <div class="line" style="gap: 20px"><a href="#" data-kind="link">View all</a>
            <a href="#" data-kind="link">{command}</a></div></div>"""


def dashboard(widgets: Widgets) -> str:
    tools = f"{widgets.field()}{widgets.buttons(2)}{widgets.choices(1, 'checkbox')}"
    cards = "".join(card(widgets) for _ in range(6))
    return widgets.application(f'<div class="line">{tools}</div><div class="boxes">{cards}</div>')


LAYOUTS: list[Callable[[Widgets], str]] = [sheet, ledger, form, menus, dashboard]


def html(layout: Callable[[Widgets], str], style: Style, chance: random.Random) -> str:
    fonts = [PACKAGES / "@fontsource" / style.font.lower() / f"latin-{weight}.css" for weight in (400, 700)]
    icons = PACKAGES / "bootstrap-icons/font/bootstrap-icons.min.css"
    sheets = [PACKAGES / style.classes["css"], *fonts, icons, SCREENS / "layout.css"]
    variables = f"--font: {style.font}; --gridline: {style.gridline}; --row: {style.row}px; color-scheme: {style.theme}"
    return f"""<!doctype html><html data-theme="{style.theme}" data-bs-theme="{style.theme}" style="{variables}">
        <meta charset="utf-8">{"".join(f'<link rel="stylesheet" href="{path.as_uri()}">' for path in sheets)}
        <body class="{style.classes["body"]}">{layout(Widgets(style, chance))}
        <script src="{(SCREENS / "controls.js").as_uri()}"></script>"""
