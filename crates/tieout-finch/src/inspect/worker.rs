//! The worker's side.

use std::io;
use std::path::{Path, PathBuf};

use tieout_compare::{self as compare, Finding, Graded};
use tieout_run::files::replace_json;
use tieout_run::workers;

use super::pictures::Drawn;
use super::sides::Sides;
use super::{Job, Piece, Question, evidence, view};
use crate::build::assess::{Assessor, Exclusion, Opened};
use crate::build::{SpecialCases, load};
use crate::eval_set::Metadata;
use crate::evidence::{Case, Gallery};
use crate::job_error::JobError;
use crate::quoting::fenced;
use crate::{FileRole, Settings};

/// A task with one output, read and recalculated as it was for its assessment.
struct Open {
    folder: PathBuf,
    assessor: Assessor,
    output: Option<Opened>,
    output_text: String,
    findings: Vec<Finding>,
}

pub(super) fn serve() -> io::Result<()> {
    let mut latest = None;
    workers::serve(move |job: Job| answer(&mut latest, &job).map_err(JobError::new))
}

fn answer(latest: &mut Option<Open>, job: &Job) -> Result<Vec<Piece>, Exclusion> {
    if let Question::View(file, view, options) = &job.question {
        return Ok(view::answer(file, *view, options));
    }
    let open = match latest.take().filter(|open| open.folder == job.folder) {
        Some(open) => open,
        None => Open::new(&job.folder, &job.settings)?,
    };
    if let Question::Illustrate = job.question {
        return open.illustrate(&job.settings).map(|()| Vec::new());
    }
    let sides = latest.insert(open).sides();
    Ok(match &job.question {
        Question::Evidence(checks, limits) => evidence::gather(&sides, checks, *limits),
        Question::Verify(cells) => Vec::from_iter(
            cells
                .iter()
                .find_map(|cell| cell.fault(&sides))
                .map(Piece::Text),
        ),
        Question::Tool(kind, arguments) => match kind.run(&sides, arguments) {
            Ok(seen) => {
                let text = if seen.text.is_empty() {
                    "There is nothing.".into()
                } else {
                    fenced(&seen.text)
                };
                [Piece::Text(text)]
                    .into_iter()
                    .chain(seen.picture.as_ref().map(Piece::picture))
                    .collect()
            }
            Err(miss) => vec![Piece::Text(fenced(&miss.to_string()))],
        },
        Question::Illustrate | Question::View(..) => Vec::new(),
    })
}

impl Open {
    fn new(folder: &Path, settings: &Settings) -> Result<Self, Exclusion> {
        let (metadata, cases) = (Metadata::read(folder)?, &mut SpecialCases::default());
        let assessor = Assessor::open(folder, &metadata, settings, cases)?;
        let (files, output_text) = (
            load::files(folder, &metadata, FileRole::Output, settings, cases)?,
            metadata.output_text(),
        );
        let assessed = assessor.assess(compare::Deliverable {
            files,
            text: output_text.clone(),
        });
        Ok(Self {
            folder: folder.to_owned(),
            assessor,
            output: assessed.output,
            output_text,
            findings: assessed.findings,
        })
    }

    fn sides(&self) -> Sides<'_> {
        Sides {
            output: self.output.as_ref().map_or(&[], Opened::files),
            output_text: &self.output_text,
            ..Sides::of_task(self.assessor.task())
        }
    }

    fn illustrate(self, settings: &Settings) -> Result<(), Exclusion> {
        let (task, mut pictures) = (self.assessor.task(), Vec::new());
        if let Some(output) = self.output {
            let graded: Graded = output.graded(task);
            let case = Case {
                task,
                graded: &graded,
                findings: &self.findings,
                text: &Default::default(),
                settings,
            };
            pictures = case
                .gather(&mut Gallery::default())
                .save_pictures(&self.folder)?;
        }
        Ok(replace_json(
            &Drawn::path(&self.folder),
            &Drawn::new(&self.folder, pictures),
        )?)
    }
}
