//! The append-only record of every paid reply. Results, summaries and reports are derived from it.
//!
//! Memory holds only where each answer lies in the file. A last line that a crash cut short is removed on opening.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::FORMAT;
use crate::models::stated_cost;
use crate::{Error, Reply, Usage, chat};

/// One line of a journal: a reply, or the fault that came in its place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub format: u32,
    /// A hash of the content, the model with its settings, and `repeat`.
    pub key: String,
    /// The caller's name for what was asked about, such as a task's id.
    pub item: String,
    /// The number of the rollout or vote, from 0.
    pub repeat: u32,
    pub model: String,
    pub settings: Value,
    pub address: String,
    /// Whatever else the caller wants kept, such as the prompt's version.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub notes: Value,
    /// How the request was changed to suit the provider.
    pub changes: Vec<String>,
    pub reply: Option<Reply>,
    /// Why this record is no answer. It may still have been paid for.
    pub error: Option<String>,
    /// The back end that served the call, where the reply names one.
    pub provider: Option<String>,
    pub usage: Usage,
    /// In US dollars.
    pub cost: Option<f64>,
    /// Across all attempts so far.
    pub seconds: f64,
    pub attempts: u32,
    /// When the reply came, in UTC (RFC 3339).
    pub time: String,
    /// The provider's whole reply.
    pub raw: Value,
}

impl Record {
    /// The reply, if it was accepted.
    pub fn answer(&self) -> Option<&Reply> {
        if self.error.is_some() {
            return None;
        }
        self.reply.as_ref()
    }
}

/// What a journal held about one model when it was opened.
#[derive(Default)]
pub(crate) struct History {
    pub(crate) spent: f64,
    pub(crate) dearest: Option<f64>,
    /// Each set of settings under which there are answers, the latest last.
    pub(crate) settings: Vec<Value>,
    pub(crate) addresses: BTreeSet<String>,
}

pub struct Journal {
    path: PathBuf,
    pub(crate) history: BTreeMap<String, History>,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    file: Option<File>,
    length: u64,
    /// For each key, its first answer, or else its latest fault.
    lines: HashMap<String, Line>,
}

#[derive(Clone, Copy)]
struct Line {
    start: u64,
    length: usize,
    answered: bool,
}

impl Contents {
    fn append(&mut self, record: &Record) -> io::Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        let mut file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let mut last = *b"\n";
        file.seek(SeekFrom::Start(self.length.saturating_sub(1)))?;
        if self.length > 0 {
            file.read_exact(&mut last)?;
        }
        // A whole record may have lost only its line break.
        if last != *b"\n" {
            line.insert(0, b'\n');
        }
        if let Err(error) = file.write_all(&line) {
            // On a full disk, leave no half line for a later record to be joined to.
            let _ = file.set_len(self.length);
            return Err(error);
        }
        self.note(record, line.len());
        self.length += line.len() as u64;
        Ok(())
    }

    fn note(&mut self, record: &Record, length: usize) {
        if !self
            .lines
            .get(&record.key)
            .is_some_and(|line| line.answered)
        {
            let line = Line {
                start: self.length,
                length,
                answered: record.answer().is_some(),
            };
            self.lines.insert(record.key.clone(), line);
        }
    }
}

