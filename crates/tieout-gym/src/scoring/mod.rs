//! The scoring protocol: fold equal spellings, then match the whole sequence.
//!
//! A change here or in `parse` that can move a score must change [`PROTOCOL`].

mod fold;
pub(crate) mod matching;
mod reference;
mod space;

use serde::{Deserialize, Serialize};
use tieout_run::{Finish, Reply};

use self::matching::Match;
pub use self::reference::Reference;
pub use self::space::Space;
use crate::parse::{Parser, Unreadable};
use crate::{Action, Repair};

pub const PROTOCOL: &str = "tieout-gym-2";
/// Every summary gives the accuracy at these too. They span the radii of other benchmarks.
pub const TOLERANCES: [f64; 4] = [14.0, 30.0, 50.0, 140.0];
/// A miss up to here would have been a hit under the widest tolerance in use.
const NEAR: f64 = 140.0;
/// Converting pixels to the grid must not push a point on the circle out of it.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// In grid units: Euclidean and inclusive.
    pub tolerance: f64,
    pub parsing: Parsing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Parsing {
    /// Repairs are made and counted.
    #[default]
    Lenient,
    /// A reply that needs a repair is invalid.
    Strict,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            tolerance: 30.0,
            parsing: Parsing::default(),
        }
    }
}

impl Rules {
    pub(crate) fn reaches(&self, distance: f64) -> bool {
        distance <= self.tolerance + ROUNDING
    }

    /// Scores are comparable when this text is equal.
    pub fn protocol(&self) -> String {
        let parsing = if self.parsing == Parsing::Strict {
            "strict"
        } else {
            "lenient"
        };
        format!("{PROTOCOL} tolerance={} parsing={parsing}", self.tolerance)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    /// Other actions, too many or too few, or the wrong direction, modifier or status.
    WrongAction,
    NearMiss,
    FarMiss,
    /// Other text or other keys.
    WrongText,
    BadFormat,
    Refusal,
    CutOff,
}

impl Failure {
    pub(crate) const ALL: [Self; 7] = [
        Self::WrongAction,
        Self::NearMiss,
        Self::FarMiss,
        Self::WrongText,
        Self::BadFormat,
        Self::Refusal,
        Self::CutOff,
    ];

    pub(crate) fn of_miss(distance: f64) -> Self {
        if distance <= NEAR {
            Self::NearMiss
        } else {
            Self::FarMiss
        }
    }

    /// In words.
    pub fn name(self) -> &'static str {
        match self {
            Self::WrongAction => "wrong action",
            Self::NearMiss => "near miss",
            Self::FarMiss => "far miss",
            Self::WrongText => "wrong text",
            Self::BadFormat => "bad format",
            Self::Refusal => "refusal",
            Self::CutOff => "cut off",
        }
    }

    /// Whether the reply could not be read at all.
    pub fn is_invalid(self) -> bool {
        matches!(self, Self::BadFormat | Self::Refusal | Self::CutOff)
    }
}

/// How one reply compares with a reference.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Grade {
    /// `None` for a right answer.
    pub failure: Option<Failure>,
    /// Why an invalid reply could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Folded, and on the grid.
    pub actions: Vec<Action>,
    pub repairs: Vec<Repair>,
    /// The same types of action, in the same order.
    pub same_types: bool,
    /// The same types, and everything but the points is right.
    pub same_arguments: bool,
    /// With the same types, how far the worst point lies from its target. `None` if there is no point to compare.
    pub distance: Option<f64>,
}

/// No fault of the model's: the reply cannot be compared with anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unscorable(pub String);

impl std::fmt::Display for Unscorable {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Unscorable {}

impl Grade {
    pub fn is_correct(&self) -> bool {
        self.failure.is_none()
    }

    pub fn is_invalid(&self) -> bool {
        self.failure.is_some_and(Failure::is_invalid)
    }

    /// Whether it would be right under another tolerance.
    pub fn is_correct_within(&self, tolerance: f64) -> bool {
        self.same_arguments
            && self
                .distance
                .is_none_or(|distance| distance <= tolerance + ROUNDING)
    }

