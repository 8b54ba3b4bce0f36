//! Reads a sheet as a person does: each number with its row's and its column's labels, and its unit.

mod blocks;
mod documents;
mod label;
mod lexicon;
mod lines;
mod period;
mod piece;
mod unit;

use std::rc::Rc;

pub(crate) use blocks::{blocks, bounds, clusters};
pub(crate) use documents::tables_in;
pub(crate) use label::{Agreement, Label};
pub use lexicon::read_synonyms;
pub(crate) use lexicon::{Lexicon, folded, words};
pub(crate) use lines::Axis;
pub(crate) use period::{is_year, iso_date, only_date};
pub(crate) use piece::{is_placeholder, label_text, number_in, read_value};
use rustc_hash::FxHashMap;
use tieout_workbook::{Address, Cell, Value, Workbook};

use self::lines::Stretch;
use self::piece::{Piece, Role};

/// Longer texts are remarks, not labels.
const MAX_LABEL_BYTES: usize = 200;

/// An index into [`Layout::lines`].
pub(crate) type LineId = usize;

/// Numbers in one row or column that share their labels.
pub(crate) struct Line {
    pub axis: Axis,
    /// What a reader may call it, the nearest label first, then longer names with their context.
    pub names: Vec<(String, Rc<Label>)>,
    /// How many of the names are single labels of its own.
    own_names: usize,
    /// How far along its track its nearest label lies. The lines of one table share it.
    pub head: Option<u32>,
    /// Indexes into [`Layout::numbers`].
    pub numbers: Vec<usize>,
    /// The title of its section, or the corner of its table.
    pub section: Option<Rc<Label>>,
    unit: Option<f64>,
}

/// A cell that holds a figure, or a formula that should give one.
pub(crate) struct Number {
    pub at: Address,
    pub row: LineId,
    pub column: LineId,
    /// What the sheet says that it is counted in.
    pub unit: Option<f64>,
    /// A title states one unit, and its own label or a second title another, as "Cost ($)" under "in thousands".
    pub has_two_units: bool,
}

#[derive(Default)]
pub(crate) struct Layout {
    /// Row by row.
    pub numbers: Vec<Number>,
    pub lines: Vec<Line>,
    by_form: FxHashMap<String, Vec<LineId>>,
}

impl Line {
    /// Empty if it has no label.
    pub(crate) fn name(&self) -> &str {
        self.names.first().map_or("", |(text, _)| text)
    }

    pub(crate) fn own_labels(&self) -> impl Iterator<Item = &Label> {
        self.names[..self.own_names]
            .iter()
            .map(|(_, label)| &**label)
    }

    pub(crate) fn is_total(&self) -> bool {
        self.own_labels().next().is_some_and(|label| label.is_total)
    }

    pub(crate) fn is_in_section(&self, names: &[Label]) -> bool {
        let section = self.section.as_deref();
        section.is_some_and(|section| names.iter().any(|name| name.means(section)))
    }

    /// A label further off than the nearest, such as a title, agrees only loosely.
    fn agreement(&self, wanted: &Label) -> Option<Agreement> {
        let agreements = self
            .names
            .iter()
            .enumerate()
            .filter_map(|(index, (_, label))| {
                let agreement = label.agreement(wanted)?;
                let is_further_off = index > 0 && index < self.own_names;
                Some(if is_further_off {
                    Agreement::Loose
                } else {
                    agreement
                })
            });
        agreements.min()
    }
}

impl Number {
    pub(crate) fn line(&self, axis: Axis) -> LineId {
        match axis {
            Axis::Row => self.row,
            Axis::Column => self.column,
        }
    }
}

impl Layout {
    pub(crate) fn read(workbook: &Workbook, sheet: usize, lexicon: &Lexicon) -> Self {
        let mut pieces = piece::pieces(workbook, &workbook.sheets[sheet]);
        let mut reader = LabelReader {
            workbook,
            lexicon,
            known: FxHashMap::default(),
        };
        let titles = reader.units_in_titles(&pieces);
        let opens_with_two_units = opens_with_two_units(&titles, &pieces);
        let rows = lines::stretches(&pieces, Axis::Row);
        pieces.sort_by_key(|piece| Axis::Column.split(piece.cell.at));
        let columns = lines::stretches(&pieces, Axis::Column);

        let mut layout = Self::default();
        let mut column_of: FxHashMap<Address, LineId> = FxHashMap::default();
        for stretch in &columns {
            let column = layout.add_line(reader.line(stretch, Axis::Column));
            column_of.extend(stretch.numbers.iter().map(|at| (*at, column)));
        }
        for stretch in &rows {
            let row = layout.add_line(reader.line(stretch, Axis::Row));
            // A year that heads its column is no number in its row.
            for (at, column) in stretch
                .numbers
                .iter()
                .filter_map(|at| Some((*at, *column_of.get(at)?)))
            {
                let stated = layout.lines[row].unit.or(layout.lines[column].unit);
                let of_title = unit_above(&titles, at.row);
                layout.lines[row].numbers.push(layout.numbers.len());
                layout.lines[column].numbers.push(layout.numbers.len());
                layout.numbers.push(Number {
                    at,
                    row,
                    column,
                    unit: stated.or(of_title),
                    has_two_units: opens_with_two_units
                        || stated.is_some_and(|own| states_another_unit(&titles, at.row, own)),
                });
            }
        }
        layout
    }

    fn add_line(&mut self, line: Line) -> LineId {
        let id = self.lines.len();
        for form in line.names.iter().flat_map(|(_, label)| label.forms()) {
            let filed = self.by_form.entry(form.clone()).or_default();
            if filed.last() != Some(&id) {
                filed.push(id);
            }
        }
        self.lines.push(line);
        id
    }

