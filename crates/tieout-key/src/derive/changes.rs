//! What a reference changes, sorted by sheet into work in place and work on new sheets.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use tieout_compare::aligned::Need;
use tieout_workbook::{Address, Dependents, Place, PlaceSet, Range, Value};

use super::Subject;
use crate::checks::colour::Shade;
use crate::layout::folded;

/// A reference that keeps less than this share of its source's cells is a new file.
const KEPT_SHARE: f64 = 0.3;
/// A note or a scratch sum has at most this many cells.
pub(super) const SMALL: usize = 6;
/// Labels under which people check their own work.
const SCRATCH_WORDS: [&str; 8] = [
    "check", "test", "scratch", "temp", "memo", "note", "sanity", "nb",
];

pub(super) struct Changes {
    pub sheets: Vec<SheetChanges>,
    pub keeps_the_source: bool,
    dependents: OnceCell<Dependents>,
}

#[derive(Default)]
pub(super) struct SheetChanges {
    /// The source has no such sheet.
    pub is_new: bool,
    /// Cells with other content than the source's, emptied ones too. Sorted.
    pub edited: Vec<Address>,
    /// Formulas that are as they were, and have another result.
    pub following: Vec<Address>,
    /// Where rows or columns of the source were deleted, moved or sorted, with the place that they leave empty.
    pub rearranged: Option<Range>,
    pub is_reordered: bool,
}

impl Changes {
    pub(super) fn of(subject: Subject) -> Self {
        let keeps_the_source = keeps_the_source(subject);
        let sheets = (0..subject.book.workbook.sheets.len()).map(|sheet| {
            if keeps_the_source && let Some(changes) = SheetChanges::in_place(subject, sheet) {
                return changes;
            }
            SheetChanges {
                is_new: true,
                edited: subject.book.workbook.sheets[sheet]
                    .filled_cells()
                    .map(|cell| cell.at)
                    .collect(),
                ..SheetChanges::default()
            }
        });
        Self {
            sheets: sheets.collect(),
            keeps_the_source,
            dependents: OnceCell::new(),
        }
    }

    pub(super) fn dependents(&self, subject: Subject) -> &Dependents {
        self.dependents
            .get_or_init(|| Dependents::new(subject.book.workbook))
    }

    /// How many cells the reference edits.
    pub(super) fn size(&self) -> usize {
        self.sheets
            .iter()
            .map(|sheet| sheet.edited.len() + usize::from(sheet.rearranged.is_some()) * (SMALL + 1))
            .sum()
    }
}

/// Whether the reference is its source, worked on. A sheet of the same name says so, however much of it has changed.
fn keeps_the_source(subject: Subject) -> bool {
    let (book, Some(source)) = (subject.book, &subject.book.source) else {
        return false;
    };
    let is_named_alike = source.workbook.kind != tieout_workbook::FileKind::Delimited
        && source
            .workbook
            .sheets
            .iter()
            .any(|sheet| book.workbook.sheet_index(&sheet.name).is_some());
    let (mut kept, mut all) = (0.0, 0.0);
    for (sheet, content) in source.workbook.sheets.iter().enumerate() {
        for cell in content.filled_cells() {
            let given = Place { sheet, at: cell.at };
            all += 1.0;
            kept += f64::from(
                source
                    .from
                    .place(given)
                    .is_some_and(|place| book.is_same(place, source, Some(given))),
            );
        }
    }
    (is_named_alike && (kept > 0.0 || subject.instruction.gives_places()))
        || kept >= KEPT_SHARE.max(0.8 * f64::from(!is_named_alike)) * all
}

