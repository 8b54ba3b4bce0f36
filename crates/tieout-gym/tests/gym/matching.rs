//! Folding and matching, with a test for each flaw of other benchmarks' scorers.

use serde_json::json;
use tieout_gym::{Failure, Reference, Rules, Space, score_reply, score_text};
use tieout_run::Reply;

use crate::{CLICK, grade};

/// References may be written in any vocabulary, so one script serves for both sides.
fn failure(reply: &str, reference: &[serde_json::Value]) -> Option<Failure> {
    grade(reply, &json!(reference).to_string()).failure
}

fn click(x: f64, y: f64) -> String {
    format!("pyautogui.click({x}, {y})")
}

#[test]
fn the_four_forms_of_a_drag_are_equal_and_both_ends_count() {
    let (a, b) = ([100, 200], [400, 200]);
    let forms = [
        json!([{"action": "left_mouse_down", "coordinate": a}, {"action": "mouse_move", "coordinate": b}, {"action": "left_mouse_up"}]),
        json!([{"action": "mouse_move", "coordinate": a}, {"action": "left_mouse_down"}, {"action": "mouse_move", "coordinate": b}, {"action": "left_mouse_up", "coordinate": b}]),
        json!([{"action": "mouse_move", "coordinate": a}, {"action": "left_click_drag", "coordinate": b}]),
        json!([{"action": "left_click_drag", "start_coordinate": a, "coordinate": b}]),
    ]
    .map(|form| form.to_string());
    for reference in &forms {
        assert!(
            forms
                .iter()
                .all(|reply| grade(reply, reference).is_correct()),
            "{reference}"
        );
        for wrong in [
            "drag(start_box='(100,260)', end_box='(400,200)')",
            "drag(start_box='(100,200)', end_box='(400,260)')",
            "pyautogui.dragTo(400, 200)",
        ] {
            assert!(!grade(wrong, reference).is_correct(), "{wrong}");
        }
    }
}

#[test]
fn tolerance_is_euclidean_inclusive_and_unclipped() {
    assert_eq!(grade(&click(330.0, 664.0), CLICK).failure, None);
    assert_eq!(
        grade(&click(330.0, 664.1), CLICK).failure,
        Some(Failure::NearMiss)
    );
    assert_eq!(
        grade(&click(337.0, 665.0), CLICK).failure,
        Some(Failure::NearMiss)
    );
    assert_eq!(
        grade(&click(312.0, 781.0), CLICK).failure,
        Some(Failure::FarMiss)
    );
    let corner = [json!({"action": "left_click", "coordinate": [0, 1000]})];
    assert_eq!(failure(&click(-1.0, 1001.0), &corner), None);
    assert_eq!(
        failure(&click(-500.0, 1000.0), &corner),
        Some(Failure::FarMiss)
    );
}

#[test]
fn typed_text_is_exact() {
    let amount = [json!({"action": "type", "text": "1250.00 net"})];
    for text in [
        "7250.00 net",
        "1250.00",
        "1250.00 gross",
        "-1250.00 net",
        "1250.00 NET",
        "1250.00 net ",
        "1",
        "",
        "1250.00 net\\n",
    ] {
        assert_eq!(
            failure(&format!("type(content='{text}')"), &amount),
            Some(Failure::WrongText),
            "{text}"
        );
    }
    let entered = [
        json!({"action": "type", "text": "x"}),
        json!({"action": "key", "keys": ["Return"]}),
    ];
    for reply in [
        "type(content='x\\n')",
        "pyautogui.write('x')\npyautogui.hotkey('enter')",
        "pyautogui.write('x')\npyautogui.press('return')",
    ] {
        assert_eq!(failure(reply, &entered), None, "{reply}");
    }
    assert_eq!(
        failure("type(content='x')", &entered),
        Some(Failure::WrongText)
    );
}

#[test]
fn a_scroll_needs_its_axis_and_direction_and_nothing_else() {
    let down = [
        json!({"action": "mouse_move", "coordinate": [5, 5]}),
        json!({"action": "scroll", "pixels": -54}),
    ];
    assert_eq!(failure("pyautogui.scroll(-1)", &down), None);
    assert_eq!(
        failure("scroll(start_box='(900,900)', direction='down')", &down),
        None
    );
    assert_eq!(
        failure("pyautogui.scroll(54)", &down),
        Some(Failure::WrongAction)
    );
    assert_eq!(
        failure("pyautogui.hscroll(-54)", &down),
        Some(Failure::WrongAction)
    );
}

#[test]
fn keys_match_through_aliases_and_in_any_order_of_modifiers() {
    let keys = |keys: &[&str]| [json!({"action": "key", "keys": keys})];
    assert_eq!(
        failure(
            "pyautogui.hotkey('Shift', 'Control', 'S')",
            &keys(&["ctrl", "shift", "s"])
        ),
        None
    );
    assert_eq!(failure("pyautogui.press('Escape')", &keys(&["esc"])), None);
    assert_eq!(
        failure("hotkey(key='cmd ArrowDown')", &keys(&["super", "Down"])),
        None
    );
    assert_eq!(
        failure(
            "pyautogui.keyDown('ctrl')\npyautogui.press('c')\npyautogui.keyUp('ctrl')",
            &keys(&["ctrl", "c"])
        ),
        None
    );
    assert_eq!(
        failure("hotkey(key='cmd c')", &keys(&["ctrl", "c"])),
        Some(Failure::WrongText)
    );
}

