//! Where the cells of one workbook lie in another.

use crate::model::{Address, Area, COLUMNS, Cell, Place, ROWS, Range, Workbook};

/// A one-to-one correspondence between cells of two workbooks. A cell with no counterpart was inserted or deleted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mapping {
    /// For each of our sheets, its counterpart.
    pub sheets: Vec<Option<SheetMapping>>,
    /// Ranges that were put elsewhere, which overrule the rows and columns: ours and theirs, equal in size.
    pub blocks: Vec<(Area, Area)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SheetMapping {
    pub sheet: usize,
    pub rows: LineMapping,
    pub columns: LineMapping,
}

/// Where the rows, or the columns, of a sheet went.
#[derive(Clone, Debug, PartialEq)]
pub struct LineMapping {
    /// In order of `from`, and as long as they can be.
    runs: Vec<Run>,
}

/// Neighbouring lines that stayed together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub from: u32,
    pub to: u32,
    pub len: u32,
}

/// A cell and its counterpart. At least one of the cells is there; a place is absent if it has no counterpart.
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    pub our_place: Option<Place>,
    pub ours: Option<&'a Cell>,
    pub their_place: Option<Place>,
    pub theirs: Option<&'a Cell>,
}

impl LineMapping {
    pub fn new(runs: impl IntoIterator<Item = Run>) -> Self {
        let mut runs: Vec<Run> = runs.into_iter().filter(|run| run.len > 0).collect();
        runs.sort_by_key(|run| run.from);
        runs.dedup_by(|next, run| {
            let joins = (run.from + run.len, run.to + run.len) == (next.from, next.to);
            run.len += if joins { next.len } else { 0 };
            joins
        });
        Self { runs }
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub fn get(&self, line: u32) -> Option<u32> {
        let run = self
            .runs
            .get(self.runs.partition_point(|run| run.from + run.len <= line))?;
        line.checked_sub(run.from).map(|offset| run.to + offset)
    }

    pub fn is_identity(&self) -> bool {
        matches!(self.runs[..], [Run { from: 0, to: 0, .. }])
    }

    pub fn inverse(&self) -> Self {
        Self::new(self.runs.iter().map(|run| Run {
            from: run.to,
            to: run.from,
            len: run.len,
        }))
    }

    /// Where a span of lines lies, if it moved as one piece.
    fn shifted(&self, first: u32, last: u32) -> Option<(u32, u32)> {
        let run = self
            .runs
            .get(self.runs.partition_point(|run| run.from + run.len <= first))?;
        (run.from <= first && last < run.from + run.len)
            .then(|| (run.to + (first - run.from), run.to + (last - run.from)))
    }

    /// Whether `theirs` is what Excel makes of the span `ours` when lines are inserted, deleted, moved or sorted.
    fn follows(&self, ours: (u32, u32), theirs: (u32, u32), limit: u32) -> bool {
        let to_the_end = ours.1 == limit - 1 && theirs.1 == limit - 1;
        if to_the_end && (ours.0 == 0 && theirs.0 == 0 || self.get(ours.0) == Some(theirs.0)) {
            return true;
        }
        if (self.get(ours.0), self.get(ours.1)) == (Some(theirs.0), Some(theirs.1)) {
            return true;
        }
        // An end was deleted or sorted away: the lines that both have must fill the new span from end to end.
        let runs = self.runs[self
            .runs
            .partition_point(|run| run.from + run.len <= ours.0)..]
            .iter();
        let mut remaining = runs.take_while(|run| run.from <= ours.1).map(|run| {
            let (first, last) = (ours.0.max(run.from), ours.1.min(run.from + run.len - 1));
            (run.to + (first - run.from), run.to + (last - run.from))
        });
        let spanned = remaining.try_fold((u32::MAX, 0), |(low, high), (first, last)| {
            (theirs.0 <= first && last <= theirs.1).then_some((low.min(first), high.max(last)))
        });
        spanned.is_some_and(|(low, high)| {
            low <= high
                && self.maps_to_none_of(theirs.0, low)
                && self.maps_to_none_of(high + 1, theirs.1 + 1)
        })
    }

    fn maps_to_none_of(&self, from: u32, until: u32) -> bool {
        from == until
            || self
                .runs
                .iter()
                .all(|run| run.to + run.len <= from || until <= run.to)
    }
}

impl SheetMapping {
    /// Each cell to the same address.
    pub fn by_address(sheet: usize) -> Self {
        Self {
            sheet,
            rows: identity(ROWS),
            columns: identity(COLUMNS),
        }
    }

    pub fn is_by_address(&self) -> bool {
        self.rows.is_identity() && self.columns.is_identity()
    }

    pub fn address(&self, at: Address) -> Option<Address> {
        Some(Address::new(
            self.rows.get(at.row)?,
            self.columns.get(at.col)?,
        ))
    }
}

fn identity(len: u32) -> LineMapping {
    LineMapping::new([Run {
        from: 0,
        to: 0,
        len,
    }])
}

impl Mapping {
    /// Each cell to the same address on the sheet of the same name.
    pub fn by_address(ours: &Workbook, theirs: &Workbook) -> Self {
        let mut taken = vec![false; theirs.sheets.len()];
        let sheets = ours.sheets.iter().map(|sheet| {
            theirs
                .sheet_index(&sheet.name)
                .filter(|index| !std::mem::replace(&mut taken[*index], true))
                .map(SheetMapping::by_address)
        });
        Self {
            sheets: sheets.collect(),
            blocks: Vec::new(),
        }
    }