impl Journal {
    /// Opens a journal for writing, and keeps every other process out until it is dropped.
    pub fn lock(path: &Path) -> Result<Self, Error> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        let file = OpenOptions::new()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path);
        let file = file.map_err(Error::io("write", path))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                let problem =
                    "locked by another tieout process; wait for it, or write to another folder";
                return Err(Error::file(path, problem));
            }
            // Some cluster file systems have no locks, which is no reason to refuse them.
            Err(TryLockError::Error(error)) => {
                tracing::warn!(
                    "cannot lock {} ({error}): start no second run on it",
                    path.display()
                );
            }
        }
        let journal = Self::scan(path, file)?;
        let contents = journal.contents();
        contents
            .file
            .iter()
            .try_for_each(|file| file.set_len(contents.length))
            .map_err(Error::io("write", path))?;
        drop(contents);
        Ok(journal)
    }

    /// Opens a journal for reading. One that does not exist is empty.
    pub fn read(path: &Path) -> Result<Self, Error> {
        match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self {
                path: path.to_owned(),
                history: BTreeMap::new(),
                contents: Mutex::default(),
            }),
            file => Self::scan(path, file.map_err(Error::io("read", path))?),
        }
    }

    fn scan(path: &Path, file: File) -> Result<Self, Error> {
        let mut contents = Contents::default();
        let mut history = BTreeMap::<String, History>::new();
        let mut reader = BufReader::new(&file);
        let mut line = Vec::new();
        for number in 1.. {
            line.clear();
            reader
                .read_until(b'\n', &mut line)
                .map_err(Error::io("read", path))?;
            let record = parse(&line);
            if record.is_none() && !line.ends_with(b"\n") {
                break;
            }
            match record {
                Some(record) if record.format > FORMAT => {
                    return Err(Error::file(
                        path,
                        format!("line {number} needs a later version of tieout"),
                    ));
                }
                Some(record) => {
                    contents.note(&record, line.len());
                    history.entry(record.model.clone()).or_default().add(record);
                }
                None if line.trim_ascii().is_empty() => {}
                None => tracing::warn!(
                    "{} line {number} is damaged, and is ignored",
                    path.display()
                ),
            }
            contents.length += line.len() as u64;
        }
        contents.file = Some(file);
        Ok(Self {
            path: path.to_owned(),
            history,
            contents: Mutex::new(contents),
        })
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_answered(&self, key: &str) -> bool {
        self.contents()
            .lines
            .get(key)
            .is_some_and(|line| line.answered)
    }

    /// The answer under this key, or else the latest fault.
    pub fn find(&self, key: &str) -> Result<Option<Record>, Error> {
        let contents = self.contents();
        let (Some(line), Some(mut file)) = (contents.lines.get(key), contents.file.as_ref()) else {
            return Ok(None);
        };
        let mut bytes = vec![0; line.length];
        let read = file
            .seek(SeekFrom::Start(line.start))
            .and_then(|_| file.read_exact(&mut bytes));
        read.map_err(Error::io("read", &self.path))?;
        Ok(parse(&bytes))
    }

    /// Dollars paid to a model before this journal was opened, under any settings and for faults too.
    pub fn spent_on(&self, model: &str) -> Option<f64> {
        self.history
            .get(model)
            .and_then(|history| history.dearest.map(|_| history.spent))
    }

    /// Adds a record to a journal that was opened for writing.
    pub fn append(&self, record: &Record) -> Result<(), Error> {
        self.contents()
            .append(record)
            .map_err(Error::io("write", &self.path))
    }

    /// Writes one journal that holds every record of several, each once.
    pub fn join(parts: &[PathBuf], path: &Path) -> Result<(), Error> {
        let mut seen = BTreeSet::new();
        crate::files::replace_with(path, |out| {
            for part in parts.iter().filter(|part| part.exists()) {
                for line in BufReader::new(File::open(part)?).split(b'\n') {
                    let line = line?;
                    if parse(&line).is_some() && seen.insert(*blake3::hash(&line).as_bytes()) {
                        out.write_all(&line)?;
                        out.write_all(b"\n")?;
                    }
                }
            }
            Ok(())
        })
    }
}

fn parse(line: &[u8]) -> Option<Record> {
    let mut record = serde_json::from_slice(line)
        .ok()
        .filter(|record: &Record| record.format > 0)?;
    // The first release took some stopped replies for answers, and OpenRouter's fee for the whole cost.
    if record.attempts > 0 && record.error.is_none() {
        record.error = chat::interruption(&record.raw).map(|fault| fault.message);
    }
    if record.cost.is_some() {
        record.cost = stated_cost(&record.raw["usage"]).or(record.cost);
    }
    Some(record)
}

impl History {
    fn add(&mut self, record: Record) {
        if let Some(cost) = record.cost {
            self.spent += cost;
            self.dearest = Some(self.dearest.map_or(cost, |dearest| dearest.max(cost)));
        }
        if record.answer().is_some() {
            self.settings
                .retain(|settings| *settings != record.settings);
            self.settings.push(record.settings);
            self.addresses.insert(record.address);
        }
    }
}
