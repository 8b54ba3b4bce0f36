//! Why a file gives no workbook, and the limits on what is read.

/// Cells in one workbook, counting those that have only a style.
pub(crate) const MAX_CELLS: usize = 12_000_000;
pub(crate) const MAX_SHEETS: usize = 2_000;
/// All parts of an archive together, unpacked.
pub(crate) const MAX_UNPACKED_BYTES: u64 = 1_500_000_000;
/// Text, formulas and pictures held in memory.
pub(crate) const MAX_CONTENT_BYTES: usize = 400_000_000;

/// The messages leave out the file's name, which the caller knows.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("the file is empty; save the workbook again")]
    Empty,
    #[error("this is a Git LFS pointer, not the file itself; run `git lfs pull` to get it")]
    LfsPointer,
    #[error("the workbook is encrypted; save a copy without a password")]
    Encrypted,
    #[error("the content is not a workbook, whatever the name says; save it as xlsx")]
    NotAWorkbook,
    #[error("the workbook is broken ({0}); get or save the file again")]
    Broken(String),
    #[error("the workbook is past the limit of {0}; split it into smaller files")]
    TooLarge(&'static str),
    /// Our fault, not the file's.
    #[error("the reader for this format failed on it; save it as xlsx")]
    ReaderFailed,
}

impl ReadError {
    pub(crate) fn broken(cause: impl std::fmt::Display) -> Self {
        Self::Broken(cause.to_string())
    }
}
