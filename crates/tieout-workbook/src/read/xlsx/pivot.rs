//! The layout of a pivot table.

use super::package::Package;
use super::xml::Element;
use crate::model::Pivot;
use crate::read::error::ReadError;

pub(super) fn read(package: &Package, path: &str) -> Result<Pivot, ReadError> {
    let root = package.tree(path)?;
    let cache = package
        .relationships(path)?
        .targets("pivotCacheDefinition")
        .next()
        .map(|cache| package.tree(cache))
        .transpose()?
        .unwrap_or_default();
    // An index below zero stands for the value fields, wherever they are laid out.
    let value_fields = root.list("dataFields").iter().filter_map(|entry| {
        let shown_as = entry
            .attribute("showDataAs")
            .filter(|way| *way != "normal")
            .map(|way| format!(" as {way}"));
        Some(format!(
            "{} of {}{}",
            entry.attribute("subtotal").unwrap_or("sum"),
            field(&cache, entry, "fld")?,
            shown_as.unwrap_or_default()
        ))
    });
    let source = cache
        .find("worksheetSource")
        .map(|source| match source.attribute("name") {
            Some(name) => name.to_owned(),
            None => format!(
                "'{}'!{}",
                source.text_of("sheet").replace('\'', "''"),
                source.text_of("ref")
            ),
        });
    Ok(Pivot {
        name: root.text_of("name").into(),
        range: root
            .child("location")
            .and_then(|location| location.range("ref"))
            .unwrap_or_default(),
        source: source.unwrap_or_default(),
        row_fields: fields(&root, &cache, "rowFields", "x"),
        column_fields: fields(&root, &cache, "colFields", "x"),
        filter_fields: fields(&root, &cache, "pageFields", "fld"),
        value_fields: value_fields.collect(),
    })
}

fn fields(root: &Element, cache: &Element, list: &str, index: &str) -> Vec<String> {
    root.list(list)
        .iter()
        .filter_map(|entry| field(cache, entry, index))
        .collect()
}

/// The name of the field that an entry's attribute points to.
fn field(cache: &Element, entry: &Element, index: &str) -> Option<String> {
    Some(
        cache
            .list("cacheFields")
            .get(entry.number::<usize>(index)?)?
            .text_of("name")
            .to_owned(),
    )
}
