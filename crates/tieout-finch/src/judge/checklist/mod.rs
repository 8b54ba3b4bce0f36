//! Asks a model about the checks that the rules leave undecided, a few at a time, with the evidence for those alone.
//!
//! A prompt starts with what is the same for every task, and then what is the same for every output of one, so that
//! providers can cache it. It holds no weight and no model's name.

mod answers;

use std::path::Path;

use serde_json::json;
use tieout_key::{CheckResult, Checklist, Status};
use tieout_run::files::replace;
use tieout_run::{
    Answer, Call, Journal, Message, Model, Part, Record, Reply, Request, Role, Session, Toolbox,
    digest,
};

use super::no_answer::NoAnswer;
use crate::inspect::describe_tools;
use crate::layout::CACHE;
use crate::{CheckVote, Error, Exhibit, Hearing, Inspector, Limits, TaskText};

const RUBRIC: &str = include_str!("../../../templates/checklist.md");
const TOOLS: &str =
    "The evidence is only a start. Use the tools to see what you need before you answer.";
const CHECKS_IN_A_CALL: usize = 16;
const EVIDENCE_CHARS: usize = 60_000;
/// A judge that can look for itself is given less unasked.
const EVIDENCE_CHARS_WITH_TOOLS: usize = 12_000;
const LEAST_EVIDENCE_CHARS: usize = 1500;
const PICTURES: usize = 6;

/// How models judge checks.
#[non_exhaustive]
pub struct Checking {
    inspector: Inspector,
    /// The most pictures in one prompt, and again among the results of its tools.
    pub max_images: Option<usize>,
    pub tools: Option<ToolLimits>,
}

/// For one vote on one group of checks.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ToolLimits {
    pub steps: usize,
    pub dollars: f64,
}

impl ToolLimits {
    pub fn new(steps: usize, dollars: f64) -> Self {
        Self { steps, dollars }
    }
}

/// One output, and the journal of its model.
pub(super) struct OutputToJudge<'a> {
    pub(super) id: &'a str,
    pub(super) folder: &'a Path,
    pub(super) text: &'a TaskText,
    pub(super) checklist: &'a Checklist,
    pub(super) journal: &'a Journal,
    /// The `repeat` of its first vote.
    pub(super) first_vote: u32,
}

impl Checking {
    pub fn new(inspector: Inspector) -> Self {
        Self {
            inspector,
            max_images: None,
            tools: None,
        }
    }

    /// Changes whenever the same checks would be put to a judge in another way.
    pub(super) fn version(&self) -> String {
        let tools = self
            .tools
            .map(|tools| json!([TOOLS, describe_tools(), tools.steps, tools.dollars]));
        format!(
            "checks-1-{:.8}",
            digest(&json!([RUBRIC, self.limits(), tools]))
        )
    }

    fn limits(&self) -> Limits {
        Limits {
            max_text_chars: if self.tools.is_some() {
                EVIDENCE_CHARS_WITH_TOOLS
            } else {
                EVIDENCE_CHARS
            },
            max_images: self.max_images.unwrap_or(PICTURES),
        }
    }

    /// One vote of one model on all of an output's undecided checks.
    pub(super) fn hear(
        &self,
        session: &Session,
        model: &Model,
        output: &OutputToJudge,
        number: u32,
    ) -> Result<Vec<Hearing>, Error> {
        let open = output
            .checklist
            .checks
            .iter()
            .filter(|check| check.status == Status::Undecided);
        let open: Vec<CheckResult> = open.cloned().collect();
        let mut hearings = Vec::new();
        for checks in open.chunks(CHECKS_IN_A_CALL) {
            let hearing = Hearing {
                judge: model.name().into(),
                number,
                ..Hearing::default()
            };
            let mut in_progress = OpenHearing {
                checking: self,
                session,
                model,
                output,
                checks,
                hearing,
            };
            match in_progress.run() {
                Ok(()) => {}
                Err(NoAnswer::Unanswered(why)) => in_progress.hearing.error = Some(why),
                Err(NoAnswer::Fatal(error)) => return Err(error),
            }
            hearings.push(in_progress.hearing);
        }
        Ok(hearings)
    }
}

/// A hearing while it is held.
struct OpenHearing<'a> {
    checking: &'a Checking,
    session: &'a Session,
    model: &'a Model,
    output: &'a OutputToJudge<'a>,
    checks: &'a [CheckResult],
    hearing: Hearing,
}

