//! Reduces names, merges, tables, rules, charts, pivots, pictures, comments and links to one form, the [`Item`].

use std::collections::BTreeMap;

use tieout_workbook::{
    Address, Chart, Condition, ConditionalFormat, Data, Filter, Grouping, Pivot, Range, Sheet,
    StyleOverlay, Workbook,
};

use super::ChangeKind;

pub(super) struct Item {
    pub kind: ChangeKind,
    /// In words, all that does not shift with the cells.
    pub summary: String,
    pub ranges: Vec<Range>,
    /// Written for the first cell of the first range.
    pub formulas: Vec<String>,
    /// Libraries drop it from any file on saving, so its loss is nobody's edit.
    pub fragile: bool,
}

impl Item {
    fn new(kind: ChangeKind, summary: impl Into<String>, ranges: &[Range]) -> Self {
        let mut ranges = ranges.to_vec();
        ranges.sort();
        Self {
            kind,
            summary: summary.into(),
            ranges,
            formulas: Vec::new(),
            fragile: false,
        }
    }

    pub(super) fn origin(&self) -> Address {
        self.ranges
            .first()
            .map(|range| range.start)
            .unwrap_or_default()
    }

    pub(super) fn describe(&self) -> String {
        let ranges: Vec<String> = self.ranges.iter().map(Range::to_string).collect();
        let formulas = if self.formulas.is_empty() {
            String::new()
        } else {
            format!(" [{}]", self.formulas.join("; "))
        };
        format!(
            "{}{formulas}{}{}",
            self.summary,
            if ranges.is_empty() { "" } else { " at " },
            ranges.join(" ")
        )
    }
}

/// Excel's own names, such as the print area, and hidden ones are bookkeeping that libraries rewrite.
pub(super) fn names(workbook: &Workbook, sheet: Option<usize>) -> Vec<Item> {
    let names = workbook
        .names
        .iter()
        .filter(|name| name.sheet == sheet && !name.hidden && !name.name.starts_with("_xl"));
    let items = names.map(|name| Item {
        formulas: vec![name.formula.text_at(Address::default())],
        ..Item::new(ChangeKind::Name, name.name.to_lowercase(), &[])
    });
    items.collect()
}

pub(super) fn items(workbook: &Workbook, index: usize) -> Vec<Item> {
    let sheet: &Sheet = &workbook.sheets[index];
    let mut items = names(workbook, Some(index));
    items.extend(
        sheet
            .merges
            .iter()
            .map(|merge| Item::new(ChangeKind::Merge, "merged", &[*merge])),
    );
    for table in &sheet.tables {
        let summary = format!(
            "table {}, style {}",
            table.name,
            table.style.as_deref().unwrap_or("none")
        );
        items.push(Item::new(ChangeKind::Table, summary, &[table.range]));
        items.extend(
            table
                .filter
                .iter()
                .filter(|filter| !filter.criteria.is_empty())
                .map(filter),
        );
    }
    items.extend(sheet.filter.iter().map(filter));
    items.extend(sheet.validations.iter().map(|rule| {
        Item {
            formulas: rule.formulas.clone(),
            fragile: rule.in_extension,
            ..Item::new(
                ChangeKind::Validation,
                format!(
                    "{} {}",
                    rule.kind,
                    if matches!(&*rule.kind, "list" | "custom" | "none") {
                        ""
                    } else {
                        &rule.operator
                    }
                )
                .trim(),
                &rule.ranges,
            )
        }
    }));
    items.extend(sheet.conditional_formats.iter().map(conditional_format));
    items.extend(
        sheet
            .charts
            .iter()
            .map(|found| chart(workbook, found, sheet.is_chart_sheet)),
    );
    items.extend(sheet.pivots.iter().map(pivot));
    items.extend(sheet.pictures.iter().map(|picture| Item {
        // Libraries convert pictures or drop them, by their format and by what is installed.
        fragile: true,
        ..Item::new(
            ChangeKind::Picture,
            "picture",
            &[picture.anchor.from.cell.into()],
        )
    }));
    items.extend(sheet.comments.iter().map(|comment| {
        Item {
            fragile: sheet.is_covered(comment.at),
            ..Item::new(
                ChangeKind::Comment,
                comment
                    .text
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" "),
                &[comment.at.into()],
            )
        }
    }));
    // Libraries write one link for each cell, the last that covers it, but for the cells behind a merge.
    let links = sheet.links.iter().flat_map(|link| {
        link.range
            .addresses()
            .take(1000)
            .map(|at| (at, &link.target))
    });
    let links: BTreeMap<Address, &String> =
        links.filter(|(at, _)| !sheet.is_covered(*at)).collect();
    items.extend(
        links
            .into_iter()
            .map(|(at, target)| Item::new(ChangeKind::Link, target, &[at.into()])),
    );
    items
}

