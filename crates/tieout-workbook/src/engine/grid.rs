//! The engine's values, column by column. A column is copied from the workbook when it is first read.

use std::ops::Range as Span;

use super::memo::ColumnMemo;
use crate::formula::FormulaId;
use crate::model::{Address, Area, Cell, Origin, Place, ROWS, Range, Sheet, Value, Workbook};

/// After this many single columns of a sheet, one pass over all of its cells is cheaper.
const SINGLE_LOADS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    Ready,
    /// To be computed when it is read.
    Stale,
    /// Being computed, by the task of this number.
    Running(u32),
    /// Computed from a guess at a circle, which leads back to the task of this number.
    Provisional(u32),
    Unknown,
}

#[derive(Clone)]
pub(super) struct Slot {
    pub value: Value,
    pub row: u32,
    pub formula: Option<FormulaId>,
    state: State,
}

#[derive(Clone, Default)]
pub(super) struct Column {
    /// Sorted by row.
    pub slots: Vec<Slot>,
    /// How many slots are not ready.
    unready: usize,
    is_loaded: bool,
    pub memo: Option<Box<ColumnMemo>>,
}

#[derive(Clone, Default)]
struct Columns {
    columns: Vec<Column>,
    single_loads: usize,
    is_whole: bool,
}

#[derive(Clone)]
pub(super) struct Grid<'a> {
    workbook: &'a Workbook,
    /// The workbook's sheets, and then those of linked files.
    sheets: Vec<Columns>,
}

impl Slot {
    pub(super) fn state(&self) -> State {
        self.state
    }

    fn of(workbook: &Workbook, sheet: usize, cell: &Cell) -> Self {
        let place = Place { sheet, at: cell.at };
        let is_mere_claim = cell.origin == Origin::Stored && workbook.causes.contains_key(&place);
        let is_stale = cell.formula.is_some() && (cell.origin == Origin::Unknown || is_mere_claim);
        Self {
            value: cell.value.clone(),
            row: cell.at.row,
            formula: cell.formula,
            state: match cell.value {
                _ if is_stale => State::Stale,
                Value::Unknown => State::Unknown,
                _ => State::Ready,
            },
        }
    }
}

impl Column {
    /// The index of the first slot in or after a row.
    #[inline]
    pub(super) fn index_from(&self, row: u32) -> usize {
        let Some(last) = self.slots.last().filter(|last| last.row >= row) else {
            return self.slots.len();
        };
        // Most columns have no gaps below their headings, so counting from the end finds the slot at once.
        let lowest = (self.slots.len() - 1).saturating_sub((last.row - row) as usize);
        if self.slots[lowest].row >= row {
            return lowest;
        }
        let highest = ((row - self.slots[0].row) as usize).min(self.slots.len());
        lowest + self.slots[lowest..highest].partition_point(|slot| slot.row < row)
    }

    #[inline(always)]
    pub(super) fn index_of(&self, row: u32) -> Option<usize> {
        let from_end = self.slots.last()?.row.checked_sub(row)? as usize;
        let likely = (self.slots.len() - 1).saturating_sub(from_end);
        if self.slots[likely].row == row {
            return Some(likely);
        }
        let index = self.index_from(row);
        (self.slots.get(index)?.row == row).then_some(index)
    }

    #[inline]
    pub(super) fn value(&self, row: u32) -> &Value {
        self.index_of(row)
            .map_or(&Value::Empty, |index| &self.slots[index].value)
    }

    /// The slots in the rows of a range.
    #[inline]
    pub(super) fn span(&self, range: Range) -> Span<usize> {
        self.index_from(range.start.row)..self.index_from(range.end.row + 1)
    }

    pub(super) fn is_ready(&self) -> bool {
        self.unready == 0
    }

    #[inline]
    pub(super) fn set_state(&mut self, index: usize, state: State) {
        let before = std::mem::replace(&mut self.slots[index].state, state);
        self.unready =
            self.unready + usize::from(state != State::Ready) - usize::from(before != State::Ready);
        if before == State::Ready {
            self.memo = None;
        }
    }

    /// The index of a row's slot, which is made if it is missing.
    pub(super) fn make_slot(&mut self, row: u32) -> usize {
        self.index_of(row).unwrap_or_else(|| {
            let index = self.index_from(row);
            let slot = Slot {
                value: Value::Empty,
                row,
                formula: None,
                state: State::Ready,
            };
            self.slots.insert(index, slot);
            self.memo = None;
            index
        })
    }

    fn push(&mut self, slot: Slot) {
        if slot.formula.is_some() || slot.value != Value::Empty {
            self.unready += usize::from(slot.state != State::Ready);
            self.slots.push(slot);
        }
    }
}

