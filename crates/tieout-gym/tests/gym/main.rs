//! The scoring protocol and the parquet files, through the public interface.

mod forms;
mod matching;
mod parquet;
mod properties;
mod targets;

use tieout_gym::{Grade, Rules, score_text};

const CLICK: &str = r#"[{"action": "left_click", "coordinate": [312, 640]}]"#;

#[track_caller]
fn grade(reply: &str, reference: &str) -> Grade {
    score_text(reply, reference, &Rules::default()).unwrap()
}
