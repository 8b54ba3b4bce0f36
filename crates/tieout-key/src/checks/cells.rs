//! `cells`: a range holds the reference's values. It is sought at its address, then where alignment puts it, and
//! then under its labels.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;
use tieout_compare::aligned::Need;
use tieout_workbook::{Address, Place, Range, Sheet};

use super::cell::CellJudge;
use super::{benchmarks, extract, table};
use crate::case::{Case, Target};
use crate::key::{Benchmark, Cells, Wording};
use crate::observation::Problem::{Doubt, Fault};
use crate::observation::{Item, Observation, Outcome, Sighting};
use crate::score::Status;
use crate::submission::{Book, Counterpart};

/// For each cell of the reference that either side fills, the output's cell.
type Pairs = BTreeMap<Address, Option<Place>>;

pub(super) fn check<'a>(case: Case<'a>, rule: &Cells) -> Outcome<'a> {
    let targets: Vec<Target> = rule
        .at
        .0
        .iter()
        .filter_map(|location| case.target(location))
        .collect();
    if rule.compare_as != Benchmark::Tieout {
        return benchmarks::check(case, rule, &targets);
    }
    let mut outcome = Outcome::default();
    for target in targets {
        outcome.merge(check_range(case, rule, target));
    }
    outcome
}

fn check_range<'a>(case: Case<'a>, rule: &Cells, target: Target<'a>) -> Outcome<'a> {
    let search = Search::new(case, rule, target);
    let mut best = search
        .as_ref()
        .map_or_else(|| nowhere(target), Search::at_its_address);
    if best.status() == Status::Met {
        return best;
    }
    let is_answered = search.as_ref().is_some_and(Search::is_answered_in_place);
    if let Some(aligned) = search.as_ref().and_then(Search::where_aligned) {
        best = best.or_better(elsewhere(rule, target, aligned));
    }
    if best.status() != Status::Met
        && !(is_answered && rule.in_place)
        && let Some(labelled) = under_its_labels(case, rule, target)
    {
        // Two wrong readings are not worth choosing between: the one in place says more.
        let is_wrong = labelled.status() == Status::Unmet || flips_part_of_a_line(case, &labelled);
        if !is_wrong || !is_answered {
            best = best.or_better(elsewhere(rule, target, labelled));
        }
    }
    best
}

/// Where the place was asked for, the right values in another place are for a reader to weigh.
fn elsewhere<'a>(rule: &Cells, target: Target<'a>, mut outcome: Outcome<'a>) -> Outcome<'a> {
    if rule.in_place && outcome.status() == Status::Met {
        let expected = format!("these values at {}", target.area.range);
        let observation = Observation::new(
            Doubt(Kind::Misplaced),
            expected,
            "the same values in another place",
        );
        outcome
            .observations
            .push(observation.at(Some(target.book.spot(corner(target))), None));
    }
    outcome
}

fn corner(target: Target) -> Place {
    Place {
        sheet: target.area.sheet,
        at: target.area.range.start,
    }
}

fn filled<'a>(target: Target<'a>) -> impl Iterator<Item = Address> + 'a {
    let cells = target.book.workbook.sheets[target.area.sheet].cells_in(target.area.range);
    cells.filter(|cell| cell.is_filled()).map(|cell| cell.at)
}

fn nowhere(target: Target) -> Outcome {
    if filled(target).next().is_none() {
        return Outcome::default();
    }
    let name = &target.book.workbook.sheets[target.area.sheet].name;
    let observation = Observation::new(
        Fault(Kind::MissingSheet),
        format!("a sheet like {name}"),
        Json::Null,
    );
    Outcome {
        asked: filled(target).count(),
        ..Outcome::of(Some(
            observation.at(Some(target.book.spot(corner(target))), None),
        ))
    }
}

/// Costs may be shown negative only as a whole line, and the cells that are checked may be just a part of theirs.
fn flips_part_of_a_line(case: Case, labelled: &Outcome) -> bool {
    let flipped: FxHashSet<(usize, Place)> = labelled
        .sightings
        .iter()
        .filter(|seen| seen.factor < 0.0)
        .map(|seen| (seen.book, seen.place))
        .collect();
    flipped.iter().any(|&(index, place)| {
        let book = &case.output.books[index];
        let layout = book.layout(place.sheet);
        let is_flipped = |other| flipped.contains(&(index, other));
        layout.number_at(place.at).is_some_and(|number| {
            !is_wholly_flipped(book, place.sheet, is_flipped, number.row)
                && !is_wholly_flipped(book, place.sheet, is_flipped, number.column)
        })
    })
}

