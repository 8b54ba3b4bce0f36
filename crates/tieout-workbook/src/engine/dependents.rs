//! Which formulas a change reaches.

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use rustc_hash::FxHashMap;

use super::Engine;
use crate::model::{Address, Area, Place, PlaceSet, Workbook};

/// A range, and the index of its readers.
type ReadRange = GeomWithData<Rectangle<[i64; 2]>, usize>;

/// The formulas of a workbook, indexed by what they read. It errs towards "depends".
pub struct Dependents {
    /// A cell and a formula that reads it, sorted.
    of_cells: Vec<(Place, Place)>,
    /// For each sheet. A range is indexed once, however large it is and however many formulas read it.
    ranges: Vec<RTree<ReadRange>>,
    range_readers: Vec<Vec<Place>>,
    reading_anywhere: Vec<Place>,
    volatile: Vec<Place>,
}

impl Dependents {
    pub fn new(workbook: &Workbook) -> Self {
        let (mut of_cells, mut reading_anywhere, mut volatile) =
            (Vec::new(), Vec::new(), Vec::new());
        let mut of_ranges: FxHashMap<Area, Vec<Place>> = FxHashMap::default();
        for (reader, _, formula) in workbook.formula_cells() {
            let traits =
                workbook.for_each_read(formula, reader, |area, _| match area.range.size() {
                    1 => of_cells.push((
                        Place {
                            sheet: area.sheet,
                            at: area.range.start,
                        },
                        reader,
                    )),
                    _ => of_ranges.entry(area).or_default().push(reader),
                });
            reading_anywhere.extend(traits.reads_anywhere.then_some(reader));
            volatile.extend(traits.volatile.then_some(reader));
        }
        of_cells.sort_unstable_by_key(|(cell, _)| *cell);
        let (mut ranges, mut range_readers) = (vec![Vec::new(); workbook.sheets.len()], Vec::new());
        for (Area { sheet, range }, readers) in of_ranges {
            let rectangle = Rectangle::from_corners(point(range.start), point(range.end));
            ranges[sheet].push(ReadRange::new(rectangle, range_readers.len()));
            range_readers.push(readers);
        }
        Self {
            of_cells,
            ranges: ranges.into_iter().map(RTree::bulk_load).collect(),
            range_readers,
            reading_anywhere,
            volatile,
        }
    }

    /// The formulas that name a cell, or a range or name that holds it, in order. Those that use INDIRECT or OFFSET
    /// are among them wherever they might read it.
    pub fn direct(&self, cell: Place) -> Vec<Place> {
        let mut readers: Vec<Place> = self
            .naming(cell)
            .chain(&self.reading_anywhere)
            .copied()
            .collect();
        if let Some(ranges) = self.ranges.get(cell.sheet) {
            let hit = ranges.locate_all_at_point(&point(cell.at));
            readers.extend(hit.flat_map(|range| &self.range_readers[range.data]));
        }
        readers.sort_unstable();
        readers.dedup();
        readers
    }

    /// The formulas that name one cell by itself.
    fn naming(&self, cell: Place) -> impl Iterator<Item = &Place> {
        let first = self.of_cells.partition_point(|(read, _)| *read < cell);
        let alike = self.of_cells[first..]
            .iter()
            .take_while(move |(read, _)| *read == cell);
        alike.map(|(_, reader)| reader)
    }

    /// The formulas that read these cells, directly or through others. A cell given here is among them only if
    /// it is itself downstream of one.
    pub fn of(&self, cells: impl IntoIterator<Item = Place>) -> PlaceSet {
        let (mut reached, mut queue): (PlaceSet, Vec<Place>) =
            (PlaceSet::default(), cells.into_iter().collect());
        if queue.is_empty() {
            return reached;
        }
        reached.extend(&self.reading_anywhere);
        queue.extend(&self.reading_anywhere);
        // A range is taken out when it is first hit, so that a column of running totals costs no more than its length.
        let mut ranges = self.ranges.clone();
        while let Some(cell) = queue.pop() {
            queue.extend(self.naming(cell).filter(|reader| reached.insert(**reader)));
            if ranges[cell.sheet].size() > 0 {
                let hit = ranges[cell.sheet]
                    .drain_in_envelope_intersecting(AABB::from_point(point(cell.at)));
                queue.extend(
                    hit.flat_map(|range| &self.range_readers[range.data])
                        .filter(|reader| reached.insert(**reader)),
                );
            }
        }
        reached
    }
}

impl Workbook {
    /// The areas that a cell's formula names, through names and tables, and those that its INDIRECT or OFFSET
    /// reads as the workbook stands. A constant has none.
    pub fn precedents(&self, place: Place) -> Vec<Area> {
        let Some(formula) = self.cell(place).and_then(|cell| self.formula(cell)) else {
            return Vec::new();
        };
        let (mut areas, mut roams) = (Vec::new(), false);
        let traits = self.for_each_read(formula, place, |area, reference| {
            roams |= reference.roams;
            if !reference.roams {
                areas.push(area);
            }
        });
        if roams || traits.reads_anywhere {
            let at = formula.origin(place.at);
            areas.extend(Engine::new(self).reads_of(formula, Place { at, ..place }));
        }
        let mut seen = rustc_hash::FxHashSet::default();
        areas.retain(|area| area.sheet < self.sheets.len() && seen.insert(*area));
        areas
    }

    /// The formula cells that rest on the clock, a random number or the machine.
    pub fn volatile_cells(&self) -> PlaceSet {
        if !self.all_formulas().any(|formula| formula.traits.volatile) {
            return PlaceSet::default();
        }
        let dependents = Dependents::new(self);
        let mut reached = dependents.of(dependents.volatile.iter().copied());
        reached.extend(dependents.volatile);
        reached
    }

    /// Whether a cell's formula is so simple that the engine cannot get it wrong from right inputs.
    pub fn is_plain_arithmetic(&self, place: Place) -> bool {
        let formula = self.cell(place).and_then(|cell| self.formula(cell));
        !self.iterates
            && !self.rounds_as_shown
            && formula.is_some_and(|formula| formula.is_plain_arithmetic())
    }
}

fn point(at: Address) -> [i64; 2] {
    [at.row.into(), at.col.into()]
}
