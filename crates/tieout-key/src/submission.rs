//! An output as the checks see it. The reference can be seen in the same way, which is how a key is tested on it.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use tieout_compare::aligned::{Alignment, OutputBook, ReferenceBook};
use tieout_compare::{Deliverable, File, Task};
use tieout_workbook::{
    Calculation, Cell, Mapping, Origin, Pair, Place, PlaceSet, Sameness, Value, Workbook,
};

use crate::layout::{Layout, Lexicon, read_value, tables_in};
use crate::observation::Spot;

/// What stands for a file's name where the answer is in words.
const ANSWER: &str = "the answer";

pub(crate) struct Submission<'a> {
    /// Workbooks, and then the tables of documents.
    pub books: Vec<Book<'a>>,
    /// The answer in words, and each document's text.
    pub texts: Vec<&'a str>,
    /// Whether it has a file that the rules cannot read, such as a picture.
    pub has_unread_files: bool,
}

/// The tables that were found in a side's documents. A [`Submission`] borrows them.
pub(crate) struct DocumentTables(Vec<(String, Workbook)>);

/// Another workbook, and where our cells lie in it.
pub(crate) struct Counterpart<'a> {
    /// An index into the task's sources, or its reference's files.
    pub file: usize,
    pub workbook: &'a Workbook,
    pub to: Mapping,
    pub from: Mapping,
}

pub(crate) struct Book<'a> {
    pub name: &'a str,
    pub workbook: &'a Workbook,
    pub reference: Option<Counterpart<'a>>,
    pub source: Option<Counterpart<'a>>,
    /// It holds the tables of a document.
    pub is_from_a_document: bool,
    /// Absent where stored results are trusted.
    calculation: Option<&'a Calculation>,
    /// Stored results that their formulas do not give.
    pub claims: FxHashMap<Place, &'a Value>,
    lexicon: &'a Lexicon,
    layouts: Vec<OnceCell<Layout>>,
    worked_on: Vec<OnceCell<bool>>,
    moving_with_clock: OnceCell<PlaceSet>,
}

impl DocumentTables {
    pub(crate) fn of(side: &Deliverable, task: &Task) -> Self {
        let mut tables = Vec::new();
        for (name, text) in named_texts(side, task) {
            tables.extend(
                tables_in(text)
                    .into_iter()
                    .map(|table| (name.to_owned(), table)),
            );
        }
        Self(tables)
    }
}

fn named_texts<'a>(side: &'a Deliverable, task: &Task) -> Vec<(&'a str, &'a str)> {
    let own = side.files.iter().filter(|file| !task.is_a_source(file));
    let documents = own.filter_map(|file| Some((file.name.as_str(), file.document()?.text())));
    let all = [(ANSWER, side.text.as_str())].into_iter().chain(documents);
    all.filter(|(_, text)| !text.trim().is_empty()).collect()
}

fn is_unread(file: &File) -> bool {
    file.workbook().is_none()
        && file
            .document()
            .is_some_and(|document| document.text().trim().is_empty())
}

impl<'a> Submission<'a> {
    pub(crate) fn of_output(
        task: &'a Task,
        alignment: &'a Alignment,
        tables: &'a DocumentTables,
        lexicon: &'a Lexicon,
    ) -> Self {
        let books = alignment
            .books(task)
            .into_iter()
            .map(|book| Book::of_output(book, lexicon));
        Self::new(books.collect(), alignment.output(), task, tables, lexicon)
    }

    pub(crate) fn of_reference(
        task: &'a Task,
        tables: &'a DocumentTables,
        lexicon: &'a Lexicon,
    ) -> Self {
        let books = task
            .reference_books()
            .map(|book| Book::of_reference(book, task, lexicon));
        Self::new(books.collect(), task.reference(), task, tables, lexicon)
    }

