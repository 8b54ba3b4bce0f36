//! What a check sees, and how that is worded as findings.

use serde_json::Value as Json;
use tieout_compare::{Effect, Finding, FindingKind};
use tieout_workbook::{Place, Range, Value, Workbook};

use crate::key::Absence;
use crate::score::Status;

/// How many findings are kept for one check.
const MAX_FINDINGS: usize = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    /// The check is proved unmet.
    Fault(FindingKind),
    /// The rules can prove nothing here.
    Doubt(FindingKind),
}

impl Problem {
    /// `None` where absence does no harm.
    pub(crate) fn of_absence(absence: Absence, kind: FindingKind) -> Option<Self> {
        match absence {
            Absence::Unmet => Some(Self::Fault(kind)),
            Absence::Undecided => Some(Self::Doubt(kind)),
            Absence::Met => None,
        }
    }

    pub(crate) fn kind(self) -> FindingKind {
        let (Self::Fault(kind) | Self::Doubt(kind)) = self;
        kind
    }

    pub(crate) fn is_fault(self) -> bool {
        matches!(self, Self::Fault(_))
    }

    pub(crate) fn doubted(self) -> Self {
        Self::Doubt(self.kind())
    }
}

/// A cell of some file.
#[derive(Clone, Copy)]
pub(crate) struct Spot<'a> {
    pub file: &'a str,
    pub workbook: &'a Workbook,
    pub place: Place,
}

impl Spot<'_> {
    fn sheet(self) -> String {
        self.workbook.sheets[self.place.sheet].name.clone()
    }

    fn formula(self) -> Option<String> {
        self.workbook.formula_text(self.workbook.cell(self.place)?)
    }
}

#[derive(Clone)]
pub(crate) struct Observation<'a> {
    pub problem: Problem,
    pub expected: Json,
    pub found: Json,
    pub in_reference: Option<Spot<'a>>,
    pub in_output: Option<Spot<'a>>,
    /// The row's and the column's, where they are known already.
    pub labels: [Option<String>; 2],
}

impl<'a> Observation<'a> {
    pub(crate) fn new(problem: Problem, expected: impl Into<Json>, found: impl Into<Json>) -> Self {
        Self {
            problem,
            expected: expected.into(),
            found: found.into(),
            in_reference: None,
            in_output: None,
            labels: [None, None],
        }
    }

    pub(crate) fn of_values(problem: Problem, expected: &Value, found: &Value) -> Self {
        Self::new(problem, json(expected), json(found))
    }

    pub(crate) fn at(self, in_reference: Option<Spot<'a>>, in_output: Option<Spot<'a>>) -> Self {
        Self {
            in_reference,
            in_output,
            ..self
        }
    }

    /// Findings are placed by the reference's cells, and by the output's for what only it has.
    fn spot(&self) -> Option<Spot<'a>> {
        self.in_reference.or(self.in_output)
    }
}

pub(crate) fn json(value: &Value) -> Json {
    if *value == Value::Unknown {
        return value.to_string().into();
    }
    serde_json::to_value(value).unwrap_or_default()
}

/// One of the values that a check asks for. It is the same for the reference and for every output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    /// The index of a file of the reference, and a cell in it.
    Cell(usize, Place),
    /// A row and a column of a table.
    Entry(usize, usize),
}

/// Where an output shows an item, so that `live` can look there again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    pub item: Item,
    /// An index into the submission's books.
    pub book: usize,
    pub place: Place,
    /// What the cell is multiplied by to give the item, for its unit and sign.
    pub factor: f64,
    /// False if the cell is only one of several that hold the right value.
    pub is_certain: bool,
}

/// All that one check saw.
#[derive(Clone, Default)]
pub(crate) struct Outcome<'a> {
    pub observations: Vec<Observation<'a>>,
    pub sightings: Vec<Sighting>,
    /// How many things had to be done, and how many of those are proved right.
    pub asked: usize,
    pub right: usize,
}

impl<'a> Outcome<'a> {
    /// For a check of a single thing.
    pub(crate) fn of(observation: Option<Observation<'a>>) -> Self {
        let mut outcome = Self::default();
        outcome.count(observation);
        outcome
    }