fn is_wholly_flipped(
    book: &Book,
    sheet: usize,
    is_flipped: impl Fn(Place) -> bool,
    line: usize,
) -> bool {
    let layout = book.layout(sheet);
    let numbers = &layout.lines[line].numbers;
    let mut places = numbers.iter().map(|number| Place {
        sheet,
        at: layout.numbers[*number].at,
    });
    numbers.len() > 1
        && places.all(|place| is_flipped(place) || book.value(place).as_number() == Some(0.0))
}

fn under_its_labels<'a>(case: Case<'a>, rule: &Cells, target: Target<'a>) -> Option<Outcome<'a>> {
    if rule.value.is_some() {
        return None;
    }
    if rule.wording == Wording::Free {
        // Headings of work that lies elsewhere are the concern of the check that finds that work by them.
        let (_, output) = case.output.book_for(target.baseline.file())?;
        let link = output.reference.as_ref()?;
        let mut places = filled(target).filter_map(|at| {
            link.from.place(Place {
                at,
                ..corner(target)
            })
        });
        return places
            .all(|place| output.filled(place).is_none())
            .then(Outcome::default);
    }
    let mut outcome = Outcome::default();
    for mut extract in extract::of_range(target, rule.ordered)? {
        (extract.table.tolerance, extract.table.ordered) = (rule.tolerance, rule.ordered);
        let mut found = table::check(case, &extract.table);
        for sighting in &mut found.sightings {
            if let Some(place) = extract.place_of(sighting.item) {
                sighting.item = Item::Cell(target.baseline.file(), place);
            }
        }
        outcome.merge(found);
    }
    Some(outcome)
}

/// The search for one range in the output's workbook that stands for the reference's.
struct Search<'a, 'r> {
    rule: &'r Cells,
    target: Target<'a>,
    judge: CellJudge<'a, 'r>,
    book: usize,
    output: &'a Book<'a>,
    link: &'a Counterpart<'a>,
    sheet: Option<usize>,
}

impl<'a, 'r> Search<'a, 'r> {
    fn new(case: Case<'a>, rule: &'r Cells, target: Target<'a>) -> Option<Self> {
        let (book, output) = case.output.book_for(target.baseline.file())?;
        let link = output.reference.as_ref()?;
        Some(Self {
            rule,
            target,
            judge: CellJudge::new(case, rule, target, output),
            book,
            output,
            link,
            sheet: link.our_sheet(target.area.sheet),
        })
    }

    fn theirs(&self, at: Address) -> Place {
        Place {
            at,
            ..corner(self.target)
        }
    }

