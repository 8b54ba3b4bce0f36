//! Workbooks: one sparse model, its readers, formula references, recalculation and number formats.
//!
//! [`Workbook::read`] gives a file as it is stored. [`Workbook::calculate`] then settles each formula's [`Value`] and
//! records its [`Origin`]: inherited from another file through a [`Mapping`], computed, stored or unknown.
//! A [`Scenario`] changes inputs and recomputes what depends on them.
//! Memory follows the filled cells, never the rectangle around them. Nothing here touches a file, clock or network.

mod calc;
mod engine;
mod formula;
mod mapping;
mod model;
pub mod number_format;
mod read;
pub mod typed;

pub use calc::{Calculation, Dispute, Donor, Scenario, Values};
pub use engine::Dependents;
pub use formula::{Formula, FormulaId, Sameness};
pub use mapping::{LineMapping, Mapping, Pair, Run, SheetMapping};
pub use model::*;
pub use read::{ReadError, is_workbook_name};
