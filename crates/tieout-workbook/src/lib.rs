//! Workbooks: one sparse model, its readers, formula references, recalculation and number formats.
//!
//! [`Workbook::read`] gives a file as it is stored. [`Workbook::calculate`] then settles each formula's [`Value`] and
//! records its [`Origin`]: inherited from another file through a [`Mapping`], computed, stored or unknown.
//! A [`Scenario`] changes inputs and recomputes what depends on them.
//! Memory follows the filled cells, never the rectangle around them. Nothing here touches a file, clock or network.
//!
//! ```
//! use tieout_workbook::{Address, Place, Scenario, Value, Values, Workbook};
//!
//! let mut file = rust_xlsxwriter::Workbook::new();
//! file.add_worksheet().write(0, 0, 200)?.write_formula(0, 1, "=A1*1.5")?;
//! let [input, result] = [0, 1].map(|col| Place { sheet: 0, at: Address::new(0, col) });
//!
//! let mut workbook = Workbook::read("model.xlsx", &file.save_to_buffer()?)?;
//! workbook.calculate(Values::Auto);
//! assert_eq!(workbook.value(result), &Value::Number(300.0));
//!
//! let mut scenario = Scenario::new(&workbook);
//! scenario.set(input, Value::Number(400.0));
//! assert_eq!(scenario.value(result), Value::Number(600.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
