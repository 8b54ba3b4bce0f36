//! Lays out a cell's text: alignment, wrapping, running over into empty neighbours, and `####`.

use tieout_workbook::number_format::{self, Shown};
use tieout_workbook::{Address, Alignment, COLUMNS, Horizontal, Range, Underline, Value, Vertical};

use super::look::{ICON_SIZE, Look};
use super::pane::Pane;
use super::text_room::{INDENT, PADDING, angle, visible_part, wrap_width};
use crate::paint::{Align, Canvas, Pen, Rect};

/// Our fonts only resemble Excel's, so a number this near to fitting is made to fit: a false `####` would mislead.
const LEAST_SQUEEZE: f32 = 0.85;

const STACKED: u8 = 255;

/// A cell's text, placed.
pub(super) struct CellText {
    /// The cell, and the neighbours that it runs over.
    pub(super) room: Rect,
    pen: Pen,
    pieces: Vec<TextPiece>,
    underline: Underline,
    strike: bool,
    angle: Option<f32>,
}

struct TextPiece {
    text: String,
    left: f32,
    width: f32,
    baseline: f32,
}

/// Places the text of the cell or merge that covers `range`.
pub(super) fn place(pane: &Pane<'_, '_>, look: &Look<'_>, mut range: Range) -> Option<CellText> {
    let value = &look.cell?.value;
    if value.is_blank() || (pane.view.sheet.hides_zeros && value.as_number() == Some(0.0)) {
        return None;
    }
    let alignment = look.style.alignment;
    let is_loose = range.size() == 1;
    if alignment.horizontal == Horizontal::CenterAcross && is_loose {
        range.end.col += centred_across(pane, range.start);
    }
    let mut room = pane.rect(range);
    if room.is_empty() {
        return None;
    }
    let mut shown = number_format::show(value, look.number_format, pane.view.workbook.date_1904);
    shown.text.truncate(visible_part(&shown.text).len());
    let mut pen = look.pen();
    pen.color = shown.color.unwrap_or(pen.color);
    let align = horizontal(alignment, value);
    let inner = inner_area(room, alignment, align, look.icon.is_some());
    let wraps = alignment.wrap || alignment.horizontal == Horizontal::Justify;
    let angle = angle(alignment);

    let lines: Vec<String> = match value {
        _ if alignment.rotation == STACKED => {
            shown.text.chars().take(100).map(String::from).collect()
        }
        Value::Text(_) if wraps => {
            let width = if angle.is_some() {
                room.height()
            } else {
                wrap_width(room.width(), alignment)
            };
            pen.wrap(&shown.text, width)
                .into_iter()
                .map(String::from)
                .collect()
        }
        _ if angle.is_some() => vec![shown.text.clone()],
        _ if alignment.shrink => {
            pen = pen.scaled((inner.width() / pen.width(&shown.text)).min(1.0));
            vec![shown.text.clone()]
        }
        Value::Text(_) | Value::Unknown => {
            let excess = pen.width(&shown.text) - inner.width() - PADDING;
            if is_loose && excess > 0.0 && alignment.horizontal != Horizontal::Fill {
                room = run_over(pane, range, align, excess);
            }
            vec![shown.text.replace('\n', "")]
        }
        _ => {
            pen = fit_number(&mut shown, value, look, pen, inner.width() + PADDING);
            vec![shown.text.clone()]
        }
    };
    let mut pieces = stack(lines, pen, inner, align, alignment.vertical);
    if alignment.horizontal == Horizontal::Fill && pieces.len() == 1 {
        shown.fill = None;
        repeat_to_fill(&mut pieces[0], inner);
    }
    if let (Some(fill), [_], None) = (shown.fill, &pieces[..], angle) {
        spread(&mut pieces, fill, pen, inner);
    }
    Some(CellText {
        room,
        pen,
        pieces,
        underline: look.underline,
        strike: look.strike,
        angle,
    })
}

fn horizontal(alignment: Alignment, value: &Value) -> Align {
    match (alignment.horizontal, value) {
        (Horizontal::Right, _) | (Horizontal::General, Value::Number(_) | Value::Unknown) => {
            Align::End
        }
        (Horizontal::Center | Horizontal::CenterAcross, _) => Align::Middle,
        (Horizontal::General, Value::Bool(_) | Value::Error(_)) => Align::Middle,
        _ => Align::Start,
    }
}

