//! Files to workbooks. Macros never run, and links are never followed.

mod builder;
mod date_order;
mod delimited;
mod error;
mod legacy;
mod xlsx;

use std::path::Path;

pub use error::ReadError;

use crate::model::Workbook;

const EXTENSIONS: [&str; 9] = [
    "xlsx", "xlsm", "xltx", "xltm", "xls", "xlsb", "ods", "csv", "tsv",
];
const COMPOUND_FILE: [u8; 4] = [0xD0, 0xCF, 0x11, 0xE0];

/// Whether a file's name says that it is a workbook.
pub fn is_workbook_name(name: &str) -> bool {
    EXTENSIONS.contains(&extension(name).as_str())
}

fn extension(name: &str) -> String {
    Path::new(name)
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

impl Workbook {
    /// Reads a workbook as it is stored: a formula's value is its stored result, or unknown.
    /// [`Workbook::calculate`] fills in the rest. The content decides the format; the name only marks csv and tsv.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self, ReadError> {
        if bytes.is_empty() {
            Err(ReadError::Empty)
        } else if bytes.starts_with(b"version https://git-lfs") {
            Err(ReadError::LfsPointer)
        } else if bytes.starts_with(b"PK\x03\x04") {
            let package = xlsx::Package::open(bytes)?;
            if package.has("xl/workbook.bin") {
                legacy::read(bytes, legacy::Format::Xlsb)
            } else if package.has("content.xml") {
                legacy::read(bytes, legacy::Format::Ods)
            } else {
                xlsx::read(&package)
            }
        } else if bytes.starts_with(&COMPOUND_FILE) {
            // An encrypted xlsx is wrapped in the container of the old format.
            let marker: Vec<u8> = "EncryptedPackage"
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect();
            if bytes.windows(marker.len()).any(|window| window == marker) {
                return Err(ReadError::Encrypted);
            }
            legacy::read(bytes, legacy::Format::Xls)
        } else {
            match extension(name).as_str() {
                "csv" => delimited::read(bytes, b",;\t|"),
                "tsv" => delimited::read(bytes, b"\t"),
                _ => Err(ReadError::NotAWorkbook),
            }
        }
    }
}