impl OpenHearing<'_> {
    fn run(&mut self) -> Result<(), NoAnswer> {
        let (folder, inspector) = (self.output.folder, &self.checking.inspector);
        let mut limits = self.checking.limits();
        let mut request = self.request(limits)?;
        // A smaller prompt follows from the whole one, so it keeps the key and a second run finds its answer.
        let content = digest(&json!([self.output.id, request.digest()]));
        let mut call = Call {
            model: self.model,
            item: self.output.id,
            content: &content,
            repeat: self.output.first_vote + self.hearing.number,
            notes: json!({"prompt_version": self.checking.version(), "checks": self.checks.iter().map(|check| &check.id).collect::<Vec<_>>()}),
            can_shrink: true,
        };
        let record = loop {
            let too_long = match self.ask(&call, &request)? {
                Answer::Replied(record) => break record,
                Answer::Unanswered(why) => return Err(NoAnswer::Unanswered(why)),
                Answer::TooLong(message) => message,
            };
            limits = halved(&request, limits).ok_or_else(|| {
                NoAnswer::Unanswered(format!(
                    "the prompt is too long for {} and cannot be made smaller: {too_long}",
                    self.model.name()
                ))
            })?;
            self.hearing
                .cuts
                .push(crate::evidence::describe_cut(limits, &too_long));
            (call.notes["limits"], call.notes["cuts"]) = (json!(limits), json!(self.hearing.cuts));
            request = self.request(limits)?;
        };
        if let Ok(sent) = serde_json::from_value::<Limits>(record.notes["limits"].clone())
            && sent != limits
        {
            self.hearing.cuts =
                serde_json::from_value(record.notes["cuts"].clone()).unwrap_or_default();
            request = self.request(sent)?;
        }
        self.keep(&request, &record)?;
        let answers = answers::read(&record.reply.unwrap_or_default(), self.checks.len());
        let answers = answers.map_err(|problem| NoAnswer::Unanswered(problem.to_string()))?;
        for (check, answer) in self.checks.iter().zip(answers) {
            let void = inspector.verify(folder, &answer.cells)?;
            let status = if void.is_some() {
                Status::Undecided
            } else {
                answer.status
            };
            self.hearing.answers.push(CheckVote {
                check: check.id.clone(),
                status,
                reason: answer.reason,
                cells: answer.cells,
                void,
            });
        }
        Ok(())
    }

    fn request(&self, limits: Limits) -> Result<Request, NoAnswer> {
        let TaskText {
            instruction,
            constraints,
            ..
        } = self.output.text;
        let task = format!("## The agent's instruction\n{instruction}\n{constraints}");
        let mut parts = vec![Part::Text(task.trim_end().into())];
        parts.extend(
            self.checking
                .inspector
                .evidence(self.output.folder, self.checks, limits)?,
        );
        let rubric = if self.checking.tools.is_some() {
            format!("{RUBRIC}\n{TOOLS}")
        } else {
            RUBRIC.into()
        };
        Ok(Request {
            messages: vec![
                Message::new(Role::System, vec![Part::Text(rubric)]),
                Message::new(Role::User, parts),
            ],
            tools: Vec::new(),
            schema: Some(answers::schema()),
        })
    }

    fn ask(&mut self, call: &Call, request: &Request) -> Result<Answer, Error> {
        let (journal, count) = (self.output.journal, self.checks.len());
        let accept = |reply: &Reply| {
            answers::read(reply, count)
                .map(drop)
                .map_err(|problem| problem.to_string())
        };
        let Some(ToolLimits { steps, dollars }) = self.checking.tools else {
            return self.session.ask(journal, call, request, accept);
        };
        let tools = self
            .checking
            .inspector
            .tools(self.output.folder, self.checking.limits().max_images);
        let toolbox = Toolbox::new(tools, steps, Some(dollars));
        let conversation =
            self.session
                .converse(journal, call, request.clone(), &toolbox, accept)?;
        self.hearing.uses = conversation.uses;
        Ok(match conversation.answer {
            Answer::Replied(record) => Answer::Replied(Box::new(Record {
                cost: conversation.cost,
                seconds: conversation.seconds,
                ..*record
            })),
            other => other,
        })
    }

    /// Notes what was sent and what it cost, and saves the pictures for the report.
    fn keep(&mut self, request: &Request, record: &Record) -> Result<(), Error> {
        let hearing = &mut self.hearing;
        (hearing.cost, hearing.seconds) = (record.cost, record.seconds);
        (hearing.provider, hearing.time) = (record.provider.clone(), Some(record.time.clone()));
        for part in request.messages.iter().flat_map(|message| &message.parts) {
            hearing.prompt.push(match part {
                Part::Text(text) => Exhibit::Text(text.clone()),
                Part::Image(image) => {
                    let name = format!(
                        "{:.20}.{}",
                        image.digest(),
                        image.media_type.trim_start_matches("image/")
                    );
                    let path = Path::new(CACHE).join("judged").join(name);
                    if !self.session.is_dry_run() && !self.output.folder.join(&path).is_file() {
                        replace(&self.output.folder.join(&path), &image.bytes)?;
                    }
                    Exhibit::Picture(path)
                }
            });
        }
        Ok(())
    }
}

/// Half of what a request holds, or `None` if hardly any evidence would be left.
fn halved(request: &Request, limits: Limits) -> Option<Limits> {
    let evidence = request.messages.last()?;
    let pictures = evidence
        .parts
        .iter()
        .filter(|part| matches!(part, Part::Image(_)))
        .count();
    let chars = evidence.text().chars().count().min(limits.max_text_chars);
    (chars > LEAST_EVIDENCE_CHARS || pictures > 0).then(|| Limits {
        max_text_chars: (chars / 2).max(LEAST_EVIDENCE_CHARS),
        max_images: pictures / 2,
    })
}
