//! What floats above the cells: pictures, text boxes and charts.

use image::imageops::FilterType;
use tieout_workbook::{
    Address, Anchor, COLUMNS, Color, Corner, Extent, Picture, ROWS, Range, TextBox,
};

use super::SheetView;

use super::pane::Pane;
use crate::chart;
use crate::layout::Direction;
use crate::paint::{Align, Canvas, EMU, Pen, Rect, is_dark, labelled_box, own_size};

/// Each costs a canvas of its own.
const MAX_IN_A_PANE: usize = 100;

impl SheetView<'_> {
    /// The cells under each picture, text box and chart.
    pub(super) fn floating_ranges(&self) -> impl Iterator<Item = Range> {
        let pictures = self.sheet.pictures.iter().map(|picture| &picture.anchor);
        let boxes = self
            .sheet
            .text_boxes
            .iter()
            .map(|text_box| &text_box.anchor);
        let charts = self.sheet.charts.iter().map(|chart| &chart.anchor);
        pictures
            .chain(boxes)
            .chain(charts)
            .map(|anchor| self.cells_under(anchor))
    }

    /// The cells that a chart or picture covers.
    pub fn cells_under(&self, anchor: &Anchor) -> Range {
        let from = anchor.from;

        let end = match anchor.extent {
            Extent::To(corner) => corner.cell,
            Extent::Size { width, height } => Address::new(
                self.last_track(
                    Direction::Rows,
                    from.cell.row,
                    ROWS,
                    height.saturating_add(from.dy),
                ),
                self.last_track(
                    Direction::Columns,
                    from.cell.col,
                    COLUMNS,
                    width.saturating_add(from.dx),
                ),
            ),
        };
        let [start, end] =
            [from.cell, end].map(|at| Address::new(at.row.min(ROWS - 1), at.col.min(COLUMNS - 1)));
        Range::new(start, end)
    }

    /// The row or column, of `count` in all, in which a length in EMU from the start of `first` ends.
    fn last_track(&self, direction: Direction, first: u32, count: u32, length: i64) -> u32 {
        let mut left = (length as f32 * EMU).min(2.0 * Canvas::MAX_SIDE);
        for index in (first..count).take(1000) {
            left -= self.sizes.of(direction, index);
            if left <= 0.0 {
                return index;
            }
        }
        first
    }
}

pub(super) fn paint(canvas: &mut Canvas, pane: &Pane<'_, '_>) {
    let (view, sheet) = (pane.view, pane.view.sheet);
    let mut layer = Layer {
        canvas,
        pane,
        count: 0,
    };
    for picture in &sheet.pictures {
        layer.add(&picture.anchor, |own| paint_picture(own, view, picture));
    }
    for chart in &sheet.charts {
        layer.add(&chart.anchor, |own| {
            for warning in chart::paint(own, view.workbook, chart) {
                view.warn(warning);
            }
        });
    }
    for text_box in &sheet.text_boxes {
        layer.add(&text_box.anchor, |own| paint_text_box(own, text_box));
    }
}

/// The objects over one pane.
struct Layer<'p, 'v, 'a> {
    canvas: &'p mut Canvas,
    pane: &'p Pane<'v, 'a>,
    count: usize,
}

impl Layer<'_, '_, '_> {
    /// Has an object painted on a canvas of its own, if it shows in the pane.
    fn add(&mut self, anchor: &Anchor, paint: impl FnOnce(&mut Canvas)) {
        let (pane, view) = (self.pane, self.pane.view);
        if view.cells_under(anchor).intersection(pane.range).is_none() {
            return;
        }
        let area = area_of(pane, anchor);
        if area.within(pane.area()).is_empty() {
            return;
        }
        self.count += 1;
        if self.count > MAX_IN_A_PANE {
            return view.warn(format!(
                "only the first {MAX_IN_A_PANE} pictures and charts are drawn"
            ));
        }
        let mut own = Canvas::new(area.width(), area.height());
        paint(&mut own);
        self.canvas.paste(&own, area.left, area.top);
    }
}

fn place_of(pane: &Pane<'_, '_>, corner: Corner) -> (f32, f32) {
    let cell = pane.rect(corner.cell.into());
    let (x, y) = (corner.dx as f32 * EMU, corner.dy as f32 * EMU);
    (
        cell.left + x.min(cell.width()),
        cell.top + y.min(cell.height()),
    )
}

fn area_of(pane: &Pane<'_, '_>, anchor: &Anchor) -> Rect {
    let (left, top) = place_of(pane, anchor.from);
    match (anchor.extent, own_size(anchor)) {
        (Extent::To(corner), _) => Rect::between((left, top), place_of(pane, corner)),
        (_, size) => Rect::sized(
            left,
            top,
            size.map_or(0.0, |size| size.0),
            size.map_or(0.0, |size| size.1),
        ),
    }
}

fn paint_picture(canvas: &mut Canvas, view: &SheetView<'_>, picture: &Picture) {
    let (width, height) = (canvas.area().width() as u32, canvas.area().height() as u32);
    let fitted = tieout_document::decode_image(&picture.bytes).map(|image| {
        match image.width() > 2 * width {
            true => image.thumbnail_exact(width, height),
            false => image.resize_exact(width, height, FilterType::Triangle),
        }
    });
    match fitted.map(|image| Canvas::from_image(image.into_rgba8())) {
        Ok(Some(image)) => *canvas = image,
        _ => {
            labelled_box(canvas, &["picture (not drawn)"]);
            let at = picture.anchor.from.cell;
            view.warn(format!(
                "the picture at {at} is not drawn: it is missing, damaged, too large or a metafile"
            ));
        }
    }
}

fn paint_text_box(canvas: &mut Canvas, text_box: &TextBox) {
    let area = canvas.area();
    if let Some(fill) = text_box.fill {
        canvas.fill(area, fill);
    }
    if let Some(outline) = text_box.outline {
        canvas.frame(area, 1.0, outline);
    }
    let legible = if text_box.fill.is_some_and(is_dark) {
        Color::WHITE
    } else {
        Color::BLACK
    };
    let font = &text_box.font;
    let pen = Pen::new(
        &font.name,
        font.size,
        font.bold,
        font.italic,
        font.color.unwrap_or(legible),
    );
    let inner = area.inset(8.0, 4.0);
    let (x, align) = if text_box.centred {
        (inner.centre().0, Align::Middle)
    } else {
        (inner.left, Align::Start)
    };
    let mut y = inner.top + pen.line_height() / 2.0;
    for line in pen.wrap(
        super::text_room::visible_part(&text_box.text),
        inner.width(),
    ) {
        pen.label(canvas, line, (x, y), align);
        y += pen.line_height();
    }
}