    /// A reward from 0 to 1 that is 1 only for a right answer: 0.1 for a readable reply, 0.2 more for the right types
    /// of action, and up to 0.5 more as a miss comes near.
    pub fn shaped(&self, rules: &Rules) -> f64 {
        match (self.failure, self.distance) {
            (None, _) => 1.0,
            (Some(failure), _) if failure.is_invalid() => 0.0,
            _ if !self.same_types => 0.1,
            // A point within the tolerance can still miss its target's box.
            (_, Some(distance)) if self.same_arguments => {
                0.3 + 0.5 * ((rules.tolerance - distance).min(0.0) / 100.0).exp()
            }
            _ => 0.3,
        }
    }
}

/// Scores a reply's text, with points on the grid, against the JSON of a `ground_truth` column.
///
/// ```
/// let reference = r#"[{"action": "left_click", "coordinate": [504, 555]}]"#;
/// let grade = tieout_gym::score_text("click(start_box='(510,560)')", reference, &Default::default()).unwrap();
/// assert!(grade.is_correct());
/// ```
pub fn score_text(reply: &str, ground_truth: &str, rules: &Rules) -> Result<Grade, Unscorable> {
    let reply = Reply {
        text: reply.into(),
        ..Reply::default()
    };
    score_reply(
        &reply,
        &Reference::parse(ground_truth)?,
        rules,
        Space::Grid,
        None,
    )
}

/// `screen` is the latest screenshot's width and height, which only the pixel spaces need.
pub fn score_reply(
    reply: &Reply,
    reference: &Reference,
    rules: &Rules,
    space: Space,
    screen: Option<(u32, u32)>,
) -> Result<Grade, Unscorable> {
    let mut parser = Parser::default();
    let read = parser.reply(reply).map(fold::fold);
    let repairs: Vec<Repair> = parser.repairs.into_iter().collect();
    let mut actions =
        match read.and_then(|actions| admit(actions, &repairs, reply, reference, rules)) {
            Ok(actions) => actions,
            Err(problem) => {
                return Ok(Grade::invalid(
                    why_invalid(reply),
                    problem.to_string(),
                    repairs,
                ));
            }
        };
    for point in actions.iter_mut().flat_map(Action::points_mut) {
        let Some((width, height)) = space.extent(screen) else {
            let problem =
                "the screenshot's size is unknown, so pixels cannot be placed on the grid";
            return Err(Unscorable(problem.into()));
        };
        (point.x, point.y) = (point.x * 1000.0 / width, point.y * 1000.0 / height);
    }
    let Match {
        same_types,
        mismatch,
        distance,
    } = matching::best(&actions, reference.choices());
    let missed = distance.filter(|distance| !rules.reaches(*distance));
    let failure = mismatch.or(missed.map(Failure::of_miss));
    Ok(Grade {
        failure,
        problem: None,
        actions,
        repairs,
        same_types,
        same_arguments: mismatch.is_none(),
        distance,
    })
}

impl Grade {
    fn invalid(failure: Failure, problem: String, repairs: Vec<Repair>) -> Self {
        let (failure, problem, actions) = (Some(failure), Some(problem), Vec::new());
        Self {
            failure,
            problem,
            actions,
            repairs,
            same_types: false,
            same_arguments: false,
            distance: None,
        }
    }
}

/// Turns down a reply that could be read, but only by more goodwill than the rules allow.
fn admit(
    actions: Vec<Action>,
    repairs: &[Repair],
    reply: &Reply,
    reference: &Reference,
    rules: &Rules,
) -> Result<Vec<Action>, Unreadable> {
    if rules.parsing == Parsing::Strict && !repairs.is_empty() {
        Err("it needs a repair, and parsing is strict".into())
    } else if reply.finish == Finish::CutOff && repairs.contains(&Repair::Unclosed) {
        Err("it ends inside a call".into())
    } else if actions.iter().any(is_click_without_point)
        && !reference.choices().flatten().any(is_click_without_point)
    {
        Err("a click has no point".into())
    } else {
        Ok(actions)
    }
}

fn is_click_without_point(action: &Action) -> bool {
    matches!(action, Action::Click { at: None, .. })
}

fn why_invalid(reply: &Reply) -> Failure {
    const DECLINING: [&str; 8] = [
        "i can't",
        "i cannot",
        "i won't",
        "i will not",
        "i'm unable",
        "i am unable",
        "i'm not able",
        "i am not able",
    ];
    let opening = reply
        .text
        .chars()
        .take(200)
        .collect::<String>()
        .to_lowercase()
        .replace('’', "'");
    match reply.finish {
        Finish::CutOff => Failure::CutOff,
        Finish::Refused => Failure::Refusal,
        Finish::Complete if DECLINING.iter().any(|phrase| opening.contains(phrase)) => {
            Failure::Refusal
        }
        Finish::Complete => Failure::BadFormat,
    }
}