fn filter(filter: &Filter) -> Item {
    let criteria = filter
        .criteria
        .iter()
        .map(|(column, test)| format!(", column {} is {test}", column + 1));
    Item::new(
        ChangeKind::Filter,
        format!("filter{}", criteria.collect::<String>()),
        &[filter.range],
    )
}

fn conditional_format(format: &ConditionalFormat) -> Item {
    let (test, formulas) = match &format.condition {
        Condition::CellIs { operator, formulas } => (format!("value {operator}"), formulas.clone()),
        Condition::Formula(formula) => ("formula".into(), vec![formula.clone()]),
        Condition::ColorScale(stops) => (
            format!(
                "colour scale{}",
                stops
                    .iter()
                    .map(|(at, color)| format!(" {} {color}", at.kind))
                    .collect::<String>()
            ),
            Vec::new(),
        ),
        Condition::DataBar { color, .. } => (format!("data bar {color}"), Vec::new()),
        Condition::Icons { set, .. } => (format!("icons {set}"), Vec::new()),
        other => (format!("{other:?}").to_lowercase(), Vec::new()),
    };
    let StyleOverlay {
        number_format,
        bold,
        italic,
        font_color,
        fill,
        ..
    } = &format.overlay;
    let looks = [
        fill.map(|color| format!("fill {color}")),
        font_color.map(|color| format!("text colour {color}")),
        bold.filter(|on| *on).map(|_| "bold".into()),
        italic.filter(|on| *on).map(|_| "italic".into()),
        number_format.clone(),
    ];
    let summary = [Some(test)]
        .into_iter()
        .chain(looks)
        .flatten()
        .collect::<Vec<_>>()
        .join(", ");
    Item {
        formulas,
        fragile: format.in_extension,
        ..Item::new(ChangeKind::ConditionalFormat, summary, &format.ranges)
    }
}

fn chart(workbook: &Workbook, chart: &Chart, fills_sheet: bool) -> Item {
    let (mut words, mut formulas) = (Vec::new(), Vec::new());
    for plot in &chart.plots {
        let grouping = match plot.grouping {
            Grouping::Clustered => "",
            Grouping::Stacked => "stacked ",
            Grouping::Percent => "100% stacked ",
        };
        words.push(format!(
            "{grouping}{} chart of {} series",
            plot.kind.name(),
            plot.series.len()
        ));
        words.extend(
            plot.series
                .iter()
                .any(|series| series.shows_values)
                .then(|| "data labels".into()),
        );
        words.extend(
            plot.series
                .iter()
                .filter_map(|series| series.color)
                .map(|color| color.to_string()),
        );
        for data in plot
            .series
            .iter()
            .flat_map(|series| [&series.name, &series.categories, &series.values])
        {
            formulas.push(data.reference.clone().unwrap_or_else(|| {
                format!("\"{}\"", chart_text(workbook, data).replace('"', "\"\""))
            }));
        }
    }
    words.extend(
        chart
            .title
            .iter()
            .map(|data| chart_text(workbook, data))
            .filter(|title| !title.trim().is_empty())
            .map(|title| format!("titled \"{}\"", title.trim())),
    );
    words.push(
        chart
            .legend
            .as_ref()
            .map_or("no legend".into(), |side| format!("legend {side}")),
    );
    let axes = chart.axes.iter().flat_map(|axis| {
        let title = axis
            .title
            .iter()
            .map(|data| chart_text(workbook, data))
            .filter(|title| !title.trim().is_empty())
            .map(|title| format!("axis \"{}\"", title.trim()));
        title
            .chain(axis.min.map(|min| format!("axis from {min}")))
            .chain(axis.max.map(|max| format!("axis to {max}")))
    });
    let mut axes: Vec<String> = axes.collect();
    axes.sort();
    words.extend(axes);
    let corner = if fills_sheet {
        Address::default()
    } else {
        chart.anchor.from.cell
    };
    Item {
        formulas,
        ..Item::new(ChangeKind::Chart, words.join(", "), &[corner.into()])
    }
}

fn chart_text(workbook: &Workbook, data: &Data) -> String {
    workbook
        .chart_values(data)
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(" ")
}

fn pivot(pivot: &Pivot) -> Item {
    let parts = [
        ("values", &pivot.value_fields),
        ("rows", &pivot.row_fields),
        ("columns", &pivot.column_fields),
        ("filters", &pivot.filter_fields),
    ];
    let parts = parts
        .iter()
        .filter(|(_, fields)| !fields.is_empty())
        .map(|(name, fields)| format!("; {name}: {}", fields.join(", ")));
    Item {
        formulas: vec![pivot.source.clone()],
        ..Item::new(
            ChangeKind::Pivot,
            format!("pivot table{}", parts.collect::<String>()),
            &[pivot.range],
        )
    }
}
