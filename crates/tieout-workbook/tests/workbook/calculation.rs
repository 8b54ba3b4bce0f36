use tieout_workbook::{Address, Origin, Value, Values};

use crate::fixture::{Fixture, number, result};

fn computed(value: &str) -> (String, Origin) {
    (value.into(), Origin::Computed)
}

fn unknown() -> (String, Origin) {
    ("(unknown)".into(), Origin::Unknown)
}

#[test]
fn a_formula_without_a_result_is_computed_or_else_unknown_but_never_blank() {
    let fixture = Fixture::cells([
        "A1 2",
        "A2 3",
        "A3 =SUM(A1:A2)",
        "A4 =VendorFunction(A1)",
        "A5 =IFERROR(A4,0)",
        "A6 =[1]Rates!A1",
    ]);
    assert_eq!(result(&fixture.read(), "A3"), unknown());
    let workbook = fixture.calculated();
    assert_eq!(result(&workbook, "A3"), computed("5"));
    assert_eq!(
        ["A4", "A5", "A6"].map(|at| result(&workbook, at)),
        [unknown(), unknown(), unknown()]
    );
    assert!(workbook.warnings[0].contains("3, the first in Data!A4"));
}

#[test]
fn a_scripts_zero_is_no_result() {
    assert_eq!(
        result(&Fixture::cells(["A1 =2+3 -> 0"]).calculated(), "A1"),
        computed("5")
    );
}

#[test]
fn stored_results_are_kept_disputed_or_only_shown() {
    let fixture = Fixture::cells([
        "A1 =2+3 -> 99",
        "A2 =VendorFunction() -> 7",
        "A3 =A2*2 -> 14",
        "A4 =TODAY() -> 40000",
    ]);
    assert_eq!(
        result(&fixture.calculated(), "A1"),
        ("99".into(), Origin::Stored)
    );
    for (values, downstream) in [
        (Values::Computed, Origin::Computed),
        (Values::Claimed, Origin::Stored),
    ] {
        let mut workbook = fixture.read();
        let disputes = workbook.calculate(values).disputes;
        assert_eq!(
            disputes
                .iter()
                .map(|dispute| dispute.stored.clone())
                .collect::<Vec<_>>(),
            [Value::Number(99.0)]
        );
        assert_eq!(
            ["A1", "A2", "A3", "A4"].map(|at| result(&workbook, at)),
            [
                computed("5"),
                ("7".into(), Origin::Stored),
                ("14".into(), downstream),
                computed("46023")
            ]
        );
    }
}

