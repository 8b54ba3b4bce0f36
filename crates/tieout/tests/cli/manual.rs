//! The commands in the manual and in `--help` work as they are written.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Ran, Scratch};

/// The names that the manual uses for the reader's own files, and the demo's files that stand in for them.
const STAND_INS: [(&str, &str); 9] = [
    ("Finch", "finch/tasks"),
    ("my_tasks", "finch/tasks"),
    ("outputs", "finch/outputs"),
    ("labels.csv", "finch/labels.csv"),
    ("budget.xlsx", "finch/tasks/files/2/2_ref_0.xlsx"),
    ("FinanceGym/data", "gym/data"),
    ("data", "gym/data"),
    ("my-model.jsonl", "gym/careful.jsonl"),
    ("recordings", "gym/recordings"),
];
const BLANK_PDF: &str = "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n\
    2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj\n\
    trailer<</Root 1 0 R>>";

/// A fenced block of code in a page.
pub(crate) struct Block {
    /// What follows its opening fence, such as `sh`.
    pub(crate) info: String,
    pub(crate) text: String,
}

pub(crate) fn docs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs")
}

pub(crate) fn blocks(page: &Path) -> Vec<Block> {
    let page = fs::read_to_string(page).unwrap();
    let fenced = page.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.split_once('\n'))
        .map(|(info, text)| Block {
            info: info.into(),
            text: text.into(),
        })
        .collect()
}

pub(crate) fn shell(scratch: &Scratch, line: &str) -> Ran {
    println!("{line}");
    let script = format!("tieout() {{ \"$TIEOUT\" \"$@\"; }}; SLURM_ARRAY_TASK_ID=0; {line}");
    Ran::of(
        scratch
            .program("sh")
            .args(["-c", &script])
            .env("TIEOUT", env!("CARGO_BIN_EXE_tieout")),
    )
}

/// The lines that start with `tieout`, without their comments.
fn commands(text: &str) -> Vec<String> {
    let joined = text.replace("\\\n", " ");
    let lines = joined
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with("tieout "));
    lines
        .map(|line| line.split(" # ").next().unwrap().to_owned())
        .collect()
}

fn needs_more_than_the_demo(line: &str) -> bool {
    !line.contains("--dry-run")
        && [
            "gym eval",
            "gym record",
            "fetch",
            "import ",
            "--model ",
            "--solve-with ",
        ]
        .iter()
        .any(|word| line.contains(word))
}

#[test]
fn offline_commands_run_and_the_others_have_valid_flags() {
    let scratch = Scratch::new();
    scratch.run("demo").exits(0).says("made up");
    STAND_INS
        .iter()
        .for_each(|(name, file)| scratch.copy(format!("tieout-demo/{file}"), name));
    scratch.write("statement.pdf", BLANK_PDF);
    for shard in 0..2 {
        let places =
            format!("--dataset-dir Finch --output-dir outputs --target-dir shards/{shard}");
        scratch
            .run(&format!("finch run {places} --shard {shard}/2"))
            .exits(0);
    }
    let mut pages: Vec<_> = fs::read_dir(docs())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    pages.sort();
    pages.push(docs().join("../README.md"));
    // The tutorial makes its own files, and has its own test.
    pages.retain(|page| page.is_file() && !page.ends_with("tutorial.md"));
    let lines: Vec<String> = pages
        .iter()
        .flat_map(|page| blocks(page))
        .flat_map(|block| commands(&block.text))
        .collect();
    assert!(lines.len() > 30, "{lines:?}");
    for line in lines {
        shell(
            &scratch,
            &if needs_more_than_the_demo(&line) {
                format!("{line} --help")
            } else {
                line
            },
        )
        .exits(0);
    }
}

#[test]
fn every_help_has_an_example_with_valid_flags() {
    let (scratch, mut waiting, mut seen) = (Scratch::new(), vec![String::new()], 0);
    while let Some(command) = waiting.pop() {
        let help = scratch.run(&format!("{command} --help")).exits(0).stdout;
        let (_, example) = help
            .split_once("\nExample")
            .unwrap_or_else(|| panic!("`{command}` has no example"));
        let examples = commands(example);
        assert!(
            examples
                .iter()
                .any(|line| line.starts_with(&format!("tieout{command}"))),
            "{help}"
        );
        examples
            .iter()
            .for_each(|line| drop(shell(&scratch, &format!("{line} --help")).exits(0)));
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let names = listed
            .filter_map(|line| line[2..].split(' ').next())
            .filter(|name| !matches!(*name, "" | "help"));
        waiting.extend(names.map(|name| format!("{command} {name}")));
        seen += 1;
    }
    assert!(seen > 20);
}
