use proptest::prelude::*;
use tieout_workbook::Value;

use crate::fixture::{Fixture, cell, number};

const CELLS: [&str; 20] = [
    "A1 rent",
    "A2 Travel",
    "A3 Rent",
    "A4 Énergie",
    "B1 10",
    "B2 20",
    "B3 30",
    "B4 40",
    "C1 5",
    "C2 =\"\"",
    "C4 0",
    "D1 4",
    "D2 =NA()",
    "D3 =\"4\"",
    "F1 Item",
    "G1 Amount",
    "F2 Rent",
    "G2 5",
    "F3 Rental",
    "G3 7",
];

fn result_of(formula: &str) -> Value {
    let cells = CELLS
        .map(String::from)
        .into_iter()
        .chain([format!("Z9 {formula}")]);
    cell(&Fixture::cells(cells).calculated(), "Z9")
        .value
        .clone()
}

#[test]
fn formulas_give_their_documented_results() {
    let cases = include_str!("functions.txt")
        .lines()
        .filter_map(|line| line.split_once(" => "));
    let wrong = cases.filter_map(|(formula, expected)| {
        let found = result_of(formula);
        let is_right = match (&found, expected.parse::<f64>()) {
            (Value::Number(found), Ok(expected)) => {
                (found - expected).abs() <= 1e-7 * expected.abs()
            }
            _ => found.to_string() == expected,
        };
        (!is_right).then(|| format!("{formula} gives {found}, not {expected}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

/// Every function that the list of cases or of random patterns calls.
fn function_names() -> Vec<&'static str> {
    let texts = [
        include_str!("functions.txt"),
        include_str!("../../../../checks/formula_patterns.txt"),
    ];
    let calls = texts.into_iter().flat_map(|text| text.split('('));
    let names = calls.filter_map(|before| {
        before
            .rsplit(|it: char| !it.is_alphanumeric() && !"._".contains(it))
            .next()
    });
    let mut names: Vec<_> = names
        .filter(|name| name.ends_with(char::is_uppercase))
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}

const AWKWARD: [&str; 18] = [
    "",
    "0",
    "1",
    "2",
    "-1",
    "0.5",
    "45000",
    "1E+300",
    "-1E+300",
    "1E-300",
    "\"\"",
    "\"é*\"",
    "TRUE",
    "#N/A",
    "A1:D4",
    "B1:B4",
    "{1,2;3,4}",
    "XFD1048576",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..ProptestConfig::default() })]

    #[test]
    fn no_arguments_make_a_function_panic(arguments in prop::collection::vec(prop::sample::select(&AWKWARD[..]), 7)) {
        let calls = function_names().into_iter().flat_map(|name| (1..=7).map(move |count| (name, count)));
        let formulas = calls.zip(10..).map(|((name, count), row)| format!("Z{row} {{={name}({})}}", arguments[..count].join(",")));
        let workbook = Fixture::cells(CELLS.map(String::from).into_iter().chain(formulas)).calculated();
        prop_assert!(workbook.formula_cells().all(|(_, cell, _)| cell.value.as_number().is_none_or(f64::is_finite)));
    }

    /// After a few formulas, indexes and running totals take over from plain scanning.
    #[test]
    fn indexes_and_running_totals_agree_with_scanning(keys in prop::collection::vec(0..8u32, 40..90)) {
        let cells = keys.iter().zip(1..).flat_map(|(key, row)| [
            format!("A{row} =\"{}\"&{key}", ["k", "K"][row % 2]),
            format!("B{row} {row}"),
            format!("C{row} =SUMIF(A$1:A{row},A{row},B$1)*1000+MATCH(A{row},A:A,0)+SUM(B$1:B{row})/SUM(B:B)"),
        ]);
        let (workbook, total) = (Fixture::cells(cells).calculated(), keys.len() * (keys.len() + 1) / 2);
        for (key, row) in keys.iter().zip(1..) {
            let alike: Vec<usize> = (1..=row).filter(|earlier| keys[earlier - 1] == *key).collect();
            let expected = (alike.iter().sum::<usize>() * 1000 + alike[0]) as f64 + (row * (row + 1) / 2) as f64 / total as f64;
            let found = number(&workbook, &format!("C{row}"));
            prop_assert!((found - expected).abs() < 1e-6);
        }
    }
}
