use proptest::prelude::*;
use tieout_workbook::{Dependents, Place, Reason, Scenario, Value, Values, Workbook};

use crate::fixture::{Fixture, cell, number};

const ITERATE: &str = r#"<calcPr iterate="1"/>"#;

fn place(workbook: &Workbook, at: &str) -> Place {
    workbook.place_of(at).unwrap()
}

#[test]
fn a_scenario_goes_through_circles_tables_and_spills_and_is_undone() {
    let cells = [
        "A1 1000",
        "A2 =B1*AVERAGE(A1,A3)",
        "A3 =A1+A2",
        "B1 0.1",
        "B2 1",
        "D1 =A3",
        "C2 0.2",
        "G1 =SUM(F:F)",
    ];
    let ranges = r#"<row><c r="D2"><f t="dataTable" ref="D2" r1="B1"/></c><c r="F1" cm="1"><f t="array" ref="F1">_xlfn.SEQUENCE(B2)</f></c></row>"#;
    let workbook = Fixture::cells(cells)
        .with_rows(ranges)
        .with_settings(ITERATE)
        .calculated();
    let mut scenario = Scenario::new(&workbook);
    let results = |scenario: &mut Scenario| {
        ["A3", "D2", "G1"].map(|at| {
            scenario
                .value(place(&workbook, at))
                .as_number()
                .unwrap()
                .round()
        })
    };
    scenario.set(place(&workbook, "A1"), Value::Number(1900.0));
    scenario.set(place(&workbook, "B2"), Value::Number(4.0));
    assert_eq!(results(&mut scenario), [2100.0, 2322.0, 10.0]);
    assert_eq!(number(&scenario.to_workbook(), "F4"), 4.0);
    assert!(scenario.undo());
    assert_eq!(results(&mut scenario), [2100.0, 2322.0, 1.0]);
    scenario.reset();
    assert_eq!(results(&mut scenario), [1105.0, 1222.0, 1.0]);
    assert!(!scenario.undo());
}

#[test]
fn a_scenario_keeps_stored_results_that_it_does_not_reach_and_knows_those_that_it_cannot_give() {
    let cells = [
        "A1 2",
        "A2 =Vendor() -> 7",
        "A3 =A1*A2 -> 14",
        "A4 =A1+1 -> 99",
        "A5 =Vendor(A1) -> 1",
    ];
    let workbook = Fixture::cells(cells).calculated();
    let mut scenario = Scenario::new(&workbook);
    scenario.set(place(&workbook, "A1"), Value::Number(3.0));
    let places = ["A3", "A4", "A5"].map(|at| place(&workbook, at));
    assert_eq!(
        places.map(|it| scenario.value(it)),
        [Value::Number(21.0), Value::Number(4.0), Value::Unknown]
    );
    assert_eq!(
        places.map(|it| scenario.reproduces(it)),
        [true, false, false]
    );

    let mut claimed = Fixture::cells(cells).read();
    claimed.calculate(Values::Claimed);
    assert_eq!(Scenario::new(&claimed).value(places[0]), Value::Unknown);
}

#[test]
fn a_reference_that_is_not_read_makes_no_circle() {
    let workbook = Fixture::cells([
        "B5 =ROWS(B$5:B5)",
        "B6 =INDEX(B:B,5)+1",
        "B7 =IF(B6>0,B6,B8)",
        "B8 =B7+COLUMN(B8)",
        "A6 x",
        "A7 x",
        "B1 =SUMIF(A:A,\"x\",B:B)",
        "B2 =B1*2",
    ])
    .calculated();
    assert_eq!(
        ["B5", "B6", "B7", "B8", "B2"].map(|at| number(&workbook, at)),
        [1.0, 2.0, 2.0, 4.0, 8.0]
    );
}

#[test]
fn many_periods_of_circular_interest_settle() {
    let rows = (2..602).flat_map(|row| {
        [
            format!("A{row} =AVERAGE(B{},B{row})*0.004", row - 1),
            format!("B{row} =B{}+A{row}", row - 1),
        ]
    });
    let workbook = Fixture::cells(rows.chain(["B1 1000".into()]))
        .with_settings(ITERATE)
        .calculated();
    assert!((number(&workbook, "B601") - 1000.0 * (1.002f64 / 0.998).powi(600)).abs() < 1e-6);
}

