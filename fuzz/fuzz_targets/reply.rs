//! Any text, as a reply or as a reference, gives a finite score or an error.

#![no_main]

use tieout_gym::{Rules, score_text};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let rules = Rules::default();
    for reference in [
        r#"[{"action": "left_click", "coordinate": [312, 640]}]"#,
        text,
    ] {
        if let Ok(grade) = score_text(text, reference, &rules) {
            assert!((0.0..=1.0).contains(&grade.shaped(&rules)));
        }
    }
});
