//! The tutorial, and the examples that open the manual's pages, print what the pages show.
//!
//! A page's code blocks are followed in order, up to its last `text output` block. An `sh` block is run, a block marked
//! `file=NAME` is saved, and a `text output` block must be what the `sh` block before it printed. `…` stands for any
//! text. Lines of progress and the width of white space do not count.

use std::fs;
use std::path::Path;

use crate::manual::{Block, blocks, docs, shell};
use crate::support::Scratch;

const OUTPUT: &str = "text output";

/// Returns how many outputs it has compared.
fn follow(page: &Path, scratch: &Scratch) -> usize {
    let blocks = blocks(page);
    let Some(last) = blocks.iter().rposition(|block| block.info == OUTPUT) else {
        return 0;
    };
    let (mut printed, mut compared) = (String::new(), 0);
    for Block { info, text } in &blocks[..=last] {
        if info == "sh" {
            // One stream, so that warnings stand where a terminal shows them.
            printed = shell(scratch, &format!("set -e; exec 2>&1\n{text}"))
                .exits(0)
                .stdout;
        } else if let Some((_, name)) = info.split_once(" file=") {
            scratch.write(name, text);
        } else if info == OUTPUT {
            assert!(
                is_shown_as(&printed, text),
                "{} shows\n{text}\nbut the command printed\n{printed}",
                page.display()
            );
            compared += 1;
        }
    }
    compared
}

fn is_shown_as(printed: &str, shown: &str) -> bool {
    let (printed, shown) = (essence(printed), essence(shown));
    let Some((start, rest)) = shown.split_once('…') else {
        return printed == shown;
    };
    let (middle, end) = rest.rsplit_once('…').unwrap_or(("", rest));
    let between = printed
        .strip_prefix(start.trim())
        .and_then(|rest| rest.strip_suffix(end.trim()));
    let mut pieces = middle.split('…').map(str::trim);
    between
        .and_then(|between| pieces.try_fold(between, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

fn essence(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.starts_with(" INFO "));
    lines
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn only_a_gap_or_white_space_may_differ() {
    assert!(is_shown_as("a  1\nb 2\nc 3\nd 4", "a 1\n…\nc …\nd 4"));
    for shown in ["a 1", "a 2 …", "… b 3", "… b … a …"] {
        assert!(!is_shown_as("a 1 b 2", shown), "{shown}");
    }
}

#[test]
fn the_tutorial_prints_what_it_shows() {
    let scratch = Scratch::new();
    assert!(follow(&docs().join("tutorial.md"), &scratch) >= 7);
    assert!(scratch.read("report/leaderboard.md").contains("analyst"));
}

#[test]
fn the_pages_examples_print_what_they_show() {
    let demo = Scratch::new();
    demo.run("demo").exits(0);
    let mut compared = 0;
    for entry in fs::read_dir(docs()).unwrap() {
        let page = entry.unwrap().path();
        if page.is_file() && !page.ends_with("tutorial.md") {
            let scratch = Scratch::new();
            for folder in ["tieout-demo/finch", "tieout-demo/gym"] {
                scratch.copy(demo.path(folder), folder);
            }
            compared += follow(&page, &scratch);
        }
    }
    assert!(compared >= 10, "{compared}");
}
