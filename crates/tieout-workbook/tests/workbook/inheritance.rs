use proptest::prelude::*;
use tieout_workbook::{Donor, Mapping, Origin, Values, Workbook};

use crate::fixture::{Fixture, cell, result};

fn inherited(heir: &Fixture, donor: &Fixture) -> Workbook {
    let (mut heir, donor) = (heir.read(), donor.calculated());
    let mapping = Mapping::by_address(&heir, &donor);
    heir.calculate_with(
        Values::Claimed,
        &[Donor {
            workbook: &donor,
            mapping: &mapping,
        }],
    );
    heir
}

#[test]
fn an_unchanged_formula_takes_excels_result_and_feeds_the_engine() {
    let donor = Fixture::cells([
        "A1 0.30000000000000004",
        "A2 =[1]Rates!A1*A1 -> 7",
        "A3 =IFERROR(A1/B1,0) -> 3",
        "A4 =A2 -> 7",
    ]);
    let heir = Fixture::cells([
        "A1 0.3",
        "A2 =[1]Rates!A1*A1",
        "A3 =_xlfn.iferror( a1/$B$1, 0.0)",
        "A4 =A2*2 -> 7",
    ]);
    let workbook = inherited(&heir, &donor);
    let expected = [
        ("7", Origin::Inherited),
        ("3", Origin::Inherited),
        ("14", Origin::Computed),
    ];
    assert_eq!(
        ["A2", "A3", "A4"].map(|at| result(&workbook, at)),
        expected.map(|(value, origin)| (value.into(), origin))
    );
}

#[test]
fn a_result_that_was_computed_is_never_called_inherited() {
    let fixture = Fixture::cells(["A1 =2+3 -> 0"]);
    assert_eq!(
        result(&inherited(&fixture, &fixture), "A1"),
        ("5".into(), Origin::Computed)
    );
}

#[test]
fn a_number_typed_inside_an_array_is_disputed_and_an_old_result_left_there_is_not() {
    let made = |factor: u32, first: &str, second: u32| {
        Fixture::xml(&format!(
            r#"<row><c r="A1"><f t="array" ref="A1:B1">{{1,2}}*{factor}</f>{first}</c><c r="B1"><v>{second}</v></c></row>"#
        ))
    };
    let disputes = |heir: Fixture, donor: Fixture| {
        let (mut heir, donor) = (heir.read(), donor.calculated());
        let mapping = Mapping::by_address(&heir, &donor);
        heir.calculate_with(
            Values::Claimed,
            &[Donor {
                workbook: &donor,
                mapping: &mapping,
            }],
        )
        .disputes
        .len()
    };
    assert_eq!(disputes(made(3, "", 99), made(3, "<v>3</v>", 6)), 1);
    assert_eq!(disputes(made(5, "", 6), made(3, "<v>3</v>", 6)), 0);
    assert_eq!(disputes(made(5, "", 4), made(3, "", 4)), 0);
}

#[test]
fn redefining_a_name_resizing_a_table_or_hiding_a_row_is_an_edit() {
    let cells = [
        "A1 Amount",
        "A2 1",
        "A3 2",
        "B1 =Rate -> 9",
        "B2 =SUM(Ledger[Amount]) -> 9",
        "B3 =SUBTOTAL(109,A2:A3) -> 9",
        "B4 =INDIRECT(\"Rate\") -> 9",
    ];
    let made =
        |rate: &str, table: &str| {
            Fixture::cells(cells).with_table(table, &["Amount"]).with_settings(&format!(
            r#"<definedNames><definedName name="Rate">Data!{rate}</definedName></definedNames>"#
        ))
        };
    let (donor, heir) = (
        made("$A$2", "A1:A3"),
        made("$A$3", "A1:A2").with_rows(r#"<row r="2" hidden="1"/>"#),
    );
    assert_eq!(
        ["B1", "B2", "B3", "B4"].map(|at| result(&inherited(&donor, &donor), at).0),
        ["9"; 4]
    );
    assert_eq!(
        ["B1", "B2", "B3", "B4"].map(|at| result(&inherited(&heir, &donor), at).0),
        ["2", "1", "2", "2"]
    );
}

/// Ways for a formula to read the cell of column A in a row.
fn path(kind: usize, row: usize) -> String {
    match kind {
        0 => format!("A{row}"),
        1 => format!("SUM(Data!A2:A{row})"),
        2 => format!("row_{row}"),
        3 => format!("via_{row}"),
        4 => format!("SUM(Ledger{row}[Amount])"),
        5 => format!("INDIRECT(\"A\"&{row})"),
        6 => format!("OFFSET(Z1,{},-25)", row - 1),
        7 => format!("SUMIF(Y1:Y{row},\"\",A1)"),
        _ => format!("SUM(Z{row}:INDEX(A1:A1,1))"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// A chain runs down column A, each link reading the one above in some way.
    #[test]
    fn a_cell_downstream_of_an_edit_never_inherits(kinds in prop::collection::vec(0..9usize, 1..6), edited in 0..5usize, edit in 0..3usize) {
        let (edited, last) = (2 + edited % kinds.len(), 2 + kinds.len());
        let table_row = kinds.iter().position(|kind| *kind == 4).map_or(2, |link| link + 2);
        let made = |edit: Option<&str>| {
            let links = kinds.iter().zip(2..).map(|(&kind, row)| {
                let kind = if kind == 4 && row != table_row { 0 } else { kind };
                format!("A{} ={} -> 9", row + 1, path(kind, row).replace(&format!("Ledger{row}"), "Ledger"))
            });
            let mut cells: Vec<String> = ["A2 1".into(), "X1 =1+1 -> 9".into()].into_iter().chain(links).collect();
            if let Some(edit) = edit {
                cells.retain(|cell| !cell.starts_with(&format!("A{edited} ")));
                cells.extend((!edit.is_empty()).then(|| format!("A{edited} {edit}")));
            }
            let names: String = (2..last).map(|row| format!(r#"<definedName name="row_{row}">Data!$A${row}</definedName><definedName name="via_{row}">2*row_{row}</definedName>"#)).collect();
            Fixture::cells(cells).with_table(&format!("A1:A{table_row}"), &["Amount"]).with_settings(&format!("<definedNames>{names}</definedNames>"))
        };
        let (untouched, changed) = (inherited(&made(None), &made(None)), inherited(&made(Some(["5", "=4+1", ""][edit])), &made(None)));
        for row in edited + 1..=last {
            prop_assert_eq!(cell(&untouched, &format!("A{row}")).origin, Origin::Inherited);
            prop_assert_ne!(cell(&changed, &format!("A{row}")).origin, Origin::Inherited);
        }
        prop_assert_eq!(cell(&changed, "X1").origin, Origin::Inherited);
    }
}
