//! The pictures drawn for one task. Those of the source and the reference serve every model.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tieout_compare::File;
use tieout_document::{Figure, Picture};
use tieout_render::{Drawing, SheetView, Tile, draw_chart};

use crate::eval_set::FileRole;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    Cells { sheet: usize, tile: Tile },
    Chart { sheet: usize, chart: usize },
    Figure(Figure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PictureSpec {
    pub(crate) side: FileRole,
    pub(crate) file: usize,
    pub(crate) subject: Subject,
}

pub(crate) enum Drawn {
    Workbook(Drawing),
    Document(Picture),
}

impl Drawn {
    pub(crate) fn picture(&self) -> &Picture {
        match self {
            Self::Workbook(drawing) => &drawing.picture,
            Self::Document(picture) => picture,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum NoPicture {
    #[error("the painter failed")]
    PainterFailed,
    #[error(transparent)]
    Refused(#[from] tieout_document::Error),
}

#[derive(Default)]
pub(crate) struct Gallery(HashMap<PictureSpec, Result<Drawn, NoPicture>>);

impl Gallery {
    /// `file` is the one that the spec names.
    pub(crate) fn draw(&mut self, spec: PictureSpec, file: &File) -> Result<&Drawn, &NoPicture> {
        self.0
            .entry(spec)
            .or_insert_with(|| paint_guarded(spec.subject, file))
            .as_ref()
    }

    /// Call it before the next model's output.
    pub(crate) fn forget_output(&mut self) {
        self.0.retain(|spec, _| spec.side != FileRole::Output);
    }
}

/// A fault in a painter costs one picture, and the text is still there to judge by.
fn paint_guarded(subject: Subject, file: &File) -> Result<Drawn, NoPicture> {
    match catch_unwind(AssertUnwindSafe(|| paint(subject, file))) {
        Ok(Some(drawn)) => drawn,
        Ok(None) | Err(_) => Err(NoPicture::PainterFailed),
    }
}

fn paint(subject: Subject, file: &File) -> Option<Result<Drawn, NoPicture>> {
    let drawn = match subject {
        Subject::Cells { sheet, tile } => SheetView::new(file.workbook()?, sheet)?
            .draw(&tile)
            .map(Drawn::Workbook),
        Subject::Chart { sheet, chart } => {
            let workbook = file.workbook()?;
            draw_chart(workbook, workbook.sheets.get(sheet)?.charts.get(chart)?)
                .map(Drawn::Workbook)
        }
        Subject::Figure(figure) => file.document()?.draw(figure).map(Drawn::Document),
    };
    Some(drawn.map_err(NoPicture::from))
}
