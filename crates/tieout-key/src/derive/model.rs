//! Checks for a calculation that the reference adds: which of its lines are results, and which only lead to them.

use std::collections::BTreeSet;

use tieout_workbook::{Address, Area, Place, PlaceSet};

use super::changes::read_by;
use super::extracted::{add_by_address, formulas, is_met};
use super::{Draft, Subject};
use crate::checks::extract::{self, Extract};
use crate::checks::live::upstream;
use crate::key::{Absence, Check, Fact, Figure, Literal, Rule, Table};
use crate::layout::{Axis, Label, Number, bounds, folded};

/// With more results than this in a block, each line is no longer a check of its own.
const MAX_LINES: usize = 40;
/// How many of a model's other numbers are compared.
const MAX_WORKINGS: usize = 2_000;

/// The numbers of a calculation, on all its sheets.
pub(super) struct Model<'a> {
    subject: Subject<'a>,
    numbers: &'a [Place],
    /// The numbers that another of them reads.
    read: PlaceSet,
}

/// The numbers of one row or column, and how much they matter.
struct Line {
    name: String,
    label: Label,
    places: Vec<Place>,
}

impl<'a> Model<'a> {
    pub(super) fn new(subject: Subject<'a>, numbers: &'a [Place]) -> Self {
        let all: PlaceSet = numbers.iter().copied().collect();
        // A check that something balances does not make it any less of a result.
        let readers = numbers
            .iter()
            .copied()
            .filter(|place| !is_a_proof(subject, *place));
        Self {
            subject,
            numbers,
            read: read_by(subject, readers, &all),
        }
    }