    /// The other direction, for a workbook with this many sheets.
    pub fn inverse(&self, their_sheets: usize) -> Self {
        let mut sheets = vec![None; their_sheets];
        for (sheet, theirs) in self.sheets.iter().enumerate() {
            if let Some(theirs) = theirs {
                sheets[theirs.sheet] = Some(SheetMapping {
                    sheet,
                    rows: theirs.rows.inverse(),
                    columns: theirs.columns.inverse(),
                });
            }
        }
        Self {
            sheets,
            blocks: self
                .blocks
                .iter()
                .map(|(ours, theirs)| (*theirs, *ours))
                .collect(),
        }
    }

    pub fn sheet(&self, sheet: usize) -> Option<&SheetMapping> {
        self.sheets.get(sheet)?.as_ref()
    }

    pub fn place(&self, place: Place) -> Option<Place> {
        self.shifted(place.into()).map(|area| Place {
            sheet: area.sheet,
            at: area.range.start,
        })
    }

    /// Visits each cell of either workbook once, with its counterpart: ours in order, then those only they have.
    pub fn for_each_pair<'a>(
        &self,
        ours: &'a Workbook,
        theirs: &'a Workbook,
        mut visit: impl FnMut(Pair<'a>),
    ) {
        let mut seen: Vec<Vec<bool>> = theirs
            .sheets
            .iter()
            .map(|sheet| vec![false; sheet.cells.len()])
            .collect();
        for (sheet, content) in ours.sheets.iter().enumerate() {
            let unmoved = self
                .sheet(sheet)
                .filter(|to| self.blocks.is_empty() && to.is_by_address());
            let mut next = 0;
            for cell in &content.cells {
                let place = Place { sheet, at: cell.at };
                let their_place = unmoved
                    .map(|to| Place {
                        sheet: to.sheet,
                        ..place
                    })
                    .or_else(|| self.place(place));
                let counterpart = their_place.and_then(|Place { sheet, at }| {
                    let their_sheet = &theirs.sheets[sheet];
                    // Neighbours usually stay neighbours, which spares the search.
                    let follows = their_sheet
                        .cells
                        .get(next)
                        .is_some_and(|cell| cell.at == at);
                    let index = if follows {
                        next
                    } else {
                        their_sheet.index_of(at)?
                    };
                    (seen[sheet][index], next) = (true, index + 1);
                    Some(&their_sheet.cells[index])
                });
                visit(Pair {
                    our_place: Some(place),
                    ours: Some(cell),
                    their_place,
                    theirs: counterpart,
                });
            }
        }
        let back = self.inverse(theirs.sheets.len());
        for (sheet, (content, seen)) in theirs.sheets.iter().zip(seen).enumerate() {
            for (cell, _) in content.cells.iter().zip(seen).filter(|(_, seen)| !seen) {
                let place = Place { sheet, at: cell.at };
                visit(Pair {
                    our_place: back.place(place),
                    ours: None,
                    their_place: Some(place),
                    theirs: Some(cell),
                });
            }
        }
    }

    /// Whether every cell that has a counterpart has it at the same address.
    pub fn moves_nothing(&self) -> bool {
        self.blocks.is_empty()
            && self
                .sheets
                .iter()
                .flatten()
                .all(SheetMapping::is_by_address)
    }

    /// Where an area lies, if it moved as one piece: nothing in it was inserted, deleted or reordered.
    pub fn shifted(&self, area: Area) -> Option<Area> {
        let Range { start, end } = area.range;
        if let Some((ours, theirs)) = self
            .blocks
            .iter()
            .find(|(ours, _)| overlap(*ours, area).is_some())
        {
            let moved = |at: Address| {
                Address::new(
                    at.row - ours.range.start.row + theirs.range.start.row,
                    at.col - ours.range.start.col + theirs.range.start.col,
                )
            };
            return (overlap(*ours, area) == Some(area.range)).then(|| Area {
                sheet: theirs.sheet,
                range: Range::new(moved(start), moved(end)),
            });
        }
        let sheet = self.sheet(area.sheet)?;
        let ((top, bottom), (left, right)) = (
            sheet.rows.shifted(start.row, end.row)?,
            sheet.columns.shifted(start.col, end.col)?,
        );
        let theirs = Area {
            sheet: sheet.sheet,
            range: Range {
                start: Address::new(top, left),
                end: Address::new(bottom, right),
            },
        };
        self.blocks
            .iter()
            .all(|(_, taken)| overlap(*taken, theirs).is_none())
            .then_some(theirs)
    }

    /// Whether `theirs` is what Excel makes of a reference to `ours` when cells are inserted, deleted or moved.
    pub fn follows(&self, ours: Area, theirs: Area) -> bool {
        let (a, b) = (ours.range, theirs.range);
        match self.shifted(ours) {
            Some(shifted) if shifted == theirs || shifted.range.size() >= b.size() => {
                shifted == theirs
            }
            _ => self.sheet(ours.sheet).is_some_and(|sheet| {
                a.size() > 1
                    && sheet.sheet == theirs.sheet
                    && sheet.columns.follows(
                        (a.start.col, a.end.col),
                        (b.start.col, b.end.col),
                        COLUMNS,
                    )
                    && sheet
                        .rows
                        .follows((a.start.row, a.end.row), (b.start.row, b.end.row), ROWS)
            }),
        }
    }
}

fn overlap(a: Area, b: Area) -> Option<Range> {
    if a.sheet != b.sheet {
        return None;
    }
    a.range.intersection(b.range)
}
