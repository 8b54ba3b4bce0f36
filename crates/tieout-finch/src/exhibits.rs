//! What a person is shown of a judged task, read back from its folder.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tieout_compare::FindingKind;
use tieout_document::{Document, Kind};
use tieout_key::Checklist;
use tieout_run::{Image, Part, ToolUse, digest};

use crate::build::Evidence;
use crate::build::assess::saved_finding;
use crate::disk::hash_file;
use crate::eval_set::{FileRole, Metadata, Share};
use crate::evidence::{Cut, describe_cut};
use crate::quoting::shortened;
use crate::tasks::is_plain_name;
use crate::{Exhibit, Hearing, Inspector, SavedFinding, Scorecard, TaskResult, Vote};

const LONGEST_TEXT: usize = 100_000;
const LARGEST_TEXT_FILE: u64 = 20 << 20;

fn task_folder(model_folder: &Path, task_id: &str) -> Option<PathBuf> {
    is_plain_name(task_id).then(|| model_folder.join(task_id))
}

impl Inspector {
    /// Gives pictures to the tasks that were assessed without prompts. They are drawn once, and kept in the eval set.
    pub fn illustrate(&self, card: &mut Scorecard) {
        let tasks = card.results.tasks.iter_mut();
        let bare: Vec<&mut TaskResult> = tasks
            .filter(|task| lacks_pictures(task) && is_plain_name(&task.id))
            .collect();
        let folders: Vec<PathBuf> = bare.iter().map(|task| card.folder.join(&task.id)).collect();
        for (task, drawn) in bare.into_iter().zip(self.pictures(&folders)) {
            match drawn {
                Ok(pictures) => task.brief.pictures = pictures,
                Err(problem) => task
                    .brief
                    .gaps
                    .push(format!("No picture could be drawn: {problem}")),
            }
        }
    }
}

/// A task with a prompt has had its pictures drawn.
fn lacks_pictures(task: &TaskResult) -> bool {
    let brief = &task.brief;
    brief.ruling.has_evidence() && brief.shown.is_empty() && brief.pictures.is_empty()
}

/// Names an output by its content alone. It starts with a letter, so that no spreadsheet takes it for a number.
/// `None` if the task's folder is gone.
pub fn output_hash(model_folder: &Path, task_id: &str) -> Option<String> {
    let folder = task_folder(model_folder, task_id)?;
    let metadata = Metadata::read(&folder).ok()?;
    let mut files: Vec<_> = metadata
        .files(FileRole::Output)
        .iter()
        .map(|name| hash_file(&folder.join(name)))
        .collect();
    files.sort();
    Some(format!(
        "h{:.20}",
        digest(&json!([files, metadata.output_text()]))
    ))
}

/// The content of a side's Markdown and other text files, of which there is no picture.
pub fn text_files(model_folder: &Path, task_id: &str, side: FileRole) -> Vec<String> {
    let Some(folder) = task_folder(model_folder, task_id) else {
        return Vec::new();
    };
    let names = Metadata::read(&folder)
        .map(|metadata| metadata.files(side))
        .unwrap_or_default();
    let documents = names
        .iter()
        .filter(|name| !tieout_workbook::is_workbook_name(name));
    documents
        .filter_map(|name| read_text(&folder.join(name)))
        .collect()
}

/// No parser of a binary format runs here, outside the workers.
fn read_text(path: &Path) -> Option<String> {
    path.symlink_metadata()
        .ok()
        .filter(|file| file.is_file() && file.len() <= LARGEST_TEXT_FILE)?;
    let bytes = fs::read(path)
        .ok()
        .filter(|bytes| !bytes.starts_with(b"%PDF"))?;
    let document = Document::open_text(Kind::Text, &bytes).ok()?;
    Some(shortened(document.text(), LONGEST_TEXT))
}

/// Each check's findings, in the words of a brief's.
pub fn worded_findings(
    model_folder: &Path,
    task_id: &str,
    checklist: &Checklist,
) -> Vec<Vec<SavedFinding>> {
    let metadata =
        task_folder(model_folder, task_id).and_then(|folder| Metadata::read(&folder).ok());
    let names_files = metadata.is_some_and(|metadata| metadata.has_several_files());
    let checks = checklist.checks.iter().map(|check| {
        // That a criterion needs a ruling goes without saying.
        let telling = check.findings.iter().filter(|finding| {
            (check.kind, finding.kind) != (tieout_key::Kind::Criterion, FindingKind::NotCompared)
        });
        telling
            .map(|finding| saved_finding(finding, names_files))
            .collect()
    });
    checks.collect()
}

