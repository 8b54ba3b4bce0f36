//! `tieout gym targets`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use tieout_gym::{
    Author, Dataset, Disputes, Reference, Rulings, Run, Step, TargetedReference, Targets,
};

use crate::Ending;
use crate::calls::{CallArgs, Calls};

/// The rest are in the judge's journal.
const DOUBTS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Parquet files, folders or quoted patterns
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The targets file, with a JSON line for each row; the lines that it has already are kept
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// A run whose wrong replies the judge looks at
    #[arg(long, value_name = "DIR", requires = "model")]
    run: Option<PathBuf>,
    /// The judge, which must be able to see pictures
    #[arg(long, requires = "run")]
    model: Option<String>,
    #[command(flatten)]
    calls: CallArgs,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let dataset = Dataset::find(&self.data)?;
        // A wrong folder or a missing key should show before the screenshots are read.
        let judging = match (&self.run, &self.model) {
            (Some(folder), Some(model)) => Some((
                Run::load(folder)?,
                self.calls.start(std::slice::from_ref(model))?,
            )),
            _ => None,
        };
        let (mut targets, steps) = self.find(&dataset)?;
        let mut ending = Ending::Done;
        if let Some((run, calls)) = judging {
            let disputes = Disputes::new(&run, &steps, &targets)?;
            let rulings = judge(&disputes, &dataset, &run, &calls)?;
            if calls.dry_run {
                return Ok(Ending::Done);
            }
            rulings.apply(&mut targets);
            print_rulings(&disputes, &rulings)?;
            if rulings.unanswered > 0 {
                ending = Ending::Incomplete;
            }
        }
        if !self.calls.dry_run {
            targets.write(&self.out)?;
        }
        print_targets(&targets, &steps, &self.out)?;
        Ok(ending)
    }

    fn find(&self, dataset: &Dataset) -> Result<(Targets, Vec<Step>)> {
        let mut targets = Targets::default();
        if self.out.exists() {
            targets = Targets::read(&self.out)?;
        }
        let kept = targets.lines().len();
        let progress = ProgressBar::new_spinner().with_message("reading screenshots");
        let steps = targets.find(dataset, || progress.inc(1))?;
        progress.finish_and_clear();
        let foreign = targets.lines().len() - steps.len();
        if steps.is_empty() {
            bail!("the dataset has no rows");
        } else if kept > 0 && foreign == kept {
            bail!(
                "{} holds the targets of other rows; name another file with --out",
                self.out.display()
            );
        } else if foreign > 0 {
            tracing::warn!("{foreign} lines are for rows that this data lacks; they are kept");
        }
        Ok((targets, steps))
    }
}

fn judge(disputes: &Disputes, dataset: &Dataset, run: &Run, calls: &Calls) -> Result<Rulings> {
    let [model] = &calls.models[..] else {
        return Err(super::wrong_usage("--model takes one judge"));
    };
    let session = &calls.session;
    let journal = session.open(&run.judge_journal_path(), &calls.models)?;
    let progress = calls.progress(disputes.steps());
    let rulings = session.in_rounds(&[&journal], &calls.models, || {
        progress.restart();
        disputes.ask(dataset, (session, &journal), model, || progress.advance())
    });
    drop(progress);
    let rulings = rulings?;
    calls.finish()?;
    Ok(rulings)
}

fn print_rulings(disputes: &Disputes, rulings: &Rulings) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(
        out,
        "The judge saw {} steps: {} same control, {} equally good, {} not accepted, {} unanswered",
        disputes.steps(),
        rulings.same_control,
        rulings.equally_good,
        rulings.rejected,
        rulings.unanswered
    )?;
    if !rulings.doubted_rows.is_empty() {
        let rows = rulings.doubted_rows.iter().take(DOUBTS_SHOWN);
        writeln!(
            out,
            "It prefers a reply to the reference at {} steps, which a person should look at: {}",
            rulings.doubted_rows.len(),
            rows.map(usize::to_string).collect::<Vec<_>>().join(", ")
        )?;
    }
    if rulings.unanswered > 0 {
        tracing::warn!("the same command asks the unanswered questions again");
    }
    Ok(())
}

fn print_targets(targets: &Targets, steps: &[Step], path: &Path) -> io::Result<()> {
    let known: Vec<bool> = (steps.iter())
        .filter_map(|step| {
            let reference = Reference::parse(&step.reference).ok()?;
            TargetedReference::new(reference, targets.get(step)).is_known()
        })
        .collect();
    let lines = targets.lines();
    let [by_model, by_person] = [Author::Model, Author::Person]
        .map(|author| lines.iter().filter(|target| target.by == author).count());
    writeln!(
        io::stdout(),
        "{} rows, of which {} point at the screen and {} have a box; {by_model} lines by a model, {by_person} by a person\n\
         targets={}; {}",
        steps.len(),
        known.len(),
        known.iter().filter(|is_known| **is_known).count(),
        targets.hash(),
        path.display()
    )
}