    fn number(&self, place: Place) -> Option<&'a Number> {
        self.subject.book.layout(place.sheet).number_at(place.at)
    }

    /// Groups numbers by the line that names them: the row, unless that is only a period.
    fn lines(&self, places: impl IntoIterator<Item = Place>) -> Vec<Line> {
        let mut lines: std::collections::BTreeMap<(usize, usize), Line> = Default::default();
        for place in places {
            let (Some(number), layout) =
                (self.number(place), self.subject.book.layout(place.sheet))
            else {
                continue;
            };
            let row = self.subject.case.label(layout.lines[number.row].name());
            let axis = if (row.is_empty() || row.is_period())
                && !layout.lines[number.column].name().is_empty()
            {
                Axis::Column
            } else {
                Axis::Row
            };
            let name = layout.lines[number.line(axis)].name();
            let line = lines.entry((place.sheet, number.line(axis)));
            line.or_insert_with(|| Line {
                name: name.into(),
                label: self.subject.case.label(name),
                places: Vec::new(),
            })
            .places
            .push(place);
        }
        lines.into_values().collect()
    }

    pub(super) fn add(&self, draft: &mut Draft) {
        let (subject, book) = (self.subject, self.subject.book);
        let computes = self.numbers.iter().any(|place| book.has_formula(*place));
        let mut taken = self.add_identified_items(draft);
        let is_result = |place: &Place| {
            !self.read.contains(place)
                && (book.has_formula(*place) || !computes)
                && !taken.contains(place)
        };
        let ends = self.lines(self.numbers.iter().copied().filter(is_result));
        let names_an_end = ends
            .iter()
            .any(|line| subject.instruction.names(&line.label));
        let deepest = ends
            .iter()
            .filter(|line| !line.name.is_empty())
            .take(MAX_LINES)
            .max_by_key(|line| upstream(book.workbook, line.places.iter().copied()).len());
        let mut required: Vec<(&Line, Absence)> = Vec::new();
        for line in &ends {
            let is_proof = line.places.iter().all(|place| is_a_proof(subject, *place));
            let is_main = !names_an_end
                && !is_proof
                && (!computes || deepest.is_some_and(|deepest| std::ptr::eq(deepest, line)));
            let is_memo = line
                .places
                .iter()
                .all(|place| book.number_format(*place).contains('%'))
                || is_proof;
            if (subject.instruction.names(&line.label) && !is_proof) || is_main {
                required.push((line, Absence::Unmet));
            } else if !line.name.is_empty()
                && (!is_memo || (is_proof && subject.instruction.asks_for_a_proof()))
            {
                required.push((line, Absence::Undecided));
            }
        }
        taken.extend(required.iter().flat_map(|(line, _)| &line.places));
        let others = self.lines(
            self.numbers
                .iter()
                .copied()
                .filter(|place| book.has_formula(*place) && !taken.contains(place)),
        );
        // A line that only fetches an input is named as the input, not asked for.
        let is_worked = |line: &&Line| {
            line.places
                .iter()
                .any(|place| !is_only_a_link(subject, *place))
        };
        let named = others
            .iter()
            .filter(is_worked)
            .filter(|line| subject.instruction.names(&line.label) && !line.label.is_period());
        required.extend(named.map(|line| (line, Absence::Undecided)));
        taken.extend(required.iter().flat_map(|(line, _)| &line.places));
        for (line, if_absent) in required {
            self.add_line(line, if_absent, draft);
        }
        self.add_workings(
            self.numbers
                .iter()
                .copied()
                .filter(|place| book.has_formula(*place) && !taken.contains(place)),
            draft,
        );
    }

    fn add_line(&self, line: &Line, if_absent: Absence, draft: &mut Draft) {
        let (subject, sheet) = (self.subject, line.places[0].sheet);
        let mut cells: Vec<Address> = line.places.iter().map(|place| place.at).collect();
        let mut extracts = self.found_by_labels(sheet, &cells);
        // A number with no label is nothing that a task could ask for.
        if extracts.is_none() && !line.name.is_empty() {
            let range = bounds(cells.iter().copied()).unwrap_or_default();
            add_by_address(subject, Area { sheet, range }, draft);
            // An address cannot tell that a label was swapped or repeated, so labels check all that they can.
            cells.retain(|at| self.found_by_labels(sheet, &[*at]).is_some());
            extracts = self.found_by_labels(sheet, &cells);
        }
        let weight = if if_absent == Absence::Unmet {
            1.0
        } else {
            0.3
        };
        for mut extract in extracts.unwrap_or_default() {
            extract.table.if_absent = if_absent;
            let formulas = formulas(subject, &extract);
            let check = Check::new(&line.name, &line.name, simplest(extract.table));
            draft.add_values(Check { weight, ..check }, formulas);
        }
    }

    /// Tables for some cells, if they find those cells in the reference itself.
    fn found_by_labels(&self, sheet: usize, cells: &[Address]) -> Option<Vec<Extract>> {
        let extracts = extract::of_numbers(self.subject.book, sheet, cells)?;
        let mut rules = extracts
            .iter()
            .map(|extract| simplest(extract.table.clone()));
        let are_found = rules.all(|rule| is_met(self.subject, &Check::new("", "", rule)));
        are_found.then_some(extracts)
    }

    /// The other lines earn credit if they are there, and are doubted if they are there and differ.
    fn add_workings(&self, places: impl Iterator<Item = Place>, draft: &mut Draft) {
        let mut tables: Vec<Table> = Vec::new();
        for line in self.lines(places.take(MAX_WORKINGS)) {
            let cells: Vec<Address> = line.places.iter().map(|place| place.at).collect();
            for Extract { table, .. } in
                extract::of_numbers(self.subject.book, line.places[0].sheet, &cells)
                    .unwrap_or_default()
            {
                if is_met(
                    self.subject,
                    &Check::new("", "", Rule::Table(table.clone())),
                ) {
                    merge(&mut tables, table);
                    draft.shown_results.extend(
                        line.places
                            .iter()
                            .filter(|place| !self.read.contains(place)),
                    );
                }
            }
        }
        for table in tables {
            let guard = Table {
                if_absent: Absence::Met,
                ..table.clone()
            };
            draft.add_working(Check::new(
                "workings",
                "The lines that lead to the results",
                Rule::Table(table),
            ));
            let id = draft.add_guard(Check {
                certain: false,
                ..Check::new(
                    "workings agree",
                    "No line that leads to the results is shown wrong",
                    Rule::Table(guard),
                )
            });
            draft.live_guards.push(id);
        }
    }

    /// Rows that name a document of the source, such as an invoice, are sought by that name. Returns their cells.
    fn add_identified_items(&self, draft: &mut Draft) -> PlaceSet {
        let (subject, mut taken) = (self.subject, PlaceSet::default());
        for line in self.lines(self.numbers.iter().copied()) {
            let ([place], true) = (&line.places[..], is_an_identifier(subject, &line.name)) else {
                continue;
            };
            let fact = Fact {
                labels: vec![line.name.clone()],
                ..Fact::default()
            };
            let amount = Fact {
                value: subject.book.value(*place).as_number(),
                ..fact.clone()
            };
            let id = draft.add_values(
                Check::new(
                    &line.name,
                    format!("The amount of {}", line.name),
                    Rule::Fact(amount),
                ),
                Vec::new(),
            );
            let row = self
                .number(*place)
                .map(|number| &subject.book.layout(place.sheet).lines[number.row]);
            if let Some((description, _)) = row
                .filter(|row| row.own_labels().count() > 1)
                .map(|row| &row.names[1])
            {
                let rule = Rule::Fact(Fact {
                    phrases: vec![description.clone()],
                    if_absent: Absence::Undecided,
                    ..fact
                });
                let asks = format!("{} is explained as: {description}", line.name);
                draft.add_guard(Check {
                    gates: vec![id.clone()],
                    ..Check::new(format!("{id} is"), asks, rule)
                });
            }
            taken.insert(*place);
        }
        taken
    }
}

