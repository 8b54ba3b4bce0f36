//! Writes small xlsx files from raw XML, since no library writes shared formulas, data tables or damage.

use std::io::Write;

use tieout_workbook::{Address, Cell, Origin, Value, Values, Workbook};

const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// One sheet, `Data`. Style 1 is a date and style 2 has two decimals.
#[derive(Clone, Default)]
pub(crate) struct Fixture {
    pub(crate) rows: String,
    pub(crate) after_cells: String,
    pub(crate) settings: String,
    pub(crate) table: String,
}

impl Fixture {
    /// Cells such as `A1 2`, `A2 =A1*2` or `A2 =A1*2 -> 4` (with a stored result), and `A3 {=…}` for an array.
    pub(crate) fn cells<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> Self {
        let xml = |cell: S| {
            let (at, content) = cell.as_ref().split_once(' ').unwrap();
            let content = content.replace('&', "&amp;").replace('<', "&lt;");
            let (content, stored) = content.split_once(" -> ").unwrap_or((&content, ""));
            match content
                .strip_prefix("{=")
                .map(|array| array.trim_end_matches('}'))
            {
                Some(array) => format!(r#"<c r="{at}"><f t="array" ref="{at}">{array}</f></c>"#),
                None if content.starts_with('=') => {
                    format!(r#"<c r="{at}"><f>{}</f><v>{stored}</v></c>"#, &content[1..])
                }
                None if content.parse::<f64>().is_ok() => {
                    format!(r#"<c r="{at}"><v>{content}</v></c>"#)
                }
                None => format!(r#"<c r="{at}" t="inlineStr"><is><t>{content}</t></is></c>"#),
            }
        };
        Self::xml(&format!(
            "<row>{}</row>",
            cells.into_iter().map(xml).collect::<String>()
        ))
    }

    pub(crate) fn xml(rows: &str) -> Self {
        Self {
            rows: rows.into(),
            ..Self::default()
        }
    }

    pub(crate) fn with_settings(self, settings: &str) -> Self {
        Self {
            settings: settings.into(),
            ..self
        }
    }

    pub(crate) fn with_rows(self, rows: &str) -> Self {
        Self {
            rows: self.rows.clone() + rows,
            ..self
        }
    }

    pub(crate) fn with_table(self, range: &str, columns: &[&str]) -> Self {
        let columns: String = columns
            .iter()
            .map(|name| format!(r#"<tableColumn name="{name}"/>"#))
            .collect();
        Self {
            table: format!(
                r#"<table displayName="Ledger" ref="{range}"><tableColumns>{columns}</tableColumns></table>"#
            ),
            ..self
        }
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let relation = |id: &str, kind: &str, target: &str| {
            format!(r#"<Relationship Id="{id}" Type="{RELATION}/{kind}" Target="{target}"/>"#)
        };
        let listing = |relations: String| format!("<Relationships>{relations}</Relationships>");
        let table = if self.table.is_empty() {
            String::new()
        } else {
            relation("t", "table", "table.xml")
        };
        zip(&[
            (
                "xl/workbook.xml",
                format!(
                    r#"<workbook><sheets><sheet name="Module1" r:id=""/><sheet name="Data" r:id="s"/></sheets>{}</workbook>"#,
                    self.settings
                ),
            ),
            (
                "xl/_rels/workbook.xml.rels",
                listing(relation("s", "worksheet", "sheet.xml") + &relation("y", "styles", "styles.xml")),
            ),
            (
                "xl/styles.xml",
                r#"<styleSheet><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="2"/></cellXfs></styleSheet>"#.into(),
            ),
            (
                "xl/sheet.xml",
                format!(
                    r#"<worksheet><dimension ref="A1:XFD1048576"/><sheetData>{}</sheetData>{}</worksheet>"#,
                    self.rows, self.after_cells
                ),
            ),
            ("xl/_rels/sheet.xml.rels", listing(table)),
            ("xl/table.xml", self.table.clone()),
        ])
    }

    pub(crate) fn read(&self) -> Workbook {
        Workbook::read("made.xlsx", &self.bytes()).unwrap()
    }

    pub(crate) fn calculated(&self) -> Workbook {
        let mut workbook = self.read();
        workbook.calculate(Values::Auto);
        workbook
    }
}

pub(crate) fn zip(parts: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for (path, content) in parts {
        let (mut entry, config) = archive.new_file(*path).start().unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(content.as_ref()).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

pub(crate) fn cell<'a>(workbook: &'a Workbook, at: &str) -> &'a Cell {
    workbook.sheets[0]
        .cell(Address::parse(at).unwrap())
        .unwrap()
}

pub(crate) fn result(workbook: &Workbook, at: &str) -> (String, Origin) {
    (
        cell(workbook, at).value.to_string(),
        cell(workbook, at).origin,
    )
}

pub(crate) fn number(workbook: &Workbook, at: &str) -> f64 {
    match &cell(workbook, at).value {
        Value::Number(number) => *number,
        other => panic!("{at} is {other:?}"),
    }
}
