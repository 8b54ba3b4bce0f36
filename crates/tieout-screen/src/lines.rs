//! Long straight edges: borders, gridlines and the ends of fills. Text has edges too, but rough ones.

use crate::shades::Shades;

/// The least step in brightness that makes an edge. Stripes of a table differ by little more.
const FAINTEST: i32 = 3;
/// Steps are averaged over this many pixels along the edge.
const WINDOW: usize = 7;
const SHORTEST: i32 = 10;
/// A line that crosses an edge hides this many pixels of it.
const LONGEST_BREAK: i32 = 3;
/// JPEG repeats a strong edge faintly through the rest of its block of 8 pixels.
const ECHO_REACH: i32 = 7;
const ECHO_RATIO: i32 = 9;

/// An edge between the rows, or the columns, `at - 1` and `at`. A border of one pixel is two of these.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub(crate) at: i32,
    pub(crate) from: i32,
    pub(crate) to: i32,
    /// The mean step in brightness, whichever way.
    pub(crate) strength: i32,
}

impl Line {
    pub(crate) fn length(&self) -> i32 {
        self.to - self.from
    }

    /// How much of a stretch it runs along.
    pub(crate) fn shared(&self, from: i32, to: i32) -> i32 {
        (self.to.min(to) - self.from.max(from)).max(0)
    }
}

/// The lines that run along the rows of `shades`, from the top down.
pub(crate) fn along_rows(shades: &Shades) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut steps = Vec::new();
    for at in 1..shades.area().bottom {
        steps.clear();
        let pairs = shades.row(at).iter().zip(shades.row(at - 1));
        steps.extend(pairs.map(|(below, above)| i16::from(*below) - i16::from(*above)));
        add_lines(at, &steps, &mut lines);
    }
    let real = lines.iter().filter(|line| !is_echo(line, &lines));
    real.copied().collect()
}

/// Those of some sorted lines that lie from `first` to `last`.
pub(crate) fn between(lines: &[Line], first: i32, last: i32) -> &[Line] {
    let rest = &lines[lines.partition_point(|line| line.at < first)..];
    &rest[..rest.partition_point(|line| line.at <= last)]
}

fn add_lines(at: i32, steps: &[i16], lines: &mut Vec<Line>) {
    let mut open: Option<Stretch> = None;
    for (start, window) in steps.array_windows::<WINDOW>().enumerate() {
        let Some(step) = even_step(window) else {
            continue;
        };
        let place = (start + WINDOW / 2) as i32;
        match &mut open {
            Some(stretch) if stretch.goes_on(place, step) => stretch.add(place, step),
            _ => {
                let ended = open.replace(Stretch::new(place, step));
                lines.extend(ended.and_then(|stretch| stretch.line(at)));
            }
        }
    }
    lines.extend(open.and_then(|stretch| stretch.line(at)));
}

/// The window's mean step, if its steps are about the same.
fn even_step(window: &[i16; WINDOW]) -> Option<i32> {
    let sum = i32::from(window.iter().sum::<i16>());
    if sum.abs() < FAINTEST * WINDOW as i32 {
        return None;
    }
    let changes = window
        .array_windows()
        .map(|[a, b]| i32::from((a - b).abs()));
    let roughness: i32 = changes.sum();
    (10 * roughness <= 3 * sum.abs() + 70).then_some(sum / WINDOW as i32)
}

/// A line while it is being followed.
struct Stretch {
    from: i32,
    to: i32,
    pixels: i32,
    sum: i32,
}

impl Stretch {
    fn new(place: i32, step: i32) -> Self {
        Self {
            from: place,
            to: place + 1,
            pixels: 1,
            sum: step,
        }
    }

    fn goes_on(&self, place: i32, step: i32) -> bool {
        place - self.to <= LONGEST_BREAK && (step > 0) == (self.sum > 0)
    }

    fn add(&mut self, place: i32, step: i32) {
        self.to = place + 1;
        self.pixels += 1;
        self.sum += step;
    }

    fn line(self, at: i32) -> Option<Line> {
        let length = self.to - self.from;
        (length >= SHORTEST && 10 * self.pixels >= 8 * length).then(|| Line {
            at,
            from: self.from,
            to: self.to,
            strength: self.sum.abs() / self.pixels,
        })
    }
}

fn is_echo(line: &Line, lines: &[Line]) -> bool {
    let near = between(lines, line.at - ECHO_REACH, line.at + ECHO_REACH);
    near.iter().any(|other| {
        other.strength > ECHO_RATIO * line.strength
            && 10 * other.shared(line.from, line.to) >= 7 * line.length()
    })
}