    fn new(
        mut books: Vec<Book<'a>>,
        side: &'a Deliverable,
        task: &Task,
        tables: &'a DocumentTables,
        lexicon: &'a Lexicon,
    ) -> Self {
        books.extend(tables.0.iter().map(|(name, table)| Book {
            is_from_a_document: true,
            ..Book::new(name, table, lexicon)
        }));
        Self {
            books,
            texts: named_texts(side, task)
                .into_iter()
                .map(|(_, text)| text)
                .collect(),
            has_unread_files: side
                .files
                .iter()
                .any(|file| is_unread(file) && !task.is_a_source(file)),
        }
    }

    /// The workbook that stands for a file of the reference, with its index.
    pub(crate) fn book_for(&self, reference_file: usize) -> Option<(usize, &Book<'a>)> {
        let mut books = self.books.iter().enumerate();
        books.find(|(_, book)| {
            book.reference
                .as_ref()
                .is_some_and(|reference| reference.file == reference_file)
        })
    }

    /// Each sheet, with the index of its book.
    pub(crate) fn sheets(&self) -> impl Iterator<Item = (usize, &Book<'a>, usize)> {
        let books = self.books.iter().enumerate();
        books.flat_map(|(index, book)| {
            (0..book.workbook.sheets.len()).map(move |sheet| (index, book, sheet))
        })
    }
}

impl<'a> Counterpart<'a> {
    fn new(file: usize, workbook: &'a Workbook, to: Mapping) -> Self {
        let from = to.inverse(workbook.sheets.len());
        Self {
            file,
            workbook,
            to,
            from,
        }
    }

    /// Our sheet that stands for one of theirs.
    pub(crate) fn our_sheet(&self, their_sheet: usize) -> Option<usize> {
        self.from.sheet(their_sheet).map(|mapping| mapping.sheet)
    }
}

impl<'a> Book<'a> {
    fn new(name: &'a str, workbook: &'a Workbook, lexicon: &'a Lexicon) -> Self {
        Self {
            name,
            workbook,
            reference: None,
            source: None,
            is_from_a_document: false,
            calculation: None,
            claims: FxHashMap::default(),
            lexicon,
            layouts: workbook.sheets.iter().map(|_| OnceCell::new()).collect(),
            worked_on: workbook.sheets.iter().map(|_| OnceCell::new()).collect(),
            moving_with_clock: OnceCell::new(),
        }
    }

    fn of_output(book: OutputBook<'a>, lexicon: &'a Lexicon) -> Self {
        let disputes = book.calculation.disputes.iter();
        Self {
            reference: book
                .reference
                .map(|link| Counterpart::new(link.file, link.workbook, link.mapping.clone())),
            source: book
                .source
                .map(|link| Counterpart::new(link.file, link.workbook, link.mapping.clone())),
            calculation: Some(book.calculation),
            claims: disputes
                .map(|dispute| (dispute.place, &dispute.stored))
                .collect(),
            ..Self::new(&book.file.name, book.workbook, lexicon)
        }
    }

    fn of_reference(book: ReferenceBook<'a>, task: &'a Task, lexicon: &'a Lexicon) -> Self {
        let (file, workbook) = (book.file(), book.workbook());
        Self {
            reference: Some(Counterpart::new(
                file,
                workbook,
                Mapping::by_address(workbook, workbook),
            )),
            source: book
                .source()
                .map(|link| Counterpart::new(link.file, link.workbook, link.mapping.clone())),
            ..Self::new(&task.reference().files[file].name, workbook, lexicon)
        }
    }

