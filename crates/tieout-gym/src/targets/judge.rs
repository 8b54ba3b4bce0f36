//! Asking a vision judge about the replies that miss their targets, and turning its answers into targets for all.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use serde_json::json;
use tieout_run::{Answer, Call, Journal, Model, Reply, Session};
use tieout_screen::Screenshot;

use super::find::{boxes_of, screenshot_of};
use super::matching::{in_lower_case, is_hit};
use super::question::{Question, Verdict};
use super::{Author, Bounds, Target, TargetedReference, Targets};
use crate::action::holds;
use crate::scoring::matching;
use crate::{Action, Dataset, Error, Point, Reference, Row, Rules, Run, Step};

/// Where no control is found, clicks within this many units of each other are alike. It is less than a row's height.
const ALIKE: f64 = 8.0;

/// The steps at which some reply of a run is readable and misses the target.
pub struct Disputes {
    rules: Rules,
    /// By the row's place in the dataset.
    steps: BTreeMap<usize, Dispute>,
}

struct Dispute {
    step: Step,
    reference: Reference,
    target: Target,
    /// Each distinct one once.
    replies: Vec<Vec<Action>>,
}

/// The judge's answers, counted by question, and the targets that they change.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Rulings {
    pub same_control: usize,
    pub equally_good: usize,
    pub rejected: usize,
    /// The rows at which the judge prefers a reply to the reference. That changes no target.
    pub doubted_rows: Vec<usize>,
    pub unanswered: usize,
    changed: Vec<(Step, Target)>,
}

/// Who is asked, and where the answers are kept.
#[derive(Clone, Copy)]
struct Judge<'a> {
    session: &'a Session,
    journal: &'a Journal,
    model: &'a Model,
}

impl Disputes {
    /// `steps` are the dataset's. A step that a person has ruled on is not disputed.
    pub fn new(run: &Run, steps: &[Step], targets: &Targets) -> Result<Self, Error> {
        let by_id: HashMap<&str, &Step> =
            steps.iter().map(|step| (step.id.as_str(), step)).collect();
        if !run
            .steps
            .iter()
            .any(|step| by_id.contains_key(step.id.as_str()))
        {
            return Err(Error::file(
                &run.folder,
                "this run has none of the dataset's rows; give the data that it was run on",
            ));
        }
        let journal = Journal::read(&run.journal_path())?;
        let mut disputes = Self {
            rules: run.manifest.rules,
            steps: BTreeMap::new(),
        };
        for model in &run.manifest.models {
            for score in run.scores(model, &journal)? {
                if let (Some(step), Some(grade)) = (by_id.get(score.id.as_str()), score.grade)
                    && let Some(target) = targets.get(step)
                    && let Ok(reference) = Reference::parse(&step.reference)
                    && target.by != Author::Person
                    && !grade.is_invalid()
                    && !TargetedReference::new(reference.clone(), Some(target))
                        .regrade(&grade, &disputes.rules)
                        .is_correct()
                {
                    disputes.add(step, reference, target, grade.actions);
                }
            }
        }
        Ok(disputes)
    }

    fn add(&mut self, step: &Step, reference: Reference, target: &Target, reply: Vec<Action>) {
        // No judge can see a point that is off the screen.
        if !reply.iter().flat_map(Action::points).all(Point::is_on_grid) {
            return;
        }
        let dispute = self.steps.entry(step.index).or_insert_with(|| Dispute {
            step: step.clone(),
            reference,
            target: target.clone(),
            replies: Vec::new(),
        });
        if !dispute.replies.contains(&reply) {
            dispute.replies.push(reply);
        }
    }

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// Streams the dataset, and asks what the journal does not know yet. `advance` is called for each step.
    pub fn ask(
        &self,
        dataset: &Dataset,
        (session, journal): (&Session, &Journal),
        model: &Model,
        advance: impl Fn() + Sync,
    ) -> Result<Rulings, Error> {
        let judge = Judge {
            session,
            journal,
            model,
        };
        let rulings = Mutex::new(Rulings::default());
        let models = std::slice::from_ref(model);
        session.for_each(
            models,
            |_| self.rows(dataset),
            |_, disputed| {
                let (dispute, row) = disputed?;
                let hearings = dispute.hear(&row, judge, &self.rules)?;
                let mut rulings = rulings.lock().unwrap_or_else(PoisonError::into_inner);
                rulings.add(dispute, &hearings);
                advance();
                Ok::<(), Error>(())
            },
        )?;
        let mut rulings = rulings.into_inner().unwrap_or_else(PoisonError::into_inner);
        rulings.doubted_rows.sort_unstable();
        rulings.doubted_rows.dedup();
        Ok(rulings)
    }

    fn rows(
        &self,
        dataset: &Dataset,
    ) -> impl Iterator<Item = Result<(&Dispute, Row), Error>> + Send {
        let end = self.steps.keys().next_back().map_or(0, |last| last + 1);
        let rows = dataset.rows().take(end).enumerate();
        rows.filter_map(|(index, row)| match row {
            Ok(row) => Some(Ok((self.steps.get(&index)?, row))),
            Err(error) => Some(Err(error)),
        })
    }
}

/// A reply with a box round each point, which stands for all replies that are like it.
struct Hearing {
    reply: Vec<Action>,
    verdict: Option<Verdict>,
}

