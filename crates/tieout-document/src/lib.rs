//! Turns PDF, Word, slide, text and image files into text and pictures.
//!
//! A [`Document`] opens from a name and bytes and holds its text. It lists what can be looked at as [`Figure`]s
//! (pages and images), and draws one as a [`Picture`] only when asked, because drawing is the costly part.
//! [`fonts`] finds the fonts that this crate and the sheet painter share.
//!
//! ```
//! use tieout_document::Document;
//!
//! let memo = Document::open("memo.md", b"# Q3\nMargin rose.".to_vec())?;
//! assert!(memo.text().contains("Margin rose."));
//! assert!(memo.figures()?.is_empty());
//! # Ok::<(), tieout_document::Error>(())
//! ```

mod document;
mod error;
pub mod fonts;
mod markdown;
mod office;
mod pdf;
mod picture;

pub use document::{Document, Figure, Kind};
pub use error::Error;
pub use picture::{Picture, decode_image};