#[test]
fn every_kind_of_click_is_matched_by_kind_and_place() {
    for kind in [
        "left_click",
        "right_click",
        "middle_click",
        "double_click",
        "triple_click",
    ] {
        let reference = [json!({"action": kind, "coordinate": [0, 0]})];
        assert_eq!(
            failure(&format!("computer.{kind}(x=3, y=3)"), &reference),
            None
        );
        assert_eq!(
            failure(&format!("computer.{kind}(x=300, y=300)"), &reference),
            Some(Failure::FarMiss)
        );
        assert_eq!(
            failure(&format!("computer.{kind}(x='here', y='there')"), &reference),
            Some(Failure::BadFormat)
        );
        assert_eq!(
            failure(&click(0.0, 0.0), &reference).is_none(),
            kind == "left_click"
        );
    }
    assert!(grade("pyautogui.moveTo(312, 640)\npyautogui.click()", CLICK).is_correct());
    assert!(
        !grade(
            r#"{"action": "left_click", "coordinate": [312, 640], "text": "ctrl"}"#,
            CLICK
        )
        .is_correct()
    );
}

#[test]
fn surplus_and_missing_actions_are_wrong() {
    let guesses = [click(312.0, 640.0), click(100.0, 100.0)].join("\n");
    assert_eq!(grade(&guesses, CLICK).failure, Some(Failure::WrongAction));
    let two = [
        json!({"action": "left_click", "coordinate": [312, 640]}),
        json!({"action": "type", "text": "a"}),
    ];
    assert_eq!(
        failure(&click(312.0, 640.0), &two),
        Some(Failure::WrongAction)
    );
}

#[test]
fn waiting_finishing_and_giving_up_differ() {
    let success = [json!({"action": "terminate", "status": "success"})];
    assert_eq!(failure("DONE()", &success), None);
    for reply in ["FAIL()", "WAIT()", r#"{"action": "terminate"}"#] {
        assert_eq!(
            failure(reply, &success),
            Some(Failure::WrongAction),
            "{reply}"
        );
    }
    assert_eq!(
        failure(
            r#"{"action": "wait", "time": 60}"#,
            &[json!({"action": "wait", "time": 1})]
        ),
        None
    );
}

#[test]
fn a_reference_may_carry_boxes_and_alternatives_and_a_reply_may_not() {
    let reference = json!({
        "actions": [{"action": "left_click", "coordinate": [100, 100], "boxes": [[90, 90, 600, 110]]}],
        "alternatives": [[{"action": "key", "keys": ["enter"]}]],
    });
    let right = |reply: &str| grade(reply, &reference.to_string()).is_correct();
    assert!(
        right(&click(600.0, 110.0))
            && right(&click(100.0, 125.0))
            && right("pyautogui.press('enter')")
    );
    assert!(!right(&click(601.0, 110.0)));
    assert!(
        !grade(
            r#"{"action": "left_click", "coordinate": [1, 1], "boxes": [[0, 0, 1000, 1000]]}"#,
            CLICK
        )
        .is_correct()
    );
}

#[test]
fn the_coordinate_space_is_a_setting_and_never_a_guess() {
    let reference =
        Reference::parse(r#"[{"action": "left_click", "coordinate": [504, 555]}]"#).unwrap();
    let score = |x, y, space: &str, screen| {
        let reply = Reply {
            text: click(x, y),
            ..Reply::default()
        };
        score_reply(
            &reply,
            &reference,
            &Rules {
                tolerance: 1.0,
                ..Rules::default()
            },
            space.parse().unwrap(),
            screen,
        )
    };
    for (x, y, space) in [
        (839.0, 515.0, "pixels"),
        (0.504, 0.555, "fractions"),
        (832.6, 512.8, "resized"),
        (734.0, 451.0, "1456x812"),
    ] {
        assert!(
            score(x, y, space, Some((1664, 928))).unwrap().is_correct(),
            "{space}"
        );
        assert!(
            !score(x, y, "grid", Some((1664, 928))).unwrap().is_correct(),
            "{space}"
        );
    }
    assert!(score(839.0, 515.0, "pixels", None).is_err());
    assert!("inches".parse::<Space>().is_err());
}

#[test]
fn an_unreadable_reference_gives_no_score() {
    for reference in [
        "",
        "[]",
        "not json",
        r#"[{"action": "levitate"}]"#,
        r#"[{"action": "left_click", "coordinate": [1]}]"#,
    ] {
        assert!(
            score_text("WAIT()", reference, &Rules::default()).is_err(),
            "{reference}"
        );
    }
}

#[test]
fn the_shaped_score_rises_towards_the_right_answer() {
    let replies = [
        "prose".into(),
        "WAIT()".into(),
        click(900.0, 100.0),
        click(312.0, 680.0),
        click(312.0, 640.0),
    ];
    let scores = replies.map(|reply| grade(&reply, CLICK).shaped(&Rules::default()));
    assert!(
        scores.windows(2).all(|pair| pair[0] < pair[1])
            && scores[0] == 0.0
            && scores[3] < 0.8
            && scores[4] == 1.0,
        "{scores:?}"
    );
}
