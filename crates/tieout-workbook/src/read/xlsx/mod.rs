//! xlsx and xlsm, in full. No crate reads their layout, charts, pivots and rules, so this does.

mod cells;
mod chart;
mod chart_look;
mod drawing;
mod links;
mod package;
mod pivot;
mod rules;
mod shape;
mod sheet;
mod styles;
mod table;
mod xml;

pub(super) use package::Package;
use package::Relationships;
use sheet::SheetReader;
use styles::Styles;
use xml::{Element, unescaped};

use super::builder::{Builder, WrittenName};
use super::error::ReadError;
use crate::model::{FileKind, Links, Sheet, Value, Visibility, Workbook};

pub(super) fn read(package: &Package) -> Result<Workbook, ReadError> {
    let top = package.relationships("").unwrap_or_default();
    let path = top
        .targets("officeDocument")
        .next()
        .unwrap_or("xl/workbook.xml");
    if !package.has(path) {
        return Err(ReadError::NotAWorkbook);
    }
    let (root, related) = (package.tree(path)?, package.relationships(path)?);
    if root.name != "workbook" {
        return Err(ReadError::NotAWorkbook);
    }
    // Old macro modules are listed as sheets without a part. Local names count them all the same.
    let listed: Vec<(usize, &Element)> = root
        .list("sheets")
        .iter()
        .enumerate()
        .filter(|(_, sheet)| !sheet.text_of("id").is_empty())
        .collect();
    if listed.is_empty() {
        return Err(ReadError::broken("it lists no sheet"));
    }
    let sheets = listed
        .iter()
        .map(|(_, sheet)| declared_sheet(sheet, &related))
        .collect();
    let names = root.list("definedNames").iter().filter_map(|name| {
        let sheet = match name.number::<usize>("localSheetId") {
            Some(position) => Some(
                listed
                    .binary_search_by_key(&position, |(position, _)| *position)
                    .ok()?,
            ),
            None => None,
        };
        Some(WrittenName {
            name: name.text_of("name").into(),
            sheet,
            hidden: name.is_set("hidden"),
            formula: name.text.clone(),
        })
    });
    let mut builder = Builder::new(FileKind::OpenXml, sheets, &names.collect::<Vec<_>>())?;
    let calculation = |name| {
        root.child("calcPr")
            .and_then(|settings| settings.flag(name))
    };
    builder.workbook.date_1904 = root
        .child("workbookPr")
        .is_some_and(|settings| settings.is_set("date1904"));
    builder.workbook.iterates = calculation("iterate") == Some(true);
    builder.workbook.rounds_as_shown = calculation("fullPrecision") == Some(false);
    let mut cached = Links::default();
    for (index, link) in root.list("externalReferences").iter().enumerate() {
        let part = related.target(link.text_of("id")).unwrap_or_default();
        let name = links::file_name(package, part);
        builder.workbook.linked_files.push(name.unwrap_or_default());
        builder.count_content(package.size(part) as usize)?;
        // Without its cache, the formulas that read a link are unknown.
        if let Ok(root) = package.tree(part) {
            links::read_cache(&root, index + 1, &mut cached);
        }
    }
    builder.workbook.links = cached.into();

    let theme = related
        .targets("theme")
        .next()
        .and_then(|part| package.tree(part).ok());
    builder.workbook.theme = theme.as_ref().map(styles::theme).unwrap_or_default();
    let style_sheet = related
        .targets("styles")
        .next()
        .map(|part| package.tree(part))
        .transpose();
    let style_sheet = builder
        .tolerate("the style sheet", style_sheet)?
        .flatten()
        .unwrap_or_default();
    let styles = Styles::read(&style_sheet, builder.workbook.theme);
    let mut strings = Vec::new();
    if let Some(part) = related
        .targets("sharedStrings")
        .find(|part| package.has(part))
    {
        let read = package
            .stream(part)
            .and_then(|stream| cells::read_shared_strings(stream, &mut strings, &mut builder));
        builder.tolerate("the list of texts", read)?;
    }
    let reader = SheetReader {
        package,
        strings: &strings,
        styles: &styles,
    };
    for (index, (_, sheet)) in listed.iter().enumerate() {
        reader.read(
            related.target(sheet.text_of("id")).unwrap_or("its part"),
            index,
            &mut builder,
        )?;
    }
    builder.workbook.styles = styles.cells.into();
    let mut workbook = builder.finish();
    workbook.day_first = super::date_order::is_day_first(&workbook);
    // Script libraries store 0 for every result. Most ask Excel to recalculate; none writes a calculation chain.
    let stores_only_zeros = || {
        workbook
            .formula_cells()
            .all(|(_, cell, _)| cell.value.is_nought() || cell.value == Value::Unknown)
    };
    let by_script = related.targets("calcChain").next().is_none();
    workbook.has_placeholders =
        by_script && (calculation("fullCalcOnLoad") == Some(true) || stores_only_zeros());
    Ok(workbook)
}

fn declared_sheet(sheet: &Element, related: &Relationships) -> Sheet {
    Sheet {
        name: unescaped(sheet.text_of("name")).into(),
        is_chart_sheet: related
            .get(sheet.text_of("id"))
            .is_some_and(|part| part.kind == "chartsheet"),
        visibility: match sheet.text_of("state") {
            "hidden" => Visibility::Hidden,
            "veryHidden" => Visibility::VeryHidden,
            _ => Visibility::Visible,
        },
        ..Sheet::default()
    }
}
