//! The one model of a workbook, which recalculation, comparison and drawing all read.

mod address;
mod chart;
mod chart_look;
mod objects;
mod sheet;
mod style;
mod value;
mod workbook;

pub(crate) use address::push_column_name;
pub use address::{Address, Area, COLUMNS, Place, ROWS, Range, column_name};
pub use chart::*;
pub use chart_look::*;
pub use objects::*;
pub use sheet::{Cell, Sheet, StyleId, Track, Visibility};
pub use style::*;
pub(crate) use value::significant;
pub use value::{Origin, Value};
pub use workbook::{DefinedName, FileKind, Workbook};