#[test]
fn each_fault_has_its_cause_and_passes_it_on() {
    for (formula, reason) in [
        (
            "=XLOOKUP(1,A1:A2,A1:A2)",
            Reason::MissingPrefix("XLOOKUP".into()),
        ),
        ("=VLOOKUP(1;A1:A2;1;FALSE)", Reason::Semicolons),
        ("=_xlfn.LET(x,1,x)", Reason::BareVariable),
        ("=ROUND(A1)", Reason::Arguments("ROUND".into())),
        ("=SUM(A1", Reason::Syntax),
        ("=SUM(Gone[Amount])", Reason::MissingTable),
        ("=B1+1", Reason::Circular),
        ("=Vendor(A1)", Reason::MissingFunction("VENDOR".into())),
        ("=[1]Rates!A1", Reason::OtherFile),
    ] {
        let workbook = Fixture::cells([
            "A1 1",
            "A2 2",
            &format!("B1 {formula}"),
            "B2 =IFERROR(B1,0)",
        ])
        .calculated();
        let cause = workbook.cause(place(&workbook, "B2")).unwrap();
        assert_eq!(
            (cause.place, &cause.reason),
            (place(&workbook, "B1"), &reason)
        );
        assert_eq!(cell(&workbook, "B2").value, Value::Unknown);
    }
    let workbook = Fixture::cells(["A1 1", "A2 2", "B2 =SUM(A1:A2*10)"]).calculated();
    assert_eq!(number(&workbook, "B2"), 20.0);
    assert_eq!(
        workbook.cause(place(&workbook, "B2")).unwrap().reason,
        Reason::NotArray
    );
}

#[test]
fn precedents_and_dependents_are_direct() {
    let workbook =
        Fixture::cells(["A1 1", "A2 =SUM(A1:B1)", "A3 =A2+OFFSET(C1,A1,0)"]).calculated();
    let precedents = |at| {
        workbook
            .precedents(place(&workbook, at))
            .iter()
            .map(|it| it.range.to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(precedents("A2"), ["A1:B1"]);
    assert_eq!(precedents("A3"), ["A2", "A1", "C2"]);
    assert!(
        Dependents::new(&workbook)
            .direct(place(&workbook, "B1"))
            .contains(&place(&workbook, "A2"))
    );
}

/// Ways for a row's formula to read the rows above.
fn link(kind: usize, row: usize) -> String {
    let above = row - 1;
    match kind {
        0 => format!("=A{above}*0.5+A1"),
        1 => format!("=SUM(A$1:A{above})/9"),
        2 => format!("=IF(A{above}>A2,A1,A{above}+1)"),
        3 => format!("=INDIRECT(\"A\"&{above})+COUNTIF(A$1:A{above},A1)"),
        4 => format!("=INDEX(A:A,{above})+OFFSET(A1,1,0)"),
        _ => format!("=LARGE(A$1:A{above},2)"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_scenario_equals_a_full_calculation(kinds in prop::collection::vec(0..6usize, 60), edits in prop::collection::vec((1..60usize, 0..9u32), 1..5)) {
        let mut cells = vec!["A1 3".to_owned(), "A2 4".into()];
        cells.extend(kinds.iter().zip(3..).map(|(kind, row)| format!("A{row} {}", link(*kind, row))));
        let workbook = Fixture::cells(&cells).calculated();
        let (mut scenario, last) = (Scenario::new(&workbook), place(&workbook, "A62"));
        for (row, value) in edits {
            scenario.set(place(&workbook, &format!("A{row}")), Value::Number(value.into()));
            cells[row - 1] = format!("A{row} {value}");
            prop_assert!(scenario.value(last).agrees_with(Fixture::cells(&cells).calculated().value(last)));
        }
        scenario.reset();
        prop_assert_eq!(&scenario.value(last), workbook.value(last));
    }
}
