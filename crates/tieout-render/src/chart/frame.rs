//! The rectangle inside a chart's axes.
//!
//! Places are worked out along the category axis and across it, so a bar chart is a column chart on its side.

use super::scale::Scale;
use crate::paint::Rect;

/// How points are spread along the category axis.
#[derive(Clone, Copy)]
pub(super) enum Spacing {
    /// Evenly. Without `between`, the first and last lie on the frame, as in an area chart.
    Categories {
        count: usize,
        between: bool,
        reversed: bool,
    },
    Numbers(Scale),
}

impl Spacing {
    /// From 0 to 1, for a point's index or x value.
    pub(super) fn share(self, place: f64) -> f32 {
        match self {
            Self::Numbers(scale) => scale.share(place),
            Self::Categories {
                count,
                between,
                reversed,
            } => {
                let share = if between {
                    (place + 0.5) / count as f64
                } else {
                    place / (count.max(2) - 1) as f64
                };
                (if reversed { 1.0 - share } else { share }) as f32
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) area: Rect,
    pub(super) on_its_side: bool,
    pub(super) along: Spacing,
}

impl Frame {
    pub(super) fn point(self, along: f32, across: f32) -> (f32, f32) {
        let (x, y) = if self.on_its_side {
            (across, along)
        } else {
            (along, across)
        };
        (
            self.area.left + x * self.area.width(),
            self.area.bottom - y * self.area.height(),
        )
    }
}