    pub(crate) fn number_at(&self, at: Address) -> Option<&Number> {
        let index = self
            .numbers
            .binary_search_by_key(&at, |number| number.at)
            .ok()?;
        Some(&self.numbers[index])
    }

    /// The lines that go by one of some labels, each with how well it agrees.
    pub(crate) fn lines_called(&self, labels: &[Label], axis: Axis) -> Vec<(LineId, Agreement)> {
        let forms = labels.iter().flat_map(Label::forms);
        let mut filed: Vec<LineId> = forms
            .filter_map(|form| self.by_form.get(form))
            .flatten()
            .copied()
            .collect();
        filed.sort_unstable();
        filed.dedup();
        filed.retain(|id| self.lines[*id].axis == axis && !self.lines[*id].numbers.is_empty());
        let agreeing = filed.into_iter().filter_map(|id| {
            let agreement = labels
                .iter()
                .filter_map(|label| self.lines[id].agreement(label))
                .min()?;
            Some((id, agreement))
        });
        agreeing.collect()
    }

    /// The lines whose nearest label has just these words, in their order on the sheet.
    pub(crate) fn namesakes(&self, label: &Label, axis: Axis) -> Vec<LineId> {
        let called = self
            .lines_called(std::slice::from_ref(label), axis)
            .into_iter()
            .map(|(line, _)| line);
        called
            .filter(|line| {
                self.lines[*line]
                    .own_labels()
                    .next()
                    .is_some_and(|own| own.words == label.words)
            })
            .collect()
    }

    /// The labels of both of a number's lines.
    pub(crate) fn labels_of(&self, number: &Number) -> impl Iterator<Item = &Label> {
        let [row, column] =
            [number.row, number.column].map(|line| self.lines[line].own_labels().next());
        row.into_iter().chain(column)
    }
}

/// The last unit stated above a row, or else the first below it, as in a footnote.
fn unit_above(titles: &[(u32, f64)], row: u32) -> Option<f64> {
    let above = titles.partition_point(|(stated_in, _)| *stated_in <= row);
    titles.get(above.saturating_sub(1)).map(|(_, unit)| *unit)
}

/// Whether the titles before a sheet's first number disagree.
fn opens_with_two_units(titles: &[(u32, f64)], pieces: &[Piece]) -> bool {
    let Some(first) = pieces.iter().find(|piece| piece.role == Role::Number) else {
        return false;
    };
    let opening = &titles[..titles.partition_point(|(row, _)| *row < first.cell.at.row)];
    opening.windows(2).any(|two| two[0].1 != two[1].1)
}

fn states_another_unit(titles: &[(u32, f64)], row: u32, own: f64) -> bool {
    const NEAREST: usize = 2;
    let above = titles.partition_point(|(stated_in, _)| *stated_in <= row);
    titles[above.saturating_sub(NEAREST)..above]
        .iter()
        .any(|(_, unit)| *unit != own)
}

struct LabelReader<'a> {
    workbook: &'a Workbook,
    lexicon: &'a Lexicon,
    known: FxHashMap<String, Rc<Label>>,
}

impl LabelReader<'_> {
    fn named(&mut self, text: String) -> (String, Rc<Label>) {
        if !self.known.contains_key(&text) {
            let read = &text[..text.floor_char_boundary(MAX_LABEL_BYTES)];
            self.known
                .insert(text.clone(), Rc::new(Label::new(read, self.lexicon)));
        }
        let label = self.known[&text].clone();
        (text, label)
    }

    fn read(&mut self, cell: &Cell) -> (String, Rc<Label>) {
        self.named(label_text(self.workbook, cell))
    }

    fn line(&mut self, stretch: &Stretch, axis: Axis) -> Line {
        let mut names: Vec<_> = stretch
            .stacked
            .iter()
            .rev()
            .map(|cell| self.read(cell))
            .collect();
        let unit = names.iter().take(2).find_map(|(_, label)| label.unit);
        names.retain(|(_, label)| !label.is_empty());
        let own_names = names.len();
        if let Some((nearest, _)) = names.first().cloned() {
            let mut others: Vec<String> = names[1..].iter().map(|(text, _)| text.clone()).collect();
            others.extend(
                stretch
                    .context
                    .iter()
                    .map(|cell| label_text(self.workbook, cell)),
            );
            for other in others {
                names.push(self.named(format!("{other} {nearest}")));
            }
        }
        Line {
            axis,
            names,
            own_names,
            head: stretch.stacked.last().map(|cell| axis.split(cell.at).1),
            numbers: Vec::new(),
            section: stretch.section.map(|cell| self.read(cell).1),
            unit,
        }
    }

    /// The units that titles and the corners of tables state, each with its row. Whole dollars in a label of a
    /// single line say nothing of the others, so only rows without numbers count.
    fn units_in_titles(&mut self, pieces: &[Piece]) -> Vec<(u32, f64)> {
        let mut units = Vec::new();
        for row in pieces.chunk_by(|a, b| a.cell.at.row == b.cell.at.row) {
            if row.iter().any(|piece| piece.role == Role::Number) {
                continue;
            }
            let titles = if row.len() <= 2 { row } else { &row[..1] };
            for piece in titles
                .iter()
                .filter(|piece| matches!(piece.cell.value, Value::Text(_)))
            {
                let unit = self.read(piece.cell).1.unit;
                units.extend(unit.map(|unit| (piece.cell.at.row, unit)));
            }
        }
        units
    }
}
