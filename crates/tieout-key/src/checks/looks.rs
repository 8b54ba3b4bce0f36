//! `looks`: cells look as the reference's do, whether a style, a table or a conditional format makes them so.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;
use tieout_render::{Appearance, SheetView};
use tieout_workbook::number_format::{is_date, show, shown_decimals};
use tieout_workbook::{Address, Horizontal, Place, Range, Value, Workbook};

use super::colour::Shade;
use super::convention;
use crate::case::{Case, Target};
use crate::key::{Aspect, Looks};
use crate::observation::Problem::Fault;
use crate::observation::{Observation, Outcome};
use crate::submission::Book;

/// A format is the same all the way down, so the top of a longer range stands for it.
const MAX_CELLS: u32 = 50_000;

/// One aspect of one cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Look {
    /// As a cell is by default.
    Plain,
    Present,
    Shade(Shade),
    Numbers(NumberKind),
    Decimals(i32),
    Aligned(Horizontal),
    Font(String, f32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NumberKind {
    Number,
    Currency,
    Percent,
    Date,
}

/// The appearance of each visible cell in the used part of a range.
pub(crate) fn appearances(
    workbook: &Workbook,
    sheet: usize,
    range: Range,
) -> FxHashMap<Address, Appearance<'_>> {
    let used = workbook.sheets[sheet]
        .used_range()
        .and_then(|used| used.intersection(range));
    let (Some(mut range), Some(view)) = (used, SheetView::new(workbook, sheet)) else {
        return FxHashMap::default();
    };
    range.end.row = range
        .end
        .row
        .min(range.start.row + MAX_CELLS / range.width());
    view.appearances(range).into_iter().collect()
}

impl Aspect {
    /// The aspects that it is made of.
    fn parts(self) -> Vec<Self> {
        match self {
            Self::NumberFormat => vec![
                Self::NumberKind,
                Self::Decimals,
                Self::Thousands,
                Self::Negatives,
            ],
            other => vec![other],
        }
    }

    /// Whether it can be seen on a cell with this value.
    pub(crate) fn shows_on(self, value: &Value) -> bool {
        match self {
            Self::NumberFormat
            | Self::NumberKind
            | Self::Decimals
            | Self::Thousands
            | Self::Negatives => value.as_number().is_some(),
            Self::Fill | Self::FillColour | Self::Border | Self::ConditionalFormat => true,
            _ => !value.is_blank(),
        }
    }

    /// Whether it picks some cells out from the others, so that giving it to all is wrong.
    pub(crate) fn marks(self) -> bool {
        matches!(
            self,
            Self::Fill | Self::FillColour | Self::FontColour | Self::ConditionalFormat
        )
    }

    pub(crate) fn of(self, cell: &Appearance) -> Look {
        let fill = cell
            .fill
            .map(Shade::of)
            .filter(|shade| *shade != Shade::White);
        let font = cell
            .font_color
            .map(Shade::of)
            .filter(|shade| *shade != Shade::Black);
        let sample = |number: f64| show(&Value::Number(number), cell.number_format, false).text;
        match self {
            Self::NumberFormat | Self::NumberKind => {
                number_kind(cell.number_format).map_or(Look::Plain, Look::Numbers)
            }
            Self::Decimals => {
                shown_decimals(cell.number_format).map_or(Look::Plain, Look::Decimals)
            }
            Self::Thousands => {
                present(!is_date(cell.number_format) && sample(1_234_567_890.0).contains(','))
            }
            Self::Negatives => present(sample(-1_234_567_890.0).contains('(')),
            Self::Fill => present(fill.is_some()),
            Self::FillColour => fill.map_or(Look::Plain, Look::Shade),
            Self::FontColour => font.map_or(Look::Plain, Look::Shade),
            Self::Bold => present(cell.bold),
            Self::Italic => present(cell.italic),
            Self::Underline => present(cell.underlined),
            Self::Border => present(cell.has_border),
            Self::Alignment if cell.style.alignment.horizontal == Horizontal::General => {
                Look::Plain
            }
            Self::Alignment => Look::Aligned(cell.style.alignment.horizontal),
            Self::Font => Look::Font(cell.style.font.name.to_lowercase(), cell.style.font.size),
            Self::ConditionalFormat => present(cell.is_conditional),
        }
    }
}

fn present(is_present: bool) -> Look {
    if is_present {
        Look::Present
    } else {
        Look::Plain
    }
}

fn number_kind(format: &str) -> Option<NumberKind> {
    let sample = show(&Value::Number(1234.5), format, false).text;
    if is_date(format) {
        Some(NumberKind::Date)
    } else if sample.contains('%') {
        Some(NumberKind::Percent)
    } else if sample.contains(['$', '€', '£', '¥', '￥', '₹']) {
        Some(NumberKind::Currency)
    } else {
        shown_decimals(format).map(|_| NumberKind::Number)
    }
}

impl Look {
    fn is_met_by(&self, found: &Self) -> bool {
        self == found
            || (self, found)
                == (
                    &Self::Numbers(NumberKind::Number),
                    &Self::Numbers(NumberKind::Currency),
                )
    }