    /// Adds one thing that had to be done, with what is wrong about it.
    pub(crate) fn count(&mut self, observation: Option<Observation<'a>>) {
        self.asked += 1;
        self.right += usize::from(observation.is_none());
        self.observations.extend(observation);
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.observations.extend(other.observations);
        self.sightings.extend(other.sightings);
        self.asked += other.asked;
        self.right += other.right;
    }

    /// A doubt hides no fault.
    pub(crate) fn status(&self) -> Status {
        if self.observations.iter().any(|seen| seen.problem.is_fault()) {
            Status::Unmet
        } else if self.observations.is_empty() {
            Status::Met
        } else {
            Status::Undecided
        }
    }

    /// The share that is right. What is wrong besides the things asked counts as more of them.
    pub(crate) fn share(&self) -> f64 {
        let total = self.asked.max(self.right + self.observations.len());
        if total == 0 {
            return 1.0;
        }
        self.right as f64 / total as f64
    }

    /// Of two readings of one output, the one that is better for it. The first wins a tie.
    pub(crate) fn or_better(self, other: Self) -> Self {
        if other.merit() > self.merit() {
            other
        } else {
            self
        }
    }

    fn merit(&self) -> (u8, f64) {
        let rank = match self.status() {
            Status::Met => 2,
            Status::Undecided => 1,
            Status::Unmet => 0,
        };
        (rank, self.share())
    }

    pub(crate) fn doubt_all(&mut self) {
        for observation in &mut self.observations {
            observation.problem = observation.problem.doubted();
        }
    }

    /// Faults first. Cells under one another with the same problem are one finding.
    pub(crate) fn findings(&self) -> Vec<Finding> {
        let mut sorted: Vec<&Observation> = self.observations.iter().collect();
        sorted.sort_by_key(|seen| {
            let place = seen
                .spot()
                .map(|Spot { place, .. }| (place.sheet, place.at.col, place.at.row));
            (!seen.problem.is_fault(), place)
        });
        let runs = sorted.chunk_by(|above, below| continues(above, below));
        runs.take(MAX_FINDINGS).map(finding).collect()
    }
}

fn continues(above: &Observation, below: &Observation) -> bool {
    let (Some(upper), Some(lower)) = (above.spot(), below.spot()) else {
        return false;
    };
    above.problem == below.problem
        && above.in_reference.is_some() == below.in_reference.is_some()
        && (upper.file, upper.place.sheet) == (lower.file, lower.place.sheet)
        && (upper.place.at.col, upper.place.at.row + 1) == (lower.place.at.col, lower.place.at.row)
}

fn finding(run: &[&Observation]) -> Finding {
    let first = run[0];
    let effect = if first.problem.is_fault() {
        Effect::Fail
    } else {
        Effect::Review
    };
    let mut finding = Finding::new(
        first.problem.kind(),
        effect,
        first.expected.clone(),
        first.found.clone(),
    );
    [finding.row_label, finding.column_label] = first.labels.clone();
    if let Some(spot) = first.spot() {
        finding.sheet = Some(spot.sheet());
        finding.range = span(run.iter().filter_map(|seen| seen.spot()));
        finding.cells = Some(run.len());
        if first.labels == [None, None] {
            [finding.row_label, finding.column_label] =
                tieout_compare::aligned::labels_of(spot.workbook, spot.place);
        }
    }
    if let Some(spot) = first.in_reference {
        finding.reference_file = Some(spot.file.into());
        finding.expected_formula = spot.formula();
    }
    if let Some(spot) = first.in_output {
        finding.output_file = Some(spot.file.into());
        finding.output_sheet = Some(spot.sheet());
        finding.output_range = span(run.iter().filter_map(|seen| seen.in_output));
        finding.found_formula = spot.formula();
        if let Some(cause) = spot.workbook.cause(spot.place) {
            let found = tieout_compare::Readable(&finding.found).to_string();
            finding.found = format!("{}: {}", found.trim_matches('"'), cause.reason).into();
        }
    }
    finding
}

fn span<'a>(spots: impl Iterator<Item = Spot<'a>>) -> Option<String> {
    let ranges = spots.map(|spot| Range::from(spot.place.at));
    Some(ranges.reduce(Range::union)?.to_string())
}
