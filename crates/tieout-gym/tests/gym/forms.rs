//! Every form in which models write actions.

use serde_json::json;
use tieout_gym::{
    Action, Failure, Parsing, Reference, Repair, Rules, Space, score_reply, score_text,
};
use tieout_run::{Finish, Reply, ToolCall};

use crate::{CLICK, grade};

const STRICT: Rules = Rules {
    tolerance: 30.0,
    parsing: Parsing::Strict,
};

#[track_caller]
fn assert_reads(cases: &[(&str, &str)]) {
    for (reply, expected) in cases {
        let grade = score_text(reply, CLICK, &STRICT).unwrap();
        assert_eq!(
            Action::describe(&grade.actions),
            *expected,
            "{reply}\n{grade:?}"
        );
    }
}

fn native(name: &str, arguments: &str) -> Reply {
    Reply {
        tool_calls: vec![ToolCall {
            id: "1".into(),
            name: name.into(),
            arguments: arguments.into(),
        }],
        ..Reply::default()
    }
}

fn grade_reply(reply: &Reply, reference: &str) -> tieout_gym::Grade {
    score_reply(
        reply,
        &Reference::parse(reference).unwrap(),
        &Rules::default(),
        Space::Grid,
        None,
    )
    .unwrap()
}

#[test]
fn each_text_form_is_read_without_repair() {
    let forms = [
        "<tool_call>\n{\"name\": \"computer_use\", \"arguments\": {\"action\": \"left_click\", \"coordinate\": [312, 640]}}\n</tool_call>",
        "Action: Save it.\n<tool_call>\n<function=computer_use>\n<parameter=action>\nleft_click\n</parameter>\n<parameter=coordinate>\n[312, 640]\n</parameter>\n</function>\n</tool_call>",
        "<tool_call>computer_use<arg_key>action</arg_key><arg_value>left_click</arg_value>\n<arg_key>coordinate</arg_key><arg_value>[312, 640]</arg_value></tool_call>",
        "<tool_call>computer_use\n<arg_key>action</arg_key>\n<arg_value>left_click</arg_value>\n<arg_key>coordinate</arg_key>\n<arg_value>[312, 640]</arg_value>\n</tool_call>",
        "I will save. <|begin_of_box|>left_click(start_box='[312,640]', element_info='Save')<|end_of_box|>",
        "left_click(start_box='[[300,630,324,650]]')",
        "Thought: not click(start_box='(1,1)'), and not\nwait() either.\nAction: click(start_box='(312,640)')",
        "Thought: Save. Action: click(point='<point>312 640</point>')",
        "Action: click(start_box='<|box_start|>(312,640)<|box_end|>')",
        "## Thought:\nSave.\n## Action:\nClick (once) on Save.\n## Code:\n```python\nimport pyautogui\n# pyautogui.click(1, 1)\npyautogui.click(x=312, y=640)\n```",
        "pyautogui.click(312, 640)",
        r#"{"action": "left_click", "coordinate": [312, 640]}"#,
        "The button [1] is there:\n```json\n[{\"action\": \"left_click\", \"coordinate\": [312, 640]}]\n```",
        r#"{"name": "computer_use", "arguments": {"action": "click", "coordinate": [312, 640]}}"#,
        r#"{"type": "tool_use", "name": "left_click", "input": {"coordinate": [312, 640]}}"#,
        r#"{"type": "computer_call", "action": {"type": "click", "x": 312, "y": 640, "button": "left"}}"#,
        r#"{"name": "click_at", "args": {"x": 312, "y": 640}}"#,
    ];
    assert_reads(&forms.map(|form| (form, "left_click (312, 640)")));
}

#[test]
fn glm_and_ui_tars_vocabularies() {
    assert_reads(&[
        (
            "left_double_click(start_box='[1,2]')",
            "double_click (1, 2)",
        ),
        ("hover(start_box='[1,2]')", "mouse_move (1, 2)"),
        (
            "left_drag(start_box='[1,2]', end_box='[3,4]')",
            "drag (1, 2) (3, 4)",
        ),
        ("key(keys='ctrl+s')", "key ctrl+s"),
        (
            "scroll(start_box='[1,2]', direction='down', step=5)",
            "scroll down",
        ),
        ("WAIT()", "wait"),
        ("DONE()", "terminate success"),
        ("FAIL()", "terminate failure"),
        (
            "Action: left_double(point='<point>1 2</point>')",
            "double_click (1, 2)",
        ),
        (
            "Action: right_single(start_box='(1,2)')",
            "right_click (1, 2)",
        ),
        (
            "Action: drag(start_point='<point>1 2</point>', end_point='<point>3 4</point>')",
            "drag (1, 2) (3, 4)",
        ),
        ("Action: hotkey(key='ctrl shift s')", "key ctrl+shift+s"),
        (
            r"Action: type(content='O\'Neil (net)\n')",
            "type \"O'Neil (net)\\n\"",
        ),
        ("Action: finished(content='done')", "terminate success"),
    ]);
}