fn inner_area(cell: Rect, alignment: Alignment, align: Align, has_icon: bool) -> Rect {
    let mut inner = Rect {
        right: cell.right - 1.0,
        bottom: cell.bottom - 1.0,
        ..cell
    }
    .inset(PADDING, 1.0);
    let indent = INDENT * f32::from(alignment.indent);
    match align {
        Align::Start => inner.left += indent,
        Align::End => inner.right -= indent,
        Align::Middle => {}
    }
    inner.left += if has_icon { ICON_SIZE } else { 0.0 };
    inner
}

/// How many empty cells to the right share a centred heading.
fn centred_across(pane: &Pane<'_, '_>, at: Address) -> u32 {
    let looks = (at.col + 1..COLUMNS)
        .take(100)
        .map(|col| pane.look(Address::new(at.row, col)));
    looks
        .take_while(|look| {
            !look.is_filled() && look.style.alignment.horizontal == Horizontal::CenterAcross
        })
        .count() as u32
}

/// The cell and the empty neighbours that its text needs.
fn run_over(pane: &Pane<'_, '_>, mut range: Range, align: Align, excess: f32) -> Rect {
    let row = range.start.row;

    let (left, right) = (range.start.col, range.end.col);
    range.start.col =
        last_borrowed(pane, row, (0..left).rev(), excess * align.share()).unwrap_or(left);
    range.end.col = last_borrowed(
        pane,
        row,
        right + 1..COLUMNS,
        excess * (1.0 - align.share()),
    )
    .unwrap_or(right);
    pane.rect(range)
}

/// The furthest of these columns that text needs, for as long as they are empty.
fn last_borrowed(
    pane: &Pane<'_, '_>,
    row: u32,
    columns: impl Iterator<Item = u32>,
    mut needed: f32,
) -> Option<u32> {
    let mut last = None;
    for col in columns.take(100) {
        let look = pane.look(Address::new(row, col));
        let is_borrowed = needed > 0.0 && !look.is_filled() && !look.merged;
        if !is_borrowed {
            break;
        }
        needed -= pane.view.sizes.width(col);
        last = Some(col);
    }
    last
}

/// A number in the General format, with as many digits as fit.
fn with_fewer_digits(number: f64, pen: Pen, room: f32) -> Option<String> {
    let whole_digits = format!("{:.0}", number.abs()).len();
    (1..11).rev().find_map(|digits| {
        let text = number_format::general(number, digits);
        let width = pen.width(&text);
        let squeezes = digits == whole_digits && width * LEAST_SQUEEZE <= room;
        (width <= room - PADDING || squeezes).then_some(text)
    })
}

/// Makes a number fit as Excel does: General drops decimals, and any other format gives up with `####`.
fn fit_number(shown: &mut Shown, value: &Value, look: &Look<'_>, pen: Pen, room: f32) -> Pen {
    if look.number_format.is_empty()
        && pen.width(&shown.text) > room - PADDING
        && let Some(number) = value.as_number()
        && let Some(shorter) = with_fewer_digits(number, pen, room)
    {
        shown.text = shorter;
    }
    if pen.width(&shown.text) <= room {
        return pen;
    }
    // The spaces that line figures up are narrower in Excel than any that we could measure.
    if shown.fill.is_none() {
        shown.text = shown.text.trim().to_owned();
    }
    let squeeze = room / pen.width(&shown.text);
    if squeeze >= LEAST_SQUEEZE {
        return pen.scaled(squeeze.min(1.0));
    }
    *shown = Shown {
        text: "#".repeat(((room - PADDING) / pen.width("#")).max(1.0) as usize),
        ..Shown::default()
    };
    pen
}

