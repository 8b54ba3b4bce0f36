//! No reply can crash the scorer, or earn what it should not.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use tieout_gym::Rules;

use crate::{CLICK, grade};

const PIECES: [&str; 40] = [
    "<tool_call>",
    "</tool_call>",
    "<function=",
    "<parameter=",
    "</parameter>",
    ">",
    "<arg_key>",
    "<arg_value>",
    "<think>",
    "</think>",
    "<|begin_of_box|>",
    "Action:",
    "Thought:",
    "pyautogui.",
    "click(",
    "press(",
    "computer_use",
    ")",
    "{",
    "}",
    "[",
    "]",
    "\"action\"",
    "\"left_click\"",
    "\"arguments\"",
    "\"keys\"",
    ":",
    ",",
    "=",
    "'",
    "\"",
    "\\",
    "\\u",
    "d83d",
    "é",
    "\n",
    "#",
    "312",
    "1e999",
    "x",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_mix_of_markup_gets_a_finite_score(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..30)) {
        let shaped = grade(&pieces.concat(), CLICK).shaped(&Rules::default());
        prop_assert!((0.0..=1.0).contains(&shaped));
    }

    #[test]
    fn typed_text_matches_itself_and_nothing_longer(text in "[ -~é€😀]{1,30}") {
        let typing = |text: &str| json!([{"action": "type", "text": text}]).to_string();
        let longer = typing(&format!("{text}0"));
        prop_assert!(grade(&typing(&text), &typing(&text)).is_correct());
        prop_assert!(!grade(&longer, &typing(&text)).is_correct());
    }
}

#[test]
fn deep_and_long_replies_are_invalid_and_do_no_harm() {
    for piece in [
        "[",
        "{",
        "{\"action\":",
        "click(",
        "<tool_call>",
        "\"",
        "[\"",
        "for ",
    ] {
        assert!(grade(&piece.repeat(100_000), CLICK).is_invalid(), "{piece}");
    }
}