#[test]
fn pyautogui_vocabulary() {
    assert_reads(&[
        ("pyautogui.doubleClick(x=1, y=2)", "double_click (1, 2)"),
        ("pyautogui.click(1, 2, clicks=2)", "double_click (1, 2)"),
        (
            "pyautogui.click(1, 2, button='right')",
            "right_click (1, 2)",
        ),
        (
            "pyautogui.moveTo(1, 2); pyautogui.dragTo(3, 4, duration=0.5, button='left')",
            "drag (1, 2) (3, 4)",
        ),
        (
            "pyautogui.write(message='1250.00')\npyautogui.press('enter')",
            "type \"1250.00\\n\"",
        ),
        ("pyautogui.hotkey('ctrl', 's')", "key ctrl+s"),
        ("pyautogui.hotkey(keys=['ctrl', '+'])", "key ctrl++"),
        ("pyautogui.press(['tab', 'tab'])", "key tab; key tab"),
        ("pyautogui.press('down', presses=2)", "key down; key down"),
        (
            "pyautogui.moveTo(x=1, y=2)\npyautogui.scroll(-3)",
            "scroll down",
        ),
        ("pyautogui.hscroll(4)", "scroll right"),
        ("computer.triple_click(x=1, y=2)", "triple_click (1, 2)"),
        ("computer.terminate(status='failure')", "terminate failure"),
    ]);
}

#[test]
fn anthropic_openai_and_gemini_vocabularies() {
    let cases = [
        (
            "computer",
            json!({"action": "key", "text": "ctrl+Page_Down"}),
            "key ctrl+pagedown",
        ),
        (
            "computer",
            json!({"action": "left_click_drag", "start_coordinate": [1, 2], "coordinate": [3, 4]}),
            "drag (1, 2) (3, 4)",
        ),
        (
            "computer",
            json!({"action": "scroll", "coordinate": [1, 2], "scroll_direction": "left", "scroll_amount": 3}),
            "scroll left",
        ),
        (
            "computer",
            json!({"action": "left_click", "coordinate": [1, 2], "text": "shift"}),
            "left_click (1, 2) holding shift",
        ),
        ("wait", json!({"duration": 2}), "wait"),
        ("screenshot", json!({}), "screenshot"),
        (
            "computer",
            json!({"type": "click", "x": 1, "y": 2, "button": "wheel"}),
            "middle_click (1, 2)",
        ),
        (
            "computer",
            json!({"actions": [{"type": "type", "text": "a"}, {"type": "keypress", "keys": ["ENTER"]}]}),
            "type \"a\\n\"",
        ),
        (
            "computer",
            json!({"action": {"type": "drag", "path": [{"x": 1, "y": 2}, {"x": 9, "y": 9}, {"x": 3, "y": 4}]}}),
            "drag (1, 2) (3, 4)",
        ),
        (
            "computer",
            json!({"type": "scroll", "x": 1, "y": 2, "scroll_x": 0, "scroll_y": 300}),
            "scroll down",
        ),
        (
            "type_text_at",
            json!({"x": 1, "y": 2, "text": "a", "press_enter": true}),
            "left_click (1, 2); type \"a\\n\"",
        ),
        (
            "key_combination",
            json!({"keys": "Control+C"}),
            "key ctrl+c",
        ),
        (
            "drag_and_drop",
            json!({"x": 1, "y": 2, "destination_x": 3, "destination_y": 4}),
            "drag (1, 2) (3, 4)",
        ),
        (
            "scroll_at",
            json!({"x": 1, "y": 2, "direction": "up", "magnitude": 800}),
            "scroll up",
        ),
        (
            "scroll_document",
            json!({"direction": "down"}),
            "scroll down",
        ),
        ("wait_5_seconds", json!({}), "wait"),
        ("press_key", json!({"key": "Escape"}), "key esc"),
        ("navigate", json!({"url": "a.test"}), "navigate \"a.test\""),
    ];
    for (name, arguments, expected) in cases {
        let grade = grade_reply(&native(name, &arguments.to_string()), CLICK);
        assert_eq!(
            (
                Action::describe(&grade.actions).as_str(),
                &grade.repairs[..]
            ),
            (expected, &[][..]),
            "{arguments}"
        );
    }
}

