//! Excel's built-in table and pivot styles, which a file only names. They lie under the cells' own formats.
//!
//! Each family of seven styles shares a design: the first is grey, and the others take the theme's accents in turn.

use tieout_workbook::{Address, Border, Borders, Color, Line, Pivot, Range, Table, Theme};

use super::look::{Look, over};
use super::pane::Pane;

#[derive(Default)]
struct Design {
    header_fill: Option<Color>,
    header_text: Option<Color>,
    /// The colour of a line under the header.
    header_rule: Option<Color>,
    body_fill: Option<Color>,
    body_text: Option<Color>,
    stripe: Option<Color>,
    /// Lines above and below the table.
    outline: Option<Color>,
    row_lines: Option<Color>,
    column_lines: Option<Color>,
    /// Whether the totals row looks like the header.
    solid_totals: bool,
}

/// A style without an accent is in greys.
fn tone(accent: Option<Color>, tint: f64) -> Option<Color> {
    Some(accent.map_or(Color::BLACK.tinted(tint + 0.05), |accent| {
        accent.tinted(tint)
    }))
}

fn design(name: &str, theme: &Theme) -> Option<Design> {
    let name = name.strip_prefix("TableStyle")?;
    let (weight, number) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let number = number.parse::<usize>().ok()?.checked_sub(1)?;
    let accent = (number % 7).checked_sub(1).map(|index| theme.accent(index));

    let (full, pale, mid, soft) = (
        Some(accent.unwrap_or(Color::BLACK)),
        tone(accent, 0.8),
        tone(accent, 0.6),
        tone(accent, 0.4),
    );
    let (white, black, grey) = (
        Some(Color::WHITE),
        Some(Color::BLACK),
        Some(Color::from_rgb(0xD9D9D9)),
    );
    let dark = accent.map(|accent| accent.tinted(-0.25));
    let solid = Design {
        header_fill: full,
        header_text: white,
        ..Design::default()
    };
    let plain = Design::default();
    Some(match (weight, number / 7) {
        ("Light", 0) => Design {
            header_text: dark,
            body_text: dark,
            header_rule: full,
            outline: full,
            stripe: pale,
            ..plain
        },
        ("Light", 1) => Design {
            outline: full,
            row_lines: full,
            ..solid
        },
        ("Light", _) => Design {
            outline: full,
            row_lines: full,
            column_lines: full,
            stripe: pale,
            ..plain
        },
        ("Medium", 0) => Design {
            outline: soft,
            row_lines: soft,
            stripe: pale,
            ..solid
        },
        ("Medium", 1) => Design {
            body_fill: pale,
            stripe: mid,
            row_lines: white,
            column_lines: white,
            solid_totals: true,
            ..solid
        },
        ("Medium", 2) => Design {
            outline: black,
            header_rule: black,
            stripe: grey,
            ..solid
        },
        ("Medium", _) => Design {
            body_fill: pale,
            stripe: mid,
            outline: soft,
            row_lines: soft,
            column_lines: soft,
            ..plain
        },
        ("Dark", 0) => Design {
            header_fill: black,
            body_fill: accent.or(tone(accent, 0.4)),
            body_text: white,
            stripe: dark.or(tone(accent, 0.2)),
            solid_totals: true,
            ..solid
        },
        _ => Design {
            header_fill: black,
            body_fill: pale,
            stripe: mid,
            ..solid
        },
    })
}

pub(super) fn apply(pane: &mut Pane<'_, '_>) {
    let (sheet, theme) = (pane.view.sheet, &pane.view.workbook.theme);
    for table in &sheet.tables {
        if let Some(design) = table.style.as_deref().and_then(|name| design(name, theme)) {
            pane.slots_in(table.range)
                .for_each(|(slot, at)| style_cell(&mut pane.looks[slot], at, table, &design));
        }
    }
    for pivot in &sheet.pivots {
        for band in pivot_bands(pane, pivot) {
            for (slot, _) in pane.slots_in(band) {
                let look = &mut pane.looks[slot];
                look.fill = look.fill.or(Some(theme.accent(0).tinted(0.8)));
                look.bold = true;
            }
        }
    }
}

fn style_cell(look: &mut Look<'_>, at: Address, table: &Table, design: &Design) {
    let Range { start, end } = table.range;
    let (row, column) = (at.row - start.row, at.col - start.col);
    let (is_header, is_total) = (
        row < table.header_rows,
        end.row - at.row < table.totals_rows,
    );
    let is_striped = (table.banded_rows && row.wrapping_sub(table.header_rows) % 2 == 0)
        || (table.banded_columns && column % 2 == 0);
    let (fill, text) = if is_header || (is_total && design.solid_totals) {
        (design.header_fill.or(design.body_fill), design.header_text)
    } else {
        (
            if is_striped && !is_total {
                design.stripe.or(design.body_fill)
            } else {
                design.body_fill
            },
            design.body_text,
        )
    };
    look.fill = look.fill.or(fill);
    // Nearly every cell's font names black, and the table's colour still wins over it.
    look.color = look.color.filter(|color| *color != Color::BLACK).or(text);
    look.bold |= is_header
        || is_total
        || (table.bold_first_column && column == 0)
        || (table.bold_last_column && at.col == end.col);

    let sides = if design.row_lines.is_some() {
        design.column_lines.or(design.outline)
    } else {
        design.column_lines
    };
    let lines = Borders {
        top: match design.outline {
            Some(color) if is_total => Some(Border {
                line: Line::Double,
                color,
            }),
            outline if row == 0 => thin(outline),
            _ => None,
        },
        bottom: thin(match () {
            () if at.row == end.row => design.outline,
            () if is_header => design.header_rule.or(design.row_lines),
            () => design.row_lines,
        }),
        left: if column == 0 { thin(sides) } else { None },
        right: thin(if at.col == end.col {
            sides
        } else {
            design.column_lines
        }),
    };
    look.borders = over(look.borders, lines);
}

fn thin(color: Option<Color>) -> Option<Border> {
    color.map(|color| Border {
        line: Line::Thin,
        color,
    })
}

/// The heading rows and the grand total of a pivot table, which Excel's default style shades.
fn pivot_bands(pane: &Pane<'_, '_>, pivot: &Pivot) -> Vec<Range> {
    let Range { start, end } = pivot.range;
    let rows = |first: u32, last: u32| {
        Range::new(Address::new(first, start.col), Address::new(last, end.col))
    };
    let heading = rows(
        start.row,
        (start.row + pivot.column_fields.len() as u32).min(end.row),
    );
    let last_label = pane
        .view
        .sheet
        .value(Address::new(end.row, start.col))
        .to_string();
    let has_total = ["Total", "总计", "總計", "総計"]
        .iter()
        .any(|word| last_label.contains(word));
    [heading]
        .into_iter()
        .chain(has_total.then(|| rows(end.row, end.row)))
        .collect()
}
