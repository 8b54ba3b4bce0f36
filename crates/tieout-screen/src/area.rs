//! Points and rectangles in pixels.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pixel {
    pub(crate) x: i32,
    pub(crate) y: i32,
}

/// The pixels from `left` and `top` up to, but without, `right` and `bottom`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Area {
    pub(crate) left: i32,
    pub(crate) top: i32,
    pub(crate) right: i32,
    pub(crate) bottom: i32,
}

impl Area {
    pub(crate) fn new(left: i32, top: i32, right: i32, bottom: i32) -> Self {
        Self {
            left,
            top,
            right,
            bottom,
        }
    }

    pub(crate) fn of(pixel: Pixel) -> Self {
        Self::new(pixel.x, pixel.y, pixel.x + 1, pixel.y + 1)
    }

    pub(crate) fn width(self) -> i32 {
        self.right - self.left
    }

    pub(crate) fn height(self) -> i32 {
        self.bottom - self.top
    }

    pub(crate) fn centre(self) -> Pixel {
        Pixel {
            x: (self.left + self.right) / 2,
            y: (self.top + self.bottom) / 2,
        }
    }

    pub(crate) fn holds(self, pixel: Pixel) -> bool {
        (self.left..self.right).contains(&pixel.x) && (self.top..self.bottom).contains(&pixel.y)
    }

    /// Negative amounts shrink it.
    pub(crate) fn grown(self, across: i32, down: i32) -> Self {
        Self::new(
            self.left - across,
            self.top - down,
            self.right + across,
            self.bottom + down,
        )
    }

    pub(crate) fn joined(self, other: Self) -> Self {
        Self::new(
            self.left.min(other.left),
            self.top.min(other.top),
            self.right.max(other.right),
            self.bottom.max(other.bottom),
        )
    }

    pub(crate) fn within(self, other: Self) -> Self {
        Self::new(
            self.left.max(other.left),
            self.top.max(other.top),
            self.right.min(other.right),
            self.bottom.min(other.bottom),
        )
    }

    /// The columns between the two. It is negative where they share columns.
    pub(crate) fn gap_across(self, other: Self) -> i32 {
        -self.within(other).width()
    }

    /// The rows between the two. It is negative where they share rows.
    pub(crate) fn gap_down(self, other: Self) -> i32 {
        -self.within(other).height()
    }

    /// Whether the two share at least half of the lower one's rows.
    pub(crate) fn is_level_with(self, other: Self) -> bool {
        -2 * self.gap_down(other) >= self.height().min(other.height())
    }
}
