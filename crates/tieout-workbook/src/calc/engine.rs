//! The adapter to the formula engine, `cellrune`: one run over some formulas and the cells that they read.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cellrune as rune;
use rustc_hash::FxHashMap;

use super::inputs::{Inputs, View};
use super::rewrite::{Rewriter, running_sum, view_name, write_prefix};
use crate::formula::{Formula, Role};
use crate::model::{Address, Place, Value, Workbook};

/// What TODAY and NOW give: noon on 1 January 2026.
const NOW: f64 = 46_023.5;
const SEED: u32 = 1;
const MAX_INPUT_CELLS: usize = 2_500_000;
/// The engine declines a function that it lacks, and with it every formula downstream; IFERROR cannot hide that.
const UNKNOWN: &str = "_UNKNOWN.VALUE()";

/// Values that stand in for those of some cells.
pub(super) type Overlay = FxHashMap<Place, Value>;

pub(super) struct Job<'a> {
    /// Formula cells to compute. Every other cell is a constant to the engine.
    pub cells: &'a [Place],
    /// Formulas to compute as if they stood at these places, without changing what is there.
    pub probes: &'a [(Place, &'a Formula)],
    pub overlay: &'a Overlay,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Outcome {
    Value(Value),
    Declined,
    /// An input is unknown.
    Blocked,
    Circular,
}

#[derive(Default)]
pub(super) struct Results {
    pub cells: Vec<(Place, Outcome)>,
    pub probes: Vec<Outcome>,
    /// A formula's cell, an address that it spills into beyond its old range, and the value there.
    pub spills: Vec<(Place, Address, Value)>,
    /// How many input cells lie in large ranges that several formulas read.
    pub shared_inputs: usize,
}

impl Outcome {
    pub(super) fn value(&self) -> Option<&Value> {
        if let Self::Value(value) = self {
            Some(value)
        } else {
            None
        }
    }

    pub(super) fn into_value(self) -> Value {
        if let Self::Value(value) = self {
            value
        } else {
            Value::Unknown
        }
    }
}

impl From<Value> for Outcome {
    fn from(value: Value) -> Self {
        if value == Value::Unknown {
            Self::Declined
        } else {
            Self::Value(value)
        }
    }
}

pub(super) fn run(workbook: &Workbook, job: &Job) -> Results {
    catch_unwind(AssertUnwindSafe(|| try_run(workbook, job)))
        .ok()
        .flatten()
        .unwrap_or_else(|| Results {
            cells: job
                .cells
                .iter()
                .map(|place| (*place, Outcome::Declined))
                .collect(),
            probes: vec![Outcome::Declined; job.probes.len()],
            ..Results::default()
        })
}

/// The engine's sheets: the workbook's own in order, then those that we make up, by name.
struct Sheets {
    all: Vec<rune::Sheet>,
    made_up: BTreeMap<String, usize>,
}

