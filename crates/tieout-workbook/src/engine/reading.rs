//! Reading cells and ranges while a formula is evaluated. This is where dependencies arise.

use std::ops::Range as Span;
use std::sync::Arc;

use super::Engine;
use super::array::Array;
use super::grid::State;
use super::halt::{Eval, Halt};
use super::memo::{Totals, loose_hash};
use super::operand::Operand;
use crate::model::{Address, Area, Place, Range, Value};

/// Shorter runs of cells are read again each time.
const LONG_RUN: usize = 32;
const REMEMBERED_ARRAY: u64 = 3;
/// A column is indexed once it has been searched this often from the same row.
const SEARCHES_BEFORE_INDEX: usize = 3;

impl Engine<'_> {
    #[inline]
    pub(super) fn read(&mut self, place: Place) -> Eval<Value> {
        self.note_read(place.into());
        match self.grid.slot(place) {
            None => Ok(Value::Empty),
            Some(slot) if slot.state() == State::Ready => Ok(slot.value.clone()),
            Some(_) => {
                self.settle(place.into())?;
                Ok(self.grid.value(place).clone())
            }
        }
    }

    #[inline]
    fn note_read(&mut self, area: Area) {
        if let Some(reads) = &mut self.reads {
            reads.push(area);
        }
    }

    /// Makes sure that the grid holds a usable value for every cell of an area.
    pub(super) fn settle(&mut self, area: Area) -> Eval<()> {
        self.settle_all([area])
    }

    /// All stale cells are asked for at once, so that the formula is tried again only once.
    pub(super) fn settle_all(&mut self, areas: impl IntoIterator<Item = Area>) -> Eval<()> {
        let mut is_waiting = false;
        for area in areas {
            self.note_read(area);
            // The latest need is met first, so this computes from left to right.
            for col in self.grid.columns_of(area).rev() {
                match self.settle_column(area, col) {
                    Err(Halt::Waiting) => is_waiting = true,
                    other => other?,
                }
            }
        }
        if is_waiting {
            Err(Halt::Waiting)
        } else {
            Ok(())
        }
    }

    fn settle_column(&mut self, Area { sheet, range }: Area, col: u32) -> Eval<()> {
        self.work += 1;
        let column = self.grid.column(sheet, col);
        if column.is_ready() {
            return Ok(());
        }
        let span = column.span(range);
        let known = column.memo.as_ref().map_or(0..0, |memo| memo.ready.clone());
        let (from, mut next) = if known.contains(&span.start) {
            (known.start, known.end)
        } else {
            (span.start, span.start)
        };
        let start = next;
        while next < span.end && column.slots[next].state() == State::Ready {
            next += 1;
        }
        if next - from > known.len().max(LONG_RUN) {
            column.memo.get_or_insert_default().ready = from..next;
        }
        self.spend(next - start)?;
        for index in next..span.end {
            let slot = &self.grid.column(sheet, col).slots[index];
            let at = Address::new(slot.row, col);
            match slot.state() {
                State::Ready => {}
                State::Stale => {
                    let range = Range::new(at, Address::new(range.end.row, col));
                    self.schedule.needs.push(Area { sheet, range });
                    return Err(Halt::Waiting);
                }
                State::Unknown => return Err(Halt::Blocked(Box::new(Place { sheet, at }))),
                state => self.read_in_circle(Place { sheet, at }, state)?,
            }
            self.spend(1)?;
        }
        Ok(())
    }

    pub(super) fn read_array(&mut self, area: Area) -> Eval<Arc<Array>> {
        if let Some(array) = self.memo.arrays.get(&area) {
            return Ok(array.clone());
        }
        let passing_reads = self.memo.passing_reads;
        self.settle(area)?;
        let Area { sheet, range } = area;
        let (rows, columns) = (range.height() as usize, range.width() as usize);
        let stored_rows = rows.min(self.grid.filled_height(area) as usize + 1);
        self.reserve(stored_rows * columns)?;
        let mut values = vec![Value::Empty; stored_rows * columns];
        for col in self.grid.columns_of(area) {
            let column = self.grid.column(sheet, col);
            for slot in &column.slots[column.span(range)] {
                let row = (slot.row - range.start.row) as usize;
                values[row * columns + (col - range.start.col) as usize] = slot.value.clone();
            }
        }
        let array = Arc::new(Array::with_rows(rows, columns, values));
        if range.size() >= REMEMBERED_ARRAY && self.memo.passing_reads == passing_reads {
            self.memo.make_room(&Operand::Array(array.clone()));
            self.memo.arrays.insert(area, array.clone());
        }
        Ok(array)
    }

    pub(super) fn add_to_totals(&mut self, area: Area, totals: &mut Totals) -> Eval<()> {
        let passing_reads = self.memo.passing_reads;
        self.settle(area)?;
        let is_lasting = self.memo.passing_reads == passing_reads;
        for col in self.grid.columns_of(area) {
            let column = self.grid.column(area.sheet, col);
            let span = column.span(area.range);
            if span.len() >= LONG_RUN && is_lasting {
                totals.merge(&self.column_totals(area.sheet, col, span)?);
                continue;
            }
            for slot in &column.slots[span.clone()] {
                totals.add(&slot.value, slot.row);
            }
            self.spend(span.len())?;
        }
        Ok(())
    }

    fn column_totals(&mut self, sheet: usize, col: u32, span: Span<usize>) -> Eval<Totals> {
        let column = self.grid.column(sheet, col);
        let memo = column.memo.get_or_insert_default();
        if let Some(totals) = memo.totals.get(&(span.start, span.end)) {
            return Ok(totals.clone());
        }
        let (from, mut totals) = match memo.running.get(&span.start) {
            Some((end, totals)) if *end <= span.end => (*end, totals.clone()),
            _ => (span.start, Totals::default()),
        };
        for slot in &column.slots[from..span.end] {
            totals.add(&slot.value, slot.row);
        }
        if memo.running.len() + memo.totals.len() > 1000 {
            memo.running.clear();
            memo.totals.clear();
        }
        if span.end - from >= LONG_RUN {
            memo.totals.insert((span.start, span.end), totals.clone());
        }
        memo.running.insert(span.start, (span.end, totals.clone()));
        self.spend(span.end - from)?;
        Ok(totals)
    }

    /// The rows of a one-column area whose value may equal this one, in order. `None` if it is not worth an index.
    pub(super) fn rows_like(&mut self, area: Area, wanted: &Value) -> Eval<Option<&[u32]>> {
        let Area { sheet, range } = area;
        if range.width() > 1 || (range.height() as usize) < LONG_RUN {
            return Ok(None);
        }
        let passing_reads = self.memo.passing_reads;
        self.settle(area)?;
        let column = self.grid.column(sheet, range.start.col);
        let span = column.span(range);
        if span.len() < LONG_RUN || self.memo.passing_reads != passing_reads {
            return Ok(None);
        }
        let indexes = &mut column.memo.get_or_insert_default().indexes;
        if indexes.len() > 64 {
            indexes.clear();
        }
        let index = indexes.entry(span.start).or_default();
        index.requests += 1;
        if index.requests <= SEARCHES_BEFORE_INDEX {
            return Ok(None);
        }
        for slot in column.slots[span].iter().skip(index.len) {
            let hash = loose_hash(&slot.value, self.calendar);
            index.rows.entry(hash).or_default().push(slot.row);
            index.len += 1;
            self.work += 10;
        }
        let rows = index.rows.get(&loose_hash(wanted, self.calendar));
        let rows = rows.map_or(&[][..], |rows| rows);
        Ok(Some(
            &rows[..rows.partition_point(|row| *row <= range.end.row)],
        ))
    }
}