/// One prompt that a judge was sent.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Sent {
    /// Those that rest on it, such as `j, vote 1`.
    pub votes: Vec<String>,
    /// Each time that it was made smaller, and why.
    pub cuts: Vec<String>,
    pub shares: Vec<Share>,
    /// Empty if the task's folder does not hold the prompt.
    #[serde(skip)]
    pub parts: Vec<Part>,
    pub uses: Vec<ToolUse>,
}

/// The different prompts behind a task's votes. A provider may have made one judge's smaller, and not another's.
pub fn prompts_sent(model_folder: &Path, task: &TaskResult) -> Vec<Sent> {
    let mut groups: Vec<Vec<&Vote>> = Vec::new();
    for vote in task.votes.iter().filter(|vote| vote.verdict.is_some()) {
        match groups
            .iter_mut()
            .find(|group| group[0].shrunk == vote.shrunk)
        {
            Some(group) => group.push(vote),
            None => groups.push(vec![vote]),
        }
    }
    let sent = groups.iter().map(|votes| {
        let shrunk = votes[0].shrunk.as_ref();
        let shares = shrunk.and_then(|shrunk| serde_json::from_value(shrunk["shown"].clone()).ok());
        Sent {
            votes: votes
                .iter()
                .map(|vote| format!("{}, vote {}", vote.judge, vote.number + 1))
                .collect(),
            cuts: cuts(votes[0])
                .iter()
                .map(|cut| describe_cut(cut.limits, &cut.because))
                .collect(),
            shares: shares.unwrap_or_else(|| task.brief.shown.clone()),
            parts: parts(model_folder, task, votes[0]).unwrap_or_default(),
            uses: Vec::new(),
        }
    });
    sent.collect()
}

/// The first release recorded only the last cut, in place of the list.
fn cuts(vote: &Vote) -> Vec<Cut> {
    let Some(shrunk) = &vote.shrunk else {
        return Vec::new();
    };
    let all = shrunk["cuts"]
        .as_array()
        .map_or(std::slice::from_ref(shrunk), Vec::as_slice);
    all.iter()
        .filter_map(|cut| Cut::deserialize(cut).ok())
        .collect()
}

/// The prompts of a task's hearings. Votes that were sent the same, and looked at the same, share one.
pub fn prompts_heard(model_folder: &Path, task_id: &str, hearings: &[Hearing]) -> Vec<Sent> {
    let mut groups: Vec<Vec<&Hearing>> = Vec::new();
    for hearing in hearings.iter().filter(|hearing| !hearing.prompt.is_empty()) {
        match groups
            .iter_mut()
            .find(|group| (&group[0].prompt, &group[0].uses) == (&hearing.prompt, &hearing.uses))
        {
            Some(group) => group.push(hearing),
            None => groups.push(vec![hearing]),
        }
    }
    let sent = groups.iter().map(|group| Sent {
        votes: group
            .iter()
            .map(|hearing| format!("{}, vote {}", hearing.judge, hearing.number + 1))
            .collect(),
        cuts: group[0].cuts.clone(),
        shares: Vec::new(),
        parts: group[0]
            .prompt
            .iter()
            .map(|exhibit| part(model_folder, task_id, exhibit))
            .collect(),
        uses: group[0].uses.clone(),
    });
    sent.collect()
}

fn part(model_folder: &Path, task_id: &str, exhibit: &Exhibit) -> Part {
    match exhibit {
        Exhibit::Text(text) => Part::Text(text.clone()),
        Exhibit::Picture(path) => {
            // An eval set from elsewhere may name any path.
            let is_inside = path
                .components()
                .all(|step| matches!(step, Component::Normal(_)));
            match task_folder(model_folder, task_id) {
                Some(folder) if is_inside && let Ok(bytes) = fs::read(folder.join(path)) => {
                    Part::Image(Image::new(bytes))
                }
                _ => Part::Text("(A picture, which the task's folder no longer holds.)".into()),
            }
        }
    }
}

/// The saved draft, cut as it was for this vote.
fn parts(model_folder: &Path, task: &TaskResult, vote: &Vote) -> Option<Vec<Part>> {
    let folder = task_folder(model_folder, &task.id)?;
    let Evidence {
        brief, mut draft, ..
    } = Evidence::read(&folder).ok()?;
    let judged = &task.brief;
    if (
        &brief.prompt_version,
        &brief.shown,
        &brief.findings,
        &brief.task,
    ) != (
        &judged.prompt_version,
        &judged.shown,
        &judged.findings,
        &judged.task,
    ) {
        return None;
    }
    let is_listed = vote
        .shrunk
        .as_ref()
        .is_some_and(|shrunk| shrunk["cuts"].is_array());
    for cut in cuts(vote) {
        if is_listed {
            draft.fit(cut.limits);
        }
        while draft.limits != cut.limits {
            draft = draft.halved()?;
        }
    }
    draft.parts(&folder).ok()
}