    pub(crate) fn spot(&self, place: Place) -> Spot<'a> {
        Spot {
            file: self.name,
            workbook: self.workbook,
            place,
        }
    }

    pub(crate) fn filled(&self, place: Place) -> Option<&'a Cell> {
        self.workbook.cell(place).filter(|cell| cell.is_filled())
    }

    pub(crate) fn has_formula(&self, place: Place) -> bool {
        self.workbook
            .cell(place)
            .is_some_and(|cell| cell.formula.is_some())
    }

    pub(crate) fn number_format(&self, place: Place) -> &'a str {
        let style = self.workbook.sheets[place.sheet].style_at(place.at);
        &self.workbook.style(style).number_format
    }

    /// A result that an output only stores is a claim, and so unknown.
    pub(crate) fn value(&self, place: Place) -> Value {
        let Some(cell) = self.workbook.cell(place) else {
            return Value::Empty;
        };
        let Some(calculation) = self.calculation else {
            return read_value(self.workbook, cell);
        };
        if !matches!(cell.origin, Origin::Stored | Origin::Unknown) {
            return read_value(self.workbook, cell);
        }
        let donor = self.reference.as_ref().or(self.source.as_ref());
        if let Some(donor) = donor
            && calculation.same_as_donor.contains(&place)
            && let Some(theirs) = donor
                .to
                .place(place)
                .and_then(|place| donor.workbook.cell(place))
        {
            return read_value(donor.workbook, theirs);
        }
        Value::Unknown
    }

    /// Whether a formula has no known value, but must have the reference's, since all that it rests on is the same.
    pub(crate) fn must_equal_reference(&self, place: Place) -> bool {
        self.calculation
            .is_none_or(|calculation| calculation.same_as_donor.contains(&place))
    }

    /// Whether the same is typed into one of our cells and one of theirs.
    pub(crate) fn is_same(&self, ours: Place, other: &Counterpart, theirs: Option<Place>) -> bool {
        let pair = Pair {
            our_place: Some(ours),
            ours: self.workbook.cell(ours),
            their_place: theirs,
            theirs: theirs.and_then(|place| other.workbook.cell(place)),
        };
        let sameness = Sameness {
            ours: self.workbook,
            theirs: other.workbook,
            mapping: &other.to,
        };
        sameness.same_content(&pair)
    }

    /// Whether the same is typed into the cell as in the source.
    pub(crate) fn is_as_in_source(&self, place: Place) -> bool {
        let source = self.source.as_ref();
        source.is_some_and(|source| self.is_same(place, source, source.to.place(place)))
    }

    /// Whether a cell is the solver's work: its content or its value is not the source's.
    pub(crate) fn is_own(&self, place: Place) -> bool {
        if !self.is_as_in_source(place) {
            return true;
        }
        let before = self
            .source
            .as_ref()
            .and_then(|source| Some(source.workbook.value(source.to.place(place)?)));
        let now = self.workbook.value(place);
        self.has_formula(place)
            && before.is_some_and(|before| before != now && !before.agrees_with(now))
    }

    pub(crate) fn is_worked_on(&self, sheet: usize) -> bool {
        *self.worked_on[sheet].get_or_init(|| {
            let mut cells = self.workbook.sheets[sheet].filled_cells();
            cells.any(|cell| self.is_own(Place { sheet, at: cell.at }))
        })
    }

    /// Whether rows or columns of the source were moved, sorted or deleted.
    pub(crate) fn is_rearranged(&self, sheet: usize) -> bool {
        let mapping = self
            .source
            .as_ref()
            .and_then(|source| source.to.sheet(sheet));
        mapping.is_some_and(|mapping| !mapping.is_by_address())
    }

    pub(crate) fn layout(&self, sheet: usize) -> &Layout {
        self.layouts[sheet].get_or_init(|| Layout::read(self.workbook, sheet, self.lexicon))
    }

    /// Whether Excel would not load a formula as it was saved, or not compute it as it was meant.
    pub(crate) fn is_misread_by_excel(&self, place: Place) -> bool {
        self.workbook
            .cause(place)
            .is_some_and(|cause| cause.reason.is_fault_of_file())
    }

    pub(crate) fn moves_with_clock(&self, place: Place) -> bool {
        let moving = self
            .moving_with_clock
            .get_or_init(|| tieout_compare::aligned::moving_with_clock(self.workbook));
        moving.contains(&place)
    }
}
