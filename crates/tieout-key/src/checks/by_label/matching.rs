//! Pairs a table's rows and columns with the lines of one sheet, in one orientation.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;

use crate::case::Case;
use crate::checks::reading::Shown;
use crate::checks::table::{Wanted, counted};
use crate::layout::{Agreement, Axis, Label, Layout, LineId, folded};
use crate::observation::Observation;
use crate::observation::Problem::{Doubt, Fault};
use crate::submission::Book;

/// The lines that may be each of a table's rows, or each of its columns.
type Matches = Vec<Vec<(LineId, Agreement)>>;

#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub shown: Shown<'a>,
    /// The worse of its row's and its column's.
    pub agreement: Agreement,
}

/// How a column is told from the others where its header does not do that.
#[derive(Clone, Copy)]
enum ColumnPlace {
    ByHeader,
    /// It has no header, and is this one of so many columns of values.
    AmongAll(usize, usize),
    /// It is this one of so many with its header.
    AmongTwins(usize, usize),
}

pub(super) struct View<'a> {
    index: usize,
    book: &'a Book<'a>,
    sheet: usize,
    layout: &'a Layout,
    /// The way that the table's rows run on the sheet.
    axis: Axis,
    rows: Matches,
    columns: Matches,
    /// The table has one column of values, so a line's numbers need no header.
    is_single_column: bool,
    places: Vec<ColumnPlace>,
    /// For each row that is known only by its place among its namesakes, the others. They may have changed places.
    namesakes: Vec<Vec<LineId>>,
}

impl<'a> View<'a> {
    /// Each sheet and orientation in which some of the table's rows are.
    pub(super) fn all(case: Case<'a>, wanted: &Wanted, keys: &[Vec<Label>]) -> Vec<Self> {
        const SMALL_SHEET: usize = 20_000;
        let (mut views, places) = (Vec::new(), column_places(wanted));
        for (index, book, sheet) in case.output.sheets() {
            if !book.is_worked_on(sheet)
                && (keys.len() > 1 || book.workbook.sheets[sheet].cells().len() > SMALL_SHEET)
            {
                continue;
            }
            let layout = book.layout(sheet);
            for axis in Axis::BOTH {
                let mut view = Self {
                    index,
                    book,
                    sheet,
                    layout,
                    axis,
                    rows: keys
                        .iter()
                        .map(|names| layout.lines_called(names, axis))
                        .collect(),
                    columns: wanted
                        .headers
                        .iter()
                        .map(|names| layout.lines_called(names, axis.other()))
                        .collect(),
                    is_single_column: wanted.value_columns().count() == 1 && !wanted.needs_header,
                    places: places.clone(),
                    namesakes: vec![Vec::new(); keys.len()],
                };
                view.columns[wanted.keys[0]].clear();
                view.keep_to_its_section(wanted);
                view.tell_namesakes_apart(case, wanted);
                give_to_closest(&mut view.rows);
                give_to_closest(&mut view.columns);
                // A table must be the solver's: the source's own rows do not stand in for those that it lacks.
                let is_a_figure = keys.len() == 1;
                if view.own_rows() > 0 || (is_a_figure && !view.rows[0].is_empty()) {
                    view.pair_the_rest(wanted);
                    views.push(view);
                }
            }
        }
        views
    }

    /// Tables with the same rows differ in their corner, which is the header of the keys.
    fn keep_to_its_section(&mut self, wanted: &Wanted) {
        let corner = &wanted.headers[wanted.keys[0]];
        for lines in &mut self.rows {
            let mut under_corner = lines.clone();
            under_corner.retain(|(line, _)| self.layout.lines[*line].is_in_section(corner));
            if !under_corner.is_empty() {
                *lines = under_corner;
            }
        }
    }

