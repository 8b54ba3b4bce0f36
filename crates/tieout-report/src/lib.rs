//! Leaderboards, their exports, and all HTML.
//!
//! ```
//! use tieout_report::{Inputs, write_report};
//!
//! # let gym_run = concat!(env!("CARGO_MANIFEST_DIR"), "/../tieout/tests/stored/gym_run");
//! // The folder that `tieout gym eval` wrote.
//! let inputs = Inputs { runs: &[gym_run.into()], labels: None, data: &[] };
//! let out = tempfile::tempdir()?;
//! let leaderboard = write_report(&inputs, out.path())?;
//! assert_eq!(leaderboard.rankings[0].models[0].score, Some(0.5));
//! assert!(out.path().join("index.html").is_file());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`write_report`] reads Finch eval sets and gym runs. Those that can be compared form a board: items by models, in
//! a shape that knows neither benchmark. A [`Ranking`] is computed from each board, and the exports and the static
//! site are written from the [`Leaderboard`]. The same records give the same bytes.
//!
//! [`write_demonstrations`] writes the page for stepping through recordings, in the same style.

mod attempts;
mod board;
mod export;
mod finch;
mod gym;
mod leaderboard;
mod ranking;
mod site;
mod targets;

use std::path::{Path, PathBuf};

pub use attempts::AtK;
pub use leaderboard::Leaderboard;
pub use ranking::{Ranking, Standing};
pub use site::write_demonstrations;
pub use targets::TargetStanding;
use tieout_finch::{Inspector, Labels};
use tieout_gym::{Dataset, Run};
pub use tieout_run::Error;
use tieout_run::{FolderLock, files};

/// What a report is made from.
pub struct Inputs<'a> {
    /// Gym runs, Finch eval sets, or single models' folders in them.
    pub runs: &'a [PathBuf],
    /// People's verdicts on Finch tasks.
    pub labels: Option<&'a Path>,
    /// The gym's dataset, if it is no longer where the runs found it.
    pub data: &'a [PathBuf],
}

/// [`write_report_with`], with only the pictures that the eval sets' builds made.
pub fn write_report(inputs: &Inputs, out: &Path) -> Result<Leaderboard, Error> {
    write_report_with(inputs, out, None)
}

/// `inspector` draws the tasks that were built without prompts.
pub fn write_report_with(
    inputs: &Inputs,
    out: &Path,
    inspector: Option<&Inspector>,
) -> Result<Leaderboard, Error> {
    let (mut eval_sets, mut runs, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    for path in inputs.runs {
        let place = path.canonicalize().map_err(Error::io("read", path))?;
        if seen.contains(&place) {
            continue;
        } else if Run::exists(path) {
            runs.push(Run::load(path)?);
        } else if tieout_finch::is_eval_set(path) {
            eval_sets.extend(tieout_finch::load_scorecards(path)?);
        } else {
            return Err(Error::file(
                path,
                "this is neither a gym run nor a judged Finch eval set",
            ));
        }
        seen.push(place);
    }
    let labels = inputs
        .labels
        .map(|path| Labels::read(path, &eval_sets))
        .transpose()?
        .unwrap_or_default();
    let data = (!inputs.data.is_empty())
        .then(|| Dataset::find(inputs.data))
        .transpose()?;
    let data_files = runs
        .iter()
        .flat_map(|run| &run.manifest.files)
        .filter_map(|file| file.parent());
    let _lock = FolderLock::take(out)?;
    files::refuse_later_format(&out.join("leaderboard.json"))?;
    let mut site = site::Site::new(
        out,
        inputs.runs.iter().map(PathBuf::as_path).chain(data_files),
    );
    if let Some(inspector) = inspector {
        eval_sets
            .iter_mut()
            .for_each(|card| inspector.illustrate(card));
    }
    let mut warnings = finch::label_warnings(&labels);
    let mut boards = finch::boards(&eval_sets, &labels, &mut site)?;
    boards.extend(gym::boards(&runs, data.as_ref(), &mut site, &mut warnings)?);
    let leaderboard = Leaderboard::new(&boards, warnings, |text| site.scrub(text));
    export::write(&leaderboard, &boards, out)?;
    site.finish_report(&leaderboard, &boards)?;
    Ok(leaderboard)
}