#[test]
fn xml_values_keep_their_type_and_a_typed_enter() {
    let typing = |text: &str| {
        format!(
            "<function=computer_use>\n<parameter=action>\ntype\n</parameter>\n<parameter=text>\n{text}\n</parameter>\n</function>"
        )
    };
    assert_reads(&[
        (&typing("1200.50"), "type \"1200.50\""),
        (&typing("[draft] "), "type \"[draft] \""),
        (&typing("ok\n"), "type \"ok\\n\""),
    ]);
}

#[test]
fn calls_inside_reasoning_are_ignored() {
    let (right, wrong) = (
        "click(start_box='(312,640)')",
        "<tool_call>{\"action\": \"wait\"}</tool_call>",
    );
    assert!(grade(&format!("<think>{wrong}</think>\n{right}"), CLICK).is_correct());
    assert!(grade(&format!("{wrong}</think>\n{right}"), CLICK).is_correct());
    assert!(grade(&format!("<think>\n{right}\n</think>Done."), CLICK).is_invalid());
    assert!(grade(&format!("<think>\n{right}"), CLICK).is_invalid());
    assert!(
        grade_reply(
            &Reply::from_any(&json!({"role": "assistant", "content": null, "reasoning": right})),
            CLICK
        )
        .is_invalid()
    );
}

