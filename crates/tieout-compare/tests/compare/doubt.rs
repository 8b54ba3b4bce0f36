//! Doubt must not shelter a wrong answer.

use crate::fixture::{book, grade};

const SOURCE: &str = "Line|Budget|Actual\nRent|1200|1250";

fn verdict(output: &str) -> String {
    let reference = book("Line|Budget|Actual|Variance\nRent|1200|1250|=C2-B2");
    grade(Some(book(SOURCE)), reference, book(output))
        .verdict
        .to_string()
}

#[test]
fn a_stray_unknown_formula_is_no_work() {
    assert_eq!(verdict(&format!("{SOURCE}||=Foo()")), "fail");
    assert_eq!(verdict(&format!("{SOURCE}\n\n=Foo(B2)")), "fail");
    assert_eq!(
        verdict("Line|Budget|Actual|Variance\nRent|1200|1250|=Foo(B2)"),
        "review"
    );
}

#[test]
fn a_clock_that_changes_nothing_excuses_nothing() {
    let with = |formula: &str| {
        verdict(&format!(
            "Line|Budget|Actual|Variance\nRent|1200|1250|{formula}"
        ))
    };
    assert_eq!(with("=C2+B2+0*TODAY()"), "fail");
    assert_eq!(with("=C2-B2+0*TODAY()"), "pass");
    assert_eq!(with("=TODAY()-B2"), "review");
}

#[test]
fn a_rounded_input_excuses_only_what_is_near() {
    let verdict = |output: &str| {
        let reference = book("Rate|=37/3\nCost|=B1*100");
        grade(Some(book("Rate\nCost")), reference, book(output))
            .verdict
            .to_string()
    };
    assert_eq!(verdict("Rate|12.33\nCost|=100*B1"), "review");
    assert_eq!(verdict("Rate|12.33\nCost|=B1*100000"), "fail");
}

#[test]
fn residue_is_judged_by_the_size_of_what_feeds_it() {
    let verdict = |loan: f64, left: f64| {
        let made = |left: f64| {
            book(&format!(
                "Loan|{loan}\nRepaid|=B1+{left:.12}\nClosing|=B1-B2"
            ))
        };
        grade(
            Some(book(&format!("Loan|{loan}\nRepaid\nClosing"))),
            made(7.7e-8),
            made(left),
        )
        .verdict
        .to_string()
    };
    assert_eq!(verdict(12e6, 6.7e-8), "pass");
    assert_eq!(verdict(12e6, 0.01), "fail");
    assert_eq!(verdict(1.0, 6.7e-8), "fail");
}