impl Dispute {
    fn hear(&self, row: &Row, judge: Judge, rules: &Rules) -> Result<Vec<Hearing>, Error> {
        let Some(screenshot) = screenshot_of(&self.step, row) else {
            return Ok(Vec::new());
        };
        let reference = &self.reference.actions;
        let mut questions = Vec::new();
        for reply in &self.replies {
            let differ_in_place = matching::compare(reply, reference).mismatch.is_none();
            let question = Question::new((&self.step, row), reference, reply, differ_in_place);
            questions.push((reply, question));
        }
        // A reply that was asked about before goes on standing for its like, so a new model repeats no question.
        questions.sort_by_cached_key(|(_, question)| {
            !judge
                .journal
                .is_answered(&judge.call(&self.step, question).key())
        });
        let mut hearings: Vec<Hearing> = Vec::new();
        for (reply, question) in questions {
            if !hearings
                .iter()
                .any(|heard| is_hit(reply, &heard.reply, rules))
            {
                hearings.push(Hearing {
                    reply: with_boxes(reply, &screenshot),
                    verdict: judge.ask(&self.step, &question, &screenshot)?,
                });
            }
        }
        Ok(hearings)
    }

    /// The target with all that the judge accepted.
    fn amended(&self, hearings: &[Hearing]) -> Target {
        let mut target = self.target.clone();
        let reference = &self.reference.actions;
        let refused: Vec<&Point> = (hearings.iter())
            .filter(|heard| heard.verdict != Some(Verdict::SameControl))
            .flat_map(|heard| heard.reply.iter().flat_map(Action::points))
            .collect();
        let points: Vec<&Point> = reference.iter().flat_map(Action::points).collect();
        for Hearing { reply, verdict } in hearings {
            let own = reply
                .iter()
                .flat_map(Action::points)
                .flat_map(|point| &point.boxes)
                .next();
            match (verdict, &points[..], self.target.boxes.first(), own) {
                // People drew the data's own boxes, and know better where the control ends.
                (Some(Verdict::SameControl), ..)
                    if points.iter().all(|point| !point.boxes.is_empty()) => {}
                (Some(Verdict::SameControl), [_], Some(known), Some(own)) => {
                    // All that lies between two parts of a control belongs to it.
                    let whole = hull(known, own);
                    let is_safe = !refused.iter().any(|point| holds(&whole, point));
                    target.boxes.push(if is_safe { whole } else { *own });
                }
                (Some(Verdict::EquallyGood), ..)
                    if in_lower_case(reply) == in_lower_case(reference) =>
                {
                    target.ignore_case = true;
                }
                // With no box known, a first one would fail replies that the radius passes and nobody has judged.
                (Some(Verdict::SameControl | Verdict::EquallyGood), ..) => {
                    target.alternatives.push(json!(Action::to_calls(reply)));
                }
                _ => {}
            }
        }
        target
    }
}

fn with_boxes(reply: &[Action], screenshot: &Screenshot) -> Vec<Action> {
    let mut reply = reply.to_vec();
    let mut is_screen_current = true;
    for action in &mut reply {
        let is_scroll = matches!(action, Action::Scroll { .. });
        let mut found = Vec::new().into_iter();
        if is_screen_current {
            found = boxes_of(action, screenshot).into_iter();
        }
        for point in action.points_mut() {
            let near = [
                point.x - ALIKE,
                point.y - ALIKE,
                point.x + ALIKE,
                point.y + ALIKE,
            ];
            let near = (!is_scroll).then(|| near.map(|edge| edge.clamp(0.0, 1000.0)));
            point.boxes.extend(found.next().or(near));
            is_screen_current = false;
        }
    }
    reply
}

fn hull(one: &Bounds, other: &Bounds) -> Bounds {
    [
        one[0].min(other[0]),
        one[1].min(other[1]),
        one[2].max(other[2]),
        one[3].max(other[3]),
    ]
}

impl<'a> Judge<'a> {
    fn call(self, step: &'a Step, question: &'a Question) -> Call<'a> {
        Call {
            model: self.model,
            item: &step.id,
            content: &question.content,
            repeat: 0,
            notes: json!({"index": step.index}),
            can_shrink: false,
        }
    }

    fn ask(
        self,
        step: &Step,
        question: &Question,
        screenshot: &Screenshot,
    ) -> Result<Option<Verdict>, Error> {
        let call = self.call(step, question);
        let record = match self.session.recall(self.journal, &call)? {
            Some(record) => record,
            None if self.session.stopped(self.model).is_some() => return Ok(None),
            None => {
                let request = question.request(screenshot).map_err(|why| {
                    Error::Settings(format!(
                        "row {}: its screenshot cannot be marked: {why}",
                        step.index
                    ))
                })?;
                let accept = |reply: &Reply| {
                    question
                        .verdict(reply)
                        .map(drop)
                        .map_err(|why| why.to_string())
                };
                match self.session.ask(self.journal, &call, &request, accept)? {
                    Answer::Replied(record) => *record,
                    Answer::TooLong(_) | Answer::Unanswered(_) => return Ok(None),
                }
            }
        };
        Ok(record
            .answer()
            .and_then(|reply| question.verdict(reply).ok()))
    }
}

impl Rulings {
    fn add(&mut self, dispute: &Dispute, hearings: &[Hearing]) {
        for heard in hearings {
            match heard.verdict {
                Some(Verdict::SameControl) => self.same_control += 1,
                Some(Verdict::EquallyGood) => self.equally_good += 1,
                Some(Verdict::OnlyReply | Verdict::Rejected) => self.rejected += 1,
                None => self.unanswered += 1,
            }
            if heard.verdict == Some(Verdict::OnlyReply) {
                self.doubted_rows.push(dispute.step.index);
            }
        }
        let mut amended = dispute.amended(hearings);
        if amended != dispute.target {
            amended.by = Author::Model;
            self.changed.push((dispute.step.clone(), amended));
        }
    }

    pub fn apply(&self, targets: &mut Targets) {
        for (step, target) in &self.changed {
            targets.set(step, target.clone());
        }
    }
}
