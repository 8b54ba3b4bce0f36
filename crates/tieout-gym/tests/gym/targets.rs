//! Scoring by target.

use serde_json::{Value, json};
use tieout_gym::{Action, Failure, Grade, Reference, Rules, Target, TargetedReference};

use crate::{CLICK, grade};

fn on_target(reply: &str, reference: &str, target: Value) -> Grade {
    let target = Target::from_json(target).unwrap();
    TargetedReference::new(Reference::parse(reference).unwrap(), Some(&target))
        .regrade(&grade(reply, reference), &Rules::default())
}

fn hits(reply: &str, reference: &str, target: &Value) -> bool {
    on_target(reply, reference, target.clone()).is_correct()
}

#[test]
fn inside_a_box_is_right_and_outside_is_wrong_however_near() {
    let cell = json!({"boxes": [[300, 630, 500, 650]], "by": "pixels"});
    assert!(hits("pyautogui.click(500, 650)", CLICK, &cell));
    assert!(!hits("pyautogui.rightClick(312, 640)", CLICK, &cell));
    let next_row = on_target("pyautogui.click(312, 655)", CLICK, cell);
    assert_eq!(next_row.failure, Some(Failure::NearMiss));
    let wide = Rules {
        tolerance: 140.0,
        ..Rules::default()
    };
    assert_eq!(next_row.shaped(&wide), 0.8);
}

#[test]
fn without_a_box_the_radius_decides() {
    let unknown = json!({"boxes": []});
    assert!(hits("pyautogui.click(312, 670)", CLICK, &unknown));
    assert!(!hits("pyautogui.click(312, 671)", CLICK, &unknown));
    assert!(on_target("I would click.", CLICK, unknown).is_invalid());
}

#[test]
fn the_datas_boxes_win_over_inferred_ones_and_lose_to_a_persons() {
    let boxed =
        r#"[{"action": "left_click", "coordinate": [312, 640], "boxes": [[300, 630, 320, 650]]}]"#;
    for (author, wins) in [("pixels", false), ("model", false), ("person", true)] {
        let target = json!({"boxes": [[310, 630, 500, 650]], "by": author});
        assert_eq!(hits("pyautogui.click(330, 640)", boxed, &target), wins);
        assert_eq!(hits("pyautogui.click(302, 640)", boxed, &target), !wins);
    }
}

#[test]
fn each_end_of_a_drag_has_its_own_box() {
    let drag = |from: [i32; 2], to: [i32; 2]| {
        json!([{"action": "left_click_drag", "start_coordinate": from, "coordinate": to}])
            .to_string()
    };
    let reference = drag([110, 110], [310, 310]);
    let cells = json!({"boxes": [[300, 300, 380, 320], [100, 100, 180, 120]]});
    assert!(hits(&drag([170, 105], [370, 318]), &reference, &cells));
    assert!(!hits(&drag([110, 110], [110, 115]), &reference, &cells));
    assert!(!hits(&drag([110, 110], [310, 325]), &reference, &cells));
}

#[test]
fn a_scroll_must_be_over_the_pane() {
    let reference = r#"[{"action": "scroll", "coordinate": [100, 500], "pixels": -3}]"#;
    let (side, main) = (
        json!({"boxes": [[0, 0, 200, 1000]]}),
        json!({"boxes": [[50, 0, 1000, 1000]]}),
    );
    assert!(hits("pyautogui.scroll(-9, x=20, y=900)", reference, &side));
    assert!(!hits("pyautogui.scroll(9, x=20, y=900)", reference, &side));
    assert!(!hits(
        "pyautogui.scroll(-9, x=600, y=500)",
        reference,
        &side
    ));
    assert!(hits(
        "pyautogui.scroll(-9, x=600, y=500)",
        reference,
        &json!({})
    ));
    assert!(!hits("pyautogui.scroll(-9)", reference, &side));
    assert!(hits("pyautogui.scroll(-9)", reference, &main));
}

#[test]
fn a_target_can_add_alternatives_and_forgive_letter_case() {
    let reference = r#"[{"action": "type", "text": "Écu Ltd"}]"#;
    let target =
        json!({"ignore_case": true, "alternatives": [[{"action": "key", "keys": ["ctrl", "v"]}]]});
    assert!(hits("pyautogui.write('éCU LTD')", reference, &target));
    assert!(hits("pyautogui.hotkey('ctrl', 'v')", reference, &target));
    assert!(!hits("pyautogui.write('Ecu Ltd')", reference, &target));
    assert!(!hits("pyautogui.write('éCU LTD')", reference, &json!({})));
}

#[test]
fn actions_that_are_written_as_calls_read_back_as_themselves() {
    let replies = [
        "pyautogui.click(1.5, 2, clicks=2, button='right')",
        "pyautogui.tripleClick(1, 2)\npyautogui.write('a\\n')\npyautogui.moveTo(5, 6)",
        "pyautogui.keyDown('shift')\npyautogui.click(1, 2)\npyautogui.keyUp('shift')",
        "pyautogui.keyDown('ctrl')\npyautogui.hscroll(-3, x=4, y=5)\npyautogui.keyUp('ctrl')",
        "pyautogui.moveTo(1, 2)\npyautogui.dragTo(3, 4)",
        "pyautogui.dragTo(3, 4)",
        "pyautogui.hotkey('ctrl', '+')\npyautogui.press('space')\npyautogui.keyDown('alt')",
        r#"[{"action": "wait"}, {"action": "answer", "text": "4"}, {"action": "terminate", "status": "failure"}]"#,
        r#"[{"action": "navigate", "url": "a"}, {"action": "screenshot"}, {"action": "call_user"}]"#,
    ];
    for reply in replies {
        let actions = grade(reply, CLICK).actions;
        let calls = json!(Action::to_calls(&actions)).to_string();
        assert_eq!(
            Reference::parse(&calls).unwrap().actions,
            actions,
            "{reply}"
        );
    }
}
