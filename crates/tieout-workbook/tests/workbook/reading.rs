use std::io::{Cursor, Write};

use proptest::prelude::*;
use rust_xlsxwriter as writer;
use tieout_workbook::*;

use crate::fixture::{Fixture, cell, number, result, zip};

fn formula(workbook: &Workbook, at: &str) -> String {
    workbook.formula_text(cell(workbook, at)).unwrap()
}

#[test]
fn a_shared_formula_shifts_only_its_addresses() {
    let workbook = Fixture::xml(
        r#"<row><c r="B1"><f t="shared" si="0" ref="B1:B3">LOG10(A1)+NO1_RATE+$C$1&amp;"A1"</f></c></row>
        <row><c r="B2"><f t="shared" si="0"/></c></row><row><c r="B3"><f>LOG10(A3)+NO1_RATE+$C$1&amp;"A1"</f></c></row>"#,
    )
    .read();
    assert_eq!(formula(&workbook, "B2"), r#"=LOG10(A2)+NO1_RATE+$C$1&"A1""#);
    assert_eq!(cell(&workbook, "B1").formula, cell(&workbook, "B3").formula);
}

#[test]
fn formulas_read_back_as_written() {
    for text in [
        "='Bank''s P&L'!$A$1+'Q1, Q2'!A:G",
        "=SUM(Jan:Dec!B2, 3:$5) * [1]Rates!B$7",
        "=SUM(A1:INDEX(A:A,3))+Ledger[[#This Row],[G/L Code]]",
        "=IF(Data!#REF!=1,{1,2;3,4},Feed|Topic!'item')",
        "=SUM(((",
    ] {
        assert_eq!(
            formula(&Fixture::cells([format!("C9 {text}")]).read(), "C9"),
            text
        );
    }
}

#[test]
fn a_solid_fill_without_a_colour_is_black() {
    let bytes = zip(&[
        (
            "xl/workbook.xml",
            r#"<workbook><sheets><sheet name="Data" r:id="s"/></sheets></workbook>"#,
        ),
        (
            "xl/_rels/workbook.xml.rels",
            r#"<Relationships><Relationship Id="s" Type="/worksheet" Target="sheet.xml"/>
            <Relationship Id="y" Type="/styles" Target="styles.xml"/></Relationships>"#,
        ),
        (
            "xl/styles.xml",
            r#"<styleSheet><fills><fill><patternFill/></fill><fill><patternFill patternType="solid"/></fill></fills>
            <cellXfs><xf/><xf fillId="1"/></cellXfs></styleSheet>"#,
        ),
        (
            "xl/sheet.xml",
            r#"<worksheet><sheetData><row><c r="A1" s="1"><v>1</v></c></row></sheetData></worksheet>"#,
        ),
    ]);
    let workbook = Workbook::read("black.xlsx", &bytes).unwrap();
    let fill = &workbook.style(cell(&workbook, "A1").style).fill;
    assert_eq!(fill.as_ref().unwrap().color, Color::BLACK);
}

#[test]
fn distant_cells_cost_only_themselves() {
    let workbook = Fixture::cells(["A1 1", "XFD1048576 =SUM(A1:XFD1048575)"]).calculated();
    assert_eq!(workbook.sheets[0].cells().len(), 2);
    assert_eq!(
        workbook.sheets[0]
            .cells_in(Range::parse("A:A").unwrap())
            .count(),
        1
    );
    assert_eq!(workbook.sheets[0].used_range(), Some(Range::ALL));
}

#[test]
fn the_1904_system_shifts_dates_and_nothing_else() {
    let workbook = Fixture::xml(r#"<row><c s="1"><v>43830</v></c><c><v>43830</v></c></row>"#)
        .with_settings(r#"<workbookPr date1904="1"/>"#)
        .read();
    assert_eq!(workbook.shown(cell(&workbook, "A1")).text, "1/1/2024");
    assert_eq!(
        workbook.value_from_1900(cell(&workbook, "A1")),
        Value::Number(45292.0)
    );
    assert_eq!(
        workbook.value_from_1900(cell(&workbook, "B1")),
        Value::Number(43830.0)
    );
}

#[test]
fn a_damaged_sheet_gives_what_can_be_read() {
    let workbook = Fixture::cells(["A1 1"])
        .with_rows(r#"<row r="2"><c t="s"><v>9</v></c><c><v>2</v></c></row><!-- "#)
        .read();
    assert_eq!(
        (number(&workbook, "A1"), number(&workbook, "B2")),
        (1.0, 2.0)
    );
    assert!(
        workbook.damaged && workbook.warnings[0].contains("cell A2"),
        "{:?}",
        workbook.warnings
    );
}

#[test]
fn a_file_that_gives_nothing_says_why() {
    let read = |bytes: &[u8]| Workbook::read("book.XLSX", bytes).unwrap_err();
    let whole = Fixture::cells(["A1 1"]).bytes();
    assert_eq!(read(b""), ReadError::Empty);
    assert_eq!(read(b"Here is your workbook."), ReadError::NotAWorkbook);
    assert_eq!(
        read(&zip(&[("word/document.xml", String::new())])),
        ReadError::NotAWorkbook
    );
    assert_eq!(
        read(b"version https://git-lfs.github.com/spec/v1\n"),
        ReadError::LfsPointer
    );
    assert_eq!(
        read(&compound_file("EncryptedPackage", b"secret")),
        ReadError::Encrypted
    );
    assert!(matches!(
        read(&whole[..whole.len() / 2]),
        ReadError::Broken(_)
    ));
    let vast_array = Fixture::xml(r#"<row><c><f t="array" ref="A1:XFD1048576">1</f></c></row>"#);
    assert!(matches!(read(&vast_array.bytes()), ReadError::TooLarge(_)));
}

fn compound_file(stream: &str, content: &[u8]) -> Vec<u8> {
    let mut file =
        cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    file.create_stream(stream)
        .unwrap()
        .write_all(content)
        .unwrap();
    file.into_inner().into_inner()
}

#[test]
fn an_xls_file_gives_a_formula_filled_down_and_says_what_it_cannot_give() {
    let record = |kind: u16, body: &[u8]| {
        [
            &kind.to_le_bytes()[..],
            &(body.len() as u16).to_le_bytes(),
            body,
        ]
        .concat()
    };
    let start = |kind: u8| record(0x809, &[0, 6, kind, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    let globals = |offset: u8| {
        [
            start(5),
            record(0x85, &[offset, 0, 0, 0, 0, 0, 1, 0, b'S']),
            record(0xA, &[]),
        ]
        .concat()
    };
    let mut stream = [globals(globals(0).len() as u8), start(0x10)].concat();
    for row in 0..20u8 {
        // A cell of column B that points at the shared formula in B1, which is "one column left, times 2".
        stream.extend(record(
            6,
            &[
                &[row, 0, 1, 0, 0, 0][..],
                &f64::from(row).to_le_bytes(),
                &[8, 0, 0, 0, 0, 0, 5, 0, 1, 0, 0, 1, 0],
            ]
            .concat(),
        ));
        stream.extend(
            (row == 0)
                .then(|| {
                    record(
                        0x4BC,
                        &[
                            0, 0, 19, 0, 1, 1, 0, 20, 9, 0, 0x4C, 0, 0, 0xFF, 0xC0, 0x1E, 2, 0, 5,
                        ],
                    )
                })
                .into_iter()
                .flatten(),
        );
    }
    stream.extend(record(0xA, &[]));
    let workbook = Workbook::read("old.xls", &compound_file("Workbook", &stream)).unwrap();
    assert_eq!(
        (formula(&workbook, "B20"), result(&workbook, "B20")),
        ("=A20*2".into(), ("19".into(), Origin::Stored))
    );
    assert!(workbook.warnings[0].contains("formulas could be missing"));
}

#[test]
fn an_ods_file_gives_formulas_in_excels_spelling() {
    let content = r#"<office:document-content><office:body><office:spreadsheet><table:table table:name="S"><table:table-row>
        <table:table-cell office:value-type="date" office:date-value="2024-01-01"/><table:table-cell table:formula="of:=SUM([$S.A1:.A2];2)" office:value-type="float" office:value="45294"/></table:table-row></table:table></office:spreadsheet></office:body></office:document-content>"#;
    let parts = [
        (
            "mimetype",
            "application/vnd.oasis.opendocument.spreadsheet".into(),
        ),
        ("META-INF/manifest.xml", "<m/>".into()),
        ("content.xml", content.replace("\n        ", "")),
    ];
    let workbook = Workbook::read("open.ods", &zip(&parts)).unwrap();
    assert_eq!(
        (number(&workbook, "A1"), formula(&workbook, "B1")),
        (45292.0, "=SUM(S!A1:A2,2)".into())
    );
}

#[test]
fn csv_reads_alike_however_it_is_saved() {
    let values = |name: &str, bytes: &[u8]| {
        let workbook = Workbook::read(name, bytes).unwrap();
        workbook.sheets[0]
            .cells()
            .iter()
            .map(|cell| format!("{} {:?}", cell.at, cell.value))
            .collect::<Vec<_>>()
    };
    let clean = values(
        "a.csv",
        "Café,Amount,Day\n0012,1250.5,2024-01-01\nx,-300,0.125\n".as_bytes(),
    );
    assert_eq!(
        clean[3..6],
        [
            "A2 Text(\"0012\")",
            "B2 Number(1250.5)",
            "C2 Number(45292.0)"
        ]
    );
    for saved in [
        "\u{feff}Café,Amount,Day\r\n\r\n0012,\"$1,250.50\",2024-01-01\r\nx,(300),12.5%\r\n",
        "Café;Amount;Day\n0012;1.250,5;2024-01-01\nx;-300;0,125\n",
        "sep=;\nCafé;Amount;Day\n0012;1250,5;2024-01-01\nx;-300;0,125",
    ] {
        assert_eq!(values("A.CSV", saved.as_bytes()), clean, "{saved}");
    }
    let utf16: Vec<u8> = "\u{feff}Café\tAmount\tDay\n0012\t1250.5\t2024-01-01\nx\t-300\t0.125"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(values("a.tsv", &utf16), clean);
    assert!(Workbook::read("a.csv", b"Caf\xe9,1").unwrap().warnings[0].contains("not UTF-8"));
}

#[test]
fn layout_and_objects_are_read() -> Result<(), writer::XlsxError> {
    let mut file = writer::Workbook::new();
    let sheet = file.add_worksheet().set_name("Plan")?;
    let heading = writer::Format::new()
        .set_bold()
        .set_background_color(writer::Color::Theme(4, 0))
        .set_border(writer::FormatBorder::Thin);
    sheet
        .merge_range(0, 3, 0, 4, "Title", &heading)?
        .write_column(1, 0, [1, 2, 3])?;
    sheet
        .set_column_width(1, 20)?
        .set_row_hidden(2)?
        .set_freeze_panes(1, 0)?
        .write_url(5, 0, "https://example.com/")?;
    sheet
        .add_table(0, 0, 3, 0, &writer::Table::new().set_name("Sales"))?
        .insert_note(1, 0, &writer::Note::new("Checked").add_author_prefix(false))?;
    sheet.add_data_validation(
        1,
        1,
        3,
        1,
        &writer::DataValidation::new().allow_list_strings(&["a", "b"])?,
    )?;
    sheet.add_conditional_format(1, 0, 3, 0, &writer::ConditionalFormatDataBar::new())?;
    let mut chart = writer::Chart::new_column();
    chart.add_series().set_values("Plan!$A$2:$A$4");
    file.add_chartsheet().insert_chart(0, 0, &chart)?;
    file.add_worksheet().set_hidden(true);
    file.define_name("Rate", "=Plan!$A$2")?;

    let workbook = Workbook::read("plan.xlsx", &file.save_to_buffer()?).unwrap();
    let [plan, chart_sheet, hidden] = &workbook.sheets[..] else {
        panic!()
    };
    let style = workbook.style(cell(&workbook, "D1").style);
    assert!(
        style.font.bold
            && style.borders.top.is_some()
            && style.fill.as_ref().unwrap().color == workbook.theme.accent(0)
    );
    assert_eq!(
        (plan.merges[0].to_string(), plan.frozen.to_string()),
        ("D1:E1".into(), "A2".into())
    );
    assert!(
        plan.row(2).hidden
            && plan.column(1).size.unwrap() > 20.0
            && hidden.visibility == Visibility::Hidden
    );
    assert_eq!(
        (
            &*plan.tables[0].name,
            &*plan.comments[0].text,
            &*plan.links[0].target
        ),
        ("Sales", "Checked", "https://example.com/")
    );
    assert_eq!(
        (plan.validations.len(), plan.conditional_formats.len()),
        (1, 1)
    );
    assert_eq!(workbook.areas_of("rate", 0)[0].range.to_string(), "A2");
    assert_eq!(
        workbook.chart_values(&chart_sheet.charts[0].plots[0].series[0].values),
        [1.0, 2.0, 3.0].map(Value::Number)
    );
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_formula_is_read_and_calculated_without_a_panic(text in r#"(SUM\(|A1|\$B\$2|Data!|Ledger\[|[\]\[#@:(){},;'"! +é1-]|VLOOKUP\(|ROW\(){1,12}"#) {
        let workbook = Fixture::cells(["A1 1".into(), format!("C9 ={text}")]).with_table("A1:B3", &["A1", "é"]).calculated();
        prop_assert!(cell(&workbook, "C9").formula.is_some());
    }

    #[test]
    fn cells_in_a_range_are_those_that_it_contains(cells in prop::collection::vec((0..12u32, 0..12u32), 0..60), corners in [0..12u32, 0..12, 0..12, 0..12]) {
        let workbook = Fixture::cells(cells.iter().map(|&(row, col)| format!("{} 1", Address::new(row, col)))).read();
        let (sheet, range) = (&workbook.sheets[0], Range::new(Address::new(corners[0], corners[1]), Address::new(corners[2], corners[3])));
        prop_assert!(sheet.cells_in(range).eq(sheet.cells().iter().filter(|cell| range.contains(cell.at))));
    }
}
