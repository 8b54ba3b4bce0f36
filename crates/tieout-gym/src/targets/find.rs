//! Boxes from screenshots alone.

use tieout_screen::Screenshot;

use super::{Bounds, Target, Targets};
use crate::action::holds;
use crate::dataset::Indexer;
use crate::{Action, Dataset, Error, Point, Reference, Row, Step};

impl Targets {
    /// Streams the dataset, and adds a line for each row that has none. `advance` is called for each row.
    ///
    /// It gives the dataset's steps.
    pub fn find(&mut self, dataset: &Dataset, advance: impl Fn()) -> Result<Vec<Step>, Error> {
        let (mut indexer, mut steps) = (Indexer::default(), Vec::new());
        for row in dataset.rows() {
            let row = row?;
            let step = indexer.step(&row);
            let target = match self.get(&step) {
                Some(known) => known.clone(),
                None => Target::of_step(&step, boxes_of_row(&step, &row)),
            };
            self.set(&step, target);
            steps.push(step);
            advance();
        }
        Ok(steps)
    }
}

fn boxes_of_row(step: &Step, row: &Row) -> Vec<Bounds> {
    let Ok(reference) = Reference::parse(&step.reference) else {
        return Vec::new();
    };
    let points: Vec<&Point> = reference.actions.iter().flat_map(Action::points).collect();
    if points.is_empty() {
        return Vec::new();
    }
    let Some(screenshot) = screenshot_of(step, row) else {
        return Vec::new();
    };
    let mut boxes = Vec::new();
    for action in &reference.actions {
        boxes.extend(boxes_of(action, &screenshot));
        // The screenshot does not show what a later action meets, such as the menu that a click opens.
        if action.points().next().is_some() {
            break;
        }
    }
    // A box would also be given to any later point that it holds.
    let later = &points[boxes.len()..];
    boxes.retain(|bounds| !later.iter().any(|point| holds(bounds, point)));
    boxes
}

pub(super) fn screenshot_of(step: &Step, row: &Row) -> Option<Screenshot> {
    let decoded = Screenshot::decode(&row.screenshot()?.bytes);
    decoded
        .inspect_err(|why| {
            tracing::warn!("row {}: its screenshot cannot be read: {why}", step.index)
        })
        .ok()
}

/// A box for each of an action's points, or none at all.
pub(super) fn boxes_of(action: &Action, screenshot: &Screenshot) -> Vec<Bounds> {
    let points: Vec<[f64; 2]> = action.points().map(|point| [point.x, point.y]).collect();
    let found = match (action, &points[..]) {
        (Action::Scroll { .. }, [at]) => screenshot.pane_at(*at).map(|pane| vec![pane]),
        (Action::Drag { .. }, [from, to]) => range_of_cells(*from, *to, screenshot),
        (Action::Click { count, .. }, [at]) => screenshot
            .control_at(*at)
            // A double click on the border of a column fits its width.
            .filter(|control| *count == 1 || !(control.is_cell && control.is_on_border))
            .map(|control| vec![control.bounds]),
        (Action::Move { .. }, [to]) => screenshot
            .control_at(*to)
            .map(|control| vec![control.bounds]),
        _ => None,
    };
    found.unwrap_or_default()
}

/// Any other drag, such as over text or of a slider, means its exact points.
fn range_of_cells(from: [f64; 2], to: [f64; 2], screenshot: &Screenshot) -> Option<Vec<Bounds>> {
    let (first, last) = (screenshot.control_at(from)?, screenshot.control_at(to)?);
    let is_range = first.is_cell && last.is_cell && !first.is_on_border;
    let is_apart = !holds(&first.bounds, &Point::new(to[0], to[1]))
        && !holds(&last.bounds, &Point::new(from[0], from[1]));
    (is_range && is_apart).then(|| vec![first.bounds, last.bounds])
}