    fn in_words(&self, aspect: Aspect) -> String {
        let name = serde_json::json!(aspect)
            .as_str()
            .unwrap_or_default()
            .replace('_', " ");
        match self {
            Self::Plain => format!("{name}: none"),
            Self::Present => format!("{name}: yes"),
            Self::Shade(shade) => format!("{name}: {}", shade.names()[0]),
            Self::Numbers(kind) => format!("{name}: {kind:?}").to_lowercase(),
            Self::Decimals(places) => format!("{name}: {places}"),
            Self::Aligned(side) => format!("{name}: {side:?}").to_lowercase(),
            Self::Font(face, size) => format!("{name}: {face} {size}"),
        }
    }
}

pub(super) fn check<'a>(case: Case<'a>, rule: &Looks) -> Outcome<'a> {
    let mut outcome = Outcome::default();
    for target in rule
        .at
        .0
        .iter()
        .filter_map(|location| case.target(location))
    {
        let output = case
            .output
            .book_for(target.baseline.file())
            .map(|(_, book)| book);
        let sheet =
            output.and_then(|output| output.reference.as_ref()?.our_sheet(target.area.sheet));
        let (Some(output), Some(sheet)) = (output, sheet) else {
            let name = target.book.workbook.sheets[target.area.sheet].name.as_str();
            outcome.count(Some(Observation::new(
                Fault(Kind::MissingSheet),
                name,
                Json::Null,
            )));
            continue;
        };
        if let Some(convention) = rule.convention {
            outcome.merge(convention::check(
                output,
                sheet,
                target.area.range,
                convention,
            ));
        }
        if !rule.aspects.is_empty() {
            outcome.merge(compare(target, output, sheet, &rule.aspects));
        }
    }
    outcome
}

/// A cell of the reference, and the output's cell that stands for it.
struct Twin<'a> {
    theirs: Place,
    ours: Place,
    expected: Appearance<'a>,
    found: Option<Appearance<'a>>,
}

fn compare<'a>(
    target: Target<'a>,
    output: &'a Book<'a>,
    sheet: usize,
    aspects: &[Aspect],
) -> Outcome<'a> {
    let mut twins = Vec::new();
    for (at, expected) in appearances(target.book.workbook, target.area.sheet, target.area.range) {
        let theirs = Place {
            sheet: target.area.sheet,
            at,
        };
        let aligned = output
            .reference
            .as_ref()
            .and_then(|link| link.from.place(theirs));
        let ours = aligned
            .filter(|place| place.sheet == sheet)
            .unwrap_or(Place { sheet, at });
        twins.push(Twin {
            theirs,
            ours,
            expected,
            found: None,
        });
    }
    twins.sort_by_key(|twin| twin.theirs);
    let span = twins
        .iter()
        .map(|twin| Range::from(twin.ours.at))
        .reduce(Range::union);
    let shown = span
        .map(|span| appearances(output.workbook, sheet, span))
        .unwrap_or_default();
    for twin in &mut twins {
        twin.found = shown.get(&twin.ours.at).copied();
    }
    let mut outcome = Outcome::default();
    for aspect in aspects.iter().flat_map(|aspect| aspect.parts()) {
        compare_aspect(target, output, &twins, aspect, &mut outcome);
    }
    outcome
}

fn compare_aspect<'a>(
    target: Target<'a>,
    output: &'a Book<'a>,
    twins: &[Twin],
    aspect: Aspect,
    outcome: &mut Outcome<'a>,
) {
    // A mark is false only if it looks like the true ones: another colour is another idea.
    let shade_aspect = if aspect == Aspect::Fill {
        Aspect::FillColour
    } else {
        aspect
    };
    let marked = twins
        .iter()
        .filter(|twin| aspect.of(&twin.expected) != Look::Plain);
    let mut marks: Vec<Look> = marked
        .filter_map(|twin| Some(shade_aspect.of(twin.found.as_ref()?)))
        .collect();
    marks.dedup();
    for twin in twins
        .iter()
        .filter(|twin| aspect.shows_on(target.book.workbook.value(twin.theirs)))
    {
        let expected = aspect.of(&twin.expected);
        let found = twin
            .found
            .as_ref()
            .map_or(Look::Plain, |found| aspect.of(found));
        let is_harmless = aspect.marks()
            && expected == Look::Plain
            && !twin
                .found
                .as_ref()
                .is_some_and(|found| marks.contains(&shade_aspect.of(found)));
        let observation = (!expected.is_met_by(&found) && !is_harmless).then(|| {
            Observation::new(
                Fault(Kind::Format),
                expected.in_words(aspect),
                found.in_words(aspect),
            )
            .at(
                Some(target.book.spot(twin.theirs)),
                Some(output.spot(twin.ours)),
            )
        });
        if expected == Look::Plain {
            outcome.observations.extend(observation);
        } else {
            outcome.count(observation);
        }
    }
}
