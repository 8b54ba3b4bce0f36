use serde_json::{Value, json};

use crate::fixture::{BUDGET, book, budget_with, written};

fn problems(check: Value) -> String {
    let reference = budget_with("Variance", "=C@-B@");
    let task = written(BUDGET, &reference, json!([check]));
    task.audit(|| vec![book(BUDGET)], || vec![book(&reference)])
        .join("\n")
}

#[test]
fn the_audit_finds_keys_that_are_wrong_loose_or_met_already() {
    assert_eq!(
        problems(json!({"id": "v", "kind": "cells", "at": "Plan!D2:D4"})),
        ""
    );
    let wrong = problems(
        json!({"id": "v", "kind": "figure", "labels": ["Rent"], "under": ["Variance"], "value": 55}),
    );
    assert!(
        wrong.starts_with("the reference does not meet check \"v\""),
        "{wrong}"
    );
    let loose = problems(
        json!({"id": "v", "kind": "cells", "at": "Plan!D2:D4", "tolerance": {"relative": 0.5}}),
    );
    assert!(
        loose.contains("still met with a figure 10% off in Plan!D3"),
        "{loose}"
    );
    assert!(
        problems(json!({"id": "v", "kind": "cells", "at": "Plan!B2:B4"}))
            .contains("the source passes")
    );
}