#[test]
fn malformed_calls_are_repaired_and_counted_unless_parsing_is_strict() {
    let click = |point: &str| format!(r#"{{"action": "left_click", "coordinate": {point}}}"#);
    let keys = |keys: &str| format!(r#"{{"action": "key", "keys": {keys}}}"#);
    let (save, wait) = (
        r#"[{"action": "key", "keys": ["ctrl", "s"]}]"#,
        r#"[{"action": "wait", "time": 2}]"#,
    );
    let cases = [
        (click(r#""[312, 640]""#), CLICK, Repair::Point),
        (click(r#"["312", "640"]"#), CLICK, Repair::Point),
        (click(r#"{"x": 312, "y": 640}"#), CLICK, Repair::Point),
        (click("[300, 630, 324, 650]"), CLICK, Repair::Point),
        (click("[[312, 640]"), CLICK, Repair::Json),
        (
            r#"{"action": "left_click", "x": [312, 640]}"#.into(),
            CLICK,
            Repair::Point,
        ),
        (
            r#"{"action": "left_click", "x": 312, 640}"#.into(),
            CLICK,
            Repair::Json,
        ),
        (keys(r#""ctrl+s""#), save, Repair::Keys),
        (keys(r#""['ctrl','s']""#), save, Repair::Keys),
        (keys(r#"["ctrl+s"]"#), save, Repair::Keys),
        (
            "<tool_call>\n<function=computer_use>\n<parameter=action>\nwait\n</tool_call>".into(),
            wait,
            Repair::Unclosed,
        ),
        (
            r#"{"name": "computer_use", "arguments": "{\"action\": \"wait\"}"}"#.into(),
            wait,
            Repair::EncodedArguments,
        ),
        (
            r#"computer_use({"action": "wait"})"#.into(),
            wait,
            Repair::ToolName,
        ),
        (
            r#"<tool_call>computer_use{"action": "wait"}</tool_call>"#.into(),
            wait,
            Repair::ToolName,
        ),
        (r#"{{action:"wait"}}"#.into(), wait, Repair::Json),
        (r#"{"action":"wait",}"#.into(), wait, Repair::Json),
        (
            r#"<tool_call>{action:<|"|>wait<|"|>}</tool_call>"#.into(),
            wait,
            Repair::Json,
        ),
        (
            r#"{"action": "type", "text": 1200}"#.into(),
            r#"[{"action": "type", "text": "1200"}]"#,
            Repair::Value,
        ),
    ];
    for (reply, reference, repair) in cases {
        let lenient = grade(&reply, reference);
        assert!(
            lenient.is_correct() && lenient.repairs.contains(&repair),
            "{reply}\n{lenient:?}"
        );
        assert_eq!(
            score_text(&reply, reference, &STRICT).unwrap().failure,
            Some(Failure::BadFormat),
            "{reply}"
        );
    }
    let natives = [
        (
            native("computer_use", r#""{\"action\": \"wait\"}""#),
            Repair::EncodedArguments,
        ),
        (
            native(
                "computer_use</arg_value>",
                r#"{"<arg_key>action": "wait</arg_value>"}"#,
            ),
            Repair::LeakedTags,
        ),
        (
            native(r#"computer_use({"action": "wait"})"#, "{}"),
            Repair::ToolName,
        ),
    ];
    for (reply, repair) in natives {
        let grade = grade_reply(&reply, wait);
        assert!(
            grade.is_correct() && grade.repairs == [repair],
            "{reply:?}\n{grade:?}"
        );
    }
}

#[test]
fn what_has_no_one_meaning_is_invalid() {
    let replies = [
        "",
        "I would click the Save button at (312, 640).",
        r#"{"action": "left_click"}"#,
        r#"{"action": "left_click", "coordinate": [504]}"#,
        r#"{"action": "left_click", "coordinate": "300+12, 640"}"#,
        r#"{"action": "left_click", "coordinate": ["NaN", "inf"]}"#,
        r#"{"action": "teleport", "coordinate": [312, 640]}"#,
        r#"[{"action": "left_click", "coordinate": [312, 640]}, {"action": "ty"#,
        "pyautogui.click(300 + 12, 640)",
        "pyautogui.click(__import__('os').getpid(), 640)",
        "for _ in range(9):\n    pyautogui.click(312, 640)",
    ];
    for reply in replies {
        assert_eq!(
            grade(reply, CLICK).failure,
            Some(Failure::BadFormat),
            "{reply}"
        );
    }
    assert_eq!(
        grade("I’m sorry, I can’t help with that.", CLICK).failure,
        Some(Failure::Refusal)
    );
}

#[test]
fn text_that_was_cut_off_is_never_completed() {
    let text =
        "<tool_call>\n<function=computer_use>\n<parameter=action>\ntype\n</parameter>\n<parameter=text>\n125".into();
    let reply = Reply {
        text,
        finish: Finish::CutOff,
        ..Reply::default()
    };
    assert_eq!(
        grade_reply(&reply, r#"[{"action": "type", "text": "125"}]"#).failure,
        Some(Failure::CutOff)
    );
}

#[test]
fn each_makers_reasoning_tags_hide_a_draft() {
    for (open, close) in [
        ("[THINK]", "[/THINK]"),
        ("<mm:think>", "</mm:think>"),
        ("", "</seed:think>"),
    ] {
        let reply = format!("{open}Maybe pyautogui.click(9, 9)?{close}\npyautogui.click(312, 640)");
        assert!(grade(&reply, CLICK).is_correct(), "{reply}");
    }
}

#[test]
fn only_the_tagged_call_that_ends_an_unclosed_thought_counts() {
    let (draft, call) = (
        "<tool_call>{\"action\": \"wait\"}</tool_call>",
        format!("<tool_call>{CLICK}</tool_call>"),
    );
    let text = format!("<think>Maybe {draft}, or no.\n{call}");
    assert_eq!(grade(&text, CLICK).repairs, [Repair::Unclosed]);
    assert!(grade(&text, CLICK).is_correct());
    assert!(grade(&format!("<think>{call} Or else"), CLICK).is_invalid());
    let cut_off = Reply {
        text,
        finish: tieout_run::Finish::CutOff,
        ..Reply::default()
    };
    assert!(grade_reply(&cut_off, CLICK).is_invalid());
}

#[test]
fn a_modifier_after_the_letter_makes_no_shortcut() {
    let filter = r#"[{"action": "key", "keys": ["ctrl", "shift", "l"]}]"#;
    assert!(grade("pyautogui.hotkey('shift', 'ctrl', 'l')", filter).is_correct());
    assert!(!grade("pyautogui.hotkey('l', 'ctrl', 'shift')", filter).is_correct());
    assert!(!grade("pyautogui.hotkey('ctrl', 'l', 'shift')", filter).is_correct());
}

#[test]
fn bare_quotes_empty_tags_and_lists_of_keys_are_read() {
    let cases = [
        (
            "Action: type(content='='Q1 Plan'!B2')",
            json!([{"action": "type", "text": "='Q1 Plan'!B2"}]),
        ),
        (
            r"Action: type(content='Year's \'net\'\n')",
            json!([{"action": "type", "text": "Year's 'net'\n"}]),
        ),
        (
            "pyautogui.typewrite(['down', 'up'], 0.1)",
            json!([{"action": "key", "keys": ["down"]}, {"action": "key", "keys": ["up"]}]),
        ),
        (
            "<function=computer_use><parameter=action>key</parameter><parameter=keys></parameter><parameter=text>Return</parameter></function>",
            json!([{"action": "key", "keys": ["enter"]}]),
        ),
    ];
    for (reply, reference) in cases {
        assert!(grade(reply, &reference.to_string()).is_correct(), "{reply}");
    }
}