fn stack(
    lines: Vec<String>,
    pen: Pen,
    inner: Rect,
    align: Align,
    vertical: Vertical,
) -> Vec<TextPiece> {
    let spare = inner.height() - lines.len() as f32 * pen.line_height();
    let share = match vertical {
        // Several lines that do not fit show their beginning.
        _ if spare < 0.0 && lines.len() > 1 => 0.0,
        _ if spare < 0.0 && spare > -0.35 * pen.size => 0.6,
        Vertical::Top => 0.0,
        Vertical::Center => 0.5,
        Vertical::Bottom => 1.0,
    };
    let mut baseline = inner.top + spare * share + pen.ascent() - pen.line_height();
    let mut pieces = Vec::new();
    for text in lines {
        let width = pen.width(&text);
        baseline += pen.line_height();
        pieces.push(TextPiece {
            text,
            left: inner.left + (inner.width() - width) * align.share(),
            width,
            baseline,
        });
    }
    pieces
}

fn repeat_to_fill(piece: &mut TextPiece, inner: Rect) {
    let times = (inner.width() / piece.width).clamp(1.0, 500.0).floor();
    piece.text = piece.text.repeat(times as usize);
    piece.width *= times;
}

/// Pushes the text on either side of a format's `*` to the cell's edges, as the accounting formats do with `$`.
fn spread(pieces: &mut Vec<TextPiece>, (offset, filler): (usize, char), pen: Pen, inner: Rect) {
    let TextPiece {
        text,
        width,
        baseline,
        ..
    } = &pieces[0];
    if *width >= inner.width() {
        return;
    }
    let Some((before, after)) = text.split_at_checked(offset) else {
        return;
    };
    let count = ((inner.width() - width) / pen.width(&filler.to_string())).min(500.0) as usize;
    let before: String = before
        .chars()
        .chain(std::iter::repeat_n(filler, count))
        .collect();
    let parts = [
        (&before[..], inner.left),
        (after, inner.right - pen.width(after)),
    ];
    *pieces = parts
        .map(|(text, left)| TextPiece {
            text: text.to_owned(),
            left,
            width: pen.width(text),
            baseline: *baseline,
        })
        .into();
}

impl CellText {
    /// The box around the glyphs.
    pub(super) fn ink(&self) -> Rect {
        let left = self
            .pieces
            .iter()
            .map(|piece| piece.left)
            .fold(f32::MAX, f32::min);
        let right = self
            .pieces
            .iter()
            .map(|piece| piece.left + piece.width)
            .fold(f32::MIN, f32::max);
        Rect {
            left,
            right,
            ..self.room
        }
        .within(self.room)
    }

    pub(super) fn paint(&self, canvas: &mut Canvas) {
        let inside = Rect {
            right: self.room.right - 1.0,
            ..self.room
        };
        canvas.clipped(inside, |canvas| match self.angle {
            _ if canvas.clip().is_empty() => {}
            Some(degrees) => self.paint_turned(canvas, degrees),
            None => self
                .pieces
                .iter()
                .for_each(|piece| self.paint_piece(canvas, piece)),
        });
    }

    fn paint_piece(&self, canvas: &mut Canvas, piece: &TextPiece) {
        self.pen
            .draw(canvas, &piece.text, piece.left, piece.baseline);
        let thickness = (self.pen.size / 18.0).round().max(1.0);
        let rules = [
            (self.underline != Underline::None, 2.0 * thickness),
            (self.underline == Underline::Double, 4.0 * thickness),
            (self.strike, -(self.pen.size * 0.28).round()),
        ];
        for (is_drawn, below) in rules {
            if is_drawn {
                let top = piece.baseline.round() + below;
                canvas.fill(
                    Rect::sized(piece.left, top, piece.width, thickness),
                    self.pen.color,
                );
            }
        }
    }

    fn paint_turned(&self, canvas: &mut Canvas, degrees: f32) {
        let mut own = Canvas::new(self.room.width(), self.room.height());
        let (centre, _) = own.area().centre();
        let (sin, cos) = degrees.to_radians().sin_cos();
        for (line, piece) in (0u16..).zip(&self.pieces) {
            let aside =
                (f32::from(line) - (self.pieces.len() - 1) as f32 / 2.0) * self.pen.line_height();
            let half_height = (piece.width * sin.abs() + self.pen.size * cos) / 2.0;
            let middle = (
                centre + aside * sin,
                own.area().bottom - PADDING - half_height + aside * cos,
            );
            self.pen
                .turned(&mut own, &piece.text, middle, Align::Middle, degrees);
        }
        canvas.paste(&own, self.room.left, self.room.top);
    }
}