    fn output_cells(&self, range: Range) -> impl Iterator<Item = Place> + use<'a> {
        let sheets = &self.output.workbook.sheets;
        self.sheet.into_iter().flat_map(move |sheet| {
            let cells = sheets[sheet]
                .cells_in(range)
                .filter(|cell| cell.is_filled());
            cells.map(move |cell| Place { sheet, at: cell.at })
        })
    }

    fn is_answered_in_place(&self) -> bool {
        let own = self
            .output_cells(self.target.area.range)
            .filter(|place| self.output.is_own(*place));
        2 * own.count() >= filled(self.target).count().max(1)
    }

    fn at_its_address(&self) -> Outcome<'a> {
        let Some(sheet) = self.sheet else {
            return nowhere(self.target);
        };
        let ours = self
            .output_cells(self.target.area.range)
            .map(|place| place.at);
        let mut pairs: Pairs = filled(self.target)
            .chain(ours)
            .map(|at| (at, Some(Place { sheet, at })))
            .collect();
        if self.rule.value.is_some() {
            let at = self.target.area.range.start;
            pairs.insert(at, Some(Place { sheet, at }));
        }
        self.compare(&pairs)
    }

    /// `None` if alignment moves nothing.
    fn where_aligned(&self) -> Option<Outcome<'a>> {
        let moves_rows = self
            .sheet
            .and_then(|sheet| self.link.to.sheet(sheet))
            .is_some_and(|to| !to.rows.is_identity());
        if self.link.to.moves_nothing() || (moves_rows && self.keeps_the_rows_of_the_source()) {
            return None;
        }
        let mut pairs: Pairs = filled(self.target)
            .map(|at| (at, self.link.from.place(self.theirs(at))))
            .collect();
        let mut unpaired = Vec::new();
        for ours in self.output_cells(Range::ALL) {
            match self.link.to.place(ours) {
                Some(theirs)
                    if theirs.sheet == self.target.area.sheet
                        && self.target.area.range.contains(theirs.at) =>
                {
                    pairs.entry(theirs.at).or_insert(Some(ours));
                }
                Some(_) => {}
                None => unpaired.push(ours),
            }
        }
        let mut outcome = self.compare(&pairs);
        outcome
            .observations
            .extend(unpaired.into_iter().filter_map(|ours| self.surplus(ours)));
        if self.rule.ordered {
            outcome.observations.extend(self.disorder(&pairs));
        }
        Some(outcome)
    }

    /// Whether both sides have just the source's rows, in its order. Alignment can then only be misled, as by two
    /// answers that changed places.
    fn keeps_the_rows_of_the_source(&self) -> bool {
        let books = [
            (self.target.book, Some(self.target.area.sheet)),
            (self.output, self.sheet),
        ];
        books.into_iter().all(|(book, sheet)| {
            let Some((source, sheet)) = book.source.as_ref().zip(sheet) else {
                return false;
            };
            let last_row = |sheet: &Sheet| sheet.used_range().map(|used| used.end.row);
            source.to.sheet(sheet).is_some_and(|to| {
                to.rows.is_identity()
                    && last_row(&source.workbook.sheets[to.sheet])
                        == last_row(&book.workbook.sheets[sheet])
            })
        })
    }

    fn compare(&self, pairs: &Pairs) -> Outcome<'a> {
        let mut outcome = Outcome::default();
        let needs: Vec<Need> = pairs
            .keys()
            .map(|at| self.target.baseline.need(self.theirs(*at)))
            .collect();
        let changes_a_value = needs.contains(&Need::NewValue);
        for ((at, ours), need) in pairs.iter().zip(needs) {
            let (theirs, ours) = (self.theirs(*at), *ours);
            let mut problem = self.judge.judge(theirs, ours);
            // Where no value changes, the edit itself is the work.
            let is_left = ours.is_some_and(|place| self.output.is_as_in_source(place));
            if problem.is_none()
                && !changes_a_value
                && need == Need::Edit
                && is_left
                && self.rule.value.is_none()
            {
                problem = Some(Doubt(Kind::NotEdited));
            }
            let observation = problem.map(|problem| {
                let found = ours
                    .map(|place| self.output.value(place))
                    .unwrap_or_default();
                Observation::of_values(problem, &self.judge.expected(theirs), &found).at(
                    Some(self.target.book.spot(theirs)),
                    ours.map(|place| self.output.spot(place)),
                )
            });
            if need == Need::NewValue || !changes_a_value {
                outcome.count(observation);
            } else {
                outcome.observations.extend(observation);
            }
            outcome.sightings.extend(ours.map(|place| Sighting {
                item: Item::Cell(self.target.baseline.file(), theirs),
                book: self.book,
                place,
                factor: 1.0,
                is_certain: true,
            }));
        }
        outcome
    }

    /// A cell in a row or column that the reference does not have, if it lies among the range's.
    fn surplus(&self, ours: Place) -> Option<Observation<'a>> {
        let (mapping, range) = (self.link.to.sheet(ours.sheet)?, self.target.area.range);
        let is_inside = is_among(&mapping.rows, ours.at.row, range.start.row, range.end.row)
            && is_among(
                &mapping.columns,
                ours.at.col,
                range.start.col,
                range.end.col,
            );
        let is_left = self.output.is_as_in_source(ours);
        // A new column is a helper, but a new row is one more record.
        let is_in_a_new_column = mapping.columns.get(ours.at.col).is_none();
        if !is_inside || (is_in_a_new_column && !is_left) {
            return None;
        }
        let is_hidden = self.output.workbook.sheets[ours.sheet]
            .row(ours.at.row)
            .hidden;
        let problem = match (is_left, is_hidden) {
            (true, false) => Fault(Kind::NotRemoved),
            (true, true) => Doubt(Kind::NotRemoved),
            (false, _) => Doubt(Kind::ExtraCells),
        };
        let observation =
            Observation::of_values(problem, &Default::default(), &self.output.value(ours));
        Some(observation.at(None, Some(self.output.spot(ours))))
    }

    fn disorder(&self, pairs: &Pairs) -> Option<Observation<'a>> {
        let placed: Vec<(Address, Place)> = pairs
            .iter()
            .filter_map(|(at, ours)| Some((*at, (*ours)?)))
            .collect();
        let (at, ours) = placed.windows(2).find(|two| two[1].1.at < two[0].1.at)?[1];
        let observation = Observation::new(
            Fault(Kind::Layout),
            "the reference's order",
            "another order",
        );
        Some(observation.at(
            Some(self.target.book.spot(self.theirs(at))),
            Some(self.output.spot(ours)),
        ))
    }
}

/// Whether a row or column of ours lies within these of the reference's. A new one counts with the next.
fn is_among(lines: &tieout_workbook::LineMapping, line: u32, first: u32, last: u32) -> bool {
    match lines.get(line) {
        Some(theirs) => (first..=last).contains(&theirs),
        None => {
            let next = lines.runs().iter().find(|run| run.from > line);
            next.is_some_and(|run| (first..=last).contains(&run.to))
        }
    }
}
