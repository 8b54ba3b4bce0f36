//! One reply's score.

use serde::Serialize;
use tieout_run::{Journal, Record};

use super::{Entrant, Run};
use crate::{Error, Grade, Reference, Space, Step, Unscorable, score_reply};

/// A line of `scores.jsonl`.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    pub model: String,
    pub index: usize,
    pub id: String,
    pub episode: String,
    pub rollout: u32,
    /// `correct`, `wrong`, `invalid` or `unscored`.
    pub outcome: &'static str,
    /// Whether it is right by the run's targets, if that has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_target: Option<bool>,
    #[serde(flatten)]
    pub grade: Option<Grade>,
    /// Why it is unscored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub provider: Option<String>,
    pub cost: Option<f64>,
    pub seconds: Option<f64>,
    /// How the request was changed to suit the provider.
    #[serde(skip)]
    pub(super) changes: Vec<String>,
    /// Whether it would be right in each of [`Space::USUAL`].
    #[serde(skip)]
    pub(super) right_in: [bool; Space::USUAL.len()],
}

impl Score {
    pub fn is_correct(&self) -> bool {
        self.grade.as_ref().is_some_and(Grade::is_correct)
    }
}

impl Run {
    /// A model's scores: for each usable step in order, one for each rollout.
    pub fn scores(&self, model: &Entrant, journal: &Journal) -> Result<Vec<Score>, Error> {
        let mut scores = Vec::new();
        for step in self.usable_steps() {
            let reference = Reference::parse(&step.reference)
                .map_err(|problem| Error::file(&self.folder, problem))?;
            let targeted = self.targeted(step, &reference);
            for rollout in 0..model.rollouts {
                let record = self.record(model, step, rollout, journal)?;
                let mut score = self.score(model, step, rollout, &reference, record);
                if let (Some(targeted), Some(grade)) = (&targeted, &score.grade) {
                    score.on_target =
                        Some(targeted.regrade(grade, &self.manifest.rules).is_correct());
                }
                scores.push(score);
            }
        }
        Ok(scores)
    }

    /// The journal's reply to one question, or its latest fault.
    pub fn record(
        &self,
        model: &Entrant,
        step: &Step,
        rollout: u32,
        journal: &Journal,
    ) -> Result<Option<Record>, Error> {
        journal.find(&model.key(step, rollout))
    }

    fn grade(
        &self,
        record: &Record,
        step: &Step,
        reference: &Reference,
        space: Space,
    ) -> Result<Grade, Unscorable> {
        match record.answer() {
            Some(reply) => score_reply(reply, reference, &self.manifest.rules, space, step.screen),
            None => Err(Unscorable(record.error.clone().unwrap_or_default())),
        }
    }

    fn score(
        &self,
        model: &Entrant,
        step: &Step,
        rollout: u32,
        reference: &Reference,
        record: Option<Record>,
    ) -> Score {
        let record = record.unwrap_or_else(|| Record {
            error: Some("not asked yet".into()),
            ..Record::default()
        });
        let grade = self.grade(&record, step, reference, model.coordinates);
        let points = grade.as_ref().is_ok_and(|grade| grade.distance.is_some());
        Score {
            model: model.name.clone(),
            index: step.index,
            id: step.id.clone(),
            episode: step.episode.clone(),
            rollout,
            outcome: match &grade {
                Ok(grade) if grade.is_correct() => "correct",
                Ok(grade) if grade.is_invalid() => "invalid",
                Ok(_) => "wrong",
                Err(_) => "unscored",
            },
            on_target: None,
            right_in: Space::USUAL.map(|space| {
                points
                    && self
                        .grade(&record, step, reference, space)
                        .is_ok_and(|grade| grade.is_correct())
            }),
            error: grade.as_ref().err().map(|why| why.0.clone()),
            grade: grade.ok(),
            seconds: (record.attempts > 0 && record.error.is_none()).then_some(record.seconds),
            provider: if record.error.is_none() {
                record.provider
            } else {
                None
            },
            cost: record.cost,
            changes: record.changes,
        }
    }
}
