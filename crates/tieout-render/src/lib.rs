//! Draws sheets and charts as Excel shows them, with no other program.
//!
//! ```
//! use tieout_render::SheetView;
//! use tieout_workbook::{Range, Workbook};
//!
//! let workbook = Workbook::read("budget.csv", b"Item,Cost\nRent,1200\n")?;
//! let view = SheetView::new(&workbook, 0).ok_or("no sheet")?;
//! let drawing = view.draw(&view.tiles(None, 1).tiles[0])?;
//! assert!(drawing.picture.bytes.starts_with(b"\x89PNG"));
//! assert!(drawing.locate(Range::parse("B2").ok_or("no range")?).is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`SheetView`] cuts a sheet into readable [`Tile`]s, or finds the tile around one place, and paints a tile as a
//! [`Drawing`], which also knows where each range lies on its picture. [`draw_chart`] paints one chart alone, and
//! [`describe_chart`] gives it as text. Charts take their points from the cells, so recalculate the workbook first.

mod album;
mod chart;
mod drawing;
mod layout;
mod paint;
mod sheet;

pub use album::{Album, AlbumError, Plate, Scope};
pub use chart::{describe_chart, draw_chart};
pub use drawing::Drawing;
pub use sheet::{Appearance, SheetView, Tile, Tiles};
