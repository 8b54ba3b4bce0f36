//! Files as Excel and other programs really save them.

use tieout_workbook::{Donor, Mapping, Value, Values, Workbook};

use crate::fixture::{Fixture, cell, number, zip};

const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// A workbook of one sheet, with more to go into its own part, and one more part.
fn package(sheet: Vec<u8>, more: &str, (kind, part): (&str, &str)) -> Workbook {
    let workbook =
        format!(r#"<workbook><sheets><sheet name="Data" r:id="s"/></sheets>{more}</workbook>"#);
    let relations = format!(
        r#"<Relationships><Relationship Id="s" Type="{RELATION}/worksheet" Target="my%20sheet.xml"/><Relationship Id="x" Type="{RELATION}/{kind}" Target="more.xml"/></Relationships>"#
    );
    let bytes = zip(&[
        ("xl/workbook.xml", workbook.into_bytes()),
        ("xl/_rels/workbook.xml.rels", relations.into_bytes()),
        ("xl/my sheet.xml", sheet),
        ("xl/more.xml", part.into()),
    ]);
    let mut workbook = Workbook::read("made.xlsx", &bytes).unwrap();
    workbook.calculate(Values::Auto);
    assert!(!workbook.damaged);
    workbook
}

fn sheet(cells: &[&str]) -> String {
    format!(
        "<worksheet><sheetData>{}</sheetData></worksheet>",
        Fixture::cells(cells).rows
    )
}

#[test]
fn a_csv_from_excel_on_windows_is_not_damaged() {
    let workbook = Workbook::read("in.csv", b"Caf\xe9 \x96 \xa3,12.5\r\n").unwrap();
    assert_eq!(cell(&workbook, "A1").value, Value::Text("Café – £".into()));
    assert!(!workbook.damaged);
}

#[test]
fn iso_times_and_long_fractions_are_numbers() {
    let cells = ["06:00:00", "2025-06-30T12:00:00.00000000000000100", "PT36H"];
    let row = cells
        .map(|text| format!(r#"<c t="d"><v>{text}</v></c>"#))
        .concat();
    let workbook = Fixture::xml(&format!("<row>{row}</row>")).read();
    assert_eq!(
        ["A1", "B1", "C1"].map(|at| number(&workbook, at)),
        [0.25, 45838.5, 1.5]
    );
}

#[test]
fn a_part_may_be_in_utf16_and_have_an_encoded_name() {
    let text = format!(
        "\u{feff}<?xml version=\"1.0\" encoding=\"UTF-16\"?>{}",
        sheet(&["A1 Café"])
    );
    let workbook = package(
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "",
        ("other", ""),
    );
    assert_eq!(cell(&workbook, "A1").value, Value::Text("Café".into()));
}

#[test]
fn links_use_the_cached_values() {
    let cache = r#"<externalLink><externalBook><sheetNames><sheetName val="FX rates"/><sheetName val="Bare"/></sheetNames>
        <definedNames><definedName name="Euro" refersTo="='FX rates'!$B$1"/></definedNames>
        <sheetDataSet><sheetData sheetId="0"><row r="1"><cell r="A1" t="str"><v>EUR</v></cell><cell r="B1"><v>1.5</v></cell></row></sheetData><sheetData sheetId="1"/></sheetDataSet></externalBook></externalLink>"#;
    let cells = sheet(&[
        "A1 =VLOOKUP(\"EUR\",'[1]FX rates'!A:B,2,0)+[1]!Euro",
        "A2 =[1]Bare!A1",
    ]);
    let listed = r#"<externalReferences><externalReference r:id="x"/></externalReferences>"#;
    let workbook = package(cells.into(), listed, ("externalLink", cache));
    assert_eq!(number(&workbook, "A1"), 3.0);
    assert_eq!(cell(&workbook, "A2").value, Value::Unknown);
}

#[test]
fn dates_in_text_are_day_first_only_where_a_format_and_a_text_both_say_so() {
    for (code, other, month) in [
        ("dd/mm/yyyy", "25/06/2025", 2.0),
        ("dd/mm/yyyy", "x", 1.0),
        ("0", "25/06/2025", 1.0),
    ] {
        let styles = format!(
            r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="{code}"/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs></styleSheet>"#
        );
        let cells = sheet(&["A1 =MONTH(\"1/2/2025\")", &format!("A2 {other}")]);
        assert_eq!(
            number(&package(cells.into(), "", ("styles", &styles)), "A1"),
            month
        );
    }
}

#[test]
fn a_formula_that_excel_cannot_load_inherits_nothing() {
    let donor = Fixture::cells(["A1 =_xlfn.CONCAT(1,2) -> 12", "A2 =A1+1 -> 13"]).calculated();
    let mut heir = Fixture::cells(["A1 =CONCAT(1,2)", "A2 =A1+1"]).read();
    let mapping = Mapping::by_address(&heir, &donor);
    heir.calculate_with(
        Values::Claimed,
        &[Donor {
            workbook: &donor,
            mapping: &mapping,
        }],
    );
    assert_eq!(cell(&heir, "A2").value, Value::Unknown);
}
