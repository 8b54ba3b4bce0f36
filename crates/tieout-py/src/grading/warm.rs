//! The tasks that a worker has prepared, kept by the content of their sources, references and keys.

use std::collections::VecDeque;

use tieout_compare::{Deliverable, File, Task};
use tieout_key::{AnswerKey, KeyedTask};

use super::job::{GivenFile, GivenKey, Job, RawFile, Unusable};

/// Roughly what a prepared task holds for each cell of its files: the cell, its alignment and its part in the key.
const BYTES_A_CELL: usize = 120;

/// The last used comes first.
#[derive(Default)]
pub(super) struct WarmTasks(VecDeque<WarmTask>);

struct WarmTask {
    hash: blake3::Hash,
    bytes: usize,
    task: Prepared,
}

/// A task, ready for its outputs.
enum Prepared {
    Keyed(Box<KeyedTask>),
    Plain(Task),
}

/// All that makes a task, read but not yet parsed.
struct RawTask<'a> {
    job: &'a Job,
    key: Option<AnswerKey>,
    sources: Vec<RawFile<'a>>,
    references: Vec<RawFile<'a>>,
}

impl WarmTasks {
    /// What `tieout grade --json` prints.
    pub(super) fn grade(&mut self, job: &Job) -> Result<serde_json::Value, Unusable> {
        let raw = RawTask::read(job)?;
        let hash = raw.hash();
        let warm = match self.take(hash) {
            Some(warm) => warm,
            None => raw.prepare(hash)?,
        };
        let output = read_output(job)?;
        let grade = match &warm.task {
            Prepared::Keyed(keyed) => serde_json::json!(keyed.grade(output)),
            Prepared::Plain(task) => serde_json::json!(task.grade(output).grade),
        };
        self.keep(warm, job.warm_bytes);
        Ok(grade)
    }

    fn take(&mut self, hash: blake3::Hash) -> Option<WarmTask> {
        let index = self.0.iter().position(|warm| warm.hash == hash)?;
        self.0.remove(index)
    }

    fn keep(&mut self, warm: WarmTask, most_bytes: usize) {
        self.0.push_front(warm);
        while self.0.len() > 1 && self.0.iter().map(|warm| warm.bytes).sum::<usize>() > most_bytes {
            self.0.pop_back();
        }
    }
}

impl<'a> RawTask<'a> {
    fn read(job: &'a Job) -> Result<Self, Unusable> {
        Ok(Self {
            job,
            key: job.key.as_ref().map(GivenKey::read).transpose()?,
            sources: read_all(&job.source)?,
            references: read_all(&job.reference)?,
        })
    }

    fn hash(&self) -> blake3::Hash {
        let parts = (
            hashes(&self.sources),
            hashes(&self.references),
            &self.job.reference_text,
            self.key.as_ref().map(AnswerKey::hash),
            &self.job.instruction,
        );
        blake3::hash(format!("{parts:?}").as_bytes())
    }

    fn prepare(self, hash: blake3::Hash) -> Result<WarmTask, Unusable> {
        let files = self.sources.iter().chain(&self.references);
        let file_bytes: usize = files.map(|file| file.bytes.len()).sum();
        let sources = self.sources.into_iter().map(RawFile::parse).collect();
        let reference = Deliverable {
            files: self.references.into_iter().map(RawFile::parse).collect(),
            text: self.job.reference_text.clone(),
        };
        let task = Task::new(sources, reference)?;
        Ok(WarmTask {
            hash,
            bytes: 4096 + 4 * file_bytes + BYTES_A_CELL * count_cells(&task),
            task: Prepared::new(task, self.key, self.job.instruction.as_deref())?,
        })
    }
}

impl Prepared {
    fn new(
        task: Task,
        key: Option<AnswerKey>,
        instruction: Option<&str>,
    ) -> Result<Self, Unusable> {
        let keyed = match (key, instruction) {
            (Some(key), _) => KeyedTask::new(task, key)?,
            (None, Some(instruction)) => KeyedTask::derive(task, instruction, &[]),
            (None, None) => return Ok(Self::Plain(task)),
        };
        match keyed.failed_by_reference().into_iter().next() {
            Some(problem) => Err(Unusable::ReferenceFailsKey(problem)),
            None => Ok(Self::Keyed(Box::new(keyed))),
        }
    }
}

fn read_all(files: &[GivenFile]) -> Result<Vec<RawFile<'_>>, Unusable> {
    files.iter().map(GivenFile::read).collect()
}

fn read_output(job: &Job) -> Result<Deliverable, Unusable> {
    let mut files = Vec::new();
    for file in &job.output {
        // An agent that wrote no file has failed, which is a grade and not an error.
        if !file.is_absent() {
            files.push(file.read()?.parse());
        }
    }
    Ok(Deliverable {
        files,
        text: job.output_text.clone(),
    })
}

fn hashes(files: &[RawFile]) -> Vec<String> {
    files
        .iter()
        .map(|file| format!("{:?} {}", file.name, blake3::hash(&file.bytes)))
        .collect()
}

fn count_cells(task: &Task) -> usize {
    let files = task.sources().iter().chain(&task.reference().files);
    files
        .filter_map(File::workbook)
        .flat_map(|workbook| &workbook.sheets)
        .map(|sheet| sheet.cells().len())
        .sum()
}
