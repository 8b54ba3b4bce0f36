//! `tieout grade`: one output against its reference, by the rules alone.

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::Context;
use rayon::prelude::*;
use tieout_compare::{Content, Deliverable, Effect, File, Grade, Tally, Task, Verdict};
use tieout_finch::read_key;
use tieout_key::{KeyedGrade, KeyedTask, Status};
use tracing::warn;

use super::{coloured_output, load, print_json, printable};
use crate::Ending;

const FINDINGS_PRINTED: usize = 50;
const FINDINGS_OF_A_CHECK: usize = 4;

/// Grade an output against a reference by the rules, with no model
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tieout grade --source task.xlsx --reference answer.xlsx --output agent.xlsx"
)]
pub(crate) struct Args {
    /// The right answer's files
    #[arg(long, value_name = "FILE", num_args = 1.., required_unless_present = "reference_text")]
    reference: Vec<PathBuf>,
    /// The agent's files
    #[arg(long, value_name = "FILE", num_args = 0..)]
    output: Vec<PathBuf>,
    /// The files that the agent was given. Without them, all of the reference is required
    #[arg(long, value_name = "FILE", num_args = 1..)]
    source: Vec<PathBuf>,
    /// The right answer in words
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reference_text: Option<String>,
    /// The agent's answer in words
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    output_text: Option<String>,
    /// The task's answer key. With it, only what the task asks counts
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// What the agent was told, from which a key is derived
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        conflicts_with = "key"
    )]
    instruction: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        // An agent that wrote no file has failed; that is a result, not an error of this command.
        let (written, absent): (Vec<PathBuf>, Vec<PathBuf>) =
            self.output.into_iter().partition(|path| path.exists());
        absent.iter().for_each(|path| {
            warn!(
                "{} does not exist, and counts as not handed in",
                path.display()
            )
        });
        let (sources, (references, outputs)) = rayon::join(
            || load_all(&self.source),
            || rayon::join(|| load_all(&self.reference), || load_all(&written)),
        );
        let sources = sources?;
        for source in &sources {
            if let Content::Unreadable { reason, .. } = &source.content {
                warn!("the source {} is left out: {reason}", source.name);
            }
        }
        let task = Task::new(
            sources,
            Deliverable {
                files: references?,
                text: self.reference_text.unwrap_or_default(),
            },
        )?;
        let output = Deliverable {
            files: outputs?,
            text: self.output_text.unwrap_or_default(),
        };
        let keyed = match (&self.key, &self.instruction) {
            (Some(path), _) => {
                KeyedTask::new(task, read_key(path)?).with_context(|| path.display().to_string())?
            }
            (None, Some(instruction)) => KeyedTask::derive(task, instruction, &[]),
            (None, None) => {
                let grade = task.grade(output).grade;
                if self.json {
                    print_json(&grade)
                } else {
                    print(&grade)
                }?;
                return Ok(Ending::Done);
            }
        };
        for problem in keyed.failed_by_reference() {
            warn!("{problem}; correct the key before you trust this grade");
        }
        let grade = keyed.grade(output);
        if self.json {
            print_json(&grade)
        } else {
            print_checklist(&grade)
        }?;
        Ok(Ending::Done)
    }
}

fn load_all(paths: &[PathBuf]) -> anyhow::Result<Vec<File>> {
    paths
        .par_iter()
        .map(|path| load(path))
        .collect::<anyhow::Result<Vec<File>>>()
}

fn style_of(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Fail => AnsiColor::Red,
        Verdict::Review => AnsiColor::Yellow,
    };
    colour.on_default()
}

fn print_checklist(
    KeyedGrade {
        grade, checklist, ..
    }: &KeyedGrade,
) -> io::Result<()> {
    let mut out = coloured_output();
    let style = style_of(grade.verdict).bold();
    write!(
        out,
        "{style}{}{style:#}: credit {:.2}",
        grade.verdict, checklist.credit
    )?;
    if checklist.credit_high > checklist.credit {
        write!(
            out,
            ", and {:.2} if the undecided checks are met",
            checklist.credit_high
        )?;
    }
    writeln!(out)?;
    for check in &checklist.checks {
        let style = style_of(match check.status {
            Status::Undecided => Verdict::Review,
            _ if check.is_against() => Verdict::Fail,
            _ => Verdict::Pass,
        });
        let optional = if check.required || checklist.pass_at.is_some() {
            ""
        } else {
            " (not required)"
        };
        writeln!(
            out,
            "  {style}{:<10}{style:#}{}{optional}",
            check.status,
            printable(&check.asks)
        )?;
        for finding in check.findings.iter().take(FINDINGS_OF_A_CHECK) {
            writeln!(out, "{:14}{}", "", printable(finding))?;
        }
        if let Some(more @ 1..) = check.findings.len().checked_sub(FINDINGS_OF_A_CHECK) {
            writeln!(out, "{:14}and {more} more; --json lists them", "")?;
        }
    }
    out.flush()
}

fn print(grade: &Grade) -> io::Result<()> {
    let mut out = coloured_output();
    let style = style_of(grade.verdict).bold();
    let Tally {
        required,
        fixed,
        damaged,
        extra,
    } = grade.tally;
    writeln!(
        out,
        "{style}{}{style:#}: {fixed} of {required} required values right, {damaged} damaged, {extra} extra",
        grade.verdict
    )?;
    for finding in grade.findings.iter().take(FINDINGS_PRINTED) {
        let style = match finding.effect {
            Effect::Fail => AnsiColor::Red.on_default(),
            Effect::Review => AnsiColor::Yellow.on_default(),
            Effect::Note => Style::new().dimmed(),
        };
        writeln!(
            out,
            "  {style}{:<7}{style:#}{}",
            finding.effect,
            printable(finding)
        )?;
    }
    if let Some(more @ 1..) = grade.findings.len().checked_sub(FINDINGS_PRINTED) {
        writeln!(out, "  and {more} more; --json lists them")?;
    }
    out.flush()
}