fn try_run(workbook: &Workbook, job: &Job) -> Option<Results> {
    let mut sheets = Sheets {
        all: Vec::new(),
        made_up: BTreeMap::new(),
    };
    (0..workbook.sheets.len())
        .try_for_each(|sheet| sheets.add(view_name(workbook, (sheet, None))).map(drop))?;
    let (mut inputs, mut rewriter) = (Inputs::default(), Rewriter::new(workbook));
    let computed: FxHashMap<Place, &Formula> = job
        .cells
        .iter()
        .filter_map(|place| Some((*place, workbook.formula(workbook.cell(*place)?)?)))
        .collect();
    for (&place, formula) in job
        .cells
        .iter()
        .filter_map(|place| computed.get_key_value(place))
    {
        if formula.origin(place.at) != place.at {
            continue;
        }
        let shorter = running_sum(workbook, formula, place).filter(|(above, _)| {
            !job.overlay.contains_key(&Place {
                at: *above,
                ..place
            })
        });
        // The cell above must be fresh too: a stored result there says nothing about this one.
        let shorter = shorter.filter(|(above, _)| {
            let above = Place {
                at: *above,
                ..place
            };
            computed.contains_key(&above)
                || job.overlay.is_empty()
                    && workbook
                        .cell(above)
                        .is_some_and(|cell| cell.origin == crate::Origin::Computed)
        });
        let shorter = shorter.map(|(above, added)| {
            workbook.parse_formula(&format!("SUM({above},{added})"), place.at)
        });
        let formula = shorter.as_ref().unwrap_or(formula);
        inputs.add(workbook, formula, place);
        sheets.insert(
            place.sheet,
            place.at,
            formula_content(rewriter.formula(formula, place, false), formula.role),
        );
    }
    let mut probes = Vec::new();
    for &(place, formula) in job.probes {
        let sheet = sheets.made_up(format!("~aside {}", place.sheet))?;
        inputs.add(workbook, formula, place);
        sheets.insert(
            sheet,
            place.at,
            formula_content(rewriter.formula(formula, place, true), Role::Cell),
        );
        probes.push(Place {
            sheet,
            at: place.at,
        });
    }
    let names = defined_names(workbook, inputs.anywhere, rewriter);
    let whole_columns = inputs.whole_columns();
    let (views, shared_inputs) = inputs.cells(workbook);
    (views.values().map(Vec::len).sum::<usize>() <= MAX_INPUT_CELLS).then_some(())?;
    for (place, value) in job.overlay {
        sheets.insert(place.sheet, place.at, value_content(value));
    }
    for (view, cells) in views {
        let (own, target) = (view.0, sheets.of_view(workbook, view)?);
        for cell in cells {
            let place = Place {
                sheet: own,
                at: cell.at,
            };
            match (
                computed.contains_key(&place) || job.overlay.contains_key(&place),
                target == own,
            ) {
                (true, true) => {}
                (true, false) => {
                    let mut link = String::new();
                    write_prefix(&mut link, &view_name(workbook, (own, None)));
                    sheets.insert(
                        target,
                        cell.at,
                        formula_content(Some(format!("{link}{}", cell.at)), Role::Cell),
                    );
                }
                (false, _) => sheets.insert(target, cell.at, value_content(&cell.value)),
            }
        }
    }
    // In an array, the engine ends each whole column at its own last cell, and then columns of unequal length clash.
    let last_rows = whole_columns
        .iter()
        .filter_map(|(sheet, _)| workbook.sheets[*sheet].cells.last())
        .map(|cell| cell.at.row);
    let common_end = last_rows.max().map_or(0, |row| row + 1);
    for (sheet, col) in whole_columns {
        sheets.insert(
            sheet,
            Address::new(common_end, col),
            Some(rune::CellContent::Literal(rune::CellValue::Blank)),
        );
    }
    let calculated =
        rune::calculate_workbook(&snapshot(workbook, sheets.all, names)?, options(workbook)?);
    let mut results = Results {
        shared_inputs,
        ..Results::default()
    };
    let outcome = |place: Place| Some(convert(calculated.materialized_cell(id(place)?)?.result()));
    let first_outcome = |place: Place| calculated.cell(id(place)?).map(convert);
    results.probes = probes
        .into_iter()
        .map(|place| first_outcome(place).unwrap_or(Outcome::Declined))
        .collect();
    for (&place, formula) in job
        .cells
        .iter()
        .filter_map(|place| computed.get_key_value(place))
    {
        let found = match first_outcome(Place {
            at: formula.origin(place.at),
            ..place
        }) {
            // Where a spill has shrunk, its old cells are empty.
            Some(Outcome::Value(_)) if formula.origin(place.at) != place.at => {
                outcome(place).or(Some(Outcome::Value(Value::Empty)))
            }
            found => found,
        };
        results
            .cells
            .push((place, found.unwrap_or(Outcome::Declined)));
    }
    if computed
        .values()
        .any(|formula| matches!(formula.role, Role::Array { spills: true, .. }))
    {
        add_spills(workbook, &calculated, &mut results);
    }
    Some(results)
}

