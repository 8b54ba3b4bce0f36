//! Has a model write each task's key. A key that fails its audit is sent back once, and then gives way to the derived one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde_json::json;
use tieout_key::{AnswerKey, Author};
use tieout_run::files::{FORMAT, replace, replace_json};
use tieout_run::workers::{Bounds, Launcher};
use tieout_run::{
    Answer, Call, Journal, Message, Model, Part, Reply, Request, Role, Session, digest,
};

use crate::audit::{Examined, Examiner, Purpose};
use crate::keys::proposal::{Contradiction, Proposal};
use crate::keys::{KEYS, KeyPlan, read_key, synonyms_in};
use crate::quoting::fenced;
use crate::reply::{Unreadable, objects};
use crate::{Error, TaskSet, TaskSpec};

const RUBRIC: &str = include_str!("../../templates/author.md");
/// In the keys' folder: the journal, and what the model said beside its keys.
const WORK: &str = "by-model";
const PROPOSALS: usize = 2;
/// The characters of the files that the model is shown: at first, and at the least.
const ROOM: [usize; 2] = [60_000, 2000];

/// What became of one task. `by-model/review.json` has these by id.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Authored {
    /// Whose key is in the folder now. `None` if this run gave the task none.
    pub author: Option<Author>,
    /// It has a rubric, or a key that a person wrote or edited or that was imported.
    pub kept: bool,
    /// Why the model has not answered. The same command asks again.
    pub unanswered: Option<String>,
    /// What was wrong with each of the model's keys, or with the task's files.
    pub problems: Vec<String>,
    pub contradictions: Vec<Contradiction>,
}

struct Authoring<'a> {
    set: TaskSet,
    folder: PathBuf,
    plan: KeyPlan,
    examiner: Examiner,
    session: &'a Session,
    journal: Journal,
    model: &'a Model,
}

/// Writes into `out`, or the dataset's `keys`, and gives that folder with what became of each task. `workers` start a
/// program that calls [`Audit::serve_jobs`](crate::Audit::serve_jobs). `advance` is called as each task ends.
pub fn author_keys(
    dataset: &Path,
    out: Option<&Path>,
    workers: (Launcher, Bounds),
    (session, model): (&Session, &Model),
    advance: &(dyn Fn() + Sync),
) -> Result<(PathBuf, BTreeMap<String, Authored>), Error> {
    let (folder, models) = (
        out.map_or_else(|| dataset.join(KEYS), Path::to_owned),
        std::slice::from_ref(model),
    );
    let authoring = Authoring {
        set: TaskSet::load(dataset, &[])?,
        plan: KeyPlan {
            key: None,
            synonyms: synonyms_in(&folder)?,
        },
        examiner: Examiner::new(workers.0, workers.1),
        journal: session.open(&folder.join(WORK).join("journal.jsonl"), models)?,
        folder,
        session,
        model,
    };
    let all = Mutex::new(BTreeMap::new());
    session.in_rounds(&[&authoring.journal], models, || {
        session.for_each(
            models,
            |_| authoring.set.tasks.iter(),
            |_, task| {
                let authored = authoring.write(task)?;
                all.lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(task.id().to_owned(), authored);
                advance();
                Ok(())
            },
        )
    })?;
    let all = all.into_inner().unwrap_or_else(PoisonError::into_inner);
    if !session.is_dry_run() {
        replace_json(
            &authoring.folder.join(WORK).join("review.json"),
            &json!({"format": FORMAT, "model": model.name(), "tasks": all}),
        )?;
    }
    Ok((authoring.folder, all))
}