fn is_an_identifier(subject: Subject, text: &str) -> bool {
    let has_both = text.chars().filter(char::is_ascii_digit).count() >= 3
        && text.contains(char::is_alphabetic);
    has_both
        && !text.contains(' ')
        && subject.case.source_texts().contains(&folded(text))
        && !subject
            .case
            .label(text)
            .meanings()
            .all(|word| word.parse::<u32>().is_ok())
}

/// A difference that comes to nothing.
fn is_a_proof(subject: Subject, place: Place) -> bool {
    let layout = subject.book.layout(place.sheet);
    let is_zero = subject
        .book
        .value(place)
        .as_number()
        .is_some_and(|number| number.abs() < 1e-4);
    let mut labels = layout
        .number_at(place.at)
        .into_iter()
        .flat_map(|number| layout.lines[number.row].own_labels());
    is_zero
        && labels.any(|label| {
            label
                .meanings()
                .any(|word| word == "check" || word == "variance")
        })
}

fn is_only_a_link(subject: Subject, place: Place) -> bool {
    let formula = subject
        .book
        .filled(place)
        .and_then(|cell| subject.book.workbook.formula_text(cell));
    formula.is_some_and(|formula| {
        !formula
            .get(2..)
            .unwrap_or_default()
            .contains(['+', '-', '*', '/', '(', '^'])
    })
}

/// A table of one number is a figure.
fn simplest(table: Table) -> Rule {
    let [row] = &table.rows[..] else {
        return Rule::Table(table);
    };
    let [Some(Literal::Text(label)), Some(Literal::Number(value))] = &row[..] else {
        return Rule::Table(table);
    };
    Rule::Figure(Figure {
        labels: vec![label.clone()],
        value: *value,
        unit: table.unit,
        if_absent: table.if_absent,
        ..Figure::default()
    })
}

/// Adds a table's rows to an earlier one with the same headers.
fn merge(tables: &mut Vec<Table>, table: Table) {
    let Some(earlier) = tables
        .iter_mut()
        .find(|earlier| (&earlier.headers, earlier.unit) == (&table.headers, table.unit))
    else {
        return tables.push(table);
    };
    let known: BTreeSet<String> = earlier
        .rows
        .iter()
        .map(|row| format!("{:?}", row[0]))
        .collect();
    for row in table.rows {
        if !known.contains(&format!("{:?}", row[0])) {
            earlier.rows.push(row);
        } else if let Some(same) = earlier.rows.iter_mut().find(|same| same[0] == row[0]) {
            same.iter_mut()
                .zip(row)
                .for_each(|(old, new)| *old = old.take().or(new));
        }
    }
}
