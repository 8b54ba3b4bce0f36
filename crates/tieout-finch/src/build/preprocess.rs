//! Finch's preprocessing: documents' text and pages as files and as `preprocess_info`, and the special cases.
//!
//! The prompts do not depend on any of it. It is kept for people, and for tools that read Finch's layout.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tieout_compare::File;
use tieout_document::{Document, Figure, Kind};
use tieout_run::files::replace;

use crate::disk;
use crate::eval_set::{FileRole, IMAGE_FILES, Metadata};
use crate::evidence::{Gallery, PictureSpec, Subject};
use crate::layout::PREPROCESSED;
use crate::tasks::fold;
use crate::{Error, Settings};

/// Lines for the log: each a tag, and the fields that follow the model and the id.
#[derive(Clone, Default)]
pub(crate) struct SpecialCases(pub(super) Vec<(String, String)>);

impl SpecialCases {
    fn add(&mut self, tag: &str, side: FileRole, fields: &[(&str, &str)]) {
        let fields = fields
            .iter()
            .map(|(name, value)| format!("\t{name}={}", value.replace(char::is_control, " ")));
        self.0.push((
            tag.into(),
            format!("kind={side}{}", fields.collect::<String>()),
        ));
    }

    pub(super) fn missing_image(&mut self, side: FileRole, target: &str) {
        self.add("MISSING_MD_IMAGE", side, &[("ref", target)]);
    }

    /// Under Finch's own tag, where it has one for the case.
    pub(super) fn unreadable(&mut self, side: FileRole, name: &str, reason: &str) {
        let (is_workbook, name_folded) = (tieout_workbook::is_workbook_name(name), fold(name));
        let tag = match () {
            () if reason.contains("does not exist") => "FILE_NOT_EXIST",
            () if reason.contains("is empty") => "EMPTY_FILE",
            () if reason.contains("limit") => "FILE_TOO_LARGE",
            () if is_workbook && reason.contains("encrypted") => "EXCEL_PASSWORD_PROTECTED",
            () if is_workbook && reason.contains("broken") => "EXCEL_CORRUPTED",
            () if is_workbook => "EXCEL_INVALID_FILE",
            () if name_folded.ends_with(".pdf") => "PDF_CONVERT_FAIL",
            () if name_folded.ends_with(".docx") => "DOCX_OPEN_FAIL",
            () => "UNREADABLE_FILE",
        };
        self.add(tag, side, &[("file", name), ("error", reason)]);
    }
}

pub(super) struct Preprocessor<'a> {
    folder: &'a Path,
    settings: &'a Settings,
    gallery: &'a mut Gallery,
    cases: &'a mut SpecialCases,
    items: Vec<Value>,
    written: Vec<PathBuf>,
    stems: BTreeSet<String>,
}

/// A document being preprocessed.
struct DocumentFile<'a> {
    side: FileRole,
    index: usize,
    file: &'a File,
    name: &'a str,
    /// Its folder, from the task's.
    place: String,
}

impl DocumentFile<'_> {
    /// An entry of `preprocess_info`.
    fn item(&self, kind: &str, value: Value, description: &str) -> Value {
        json!({
            "type": kind,
            "value": value,
            "description": description,
            "source_file": self.name,
            "kind": self.side,
        })
    }
}

impl<'a> Preprocessor<'a> {
    /// Starts from nothing, so that running twice gives what running once does.
    pub(super) fn new(
        folder: &'a Path,
        settings: &'a Settings,
        gallery: &'a mut Gallery,
        cases: &'a mut SpecialCases,
    ) -> Result<Self, Error> {
        disk::remove(&folder.join(PREPROCESSED))?;
        Ok(Self {
            folder,
            settings,
            gallery,
            cases,
            items: Vec::new(),
            written: Vec::new(),
            stems: BTreeSet::new(),
        })
    }

