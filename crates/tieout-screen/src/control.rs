//! Deciding what is under a point: a frame that is one control, or a label within something larger.

use image::RgbImage;

use crate::area::{Area, Pixel};
use crate::frame::{self, Frame};
use crate::grid::Grid;
use crate::layout::Layout;
use crate::phrases::{self, Phrase};
use crate::scene::Scene;
use crate::words;

/// How many rows above and below the point are looked at.
const REACH: i32 = 150;
/// A frame up to this size is a checkbox or an icon, whose label belongs to it.
const CHECKBOX: i32 = 26;
/// A cell of a lower row has no room for controls of its own.
const SHEET_ROW: i32 = 26;
const TALLEST_BUTTON: i32 = 130;

pub(crate) struct Found {
    pub(crate) area: Area,
    pub(crate) is_cell: bool,
}

/// What a frame turns out to be.
enum Reading {
    Control,
    /// One line of controls: a toolbar, a row of tabs or a row of a table.
    Row,
    /// A panel, a checkbox or an icon. The labels decide.
    Other,
}

pub(crate) fn at(picture: &RgbImage, point: Pixel) -> Option<Found> {
    let scene = Scene::around(picture, point.y, REACH);
    let local = Pixel {
        y: point.y - scene.offset,
        ..point
    };
    let mut found = in_scene(&scene, local)?;
    found.area = found.area.within(scene.area());
    found.area.top += scene.offset;
    found.area.bottom += scene.offset;
    Some(found)
}

fn in_scene(scene: &Scene, point: Pixel) -> Option<Found> {
    let mut row = None;
    if let Some(frame) = frame_at(scene, point) {
        match read(scene, &frame, point) {
            Reading::Control => {
                // A cell shares its border with the next one.
                let border = if frame.is_cell { 0 } else { 2 };
                return Some(Found {
                    area: frame.inside.grown(border, border),
                    is_cell: frame.is_cell,
                });
            }
            Reading::Row => row = Some(frame.inside),
            Reading::Other => {}
        }
    }
    Some(Found {
        area: Layout::new(scene).control_at(point, row)?,
        is_cell: false,
    })
}

/// The grid's cell, unless something lies in it or over it. Otherwise the point's own frame.
fn frame_at(scene: &Scene, point: Pixel) -> Option<Frame> {
    let own = frame::around(scene, point).next();
    let Some(grid) = Grid::around(scene, point) else {
        return own;
    };
    let cell = Frame {
        inside: grid.cell,
        is_closed: true,
        is_cell: true,
    };
    let Some(own) = own else {
        return (grid.sides_seen >= 3).then_some(cell);
    };
    let (width, height) = (own.inside.width(), own.inside.height());
    let is_inset = height + 4 <= grid.cell.height() && width + 8 <= grid.cell.width();
    // A short table shows too little of its columns' lines for the grid to have them all.
    let is_narrower = own.is_cell
        && (height - grid.cell.height()).abs() <= 4
        && 3 * width < 2 * grid.cell.width();
    let is_overlay = own.is_closed && height > 3 * grid.cell.height();
    if grid.is_outside || is_narrower || own.is_closed && is_inset && grid.cell.height() > SHEET_ROW
    {
        Some(own)
    } else if own.is_closed && is_filter_button(scene, own.inside, grid.cell) {
        Some(Frame {
            is_cell: true,
            ..own
        })
    } else if grid.sides_seen == 4
        || grid.is_aligned(scene, own.inside)
        || grid.sides_seen == 3 && !is_overlay
    {
        Some(cell)
    } else {
        Some(own)
    }
}

/// Whether a frame is a square with an arrow at the right end of a cell. A last digit can look like a square too.
fn is_filter_button(scene: &Scene, square: Area, cell: Area) -> bool {
    let marks = words::within(scene, square.grown(-2, -2));
    (square.width() - square.height()).abs() <= 3
        && (square.right - cell.right).abs() <= 3
        && 3 * square.height() >= 2 * cell.height()
        && cell.width() >= 2 * square.width()
        && matches!(marks[..], [arrow] if arrow.area.width() >= arrow.area.height())
}