    /// Of several lines with one label, a row is the one with its longer name, or else the one in its place among them.
    fn tell_namesakes_apart(&mut self, case: Case, wanted: &Wanted) {
        for (row, lines) in self.rows.iter_mut().enumerate() {
            let name = wanted.row_name(row);
            let Some((label, place, count)) = name.split('|').find_map(counted) else {
                continue;
            };
            let namesakes = self.layout.namesakes(&case.label(label), self.axis);
            let longer: Vec<Label> = name
                .split('|')
                .filter(|name| counted(name).is_none())
                .map(|name| case.label(name))
                .collect();
            let mut by_name = self.layout.lines_called(&longer, self.axis);
            by_name.retain(|(_, agreement)| *agreement < Agreement::Loose);
            let in_place = namesakes.get(place.wrapping_sub(1));
            if by_name.len() == 1 && namesakes.len() == count {
                *lines = by_name;
                self.namesakes[row].extend(in_place);
            } else if let Some(line) = in_place
                && namesakes.len() == count
            {
                *lines = vec![(*line, Agreement::Words)];
                self.namesakes[row] = namesakes;
            } else if !by_name.is_empty() && namesakes.len() < count {
                *lines = by_name;
            } else {
                for (_, agreement) in lines {
                    *agreement = Agreement::Loose;
                }
            }
        }
    }

    /// The lines that cross some of the matched ones.
    fn crossing(&self, matched: &Matches, axis: Axis) -> BTreeSet<LineId> {
        let numbers = matched
            .iter()
            .flatten()
            .flat_map(|(line, _)| &self.layout.lines[*line].numbers);
        numbers
            .map(|index| self.layout.numbers[*index].line(axis))
            .collect()
    }

    /// Where all but one label are known on both sides, the two that are left must be the same. That rests on the
    /// table's shape, not on its values.
    fn pair_the_rest(&mut self, wanted: &Wanted) {
        let columns: Vec<usize> = wanted.value_columns().collect();
        if columns.len() > 1 {
            let crossing = self.crossing(&self.rows, self.axis.other());
            pair_leftover(&mut self.columns, &columns, &crossing);
        }
        if !wanted.rule.more_rows {
            let rows: Vec<usize> = (0..self.rows.len()).collect();
            let crossing = self.crossing(&self.columns, self.axis);
            pair_leftover(&mut self.rows, &rows, &crossing);
        }
    }

