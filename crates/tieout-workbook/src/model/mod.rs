//! The one model of a workbook, which recalculation, comparison and drawing all read.

mod address;
mod cause;
mod chart;
mod chart_look;
mod links;
mod objects;
mod sheet;
mod style;
mod value;
mod workbook;

pub(crate) use address::push_column_name;
pub use address::{
    Address, Area, COLUMNS, Place, PlaceSet, ROWS, Range, column_name, quoted_sheet_name,
};
pub use cause::{Cause, Reason};
pub use chart::*;
pub use chart_look::*;
pub(crate) use links::{LinkedName, LinkedSheet, Links};
pub use objects::*;
pub use sheet::{Cell, Sheet, StyleId, Track, Visibility};
pub use style::*;
pub(crate) use value::significant;
pub use value::{Origin, Value};
pub use workbook::{DefinedName, FileKind, Workbook};
