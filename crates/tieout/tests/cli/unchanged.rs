//! Snapshots of what the rules say without a key. A vote's journal key hashes its prompt, so a changed byte in a
//! prompt makes every user pay again: accept a new snapshot only for a corrected result.

use serde_json::{Value, json};

use crate::finch_fixtures::{sales, task};
use crate::support::Scratch;

/// The source's formula, if any, then the output's. The reference has `=B#-C#`.
const SMALL_CASES: [(Option<&str>, &str); 7] = [
    (None, "=B#-C#"),
    (None, "=-(C#-B#)"),
    (None, "=B#+C#"),
    (None, "=C#-B#"),
    (None, "=(B#-C#)*1000"),
    (None, "=B#/0"),
    (Some("=B#+C#"), "=B#+C#"),
];

fn with_small_cases() -> Scratch {
    let scratch = Scratch::new();
    let mut tasks = Vec::new();
    for (id, (before, after)) in SMALL_CASES.into_iter().enumerate() {
        let names = [format!("{id}_src_0.xlsx"), format!("{id}_ref_0.xlsx")];
        scratch.write(&format!("data/files/{id}/{}", names[0]), sales(3, before));
        let reference = sales(3, Some("=B#-C#"));
        scratch.write(&format!("data/files/{id}/{}", names[1]), reference);
        scratch.write(&format!("out/agent/{id}.xlsx"), sales(3, Some(after)));
        tasks.push(task(&id.to_string(), &[&names[0]], &[&names[1]], ""));
    }
    scratch.write_tasks(&tasks);
    scratch
}

fn with_demo() -> Scratch {
    let scratch = Scratch::new();
    scratch.run("demo made").exits(0);
    scratch.copy("made/finch/tasks", "data");
    scratch.copy("made/finch/outputs", "out");
    scratch
}

fn names_in(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(scratch.path(folder)).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// What `grade` and `diff` print for each workbook that was handed in.
fn grades_and_diffs(scratch: &Scratch) -> String {
    let mut printed = String::new();
    for model in names_in(scratch, "out") {
        for name in names_in(scratch, &format!("out/{model}")) {
            let Some(id) = name.strip_suffix(".xlsx") else {
                continue;
            };
            let (files, output) = (
                format!("data/files/{id}/{id}"),
                format!("out/{model}/{name}"),
            );
            let (source, reference) =
                (format!("{files}_src_0.xlsx"), format!("{files}_ref_0.xlsx"));
            for line in [
                format!("grade --source {source} --reference {reference} --output {output} --json"),
                format!("diff {source} {output} --json"),
            ] {
                let json = serde_json::from_str(&scratch.run(&line).stdout).unwrap_or(Value::Null);
                printed += &format!("$ {line}\n{}\n", without_versions(json));
            }
        }
    }
    printed
}

/// Times and versions change without any result changing.
fn without_versions(mut json: Value) -> Value {
    match &mut json {
        Value::Object(fields) => {
            for (name, value) in fields {
                *value = match name.as_str() {
                    "time" | "protocol" | "prompt_version" | "dataset" => json!("*"),
                    _ => without_versions(value.take()),
                };
            }
        }
        Value::Array(items) => {
            for item in items {
                *item = without_versions(item.take());
            }
        }
        _ => {}
    }
    json
}

/// Each prompt's text, with its pictures marked, and then each model's verdicts.
fn prompts_and_verdicts(scratch: &Scratch) -> (String, String) {
    scratch
        .run("finch run --dataset-dir data --output-dir out --target-dir set --no-keys")
        .exits(0);
    let (mut prompts, mut verdicts) = (String::new(), String::new());
    for model in names_in(scratch, "out") {
        for line in scratch.json_lines(&format!("set/{model}/content_parts.jsonl")) {
            prompts += &format!("##### {model} {}\n", line["task_id"]);
            for part in line["content_parts"].as_array().unwrap() {
                prompts += &format!("{}\n---\n", part["text"].as_str().unwrap_or("[picture]"));
            }
        }
        let mut saved = without_versions(scratch.json(&format!("set/{model}/verdicts.json")));
        let tasks = saved["tasks"].take();
        verdicts += &format!("{saved}\n");
        for task in tasks.as_array().unwrap() {
            verdicts += &format!("{task}\n");
        }
    }
    (prompts, verdicts)
}

fn assert_unchanged(name: &str, scratch: &Scratch) {
    insta::assert_snapshot!(format!("{name}_grades"), grades_and_diffs(scratch));
    let (prompts, verdicts) = prompts_and_verdicts(scratch);
    insta::assert_snapshot!(format!("{name}_prompts"), prompts);
    insta::assert_snapshot!(format!("{name}_verdicts"), verdicts);
}

#[test]
#[cfg(unix)]
fn the_demo_is_graded_as_ever() {
    assert_unchanged("demo", &with_demo());
}

#[test]
#[cfg(unix)]
fn small_cases_are_graded_as_ever() {
    assert_unchanged("small", &with_small_cases());
}