    fn shown(&self, number: usize) -> Shown<'a> {
        Shown {
            index: self.index,
            book: self.book,
            sheet: self.sheet,
            number: &self.layout.numbers[number],
        }
    }

    pub(super) fn has_lines(&self, row: usize, column: usize) -> bool {
        !self.rows[row].is_empty() && !self.columns[column].is_empty()
    }

    fn crossing_track(&self, number: usize) -> u32 {
        self.axis.split(self.layout.numbers[number].at).1
    }

    /// A line's numbers that stand under a column's header, each with how well that agrees.
    fn under_header(&self, line: LineId, column: usize) -> Vec<(usize, Agreement)> {
        let mut found = Vec::new();
        for number in &self.layout.lines[line].numbers {
            let crossing = self.layout.numbers[*number].line(self.axis.other());
            let header = self.columns[column]
                .iter()
                .find(|(line, _)| *line == crossing);
            found.extend(header.map(|(_, agreement)| (*number, *agreement)));
        }
        // "Plan" leaves no room for "% of plan" in the same row.
        if found
            .iter()
            .any(|(_, agreement)| *agreement < Agreement::Loose)
        {
            found.retain(|(_, agreement)| *agreement < Agreement::Loose);
        }
        found
    }

    /// A line's number in a column that is known by its place, if the line has one for each place.
    fn in_place(&self, line: LineId, column: usize) -> Option<usize> {
        let (numbers, place, count) = match self.places[column] {
            ColumnPlace::ByHeader => return None,
            ColumnPlace::AmongAll(place, count) => {
                (self.layout.lines[line].numbers.clone(), place, count)
            }
            ColumnPlace::AmongTwins(place, count) => {
                let under_header = self.under_header(line, column).into_iter();
                (
                    under_header.map(|(number, _)| number).collect(),
                    place,
                    count,
                )
            }
        };
        (numbers.len() == count).then(|| numbers[place])
    }

    /// Where a column that is known by its place crosses a row's complete lines, or else those of the other rows.
    fn tracks_in_place(&self, row: usize, column: usize) -> Vec<u32> {
        const NEAR_ROWS: usize = 50;
        if matches!(self.places[column], ColumnPlace::ByHeader) {
            return Vec::new();
        }
        for lines in [&self.rows[row]]
            .into_iter()
            .chain(self.rows.iter().take(NEAR_ROWS))
        {
            let numbers = lines
                .iter()
                .filter_map(|(line, _)| self.in_place(*line, column));
            let tracks: Vec<u32> = numbers.map(|number| self.crossing_track(number)).collect();
            if !tracks.is_empty() {
                return tracks;
            }
        }
        Vec::new()
    }

    pub(super) fn candidates(&self, row: usize, column: usize) -> Vec<Candidate<'a>> {
        let tracks = self.tracks_in_place(row, column);
        let namesakes = self.namesakes[row]
            .iter()
            .map(|line| (*line, Agreement::Loose));
        let mut candidates = Vec::new();
        for (line, of_row) in self.rows[row].iter().copied().chain(namesakes) {
            for (number, of_column) in self.numbers_in_column(line, column, &tracks) {
                candidates.push(Candidate {
                    shown: self.shown(number),
                    agreement: of_column.max(of_row),
                });
            }
        }
        candidates
    }

    fn numbers_in_column(
        &self,
        line: LineId,
        column: usize,
        tracks: &[u32],
    ) -> Vec<(usize, Agreement)> {
        let numbers = &self.layout.lines[line].numbers;
        // A shorter line with the same label is a rival where it has a number in the same column.
        let in_track = numbers
            .iter()
            .find(|number| tracks.contains(&self.crossing_track(**number)));
        if let Some(number) = self.in_place(line, column).or(in_track.copied()) {
            return vec![(number, Agreement::Words)];
        }
        let under_header = self.under_header(line, column);
        if !under_header.is_empty() || !self.is_single_column {
            return under_header;
        }
        let agreement = if numbers.len() == 1 {
            Agreement::Words
        } else {
            Agreement::Loose
        };
        numbers.iter().map(|number| (*number, agreement)).collect()
    }

    fn first_number(&self, line: LineId) -> Shown<'a> {
        self.shown(self.layout.lines[line].numbers[0])
    }

    fn is_own(&self, line: LineId) -> bool {
        self.layout.lines[line]
            .numbers
            .iter()
            .any(|number| self.shown(*number).is_own())
    }

    /// For each of the table's rows that the solver made, its first line.
    fn own_lines(&self) -> Vec<LineId> {
        let firsts = self
            .rows
            .iter()
            .filter_map(|lines| lines.iter().find(|(line, _)| self.is_own(*line)));
        firsts.map(|(line, _)| *line).collect()
    }

    pub(super) fn own_rows(&self) -> usize {
        self.own_lines().len()
    }

    fn track(&self, line: LineId) -> u32 {
        self.axis.split(self.first_number(line).number.at).0
    }

    /// Rows that the table does not have. One that repeats a row, or names something in the source, is one record too
    /// many. A memo line or a total does no harm.
    pub(super) fn surplus(&self, case: Case, wanted: &Wanted) -> Vec<Observation<'a>> {
        let matched = self.own_lines();
        let tracks: BTreeSet<u32> = matched.iter().map(|line| self.track(*line)).collect();
        let (Some(first), Some(last), false) =
            (tracks.first(), tracks.last(), wanted.rule.more_rows)
        else {
            return Vec::new();
        };
        let as_matches = vec![
            matched
                .iter()
                .map(|line| (*line, Agreement::Words))
                .collect(),
        ];
        let columns = self.crossing(&as_matches, self.axis.other());
        let siblings = self.crossing(
            &vec![
                columns
                    .into_iter()
                    .map(|line| (line, Agreement::Words))
                    .collect(),
            ],
            self.axis,
        );
        let (mut observations, mut reach) = (Vec::new(), *last);
        for line in siblings {
            let (track, content) = (self.track(line), &self.layout.lines[line]);
            let is_adjacent = track + 1 >= *first && track <= reach + 1;
            if tracks.contains(&track) || !is_adjacent || content.is_total() || !self.is_own(line) {
                continue;
            }
            reach = reach.max(track);
            let problem = if case.source_texts().contains(&folded(content.name())) && track > *first
            {
                Fault(Kind::ExtraCells)
            } else if (*first..*last).contains(&track) {
                Doubt(Kind::ExtraCells)
            } else {
                continue;
            };
            let shown = self.first_number(line);
            let found = format!("a row for {:?}", content.name());
            observations.push(
                Observation::new(problem, Json::Null, found)
                    .at(None, Some(self.book.spot(shown.place()))),
            );
        }
        observations
    }

    pub(super) fn disorder(&self, wanted: &Wanted) -> Option<Observation<'a>> {
        if !wanted.rule.ordered {
            return None;
        }
        let closest = self
            .rows
            .iter()
            .filter_map(|lines| lines.iter().min_by_key(|(line, _)| !self.is_own(*line)));
        let lines: Vec<LineId> = closest.map(|(line, _)| *line).collect();
        let early = lines
            .windows(2)
            .find(|two| self.track(two[1]) < self.track(two[0]))?[1];
        let observation = Observation::new(
            Fault(Kind::Layout),
            "the rows in the order that was asked for",
            "another order",
        );
        Some(observation.at(None, Some(self.book.spot(self.first_number(early).place()))))
    }
}