impl Authoring<'_> {
    fn write(&self, task: &TaskSpec) -> Result<Authored, Error> {
        let (path, mut authored) = (
            self.folder.join(format!("{}.json", task.id())),
            Authored::default(),
        );
        if task.has_rubric()
            || path.exists() && !read_key(&path).is_ok_and(|key| may_be_replaced(&key))
        {
            return Ok(Authored {
                kept: true,
                ..authored
            });
        }
        if let Some(key) = self.negotiate(task, &mut authored)?
            && !self.session.is_dry_run()
        {
            replace(&path, key.to_json())?;
            authored.author = Some(key.author);
        }
        Ok(authored)
    }

    fn negotiate(
        &self,
        task: &TaskSpec,
        authored: &mut Authored,
    ) -> Result<Option<AnswerKey>, Error> {
        let (mut room, mut exchanges) = (ROOM[0], Vec::new());
        loop {
            let described = self.examine(task, Purpose::Describe(room))?;
            let Some(derived) = described.key else {
                authored.problems.extend(described.problems);
                return Ok(None);
            };
            if exchanges.len() == 2 * PROPOSALS {
                return Ok(Some(derived));
            }
            let reply = match self.ask(task, &described.description, &exchanges)? {
                Answer::Replied(record) => record.reply.unwrap_or_default(),
                Answer::TooLong(_) if room > ROOM[1] => {
                    room = room.min(described.description.len()) / 2;
                    continue;
                }
                Answer::TooLong(why) | Answer::Unanswered(why) => {
                    authored.unanswered = Some(why);
                    return Ok(None);
                }
            };
            let problems = match proposal_in(&reply) {
                Ok(proposal) => {
                    authored.contradictions.clone_from(&proposal.contradictions);
                    let audited = self.examine(task, Purpose::Compose(proposal))?;
                    if audited.problems.is_empty() {
                        return Ok(audited.key);
                    }
                    audited.problems
                }
                Err(problem) => vec![problem.to_string()],
            };
            let complaint = format!(
                "That key fails its audit. Correct it, and reply with the whole of it.\n{}",
                fenced(&problems.join("\n"))
            );
            exchanges.extend([
                message(Role::Assistant, reply.text),
                message(Role::User, complaint),
            ]);
            authored.problems.extend(problems);
        }
    }

    fn examine(&self, task: &TaskSpec, purpose: Purpose) -> Result<Examined, Error> {
        self.examiner
            .examine(&self.set, task, Some(self.plan.clone()), purpose)
    }

    fn ask(
        &self,
        task: &TaskSpec,
        description: &str,
        exchanges: &[Message],
    ) -> Result<Answer, Error> {
        let asked = format!(
            "## The instruction\n{}\n{description}",
            task.assignment().whole_instruction()
        );
        let messages = [
            &[
                message(Role::System, RUBRIC.into()),
                message(Role::User, asked),
            ],
            exchanges,
        ]
        .concat();
        let request = Request {
            messages,
            tools: Vec::new(),
            schema: Some(Proposal::schema()),
        };
        let content = &digest(&json!([task.id(), request.digest()]));
        let call = Call {
            model: self.model,
            item: task.id(),
            content,
            repeat: 0,
            notes: json!({"proposal": exchanges.len() / 2}),
            can_shrink: true,
        };
        self.session.ask(&self.journal, &call, &request, |_| Ok(()))
    }
}

/// Only what a program wrote, and nobody has corrected.
fn may_be_replaced(key: &AnswerKey) -> bool {
    matches!(key.author, Author::Rules | Author::Model) && !key.is_edited()
}

fn message(role: Role, text: String) -> Message {
    Message::new(role, vec![Part::Text(text)])
}

#[derive(Debug, thiserror::Error)]
enum NoProposal {
    #[error("the reply was cut off, so it must be shorter or --max-tokens higher")]
    CutOff,
    #[error("the reply is not one whole JSON object of the form that was asked for")]
    NotOneObject,
}

/// Of several that differ, any may be quoted from a cell.
fn proposal_in(reply: &Reply) -> Result<Proposal, NoProposal> {
    let mut proposals = match objects::<Proposal>(reply, &["checks"]) {
        Ok(proposals) => proposals,
        Err(Unreadable::CutOff) => return Err(NoProposal::CutOff),
        Err(Unreadable::Empty | Unreadable::TooMany) => return Err(NoProposal::NotOneObject),
    };
    proposals.dedup();
    match <[_; 1]>::try_from(proposals) {
        Ok([Some(proposal)]) => Ok(proposal),
        _ => Err(NoProposal::NotOneObject),
    }
}