#[test]
fn circular_interest_settles_when_iteration_is_on() {
    let fixture = Fixture::cells([
        "A1 1000",
        "A2 =0.1*AVERAGE(A1,A3)",
        "A3 =A1+A2",
        "A4 =A3*2",
        "B1 =B2",
        "B2 =B1",
    ]);
    assert_eq!(result(&fixture.calculated(), "A4"), unknown());
    let workbook = fixture
        .with_settings(r#"<calcPr iterate="1"/>"#)
        .calculated();
    assert!((number(&workbook, "A4") - 2.0 * 1050.0 / 0.95).abs() < 1e-8);
    assert_eq!(
        result(&workbook, "B1"),
        unknown(),
        "it only holds on to an earlier value"
    );
    assert_eq!(
        result(
            &Fixture::cells(["A1 =A1+1"])
                .with_settings(r#"<calcPr iterate="1"/>"#)
                .calculated(),
            "A1"
        ),
        unknown()
    );
}

#[test]
fn what_if_tables_are_computed() {
    let inputs = [
        "A1 2",
        "A2 10",
        "A3 =A1*A2",
        "C1 =A3+1",
        "D1 3",
        "E1 4",
        "C2 100",
        "C3 200",
        "G1 =A3",
        "F2 5",
        "F3 6",
        "H1 =SUM(D2:E3)",
    ];
    let tables = r#"<row><c r="D2"><f t="dataTable" ref="D2:E3" dt2D="1" dtr="1" r1="A1" r2="A2"/></c><c r="G2"><f t="dataTable" ref="G2:G3" r1="A1"/></c></row>"#;
    let workbook = Fixture::cells(inputs).with_rows(tables).calculated();
    assert_eq!(
        ["D2", "E2", "D3", "E3", "G2", "G3", "H1", "A3"].map(|at| number(&workbook, at)),
        [301.0, 401.0, 601.0, 801.0, 50.0, 60.0, 2104.0, 20.0]
    );
}

#[test]
fn table_references_are_computed() {
    let cells = [
        "A1 G/L Code",
        "B1 Amount",
        "A2 7",
        "B2 10",
        "A3 8",
        "B3 30",
        "C3 =Ledger[[#This Row],[G/L Code]]",
        "D1 =SUM(Ledger[Amount])",
        "D2 =ROWS(Ledger[#All])+SUM(Ledger[])+SUM(Ledger)",
    ];
    let workbook = Fixture::cells(cells)
        .with_table("A1:B3", &["G/L Code", "Amount"])
        .calculated();
    assert_eq!(
        ["C3", "D1", "D2"].map(|at| number(&workbook, at)),
        [8.0, 40.0, 113.0]
    );
}

#[test]
fn subtotal_skips_hidden_rows_filtered_rows_and_other_subtotals() {
    let cells = [
        "A1 1",
        "A2 =5*2",
        "A3 100",
        "A4 =SUBTOTAL(9,A1:A3) -> 111",
        "B1 =SUBTOTAL(9,A1:A4)",
        "B3 =SUBTOTAL(109,A1:A4)",
        "B4 =AGGREGATE(9,5,A1:A3)",
    ];
    let mut fixture = Fixture::cells(cells).with_rows(r#"<row r="2" hidden="1"/>"#);
    assert_eq!(
        ["B1", "B3", "B4"].map(|at| number(&fixture.calculated(), at)),
        [111.0, 101.0, 101.0]
    );
    fixture.after_cells = r#"<autoFilter ref="A1:A3"><filterColumn colId="0"><filters><filter val="100"/></filters></filterColumn></autoFilter>"#.into();
    assert_eq!(number(&fixture.calculated(), "B1"), 101.0);
}

#[test]
fn arrays_fill_their_range_and_spills_grow() {
    let arrays = r#"<row><c r="B1"><f t="array" ref="B1:B2">A1:A2*2</f></c><c r="C1" cm="1"><f t="array" ref="C1">_xlfn.SEQUENCE(A2)</f></c></row>"#;
    let workbook = Fixture::cells([
        "A1 1",
        "A2 3",
        "D1 =SUM(B1:C9)",
        "D2 =SUM(_xlfn.ANCHORARRAY(C1))",
    ])
    .with_rows(arrays)
    .calculated();
    assert_eq!(
        ["B2", "C3", "D1", "D2"].map(|at| number(&workbook, at)),
        [6.0, 3.0, 14.0, 6.0]
    );
}

#[test]
fn lookups_pass_over_blanks_and_long_sums_are_computed() {
    let table = [
        "A1 10", "A2 20", "A3 20", "A4 30", "B1 a", "B2 b", "B3 c", "B4 d", "B5 e", "C1 =1+1",
    ];
    let long_sum = format!("=ROUND(A1{},0)", "+A1-A2".repeat(200));
    for (formula, expected) in [
        ("=VLOOKUP(0,A1:B6,2,FALSE)", "#N/A"),
        ("=VLOOKUP(20,A1:B6,2)", "c"),
        ("=vlookup(35,A:B,C1,TRUE)", "d"),
        ("=HLOOKUP(\"a\",A1:B4,3,0)", "c"),
        ("=MATCH(9E+307,A:A)", "4"),
        ("{=INDEX(B:B,SMALL(IF(A1:A6=20,ROW(A1:A6)),2))}", "c"),
        ("=INDEX(B:B,AGGREGATE(15,6,ROW(A1:A6)/(A1:A6=20),2))", "c"),
        ("{=MAX(IF(B:B=\"b\",A:A,\"\"))}", "20"),
        ("=_xlfn.FORMULATEXT(C1)&_xlfn.ISFORMULA(A1)", "=1+1FALSE"),
        (&long_sum, "-1990"),
        ("=Gone!A1", "#REF!"),
    ] {
        let cells = table
            .iter()
            .map(ToString::to_string)
            .chain([format!("E1 {formula}")]);
        assert_eq!(
            result(&Fixture::cells(cells).calculated(), "E1"),
            computed(expected),
            "{formula}"
        );
    }
}

#[test]
fn precision_as_displayed_rounds_results() {
    let fixture = Fixture::xml(r#"<row><c s="2"><f>1/3</f></c><c><f>A1*3</f></c></row>"#)
        .with_settings(r#"<calcPr fullPrecision="0"/>"#);
    assert_eq!(result(&fixture.calculated(), "B1"), computed("0.99"));
}

#[test]
fn a_formula_that_asks_too_much_is_unknown_and_spares_its_neighbour() {
    let nested = format!("A1 ={}1{}", "(".repeat(4000), ")".repeat(4000));
    let names = r#"<definedNames><definedName name="Loop">Loop+Loop</definedName></definedNames>"#;
    let workbook = Fixture::cells([
        &nested,
        "A2 =SUM(_xlfn.SEQUENCE(1048576,16384))",
        "A3 =Loop",
        "A4 =1+1",
    ])
    .with_settings(names)
    .calculated();
    assert_eq!(
        ["A1", "A2", "A3", "A4"].map(|at| result(&workbook, at)),
        [unknown(), unknown(), unknown(), computed("2")]
    );
}

#[test]
fn long_chains_and_running_totals_are_computed() {
    let rows = (1..=12_000).flat_map(|row| {
        [
            format!("A{row} =A{}+1", row + 1),
            format!("B{row} =SUM(A$1:A{row})"),
        ]
    });
    let workbook = Fixture::cells(rows).calculated();
    assert_eq!(
        (number(&workbook, "A1"), number(&workbook, "B12000")),
        (12_000.0, 6_000.0 * 12_001.0)
    );
}

#[test]
fn a_rule_is_evaluated_from_each_cell() {
    let workbook = Fixture::cells(["A1 1", "A2 5"]).calculated();
    assert_eq!(
        workbook.evaluate(
            0,
            "A1>ROW()",
            Address::new(0, 0),
            &[Address::new(0, 0), Address::new(1, 0)]
        ),
        [false, true].map(Value::Bool)
    );
}
