//! Colours by the names that people give them.

use tieout_workbook::Color;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shade {
    Black,
    White,
    Grey,
    Red,
    Orange,
    Yellow,
    Green,
    Blue,
    Purple,
}

impl Shade {
    pub(crate) fn of(Color(red, green, blue): Color) -> Self {
        let [red, green, blue] = [red, green, blue].map(f64::from);
        let (high, low) = (red.max(green).max(blue), red.min(green).min(blue));
        let spread = high - low;
        if spread < 12.0 || (spread < 30.0 && high < 200.0) {
            return match high {
                ..50.0 => Self::Black,
                250.0.. => Self::White,
                _ => Self::Grey,
            };
        }
        let sixths = if high == red {
            (green - blue) / spread
        } else if high == green {
            2.0 + (blue - red) / spread
        } else {
            4.0 + (red - green) / spread
        };
        match (60.0 * sixths).rem_euclid(360.0) {
            16.0..42.0 => Self::Orange,
            42.0..70.0 => Self::Yellow,
            70.0..175.0 => Self::Green,
            175.0..258.0 => Self::Blue,
            258.0..325.0 => Self::Purple,
            _ => Self::Red,
        }
    }

    /// The usual name first.
    pub(crate) fn names(self) -> &'static [&'static str] {
        match self {
            Self::Black => &["black"],
            Self::White => &["white"],
            Self::Grey => &["grey", "gray"],
            Self::Red => &["red", "pink"],
            Self::Orange => &["orange", "amber"],
            Self::Yellow => &["yellow", "gold"],
            Self::Green => &["green"],
            Self::Blue => &["blue", "navy"],
            Self::Purple => &["purple", "violet"],
        }
    }
}
