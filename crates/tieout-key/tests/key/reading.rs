use serde_json::{Value, json};
use tieout_key::{AnswerKey, KeyedTask};

use crate::fixture::{BUDGET, book, file, task};

fn error(check: Value) -> String {
    AnswerKey::from_json(json!({"checks": [check]}))
        .unwrap_err()
        .to_string()
}

#[test]
fn an_error_names_the_check_and_the_cure() {
    for (check, says) in [
        (
            json!({"id": "a", "kind": "cells", "at": "B2", "tolerence": {}}),
            "unknown field `tolerence`, expected one of",
        ),
        (
            json!({"id": "a", "kind": "cell", "at": "B2"}),
            "expected one of `cells`",
        ),
        (
            json!({"id": "a", "kind": "cells", "at": "Q3 sales"}),
            "write it as Sheet!B2:D9",
        ),
        (
            json!({"id": "a", "kind": "figure", "labels": [], "value": 1}),
            "at least one label",
        ),
        (
            json!({"id": "a", "kind": "live", "checks": ["b"]}),
            "\"b\" is not the id",
        ),
        (
            json!({"id": "a", "kind": "table", "headers": ["x", "y"], "rows": [[1]]}),
            "row 1 needs 2 values",
        ),
        (
            json!({"id": "a", "kind": "fact", "patterns": ["("]}),
            "cannot be read",
        ),
    ] {
        let error = error(check);
        assert!(
            error.starts_with("check \"a\": ") && error.contains(says),
            "{error}"
        );
    }
    assert!(error(json!({"id": "a", "kind": "preserved"})).contains("no check asks for any work"));
    assert!(
        AnswerKey::parse(r#"{"format": 2, "checks": []}"#)
            .unwrap_err()
            .to_string()
            .contains("later version")
    );
    assert!(
        AnswerKey::parse("[1")
            .unwrap_err()
            .to_string()
            .contains("line 1")
    );
}

#[test]
fn a_sheet_that_the_reference_lacks_is_named() {
    let key =
        AnswerKey::from_json(json!({"checks": [{"id": "a", "kind": "cells", "at": "Plans!B2"}]}))
            .unwrap();
    let error = KeyedTask::new(task("", file(book(BUDGET))), key)
        .err()
        .unwrap()
        .to_string();
    assert!(
        error.contains("no Plans!B2") && error.contains("[\"Plan\"]"),
        "{error}"
    );
}

#[test]
fn a_key_survives_its_file_and_knows_when_it_was_edited() {
    let text = r#"{"checks": [{"id": "a", "kind": "cells", "at": ["'CO''s P&L'!$b$2:C9", "Notes!"], "weight": 3}]}"#;
    let key = AnswerKey::parse(text).unwrap().sealed();
    let again = AnswerKey::parse(&key.to_json()).unwrap();
    assert!(again == key && !again.is_edited() && key.to_json().contains("'CO''s P&L'!B2:C9"));
    assert!(
        AnswerKey::parse(&key.to_json().replace("3.0", "2.0"))
            .unwrap()
            .is_edited()
    );
}

/// The error for an unknown field lists the fields that the program knows.
#[test]
fn the_schema_has_every_field_of_every_kind() {
    let schema: Value =
        serde_json::from_str(include_str!("../../../../docs/answer-key.schema.json")).unwrap();
    let kinds = schema["$defs"]["Check"]["oneOf"].as_array().unwrap();
    let quoted = |message: String| {
        message
            .split('`')
            .skip(3)
            .step_by(2)
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let names: Vec<&str> = kinds
        .iter()
        .map(|kind| kind["properties"]["kind"]["const"].as_str().unwrap())
        .collect();
    assert_eq!(quoted(error(json!({"id": "a", "kind": "?"}))), names);
    for (kind, name) in kinds.iter().zip(names) {
        let fields: Vec<&String> = kind["properties"]
            .as_object()
            .unwrap()
            .keys()
            .skip(1)
            .collect();
        assert_eq!(
            quoted(error(json!({"id": "a", "kind": name, "?": 1})))
                .iter()
                .collect::<Vec<_>>(),
            fields
        );
    }
}