impl<'a> Grid<'a> {
    pub(super) fn new(workbook: &'a Workbook) -> Self {
        let count = workbook.sheets.len() + workbook.links.sheets.len();
        Self {
            workbook,
            sheets: vec![Columns::default(); count],
        }
    }

    pub(super) fn sheet(&self, sheet: usize) -> &'a Sheet {
        let workbook = self.workbook;
        match sheet.checked_sub(workbook.sheets.len()) {
            Some(linked) => &workbook.links.sheets[linked].content,
            None => &workbook.sheets[sheet],
        }
    }

    #[inline]
    pub(super) fn column(&mut self, sheet: usize, col: u32) -> &mut Column {
        let columns = &self.sheets[sheet].columns;
        if !columns.get(col as usize).is_some_and(|it| it.is_loaded) {
            self.load(sheet, col);
        }
        &mut self.sheets[sheet].columns[col as usize]
    }

    #[inline(always)]
    pub(super) fn slot(&mut self, place: Place) -> Option<&Slot> {
        let column = self.column(place.sheet, place.at.col);
        column.index_of(place.at.row).map(|it| &column.slots[it])
    }

    /// A cell's value as it stands, computed or not.
    #[inline]
    pub(super) fn value(&mut self, place: Place) -> &Value {
        self.column(place.sheet, place.at.col).value(place.at.row)
    }

    /// The columns of an area, without the empty ones at the end of a wide one.
    #[inline]
    pub(super) fn columns_of(&mut self, Area { sheet, range }: Area) -> Span<u32> {
        if range.width() as usize <= SINGLE_LOADS {
            return range.start.col..range.end.col + 1;
        }
        self.load_whole(sheet);
        range.start.col..(range.end.col + 1).min(self.sheets[sheet].columns.len() as u32)
    }

    /// How many rows of an area there are down to its last filled cell.
    pub(super) fn filled_height(&mut self, area: Area) -> u32 {
        let mut height = 0;
        for col in self.columns_of(area) {
            let column = self.column(area.sheet, col);
            if let Some(last) = column.slots[column.span(area.range)].last() {
                height = height.max(last.row - area.range.start.row + 1);
            }
        }
        height
    }

    pub(super) fn put(&mut self, place: Place, value: Value, formula: Option<FormulaId>) {
        let state = match value {
            Value::Unknown => State::Unknown,
            _ => State::Ready,
        };
        let column = self.column(place.sheet, place.at.col);
        let index = column.make_slot(place.at.row);
        (column.slots[index].value, column.slots[index].formula) = (value, formula);
        column.set_state(index, state);
    }

    /// Makes a cell what it is in the workbook.
    pub(super) fn restore(&mut self, place: Place) {
        let Some(cell) = self.workbook.cell(place) else {
            return self.put(place, Value::Empty, None);
        };
        let slot = Slot::of(self.workbook, place.sheet, cell);
        let column = self.column(place.sheet, place.at.col);
        let index = column.make_slot(place.at.row);
        column.set_state(index, slot.state);
        column.slots[index] = slot;
    }

    /// A copy in which no computation is under way, and how many slots it has.
    pub(super) fn fork(&self) -> (Self, usize) {
        let (mut copy, mut size) = (self.clone(), 0);
        for column in copy.sheets.iter_mut().flat_map(|sheet| &mut sheet.columns) {
            size += column.slots.len();
            for slot in &mut column.slots {
                if matches!(slot.state, State::Running(_) | State::Provisional(_)) {
                    slot.state = State::Stale;
                }
            }
        }
        (copy, size)
    }

    #[cold]
    fn load(&mut self, sheet: usize, col: u32) {
        self.sheets[sheet].single_loads += 1;
        if self.sheets[sheet].single_loads > SINGLE_LOADS {
            self.load_whole(sheet);
        }
        let content = self.sheet(sheet);
        let Columns {
            columns, is_whole, ..
        } = &mut self.sheets[sheet];
        columns.resize_with(columns.len().max(col as usize + 1), Column::default);
        let column = &mut columns[col as usize];
        if !*is_whole {
            let range = Range::new(Address::new(0, col), Address::new(ROWS - 1, col));
            for cell in content.cells_in(range) {
                column.push(Slot::of(self.workbook, sheet, cell));
            }
        }
        column.is_loaded = true;
    }

    pub(super) fn load_whole(&mut self, sheet: usize) {
        if std::mem::replace(&mut self.sheets[sheet].is_whole, true) {
            return;
        }
        let content = self.sheet(sheet);
        let columns = &mut self.sheets[sheet].columns;
        for cell in content.cells() {
            let col = cell.at.col as usize;
            if col >= columns.len() {
                columns.resize_with(col + 1, Column::default);
            }
            if !columns[col].is_loaded {
                columns[col].push(Slot::of(self.workbook, sheet, cell));
            }
        }
        for column in columns {
            column.is_loaded = true;
        }
    }
}
