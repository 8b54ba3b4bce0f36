//! The pictures drawn for one task. Those of the source and the reference serve every model.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tieout_compare::File;
use tieout_document::{Figure, Picture};
use tieout_render::{Drawing, SheetView, Tile, draw_chart};

use crate::eval_set::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    Cells { sheet: usize, tile: Tile },
    Chart { sheet: usize, chart: usize },
    Figure(Figure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shot {
    pub(crate) side: Side,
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

#[derive(Default)]
pub(crate) struct Gallery(HashMap<Shot, Result<Drawn, String>>);

impl Gallery {
    /// `file` is the one that the shot names. The error says why there is no picture.
    pub(crate) fn draw(&mut self, shot: Shot, file: &File) -> Result<&Drawn, &str> {
        // A fault in a painter costs one picture, and the text is still there to judge by.
        let guarded = || {
            catch_unwind(AssertUnwindSafe(|| paint(shot.subject, file)))
                .ok()
                .flatten()
        };
        let drawn = self
            .0
            .entry(shot)
            .or_insert_with(|| guarded().unwrap_or(Err("the painter failed".into())));
        drawn.as_ref().map_err(String::as_str)
    }

    /// Call it before the next model's output.
    pub(crate) fn forget_output(&mut self) {
        self.0.retain(|shot, _| shot.side != Side::Output);
    }
}

fn paint(subject: Subject, file: &File) -> Option<Result<Drawn, String>> {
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
    Some(drawn.map_err(|error| error.to_string()))
}
