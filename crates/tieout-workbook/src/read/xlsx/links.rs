//! Links to other files: their names, and the values that the workbook has cached from them.

use super::package::Package;
use super::xml::{Element, is_true, unescaped};
use crate::model::{Address, Cell, LinkedName, LinkedSheet, Links, Origin, Sheet, Value};

/// The name of the file behind a link, without its folder, which libraries rewrite.
pub(super) fn file_name(package: &Package, part: &str) -> Option<String> {
    let related = package.relationships(part).ok()?;
    // Excel writes a long path twice, and ends this form with `?` and a key. openpyxl keeps only this form.
    let long = related
        .targets("externalLinkLongPath")
        .filter_map(|path| path.split('?').next());
    let path = related
        .targets("externalLinkPath")
        .chain(long)
        .chain(related.targets("xlPathMissing"))
        .next()?;
    Some(path.rsplit(['/', '\\']).next()?.to_lowercase())
}

/// Adds what one link's part holds.
pub(super) fn read_cache(root: &Element, file: usize, links: &mut Links) {
    let Some(book) = root.child("externalBook") else {
        return;
    };
    links
        .names
        .extend(book.list("definedNames").iter().map(|name| LinkedName {
            file,
            name: name.text_of("name").into(),
            refers_to: name.text_of("refersTo").into(),
        }));
    for data in book.list("sheetDataSet") {
        let name = data
            .number::<usize>("sheetId")
            .and_then(|index| book.list("sheetNames").get(index));
        let cells = data.children.iter().flat_map(|row| &row.children);
        let mut content = Sheet {
            name: name.map_or("", |name| name.text_of("val")).into(),
            cells: cells.filter_map(cell).collect(),
            ..Sheet::default()
        };
        content.sort_cells();
        links.sheets.push(LinkedSheet {
            file,
            is_partial: data.is_set("refreshError") || content.cells.is_empty(),
            content,
        });
    }
}

fn cell(element: &Element) -> Option<Cell> {
    let text = element.child("v").map(|value| value.text.as_str());
    let value = match (element.text_of("t"), text) {
        (_, None) => Value::Empty,
        ("str" | "s", Some(text)) => Value::Text(unescaped(text).into()),
        ("b", Some(text)) => Value::Bool(is_true(text)),
        ("e", Some(text)) => Value::Error(text.into()),
        (_, Some("")) => Value::Empty,
        (_, Some(text)) => text.trim().parse().map_or(Value::Unknown, Value::finite),
    };
    Some(Cell {
        at: Address::parse(element.text_of("r"))?,
        value,
        formula: None,
        style: 0,
        origin: Origin::Constant,
    })
}
