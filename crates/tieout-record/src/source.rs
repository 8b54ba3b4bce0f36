//! Finding demonstrations in a folder, and loading one.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tieout_run::{Answer, Model, Session, files};
use walkdir::WalkDir;

use crate::narration::{self, Cue};
use crate::recording::{self, HEADER, Header};
use crate::{Demonstration, Error, Finding, agentnet, audit, clean};

/// In the folder that is searched: the ids that a reviewer keeps out, one on a line.
const EXCLUDED: &str = "excluded.txt";
const TRANSCRIPTS: [&str; 2] = ["vtt", "srt"];
const AUDIO: [&str; 8] = ["wav", "mp3", "m4a", "mp4", "ogg", "oga", "flac", "webm"];
/// A journal beside the audio, so that it is paid for once.
const TRANSCRIPTION: &str = "transcription.jsonl";

/// A recording's folder, or a file in AgentNet's format.
pub struct Source {
    /// Its path below the folder that was searched.
    pub id: String,
    path: PathBuf,
    transcribed: Option<Vec<Cue>>,
    /// A reviewer keeps it out of every pack.
    pub(crate) excluded: bool,
}

impl Source {
    /// In order of their ids.
    pub fn find(root: &Path) -> Result<Vec<Self>, Error> {
        let mut sources = Vec::new();
        let walk = WalkDir::new(root)
            .sort_by_file_name()
            .follow_links(true)
            .into_iter();
        let mut walk = walk.filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.path()));
        while let Some(entry) = walk.next() {
            let path = entry.map_err(|error| Error::file(root, error))?.into_path();
            let is_recording = path.join(HEADER).is_file();
            if is_recording {
                walk.skip_current_dir();
            }
            if is_recording || may_be_agentnet(&path) {
                let named = if is_recording {
                    path.clone()
                } else {
                    path.with_extension("")
                };
                let below = named
                    .strip_prefix(root)
                    .ok()
                    .filter(|below| !below.as_os_str().is_empty())
                    .map(Path::to_owned);
                let below = below
                    .or_else(|| {
                        std::path::absolute(&named)
                            .ok()?
                            .file_name()
                            .map(PathBuf::from)
                    })
                    .unwrap_or("recording".into());
                let id = below
                    .iter()
                    .map(|step| step.to_string_lossy())
                    .collect::<Vec<_>>()
                    .join("/");
                sources.push(Self {
                    id,
                    path,
                    transcribed: None,
                    excluded: false,
                });
            }
        }
        let list = root.join(EXCLUDED);
        if list.is_file() {
            for id in files::read_text(&list)?
                .lines()
                .map(str::trim)
                .filter(|id| !id.is_empty())
            {
                Self::exclude(&mut sources, id).map_err(|problem| Error::file(&list, problem))?;
            }
        }
        Ok(sources)
    }

    /// Keeps the demonstration with this id out of every pack.
    pub fn exclude(sources: &mut [Self], id: &str) -> Result<(), Error> {
        let Some(source) = sources.iter_mut().find(|source| source.id == id) else {
            let problem = format!("{id} is to be kept out, but is no demonstration's id");
            return Err(Error::Settings(problem));
        };
        source.excluded = true;
        Ok(())
    }

    fn file_with(&self, extensions: &[&str]) -> Option<PathBuf> {
        let paths = fs::read_dir(&self.path)
            .ok()?
            .flatten()
            .map(|entry| entry.path());
        paths
            .filter(|path| has_extension(path, extensions) && !is_clutter(path))
            .min()
    }

    /// The recording's audio, if it has no transcript.
    pub fn untranscribed_audio(&self) -> Option<PathBuf> {
        if self.file_with(&TRANSCRIPTS).is_some() {
            return None;
        }
        self.file_with(&AUDIO)
    }

    /// Has the audio transcribed, unless that was done before. Gives the provider's fault, if there is one.
    pub fn transcribe(
        &mut self,
        session: &Session,
        model: &Model,
    ) -> Result<Option<String>, Error> {
        let Some(path) = self.untranscribed_audio() else {
            return Ok(None);
        };
        let audio = fs::read(&path).map_err(Error::io("read", &path))?;
        files::refuse_lfs_pointer(&path, &audio)?;
        let journal = session.open(&self.path.join(TRANSCRIPTION), std::slice::from_ref(model))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match session.transcribe(&journal, model, &name, audio)? {
            Answer::Replied(record) => {
                let Some(cues) = narration::from_segments(&record.raw) else {
                    let problem = format!(
                        "{} gives no times; use a model that gives timed segments, or add a .vtt or .srt transcript",
                        model.name()
                    );
                    return Err(Error::file(&path, problem));
                };
                self.transcribed = Some(cues);
                Ok(None)
            }
            Answer::TooLong(fault) | Answer::Unanswered(fault) => Ok(Some(fault)),
        }
    }

    /// Cleans, aligns and audits. A source that cannot be read gives a demonstration with that finding.
    pub fn load(&self) -> Demonstration {
        let read = if self.path.is_dir() {
            self.read_recording()
        } else {
            self.read_agentnet()
        };
        let mut demonstration = read.map_or_else(
            |error| {
                // Findings are published in the manifest, so they name the file and not its folders.
                let folder = if self.path.is_dir() {
                    self.path.as_path()
                } else {
                    self.path.parent().unwrap_or(&self.path)
                };
                let problem = error
                    .to_string()
                    .replace(folder.join("").to_string_lossy().as_ref(), "");
                Demonstration {
                    findings: vec![Finding {
                        place: "file".into(),
                        problem,
                    }],
                    ..Demonstration::default()
                }
            },
            |mut demonstration| {
                demonstration.findings.extend(audit::audit(&demonstration));
                demonstration
            },
        );
        if self.excluded {
            demonstration.findings.push(Finding {
                place: "review".into(),
                problem: "a reviewer keeps it out".into(),
            });
        }
        demonstration.id.clone_from(&self.id);
        demonstration
    }

    fn read_agentnet(&self) -> Result<Demonstration, Error> {
        let folder = self
            .path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        Ok(agentnet::read(
            &files::read_saved::<Value>(&self.path)?,
            folder,
        ))
    }

    fn read_recording(&self) -> Result<Demonstration, Error> {
        let header: Header = files::read_saved(&self.path.join(HEADER))?;
        if header.screen.contains(&0) {
            return Err(Error::file(
                &self.path.join(HEADER),
                "`screen` must be a width and a height in pixels",
            ));
        }
        let mut events = recording::read_events(&self.path)?;
        // Frames report by themselves, so their events can arrive out of order.
        events.sort_by(|(_, a), (_, b)| a.time.total_cmp(&b.time));
        let (mut steps, removals) = clean::clean(&events, header.screen, &self.path);
        let written = self
            .file_with(&TRANSCRIPTS)
            .map(|path| narration::read_transcript(&path))
            .transpose()?;
        let problems = match written.as_ref().or(self.transcribed.as_ref()) {
            Some(cues) => narration::align(cues, header.narration_offset, &mut steps),
            None => Vec::from_iter(
                self.untranscribed_audio()
                    .map(|_| "the audio has no transcript; add one, or give --transcriber".into()),
            ),
        };
        let findings = problems
            .into_iter()
            .map(|problem| Finding {
                place: "narration".into(),
                problem,
            })
            .collect();
        Ok(Demonstration {
            id: String::new(),
            task: header.task,
            scenario: header.scenario,
            role: header.role,
            steps,
            removals,
            findings,
        })
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| {
        extensions
            .iter()
            .any(|extension| own.eq_ignore_ascii_case(extension))
    })
}

fn is_clutter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX"
}

/// A JSON file that cannot be read may be, so that it is reported and not passed over.
fn may_be_agentnet(path: &Path) -> bool {
    has_extension(path, &["json"])
        && files::read_saved(path).map_or(true, |file| agentnet::is_agentnet(&file))
}
