//! What each observation costs. No other part of the grader chooses an [`Effect`] or a [`Verdict`].

use serde_json::Value as Json;

use super::observation::Observation;
use super::{Effect, Finding, FindingKind, Verdict};

/// Whether the formulas that read a cell are in doubt with it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Itself,
    Readers,
}

impl Observation {
    fn policy(self) -> (FindingKind, Effect, Reach) {
        use Effect::{Fail, Note, Review};
        use FindingKind as Kind;
        use Reach::{Itself, Readers};

        match self {
            Self::NoOutput => (Kind::MissingOutput, Fail, Itself),
            Self::Untouched => (Kind::Untouched, Fail, Itself),
            Self::UnreadableAnswer => (Kind::Unreadable, Fail, Itself),
            Self::UnreadableFile => (Kind::Unreadable, Review, Itself),
            Self::MissingWorkbook => (Kind::MissingFile, Fail, Itself),
            Self::OtherDocument => (Kind::Document, Review, Itself),
            Self::ExtraWorkbook => (Kind::ExtraFile, Review, Itself),
            Self::ExtraDocument => (Kind::ExtraFile, Note, Itself),

            Self::WrongAnswer => (Kind::Answer, Fail, Itself),
            Self::UnclearAnswer => (Kind::Answer, Review, Itself),

            Self::MissingSheet => (Kind::MissingSheet, Review, Itself),
            Self::LostSheet => (Kind::MissingSheet, Fail, Itself),
            Self::OtherLayout => (Kind::Layout, Review, Itself),
            Self::OtherFormat => (Kind::Format, Review, Itself),
            Self::OtherChart => (Kind::Chart, Review, Itself),
            Self::OtherPivot => (Kind::Pivot, Review, Itself),
            Self::NotCompared => (Kind::NotCompared, Review, Itself),
            Self::NoLooksInReference => (Kind::NotCompared, Note, Itself),

            Self::WrongValue => (Kind::WrongValue, Fail, Itself),
            Self::WrongSign => (Kind::WrongSign, Fail, Itself),
            Self::Factor100 => (Kind::Factor100, Fail, Itself),
            Self::Factor1000 => (Kind::Factor1000, Fail, Itself),
            Self::ShiftedPeriod => (Kind::ShiftedPeriod, Fail, Itself),
            Self::ErrorValue => (Kind::ErrorValue, Fail, Itself),
            Self::MissingValue => (Kind::MissingValue, Fail, Itself),
            Self::Damaged => (Kind::Damaged, Fail, Itself),
            Self::LeftIn => (Kind::NotRemoved, Fail, Itself),
            Self::Downstream => (Kind::Downstream, Fail, Itself),
            Self::ClaimsTheAnswer => (Kind::FalseStoredResult, Fail, Itself),

            Self::LeftOutOfSight => (Kind::NotRemoved, Review, Itself),
            Self::NotEdited => (Kind::NotEdited, Review, Itself),
            Self::StoresAnotherResult => (Kind::FalseStoredResult, Review, Itself),
            Self::Rounded => (Kind::Rounding, Review, Itself),
            Self::NumberAsText => (Kind::NumberAsText, Review, Itself),
            Self::OtherWords => (Kind::Wording, Review, Itself),
            Self::Misplaced => (Kind::Misplaced, Review, Readers),
            Self::ExtraCell => (Kind::ExtraCells, Review, Itself),
            Self::NotComputed => (Kind::UnknownValue, Review, Readers),
            Self::Volatile => (Kind::Volatile, Review, Readers),
            Self::EngineGap => (Kind::EngineGap, Review, Readers),

            Self::Pasted => (Kind::PastedValue, Note, Itself),
            Self::RoundedAsShown => (Kind::Rounding, Note, Itself),

            Self::AsksForNothing => (Kind::FaultyReference, Review, Itself),
            Self::DamagedReference => (Kind::FaultyReference, Review, Itself),
            Self::AgainstAnError => (Kind::FaultyReference, Review, Readers),
            Self::ErrorsInReference => (Kind::FaultyReference, Note, Itself),
            Self::StaleReference => (Kind::StaleReference, Note, Readers),
        }
    }

    pub(super) fn kind(self) -> FindingKind {
        self.policy().0
    }

    pub(super) fn effect(self) -> Effect {
        self.policy().1
    }

    pub(super) fn casts_doubt_on_readers(self) -> bool {
        self.policy().2 == Reach::Readers
    }

    pub(super) fn finding(self, expected: impl Into<Json>, found: impl Into<Json>) -> Finding {
        Finding::new(self.kind(), self.effect(), expected, found)
    }
}

impl Effect {
    /// A fault that may have an innocent explanation is no proof.
    pub(super) fn excused(self) -> Self {
        self.max(Self::Review)
    }
}

impl Finding {
    pub(super) fn excuse(&mut self) {
        self.effect = self.effect.excused();
    }
}

/// The gravest finding decides.
pub(super) fn verdict(findings: &[Finding]) -> Verdict {
    match findings.iter().map(|finding| finding.effect).min() {
        Some(Effect::Fail) => Verdict::Fail,
        Some(Effect::Review) => Verdict::Review,
        Some(Effect::Note) | None => Verdict::Pass,
    }
}