fn add_spills(workbook: &Workbook, calculated: &rune::CalculationSnapshot, results: &mut Results) {
    let mut obstructed = super::PlaceSet::default();
    for (cell, content) in calculated.materialized_cells() {
        let rune::MaterializedResultOrigin::DynamicSpill { anchor, .. } = content.origin() else {
            continue;
        };
        let (first, place) = (place_of(anchor), place_of(cell));
        match workbook.cell(place).filter(|cell| cell.is_filled()) {
            None => results
                .spills
                .push((first, place.at, convert(content.result()).into_value())),
            Some(cell) if cell.formula == workbook.cell(first).and_then(|first| first.formula) => {}
            Some(_) => drop(obstructed.insert(first)),
        }
    }
    // The engine was not given the cell that is in the way.
    results
        .spills
        .retain(|(first, ..)| !obstructed.contains(first));
    for (_, outcome) in results
        .cells
        .iter_mut()
        .filter(|(place, _)| obstructed.contains(place))
    {
        *outcome = Outcome::Value(Value::Error("#SPILL!".into()));
    }
}

impl Sheets {
    fn add(&mut self, name: String) -> Option<usize> {
        let id = rune::SheetId::new(self.all.len() as u32 + 1).ok()?;
        self.all.push(rune::Sheet::new(
            id,
            rune::SheetName::new(name).ok()?,
            rune::SheetVisibility::Visible,
        ));
        Some(self.all.len() - 1)
    }

    fn made_up(&mut self, name: String) -> Option<usize> {
        if !self.made_up.contains_key(&name) {
            let index = self.add(name.clone())?;
            self.made_up.insert(name.clone(), index);
        }
        self.made_up.get(&name).copied()
    }

    fn of_view(&mut self, workbook: &Workbook, view: View) -> Option<usize> {
        if view.1.is_none() {
            Some(view.0)
        } else {
            self.made_up(view_name(workbook, view))
        }
    }

    fn insert(&mut self, sheet: usize, at: Address, content: Option<rune::CellContent>) {
        if let Some((at, content)) = address(at).zip(content) {
            // It refuses only an address that is taken, and there the first content is the right one.
            let _ = self.all[sheet].insert_cell(at, content);
        }
    }
}

fn defined_names(
    workbook: &Workbook,
    spelled_in_text: bool,
    mut rewriter: Rewriter,
) -> Vec<rune::DefinedName> {
    let define = |name: &str, sheet: Option<usize>, text: &str| {
        let scope = match sheet {
            Some(sheet) => {
                rune::DefinedNameScope::Sheet(rune::SheetId::new(sheet as u32 + 1).ok()?)
            }
            None => rune::DefinedNameScope::Workbook,
        };
        rune::DefinedName::new(name, scope, rune::FormulaText::from_xlsx(text).ok()?, false).ok()
    };
    let mut names = Vec::new();
    if spelled_in_text || rewriter.calls_names {
        let mut seen = rustc_hash::FxHashSet::default();
        for name in workbook
            .names
            .iter()
            .filter(|name| seen.insert((name.name.to_lowercase(), name.sheet)))
        {
            let text = rewriter.formula(
                &name.formula,
                Place {
                    sheet: name.sheet.unwrap_or(0),
                    at: Address::default(),
                },
                true,
            );
            names.extend(define(
                &name.name,
                name.sheet,
                text.as_deref().unwrap_or(UNKNOWN),
            ));
        }
    }
    names.extend(
        rewriter
            .names
            .iter()
            .filter_map(|(text, name)| define(name, None, text)),
    );
    names
}

