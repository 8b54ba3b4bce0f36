//! The one type that every vocabulary is read into.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// Without a point, it clicks wherever the cursor is. `held` are modifier keys.
    Click {
        button: Button,
        count: u8,
        at: Option<Point>,
        held: Vec<String>,
    },
    Move {
        to: Point,
    },
    Drag {
        from: Option<Point>,
        to: Point,
    },
    MouseDown {
        at: Option<Point>,
    },
    MouseUp {
        at: Option<Point>,
    },
    /// One chord: modifiers in alphabetical order, then the other keys. One with a late modifier stays as written.
    Key {
        keys: Vec<String>,
    },
    KeyDown {
        keys: Vec<String>,
    },
    KeyUp {
        keys: Vec<String>,
    },
    /// A line break stands for Enter.
    Type {
        text: String,
    },
    /// The point is compared only with the pane of a row's target.
    Scroll {
        direction: Direction,
        at: Option<Point>,
        held: Vec<String>,
    },
    Wait,
    Terminate {
        success: Option<bool>,
    },
    Answer {
        text: String,
    },
    CallUser,
    /// One with no counterpart in other vocabularies, such as `screenshot` or `navigate`.
    Other {
        name: String,
        argument: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    Left,
    Middle,
    Right,
}

/// The side that a scroll reveals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

/// On the 1000x1000 grid, once a reply's coordinate space has been applied.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// A reference's targets, each as left, top, right, bottom.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub boxes: Vec<[f64; 4]>,
}

impl Point {
    pub(crate) fn new(x: f64, y: f64) -> Self {
        Self {
            x,
            y,
            boxes: Vec::new(),
        }
    }

    pub(crate) fn is_on_grid(&self) -> bool {
        [self.x, self.y]
            .iter()
            .all(|value| (0.0..=1000.0).contains(value))
    }

    /// How far another point is from this target: nothing inside a box, edges included.
    pub(crate) fn distance(&self, other: &Point) -> f64 {
        if self.has_in_a_box(other) {
            0.0
        } else {
            (self.x - other.x).hypot(self.y - other.y)
        }
    }

    pub(crate) fn has_in_a_box(&self, other: &Point) -> bool {
        self.boxes.iter().any(|bounds| holds(bounds, other))
    }
}

/// Whether a point lies in a box, edges included.
pub(crate) fn holds(&[left, top, right, bottom]: &[f64; 4], point: &Point) -> bool {
    (left..=right).contains(&point.x) && (top..=bottom).contains(&point.y)
}

impl Action {
    /// The action's type, in the words of the `computer_use` tool.
    pub fn name(&self) -> &str {
        match self {
            Self::Click {
                button: Button::Left,
                count: 1,
                ..
            } => "left_click",
            Self::Click {
                button: Button::Left,
                count: 2,
                ..
            } => "double_click",
            Self::Click {
                button: Button::Left,
                ..
            } => "triple_click",
            Self::Click {
                button: Button::Middle,
                ..
            } => "middle_click",
            Self::Click {
                button: Button::Right,
                ..
            } => "right_click",
            Self::Move { .. } => "mouse_move",
            Self::Drag { .. } => "drag",
            Self::MouseDown { .. } => "left_mouse_down",
            Self::MouseUp { .. } => "left_mouse_up",
            Self::Key { .. } => "key",
            Self::KeyDown { .. } => "key_down",
            Self::KeyUp { .. } => "key_up",
            Self::Type { .. } => "type",
            Self::Scroll { .. } => "scroll",
            Self::Wait => "wait",
            Self::Terminate { .. } => "terminate",
            Self::Answer { .. } => "answer",
            Self::CallUser => "call_user",
            Self::Other { name, .. } => name,
        }
    }

    /// The points that matching compares: a drag's start and end, or the one place of a click or move.
    pub(crate) fn targets(&self) -> [Option<&Point>; 2] {
        match self {
            Self::Click { at, .. } | Self::MouseDown { at } | Self::MouseUp { at } => {
                [None, at.as_ref()]
            }
            Self::Move { to } => [None, Some(to)],
            Self::Drag { from, to } => [from.as_ref(), Some(to)],
            _ => [None, None],
        }
    }

    /// Those of [`Action::targets`], and a scroll's place.
    pub(crate) fn points(&self) -> impl Iterator<Item = &Point> {
        let points = match self {
            Self::Scroll { at, .. } => [None, at.as_ref()],
            _ => self.targets(),
        };
        points.into_iter().flatten()
    }

    pub(crate) fn points_mut(&mut self) -> impl Iterator<Item = &mut Point> {
        let points = match self {
            Self::Click { at, .. }
            | Self::MouseDown { at }
            | Self::MouseUp { at }
            | Self::Scroll { at, .. } => [None, at.as_mut()],
            Self::Move { to } => [None, Some(to)],
            Self::Drag { from, to } => [from.as_mut(), Some(to)],
            _ => [None, None],
        };
        points.into_iter().flatten()
    }

    /// A sequence in a few words, such as `left_click (504, 555); type "1250.00"`.
    pub fn describe(actions: &[Action]) -> String {
        actions
            .iter()
            .map(Action::to_string)
            .collect::<Vec<_>>()
            .join("; ")
    }
}

impl fmt::Display for Action {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())?;
        for point in self.targets().into_iter().flatten() {
            write!(out, " ({:.0}, {:.0})", point.x, point.y)?;
        }
        match self {
            Self::Key { keys } | Self::KeyDown { keys } | Self::KeyUp { keys } => {
                write!(out, " {}", keys.join("+"))?
            }
            Self::Type { text } | Self::Answer { text } => write!(out, " {text:?}")?,
            Self::Scroll { direction, .. } => {
                write!(out, " {}", format!("{direction:?}").to_lowercase())?
            }
            Self::Terminate {
                success: Some(success),
            } => out.write_str(if *success { " success" } else { " failure" })?,
            Self::Other { argument, .. } if !argument.is_empty() => write!(out, " {argument:?}")?,
            _ => {}
        }
        match self {
            Self::Click { held, .. } | Self::Scroll { held, .. } if !held.is_empty() => {
                write!(out, " holding {}", held.join("+"))
            }
            _ => Ok(()),
        }
    }
}
