//! `tieout demo`: makes small tasks and made-up answers, and runs the real commands on them.

mod finch_tasks;
mod gym_steps;
mod recording;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::Style;
use anyhow::{Result, bail};
use clap::Parser;
use tieout_run::files::replace;

use crate::{Cli, Ending, dispatch};

/// Marks a folder as the demo's own, which a second demo may write over.
const NOTICE: &str = "made-up.txt";
const MADE_UP: &str =
    "The tasks, answers and labels of this demo are made up, and no model was called.";

/// What each step shows, and its command. A word that starts with `@` is a path in the demo's folder.
const STEPS: [(&str, &str); 12] = [
    (
        "An answer key for each Finch task, derived from its instruction and its reference",
        "finch keys --dataset-dir @finch/tasks",
    ),
    (
        "Finch: five tasks and three agents, judged by the rules",
        "finch run --dataset-dir @finch/tasks --output-dir @finch/outputs --target-dir @finch/eval_set",
    ),
    (
        "What one agent changed in the budget",
        "diff @finch/tasks/files/2/2_src_0.xlsx @finch/outputs/hasty/2.xlsx",
    ),
    (
        "What the key makes of it: what was asked, and what is met",
        "grade --source @finch/tasks/files/2/2_src_0.xlsx --reference @finch/tasks/files/2/2_ref_0.xlsx \
         --output @finch/outputs/hasty/2.xlsx --key @finch/tasks/keys/2.json",
    ),
    (
        "Why its cash-flow forecast fails: one cause, and the cells downstream of it",
        "grade --source @finch/tasks/files/3/3_src_0.xlsx --reference @finch/tasks/files/3/3_ref_0.xlsx \
         --output @finch/outputs/hasty/3.xlsx",
    ),
    (
        "A sheet and its chart, drawn without Excel",
        "render @finch/tasks/files/2/2_ref_0.xlsx --out @pictures",
    ),
    (
        "The verdicts beside made-up labels",
        "finch agreement @finch/eval_set --labels @finch/labels.csv",
    ),
    (
        "Whether the tasks can be trusted",
        "finch audit --dataset-dir @finch/tasks",
    ),
    (
        "FinanceGym: the steps of twelve invoice entries, and three agents' next actions",
        "gym score @gym/data --predictions @gym/careful.jsonl @gym/hasty.jsonl @gym/idle.jsonl --output-dir @gym/run",
    ),
    (
        "Whether the steps can be trusted, and what guessing earns",
        "gym audit @gym/data",
    ),
    (
        "A new dataset from two recordings, one of which holds a card number",
        "gym pack @gym/recordings --out @gym/pack",
    ),
    (
        "The leaderboard, and a report that explains every score",
        "report @finch/eval_set @gym/run --out @report",
    ),
];

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Try everything on made-up tasks and answers, with no key or network
    #[command(after_help = "Example:\n  tieout demo")]
    Demo {
        /// Where its files go
        #[arg(default_value = "tieout-demo")]
        dir: PathBuf,
    },
}

impl Command {
    pub(crate) fn run(self) -> Result<Ending> {
        let Self::Demo { dir } = self;
        let is_taken = ["finch", "gym", "pictures", "report"]
            .iter()
            .any(|name| dir.join(name).exists());
        if is_taken && !dir.join(NOTICE).exists() {
            bail!(
                "{} holds files that the demo would write over; name another folder",
                dir.display()
            );
        }
        replace(&dir.join(NOTICE), format!("{MADE_UP}\n"))?;
        finch_tasks::write(&dir.join("finch"))?;
        gym_steps::write(&dir.join("gym"))?;
        recording::write(&dir.join("gym").join("recordings"))?;
        writeln!(io::stdout(), "{MADE_UP}")?;
        let bold = Style::new().bold();
        for (title, command) in STEPS {
            let word = |word: &str| {
                word.strip_prefix('@')
                    .map_or(word.into(), |path| dir.join(path).into_os_string())
            };
            let words: Vec<OsString> = ["tieout"]
                .into_iter()
                .chain(command.split_whitespace())
                .map(word)
                .collect();
            writeln!(
                anstream::stdout(),
                "\n{bold}{title}{bold:#}\n$ {}",
                words.join(" ".as_ref()).display()
            )?;
            dispatch(Cli::try_parse_from(words)?.command)?;
        }
        writeln!(io::stdout(), "\nAll the files are in {}.", dir.display())?;
        Ok(Ending::Done)
    }
}