fn snapshot(
    workbook: &Workbook,
    sheets: Vec<rune::Sheet>,
    names: Vec<rune::DefinedName>,
) -> Option<rune::WorkbookSnapshot> {
    let dates = if workbook.date_1904 {
        rune::DateSystem::Excel1904
    } else {
        rune::DateSystem::Excel1900
    };
    let provenance = rune::Provenance::new(rune::ProviderIdentity::new("tieout", "1").ok()?, None);
    rune::WorkbookSnapshot::new_with_metadata(
        sheets,
        names,
        Vec::new(),
        dates,
        Default::default(),
        Default::default(),
        provenance,
    )
    .ok()
}

fn options(workbook: &Workbook) -> Option<rune::CalculationOptions> {
    let now = if workbook.date_1904 {
        NOW - 1462.0
    } else {
        NOW
    };
    let limits = rune::CalculationLimits::default()
        .with_max_function_iterations(20_000_000)
        .ok()?;
    let options = rune::CalculationOptions::default()
        .with_limits(limits)
        .with_random_seed(SEED);
    Some(
        options
            .with_today_serial(now.floor().try_into().ok()?)
            .with_now_serial(now.try_into().ok()?),
    )
}

fn formula_content(text: Option<String>, role: Role) -> Option<rune::CellContent> {
    let metadata = match role {
        Role::Array { spills: true, .. } => rune::FormulaMetadata::DynamicArray {
            range: None,
            always_calculate: false,
        },
        Role::Array { range, .. } => rune::FormulaMetadata::Array {
            range: rune::CellRange::new(address(range.start)?, address(range.end)?).ok()?,
            always_calculate: false,
        },
        Role::Cell | Role::DataTable { .. } => rune::FormulaMetadata::Normal,
    };
    let text = text
        .and_then(|text| rune::FormulaText::from_xlsx(text).ok())
        .or_else(|| rune::FormulaText::from_xlsx(UNKNOWN).ok())?;
    Some(rune::CellContent::Formula(rune::FormulaCell::new(
        rune::FormulaDialect::ExcelA1,
        text,
        rune::SavedResult::Missing,
        metadata,
    )))
}

fn value_content(value: &Value) -> Option<rune::CellContent> {
    let known = match value {
        Value::Empty => return None,
        Value::Number(number) => rune::CellValue::number(*number).ok(),
        Value::Text(text) => Some(rune::CellValue::Text(text.to_string())),
        Value::Bool(flag) => Some(rune::CellValue::Logical(*flag)),
        Value::Error(text) => rune::ExcelError::from_spelling(text).map(rune::CellValue::Error),
        Value::Unknown => None,
    };
    known
        .map(rune::CellContent::Literal)
        .or_else(|| formula_content(None, Role::Cell))
}

fn convert(result: &rune::CalculationCellResult) -> Outcome {
    match result {
        rune::CalculationCellResult::Value(value) => Outcome::Value(match value {
            rune::CellValue::Number(number) => Value::Number(number.get()),
            rune::CellValue::Text(text) => Value::Text(text.into()),
            rune::CellValue::Logical(flag) => Value::Bool(*flag),
            rune::CellValue::Error(error) => Value::Error(error.as_str().into()),
            rune::CellValue::Blank => Value::Number(0.0),
            _ => return Outcome::Declined,
        }),
        rune::CalculationCellResult::Unavailable(issue) => match issue.code() {
            rune::CalculationIssueCode::CircularReference => Outcome::Circular,
            rune::CalculationIssueCode::BlockedByUpstream => Outcome::Blocked,
            _ => Outcome::Declined,
        },
    }
}

fn address(at: Address) -> Option<rune::CellAddress> {
    rune::CellAddress::from_indices(at.row + 1, at.col + 1).ok()
}

fn id(place: Place) -> Option<rune::CalculationCellId> {
    Some(rune::CalculationCellId::new(
        rune::SheetId::new(place.sheet as u32 + 1).ok()?,
        address(place.at)?,
    ))
}

fn place_of(id: rune::CalculationCellId) -> Place {
    let at = Address::new(
        id.address().row().get() - 1,
        id.address().column().get() - 1,
    );
    Place {
        sheet: id.sheet_id().get() as usize - 1,
        at,
    }
}