fn read(scene: &Scene, frame: &Frame, point: Pixel) -> Reading {
    let inside = frame.inside;
    let (width, height) = (inside.width(), inside.height());
    if width <= CHECKBOX && height <= CHECKBOX && !frame.is_cell {
        // The arrow of a split button shares its rules with the other part.
        return if height >= 14 && frame::has_neighbour(scene, inside) {
            Reading::Control
        } else {
            Reading::Other
        };
    }
    if frame.is_cell && height <= SHEET_ROW && width <= 12 * height {
        return Reading::Control;
    }
    let mut labels = phrases::within(scene, inside.grown(-2, -1));
    labels.retain(|label| !is_corner(label.area, inside));
    let is_on_mark = labels
        .iter()
        .any(|label| label.area.grown(4, 4).holds(point));
    if is_on_mark && !labels.iter().any(Phrase::is_text) && width > 6 * height && !frame.is_cell {
        return Reading::Other;
    }
    labels.retain(|label| !label.is_speck());
    let Some(size) = labels.iter().map(Phrase::size).max() else {
        let least_width = if height < 16 {
            4 * height
        } else {
            2 * height / 3
        };
        let is_field = frame.is_closed && height <= TALLEST_BUTTON && width >= least_width;
        return if is_field {
            Reading::Control
        } else {
            Reading::Other
        };
    };
    let first = labels[0].area;
    let is_one_line = labels.iter().all(|label| label.area.is_level_with(first));
    if !is_one_line || height > 5 * size + 6 {
        let is_tile = frame.is_closed && labels.len() <= 2 && height <= TALLEST_BUTTON;
        return if is_tile && width <= 4 * height {
            Reading::Control
        } else {
            Reading::Other
        };
    }
    if is_one_control(frame, &labels, size, point) {
        Reading::Control
    } else {
        Reading::Row
    }
}

/// Whether a patch is the curve of the frame's own corner or end.
fn is_corner(patch: Area, inside: Area) -> bool {
    let is_at_end = patch.left <= inside.left + 4 || patch.right >= inside.right - 4;
    let is_at_rule = patch.top <= inside.top + 2 || patch.bottom >= inside.bottom - 2;
    is_at_end && is_at_rule && patch.width() <= inside.height() * 2 / 3
}

fn is_one_control(frame: &Frame, labels: &[Phrase], size: i32, point: Pixel) -> bool {
    let inside = frame.inside;
    let (texts, icons): (Vec<&Phrase>, Vec<&Phrase>) =
        labels.iter().partition(|label| label.is_text());
    let gaps = (texts.array_windows()).map(|[one, next]| one.area.gap_across(next.area));
    // The words of a bar of menus stand little further apart than those of a sentence.
    let is_menu_bar = texts.len() >= 4 && !frame.is_cell;
    let gaps: Vec<i32> = gaps.filter(|gap| *gap > size || is_menu_bar).collect();
    if frame.is_cell && inside.height() <= SHEET_ROW && gaps.is_empty() && !texts.is_empty() {
        return true;
    }
    if frame.is_cell && inside.width() <= 24 * size && gaps.len() <= 1 && icons.len() <= 2 {
        return true;
    }
    if !frame.is_closed {
        return gaps.is_empty() && icons.len() <= 1 && inside.width() <= 40 * size;
    }
    // A field's buttons, such as the one that clears it, stand at its right end.
    let is_on_button = icons.iter().any(|icon| {
        icon.area.grown(3, 3).holds(point)
            && icon.area.left > inside.centre().x
            && inside.width() > 6 * inside.height()
    });
    let is_toolbar = icons.len() > if texts.is_empty() { 2 } else { 4 };
    // A currency sign and its amount, or a command and its shortcut.
    let is_pair = matches!(gaps[..], [gap] if gap >= 4 * size && inside.width() <= 30 * size);
    !is_on_button && !is_toolbar && (gaps.is_empty() || is_pair)
}