fn column_places(wanted: &Wanted) -> Vec<ColumnPlace> {
    let count = wanted.value_columns().count();
    let mut places = vec![ColumnPlace::ByHeader; wanted.headers.len()];
    for (place, column) in wanted.value_columns().enumerate() {
        let Some(header) = wanted.headers[column].first() else {
            places[column] = ColumnPlace::AmongAll(place, count);
            continue;
        };
        let twins: Vec<usize> = wanted
            .value_columns()
            .filter(|other| {
                wanted.headers[*other]
                    .first()
                    .is_some_and(|name| name.agreement(header) == Some(Agreement::Words))
            })
            .collect();
        if twins.len() > 1 {
            let place = twins.partition_point(|twin| *twin < column);
            places[column] = ColumnPlace::AmongTwins(place, twins.len());
        }
    }
    places
}

/// A line that agrees better with one label is no candidate for the others.
fn give_to_closest(matches: &mut Matches) {
    let mut closest: rustc_hash::FxHashMap<LineId, Agreement> = Default::default();
    for (line, agreement) in matches.iter().flatten() {
        let known = closest.entry(*line).or_insert(*agreement);
        *known = (*known).min(*agreement);
    }
    for lines in matches {
        lines.retain(|(line, agreement)| closest[line] == *agreement);
    }
}

fn pair_leftover(matches: &mut Matches, wanted: &[usize], present: &BTreeSet<LineId>) {
    let taken: BTreeSet<LineId> = matches.iter().flatten().map(|(line, _)| *line).collect();
    let unmatched: Vec<usize> = wanted
        .iter()
        .copied()
        .filter(|index| {
            !matches[*index]
                .iter()
                .any(|(line, _)| present.contains(line))
        })
        .collect();
    let free: Vec<LineId> = present.difference(&taken).copied().collect();
    if let ([index], [line]) = (&unmatched[..], &free[..])
        && wanted.len() > 1
    {
        matches[*index].push((*line, Agreement::Loose));
    }
}
