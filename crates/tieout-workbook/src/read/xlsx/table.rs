//! Tables and filters.

use super::xml::{Element, unescaped};
use crate::model::{Filter, Table};

pub(super) fn table(root: &Element) -> Option<Table> {
    let style = root.child("tableStyleInfo");
    let shows = |name| style.is_some_and(|style| style.is_set(name));
    Some(Table {
        name: root
            .attribute("displayName")
            .or(root.attribute("name"))?
            .into(),
        range: root.range("ref")?,
        header_rows: root.number::<u32>("headerRowCount").unwrap_or(1).min(1),
        totals_rows: root.number::<u32>("totalsRowCount").unwrap_or(0).min(1),
        columns: root
            .list("tableColumns")
            .iter()
            .map(|column| unescaped(column.text_of("name")).into())
            .collect(),
        style: style
            .and_then(|style| style.attribute("name"))
            .map(str::to_owned),
        banded_rows: shows("showRowStripes"),
        banded_columns: shows("showColumnStripes"),
        bold_first_column: shows("showFirstColumn"),
        bold_last_column: shows("showLastColumn"),
        filter: root.child("autoFilter").and_then(filter),
    })
}

pub(super) fn filter(filter: &Element) -> Option<Filter> {
    let criteria = filter
        .children_named("filterColumn")
        .filter_map(|column| Some((column.number("colId")?, criterion(column.children.first()?))));
    Some(Filter {
        range: filter.range("ref")?,
        criteria: criteria.collect(),
    })
}

fn criterion(test: &Element) -> String {
    let mut terms: Vec<String> = test
        .children
        .iter()
        .map(|term| attribute_words(term, &["operator", "val", "year", "month", "day"]))
        .collect();
    terms.extend(test.is_set("blank").then(|| "(blank)".into()));
    terms.sort();
    match test.name.as_str() {
        "filters" | "customFilters" => {
            terms.join(if test.is_set("and") { " and " } else { " or " })
        }
        name => format!("{name} {}", attribute_words(test, &["type", "val"])),
    }
}

fn attribute_words(element: &Element, names: &[&str]) -> String {
    names
        .iter()
        .filter_map(|name| element.attribute(name))
        .collect::<Vec<_>>()
        .join(" ")
}