    /// Rewrites the metadata and returns the files written. `sides` holds the files that were opened.
    pub(super) fn run(
        mut self,
        metadata: &Metadata,
        sides: [&[File]; 3],
        with_sources: bool,
    ) -> Result<Vec<PathBuf>, Error> {
        let mut updated = metadata.clone();
        let order = [FileRole::Reference, FileRole::Output, FileRole::Source];
        for side in order {
            let names = metadata.files(side);
            let (images, others): (Vec<_>, Vec<_>) = names
                .iter()
                .cloned()
                .partition(|name| self.settings.extensions.images.has(name));
            updated.set_files(
                side,
                if side == FileRole::Source {
                    &names
                } else {
                    &others
                },
            );
            if !images.is_empty() && (side != FileRole::Source || with_sources) {
                self.items.push(json!({"type": "img", "value": images, "description": IMAGE_FILES, "kind": side}));
            }
        }
        for side in order {
            for (index, (name, file)) in metadata
                .files(side)
                .iter()
                .zip(sides[side as usize])
                .enumerate()
            {
                let warnings = file
                    .workbook()
                    .map(|workbook| &workbook.warnings[..])
                    .or(file.document().map(Document::warnings));
                for warning in warnings.unwrap_or_default() {
                    self.cases
                        .add("READ_WARNING", side, &[("file", name), ("error", warning)]);
                }
                if (side != FileRole::Source || with_sources)
                    && let Some(document) = file.document()
                {
                    let place = format!("{PREPROCESSED}/{}", self.free_stem(name));
                    self.document(
                        &DocumentFile {
                            side,
                            index,
                            file,
                            name,
                            place,
                        },
                        document,
                    )?;
                }
            }
        }
        updated
            .task
            .fields
            .insert("preprocess_info".into(), self.items.into());
        updated.write(self.folder)?;
        Ok(self.written)
    }

    /// The name without its extension, unless another file has that too.
    fn free_stem(&mut self, name: &str) -> String {
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        if self.stems.insert(fold(stem)) {
            stem.into()
        } else {
            name.into()
        }
    }

    fn document(&mut self, of: &DocumentFile<'_>, document: &Document) -> Result<(), Error> {
        let (text, picture) = match document.kind() {
            Kind::Pdf => ("PDF text content", "PDF page screenshot"),
            Kind::Word => (
                "Word document text content",
                "Word document page screenshot",
            ),
            Kind::Slides => ("Slides text content", ""),
            Kind::Markdown => ("Markdown text content", "Markdown embedded image"),
            Kind::Image | Kind::Text => return Ok(()),
        };
        if !document.text().trim().is_empty() {
            self.write(
                format!("{}/text1.txt", of.place),
                document.text().as_bytes(),
            )?;
            self.items
                .push(of.item("text", document.text().into(), text));
        }
        let paths = self.figures(of, document)?;
        let in_one_item = if document.kind() == Kind::Markdown {
            1
        } else {
            usize::MAX
        };
        self.items.extend(
            paths
                .chunks(in_one_item)
                .map(|paths| of.item("img", json!(paths), picture)),
        );
        Ok(())
    }

    fn figures(
        &mut self,
        of: &DocumentFile<'_>,
        document: &Document,
    ) -> Result<Vec<String>, Error> {
        let mut figures = document.figures().unwrap_or_else(|error| {
            self.cases.add(
                "DOCX_EXPORT_PDF_FAIL",
                of.side,
                &[("file", of.name), ("error", &error.to_string())],
            );
            Vec::new()
        });
        figures.retain(|figure| {
            matches!(figure, Figure::Page { .. }) || document.kind() == Kind::Markdown
        });
        let most = self.settings.limits.max_images;
        if figures.len() > most {
            let error = format!(
                "only the first {most} of {} are drawn, since no prompt holds more",
                figures.len()
            );
            self.cases.add(
                "PAGE_LIMIT",
                of.side,
                &[("file", of.name), ("error", &error)],
            );
        }
        let mut paths = Vec::new();
        for (number, figure) in (1..).zip(figures).take(most) {
            let spec = PictureSpec {
                side: of.side,
                file: of.index,
                subject: Subject::Figure(figure),
            };
            match self
                .gallery
                .draw(spec, of.file)
                .map(|drawn| drawn.picture().clone())
                .map_err(ToString::to_string)
            {
                Ok(picture) => {
                    let stem = if matches!(figure, Figure::Page { .. }) {
                        "page"
                    } else {
                        "pic"
                    };
                    paths.push(self.write(
                        format!("{}/{stem}{number}.{}", of.place, picture.extension()),
                        &picture.bytes,
                    )?);
                }
                Err(error) => {
                    let tag = if document.kind() == Kind::Word {
                        "DOCX_PAGE_RENDER_FAIL"
                    } else {
                        "PICTURE_FAIL"
                    };
                    self.cases.add(
                        tag,
                        of.side,
                        &[
                            ("file", of.name),
                            ("page", &number.to_string()),
                            ("error", &error),
                        ],
                    );
                }
            }
        }
        Ok(paths)
    }

    fn write(&mut self, path: String, bytes: &[u8]) -> Result<String, Error> {
        replace(&self.folder.join(&path), bytes)?;
        self.written.push(path.clone().into());
        Ok(path)
    }
}
