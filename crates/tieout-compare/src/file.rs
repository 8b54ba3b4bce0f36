//! The files that are compared, each parsed once.

use tieout_document::Document;
use tieout_workbook::{Donor, ReadError, Values, Workbook, is_workbook_name};

use crate::align::align;

pub struct File {
    pub name: String,
    pub content: Content,
    /// Of the bytes.
    pub(crate) hash: blake3::Hash,
}

pub enum Content {
    Workbook(Box<Workbook>),
    Document(Box<Document>),
    /// The reason leaves out the file's name. `ours` is a gap in this program, not a fault of the file.
    Unreadable {
        reason: String,
        ours: bool,
    },
}

/// What a reference or an output consists of.
#[derive(Default)]
pub struct Deliverable {
    pub files: Vec<File>,
    /// An answer in words.
    pub text: String,
}

impl Deliverable {
    pub(crate) fn has_text(&self) -> bool {
        !self.text.trim().is_empty()
    }
}

impl File {
    /// Parses a file. A workbook is left as it is stored; comparing it settles its values.
    pub fn load(name: &str, bytes: Vec<u8>) -> Self {
        let hash = blake3::hash(&bytes);
        let content = if is_workbook_name(name) {
            match Workbook::read(name, &bytes) {
                Ok(workbook) => Content::Workbook(Box::new(workbook)),
                Err(error) => Content::Unreadable {
                    reason: error.to_string(),
                    ours: error == ReadError::ReaderFailed,
                },
            }
        } else {
            match Document::open(name, bytes) {
                Ok(document) => Content::Document(Box::new(document)),
                Err(error) => Content::Unreadable {
                    reason: error.to_string(),
                    ours: error.is_ours(),
                },
            }
        };
        Self {
            name: name.into(),
            content,
            hash,
        }
    }

    /// Settles a workbook's values, inheriting what it can from the file that it was made from.
    pub fn calculate(&mut self, values: Values, source: Option<&Self>) {
        if let Some(workbook) = self.workbook_mut() {
            let source = source
                .and_then(Self::workbook)
                .map(|source| (source, align(workbook, source)));
            let donor = source
                .as_ref()
                .map(|(workbook, mapping)| Donor { workbook, mapping });
            workbook.calculate_with(values, donor.as_slice());
        }
    }

    pub fn workbook(&self) -> Option<&Workbook> {
        if let Content::Workbook(workbook) = &self.content {
            Some(workbook)
        } else {
            None
        }
    }

    pub fn document(&self) -> Option<&Document> {
        if let Content::Document(document) = &self.content {
            Some(document)
        } else {
            None
        }
    }

    pub(crate) fn workbook_mut(&mut self) -> Option<&mut Workbook> {
        if let Content::Workbook(workbook) = &mut self.content {
            Some(workbook)
        } else {
            None
        }
    }
}
