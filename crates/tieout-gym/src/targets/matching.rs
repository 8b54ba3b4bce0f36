//! Scoring by target: where a box is known, inside is right and outside is wrong. Elsewhere the radius decides.

use serde::Serialize;

use super::{Author, Bounds, Target, actions_of};
use crate::scoring::matching;
use crate::{Action, Failure, Grade, Point, Reference, Rules};

/// A reference with its row's target worked in.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TargetedReference {
    #[serde(flatten)]
    pub reference: Reference,
    pub ignore_case: bool,
}

impl TargetedReference {
    /// A person's boxes win over those that the reference carries, and those over inferred ones.
    pub fn new(mut reference: Reference, target: Option<&Target>) -> Self {
        if let Some(target) = target {
            add_boxes(&mut reference.actions, target);
            let alternatives = target.alternatives.iter().filter_map(actions_of);
            reference.alternatives.extend(alternatives);
        }
        Self {
            reference,
            ignore_case: target.is_some_and(|target| target.ignore_case),
        }
    }

    /// Whether every point of the reference has a box. `None` if it has no point.
    pub fn is_known(&self) -> Option<bool> {
        let mut points = self
            .reference
            .actions
            .iter()
            .flat_map(Action::points)
            .peekable();
        points.peek()?;
        Some(points.all(|point| !point.boxes.is_empty()))
    }

    /// Grades the actions of a reply again. One that could not be read stays invalid.
    pub fn regrade(&self, grade: &Grade, rules: &Rules) -> Grade {
        if grade.is_invalid() {
            return grade.clone();
        }
        let actions = self.comparable(&grade.actions);
        let choices: Vec<Vec<Action>> = (self.reference.choices())
            .map(|choice| self.comparable(choice))
            .collect();
        let hit = choices
            .iter()
            .find(|choice| is_hit(&actions, choice, rules));
        let found = match hit {
            Some(choice) => matching::compare(&actions, choice),
            None => matching::best(&actions, choices.iter().map(Vec::as_slice)),
        };
        // Only a scroll over another pane misses without a distance.
        let miss = found.distance.map_or(Failure::FarMiss, Failure::of_miss);
        Grade {
            failure: hit.is_none().then(|| found.mismatch.unwrap_or(miss)),
            same_types: found.same_types,
            same_arguments: found.mismatch.is_none(),
            distance: found.distance,
            ..grade.clone()
        }
    }

    fn comparable(&self, actions: &[Action]) -> Vec<Action> {
        if self.ignore_case {
            in_lower_case(actions)
        } else {
            actions.to_vec()
        }
    }
}

pub(super) fn in_lower_case(actions: &[Action]) -> Vec<Action> {
    let mut actions = actions.to_vec();
    for action in &mut actions {
        if let Action::Type { text } | Action::Answer { text } = action {
            *text = text.to_lowercase();
        }
    }
    actions
}

fn add_boxes(actions: &mut [Action], target: &Target) {
    let mut points: Vec<&mut Point> = actions.iter_mut().flat_map(Action::points_mut).collect();
    let mut own: Vec<Vec<Bounds>> = vec![Vec::new(); points.len()];
    for bounds in &target.boxes {
        let gaps: Vec<f64> = points.iter().map(|point| gap(bounds, point)).collect();
        let least = gaps.iter().copied().fold(f64::INFINITY, f64::min);
        for (boxes, gap) in own.iter_mut().zip(gaps) {
            if gap == least {
                boxes.push(*bounds);
            }
        }
    }
    for (point, boxes) in points.iter_mut().zip(own) {
        if !boxes.is_empty() && (point.boxes.is_empty() || target.by == Author::Person) {
            point.boxes = boxes;
        }
    }
}

fn gap([left, top, right, bottom]: &Bounds, point: &Point) -> f64 {
    let across = (left - point.x).max(point.x - right).max(0.0);
    across.hypot((top - point.y).max(point.y - bottom).max(0.0))
}

pub(super) fn is_hit(actions: &[Action], expected: &[Action], rules: &Rules) -> bool {
    let mut pairs = actions.iter().zip(expected);
    matching::compare(actions, expected).mismatch.is_none()
        && pairs.all(|(action, expected)| is_in_place(action, expected, rules))
}

fn is_in_place(action: &Action, expected: &Action, rules: &Rules) -> bool {
    if let (Action::Scroll { at, .. }, Action::Scroll { at: Some(pane), .. }) = (action, expected) {
        // A scroll that names no place is taken to be over the middle of the screen.
        let at = at.clone().unwrap_or(Point::new(500.0, 500.0));
        return pane.boxes.is_empty() || pane.has_in_a_box(&at);
    }
    let mut pairs = expected.targets().into_iter().zip(action.targets());
    pairs.all(|pair| match pair {
        (Some(wanted), Some(point)) if wanted.boxes.is_empty() => {
            rules.reaches(wanted.distance(point))
        }
        (Some(wanted), Some(point)) => wanted.has_in_a_box(point),
        _ => true,
    })
}
