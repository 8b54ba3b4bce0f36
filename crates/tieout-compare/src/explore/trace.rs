//! What a cell rests on, or what rests on it.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use tieout_workbook::{Area, Dependents, Place, PlaceSet, Value, Workbook};

use super::{ExploreError, find_place, full_name, on_sheet};
use crate::grade::labels::Labels;

const MAX_CELLS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    Precedents,
    Dependents,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// The first is the cell that was asked about. Each cell comes once, at its least depth, under the cell that
    /// leads to it.
    pub cells: Vec<Step>,
    /// Whether the farthest cells are left out, for being too many.
    pub truncated: bool,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    pub sheet: String,
    pub cell: String,
    pub depth: usize,
    /// The cell that leads to this one, with its sheet.
    pub from: Option<String>,
    pub row_label: Option<String>,
    pub column_label: Option<String>,
    pub value: Value,
    pub shown: String,
    pub formula: Option<String>,
}

struct Node {
    place: Place,
    depth: usize,
    parent: Option<Place>,
    /// Indexes of nodes.
    children: std::ops::Range<usize>,
}

/// Follows references from a cell such as `DCF!C40`, for at most `depth` steps.
pub fn trace(
    workbook: &Workbook,
    cell: &str,
    direction: Direction,
    depth: Option<usize>,
) -> Result<Trace, ExploreError> {
    let place = find_place(workbook, cell)?;
    let mut links = Links {
        workbook,
        dependents: (direction == Direction::Dependents).then(|| Dependents::new(workbook)),
        precedents: FxHashMap::default(),
        listed: FxHashSet::default(),
    };
    let (mut nodes, mut seen) = (
        vec![Node::new(place, 0, None)],
        PlaceSet::from_iter([place]),
    );
    let mut next = 0;
    while next < nodes.len() && nodes.len() <= MAX_CELLS && Some(nodes[next].depth) != depth {
        let (place, depth, first) = (nodes[next].place, nodes[next].depth, nodes.len());
        let new = links
            .of(place)
            .into_iter()
            .filter(|linked| seen.insert(*linked));
        nodes.extend(new.map(|linked| Node::new(linked, depth + 1, Some(place))));
        nodes[next].children = first..nodes.len().min(MAX_CELLS);
        next += 1;
    }
    let (labels, mut cells, mut stack) = (Labels::new(workbook), Vec::new(), vec![0]);
    while let Some(index) = stack.pop() {
        cells.push(nodes[index].step(workbook, &labels));
        stack.extend(nodes[index].children.clone().rev());
    }
    Ok(Trace {
        cells,
        truncated: nodes.len() > MAX_CELLS,
    })
}

impl Node {
    fn new(place: Place, depth: usize, parent: Option<Place>) -> Self {
        Self {
            place,
            depth,
            parent,
            children: 0..0,
        }
    }

    fn step(&self, workbook: &Workbook, labels: &Labels) -> Step {
        let (place, cell) = (self.place, workbook.cell(self.place));
        Step {
            sheet: workbook.sheets[place.sheet].name.clone(),
            cell: place.at.to_string(),
            depth: self.depth,
            from: self.parent.map(|parent| full_name(workbook, parent)),
            row_label: labels.row(place),
            column_label: labels.column(place),
            value: workbook.value(place).clone(),
            shown: cell.map_or(String::new(), |cell| {
                workbook.shown(cell).text.trim().into()
            }),
            formula: cell.and_then(|cell| workbook.formula_text(cell)),
        }
    }
}

struct Links<'a> {
    workbook: &'a Workbook,
    /// Present if the trace goes that way.
    dependents: Option<Dependents>,
    precedents: FxHashMap<Place, Vec<Area>>,
    /// The ranges whose cells were already given.
    listed: FxHashSet<Area>,
}

impl Links<'_> {
    fn of(&mut self, place: Place) -> Vec<Place> {
        let workbook = self.workbook;
        let Some(dependents) = &self.dependents else {
            let areas = workbook
                .precedents(place)
                .into_iter()
                .filter(|area| self.listed.insert(*area));
            return areas.flat_map(|area| cells_in(workbook, area)).collect();
        };
        // The index also gives the formulas that only might read the cell, through INDIRECT or OFFSET.
        let mut readers = dependents.direct(place);
        readers.retain(|reader| {
            let areas = self
                .precedents
                .entry(*reader)
                .or_insert_with(|| workbook.precedents(*reader));
            areas
                .iter()
                .any(|area| area.sheet == place.sheet && area.range.contains(place.at))
        });
        readers
    }
}

/// A single cell even if it is empty, or the filled cells of a range.
fn cells_in(workbook: &Workbook, Area { sheet, range }: Area) -> Vec<Place> {
    if range.size() == 1 {
        return vec![on_sheet(sheet, range.start)];
    }
    let filled = workbook.sheets[sheet]
        .cells_in(range)
        .filter(|cell| cell.is_filled());
    filled.map(|cell| on_sheet(sheet, cell.at)).collect()
}