impl SheetChanges {
    fn in_place(subject: Subject, sheet: usize) -> Option<Self> {
        let (book, source) = (subject.book, subject.book.source.as_ref()?);
        let mapping = source.to.sheet(sheet)?;
        let mut changes = Self::default();
        for cell in book.workbook.sheets[sheet].filled_cells() {
            let place = Place { sheet, at: cell.at };
            match (subject.baseline.need(place), book.is_as_in_source(place)) {
                (Need::Stay, _) => {}
                (_, false) => changes.edited.push(cell.at),
                (_, true) => changes.following.push(cell.at),
            }
        }
        let mut displaced: Option<Range> = None;
        let mut last = None;
        for cell in source.workbook.sheets[mapping.sheet].filled_cells() {
            let given = Place {
                sheet: mapping.sheet,
                at: cell.at,
            };
            let place = source
                .from
                .place(given)
                .filter(|place| place.sheet == sheet);
            let is_out_of_order = place.is_some() && place < last;
            changes.is_reordered |= is_out_of_order;
            if place.is_none() || is_out_of_order {
                displaced =
                    Some(displaced.map_or(cell.at.into(), |range| range.union(cell.at.into())));
            }
            if let Some(place) = place
                && book.filled(place).is_none()
                && !book.is_same(place, source, Some(given))
            {
                changes.edited.push(place.at);
            }
            last = place.or(last);
        }
        changes.edited.sort_unstable();
        // Rows that moved up to close a gap were asked to.
        let is_shifted = !mapping.rows.runs().iter().all(|run| run.from >= run.to);
        if displaced.is_some() || is_shifted {
            let used = [
                &book.workbook.sheets[sheet],
                &source.workbook.sheets[mapping.sheet],
            ]
            .map(|sheet| sheet.used_range());
            changes.rearranged = used.into_iter().flatten().reduce(Range::union);
        }
        Some(changes)
    }
}

/// Whether a few touching cells are the author's aside: a remark, or a sum that nothing reads and that is labelled or
/// styled as one.
pub(super) fn is_an_aside(
    subject: Subject,
    changes: &Changes,
    sheet: usize,
    cells: &[Address],
) -> bool {
    let book = subject.book;
    let places: Vec<Place> = cells.iter().map(|at| Place { sheet, at: *at }).collect();
    let filled: Vec<_> = places
        .iter()
        .filter_map(|place| book.filled(*place))
        .collect();
    if cells.len() > SMALL || cells.len() >= changes.size() || filled.len() < cells.len() {
        return false;
    }
    let texts: Vec<&str> = filled
        .iter()
        .filter(|cell| cell.formula.is_none())
        .filter_map(|cell| cell.value.as_text())
        .collect();
    let is_pointed_at = cells
        .iter()
        .any(|at| subject.instruction.points_at((*at).into()));
    if is_pointed_at
        || texts
            .iter()
            .any(|text| text.len() > 3 && subject.instruction.quotes(text))
    {
        return false;
    }
    let own: PlaceSet = places.iter().copied().collect();
    if !changes
        .dependents(subject)
        .of(places.iter().copied())
        .is_subset(&own)
    {
        return false;
    }
    let is_muted = filled.iter().any(|cell| {
        let font = &book.workbook.style(cell.style).font;
        font.italic
            || font
                .color
                .is_some_and(|colour| Shade::of(colour) == Shade::Grey)
    });
    let has_scratch_label = texts.iter().any(|text| {
        folded(text)
            .split(|c: char| !c.is_alphabetic())
            .any(|word| SCRATCH_WORDS.contains(&word))
    });
    let is_unlabelled = texts.is_empty() && changes.sheets[sheet].is_new;
    texts.len() == cells.len()
        || is_muted
        || is_unlabelled
        || (has_scratch_label && !subject.instruction.asks_for_a_proof())
}

/// The cells among `cells` that the formulas among `readers` read directly.
pub(super) fn read_by(
    subject: Subject,
    readers: impl IntoIterator<Item = Place>,
    cells: &PlaceSet,
) -> PlaceSet {
    let workbook = subject.book.workbook;
    let areas: FxHashSet<_> = readers
        .into_iter()
        .flat_map(|reader| workbook.precedents(reader))
        .collect();
    let mut read = PlaceSet::default();
    let sheets: FxHashSet<usize> = cells.iter().map(|place| place.sheet).collect();
    for area in areas
        .into_iter()
        .filter(|area| sheets.contains(&area.sheet))
    {
        let inside = workbook.sheets[area.sheet]
            .cells_in(area.range)
            .map(|cell| Place {
                sheet: area.sheet,
                at: cell.at,
            });
        read.extend(inside.filter(|place| cells.contains(place)));
        if read.len() == cells.len() {
            break;
        }
    }
    read
}

pub(super) fn is_typed_text(subject: Subject, place: Place) -> bool {
    subject
        .book
        .filled(place)
        .is_some_and(|cell| cell.formula.is_none() && matches!(cell.value, Value::Text(_)))
}
