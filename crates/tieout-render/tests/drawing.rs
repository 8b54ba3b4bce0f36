use image::RgbImage;
use rust_xlsxwriter as xlsx;
use tieout_render::{Drawing, SheetView, describe_chart, draw_chart};
use tieout_workbook::{Range, Workbook};
use xlsx::{Chart, ChartType, Format, FormatAlign, Worksheet};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 176, 80];

fn workbook(
    fill: impl FnOnce(&mut Worksheet) -> Result<&mut Worksheet, xlsx::XlsxError>,
) -> Workbook {
    let mut file = xlsx::Workbook::new();
    fill(file.add_worksheet()).unwrap();
    Workbook::read("a.xlsx", &file.save_to_buffer().unwrap()).unwrap()
}

fn range(text: &str) -> Range {
    Range::parse(text).unwrap()
}

struct Rendered {
    drawing: Drawing,
    pixels: RgbImage,
}

impl From<Drawing> for Rendered {
    fn from(drawing: Drawing) -> Self {
        Self {
            pixels: tieout_document::decode_image(&drawing.picture.bytes)
                .unwrap()
                .into_rgb8(),
            drawing,
        }
    }
}

impl Rendered {
    fn of(workbook: &Workbook) -> Self {
        let view = SheetView::new(workbook, 0).unwrap();
        view.draw(&view.tiles(None, 1).tiles[0]).unwrap().into()
    }

    /// The pixels of some cells, without their edges.
    fn cells(&self, cells: &str) -> RgbImage {
        let [left, top, width, height] = self.drawing.locate(range(cells)).unwrap();
        let x = |share: f32| (share * self.pixels.width() as f32).round() as u32;
        let y = |share: f32| (share * self.pixels.height() as f32).round() as u32;
        image::imageops::crop_imm(
            &self.pixels,
            x(left) + 1,
            y(top) + 1,
            x(width) - 3,
            y(height) - 3,
        )
        .to_image()
    }

    fn has_ink(&self, cells: &str) -> bool {
        self.cells(cells)
            .pixels()
            .any(|pixel| pixel.0.iter().all(|channel| *channel < 110))
    }
}

fn count(pixels: &RgbImage, color: [u8; 3]) -> usize {
    pixels.pixels().filter(|pixel| pixel.0 == color).count()
}

#[test]
fn text_runs_over_empty_cells_only() {
    let long = "A heading that is much too long";
    let rendered = Rendered::of(&workbook(|s| {
        s.write(0, 0, long)?.write(1, 0, long)?.write(1, 1, " ")
    }));
    assert!(rendered.has_ink("B1") && rendered.has_ink("C1"));
    assert!(!rendered.has_ink("B2") && !rendered.has_ink("C2"));
}

#[test]
fn a_number_that_does_not_fit_shows_hashes_and_general_drops_decimals() {
    let money = Format::new().set_num_format("#,##0.00");
    let rendered = Rendered::of(&workbook(|s| {
        s.write_with_format(0, 0, 123456789012.0, &money)?
            .write_with_format(1, 0, 987654321098.0, &money)?;
        s.write(2, 0, 0.1234567891)?
            .write(3, 0, 0.1234567899)?
            .write(4, 0, 0.2234567899)
    }));
    assert!(rendered.has_ink("A1") && rendered.cells("A1") == rendered.cells("A2"));
    assert!(
        rendered.cells("A3") == rendered.cells("A4")
            && rendered.cells("A4") != rendered.cells("A5")
    );
}

#[test]
fn accounting_formats_put_the_sign_left_and_negatives_in_red() {
    let accounting = Format::new().set_num_format("_($* #,##0_);[Red]_($* (#,##0)");
    let rendered = Rendered::of(&workbook(|s| {
        s.set_column_width(0, 40)?
            .write_with_format(0, 0, -5, &accounting)
    }));
    let cell = rendered.cells("A1");
    let is_red = |x: u32| {
        (0..cell.height()).any(|y| cell.get_pixel(x, y)[0] > 200 && cell.get_pixel(x, y)[1] < 120)
    };
    let third = cell.width() / 3;
    assert!(
        (0..third).any(is_red)
            && !(third..2 * third).any(is_red)
            && (2 * third..cell.width()).any(is_red)
    );
}

#[test]
fn hidden_rows_stay_hidden_and_wrapped_rows_grow() {
    let wrapped = Format::new().set_text_wrap();
    let rendered = Rendered::of(&workbook(|s| {
        s.write(0, 0, 1)?
            .write(1, 0, 2)?
            .set_row_hidden(1)?
            .write_with_format(2, 0, "one two three four five", &wrapped)
    }));
    assert_eq!(rendered.drawing.locate(range("A2")), None);
    assert!(rendered.cells("A3").height() > 2 * rendered.cells("A1").height());
}

#[test]
fn a_merge_is_one_filled_cell_with_its_text_in_the_middle() {
    let format = Format::new()
        .set_align(FormatAlign::Center)
        .set_background_color(0x00B050);
    let rendered = Rendered::of(&workbook(|s| s.merge_range(0, 0, 0, 2, "Q3", &format)));
    assert!(rendered.cells("A1").pixels().all(|pixel| pixel.0 == GREEN));
    assert!(rendered.cells("B1").pixels().any(|pixel| pixel.0 != GREEN));
}

#[test]
fn conditional_formats_are_worked_out() {
    let red = Format::new().set_background_color(0xFF0000);
    let over = xlsx::ConditionalFormatCell::new()
        .set_rule(xlsx::ConditionalFormatCellRule::GreaterThan(5));
    let by_formula = xlsx::ConditionalFormatFormula::new()
        .set_rule("=$A1<5")
        .set_format(&red);
    let scale = xlsx::ConditionalFormat2ColorScale::new()
        .set_minimum_color(0xFF0000)
        .set_maximum_color(0x00B050);
    let rendered = Rendered::of(&workbook(|s| {
        s.write_row(0, 0, [1; 4])?.write_row(1, 0, [9; 4])?;
        s.add_conditional_format(0, 0, 1, 0, &over.set_format(&red))?
            .add_conditional_format(0, 1, 1, 1, &by_formula)?;
        s.add_conditional_format(0, 2, 1, 2, &scale)?;
        s.add_conditional_format(0, 3, 1, 3, &xlsx::ConditionalFormatDataBar::new())
    }));
    let is = |cell, color| count(&rendered.cells(cell), color) > 500;
    assert_eq!(
        ["A1", "A2", "B1", "B2", "C1"].map(|cell| is(cell, RED)),
        [false, true, true, false, true]
    );
    assert!(is("C2", GREEN));
    assert!(count(&rendered.cells("D1"), [255; 3]) > 3 * count(&rendered.cells("D2"), [255; 3]));
}

#[test]
fn a_table_has_its_header_and_bands() {
    let book = workbook(|s| {
        s.add_table(
            0,
            0,
            3,
            1,
            &xlsx::Table::new().set_style(xlsx::TableStyle::Medium2),
        )
    });
    let (rendered, accent) = (Rendered::of(&book), book.theme.accent(0));
    assert!(count(&rendered.cells("A1"), [accent.0, accent.1, accent.2]) > 500);
    assert!(
        count(&rendered.cells("A2"), [255; 3]) == 0 && count(&rendered.cells("A3"), [255; 3]) > 500
    );
}

#[test]
fn pictures_are_drawn() {
    let png = tieout_document::Picture::png(&RgbImage::from_pixel(100, 50, RED.into())).unwrap();
    let rendered = Rendered::of(&workbook(|s| {
        s.insert_image(2, 2, &xlsx::Image::new_from_buffer(&png.bytes)?)
    }));
    assert!(count(&rendered.cells("C3:E6"), RED) > 100 * 50);
}

fn ledger(rows: u32, columns: u16) -> Workbook {
    workbook(|s| {
        s.write_row(0, 0, (0..columns).map(|col| format!("Month {col}")))?;
        s.write_row_matrix(
            1,
            1,
            (1..rows).map(|row| (1..columns).map(move |col| row + u32::from(col))),
        )?;
        s.write_column(1, 0, (1..rows).map(|row| format!("Item {row}")))
    })
}

#[test]
fn tiles_cover_a_large_sheet_and_repeat_its_headers_and_labels() {
    let book = ledger(130, 30);
    let view = SheetView::new(&book, 0).unwrap();
    let cut = view.tiles(None, 20);
    assert!(!cut.capped && view.tiles(None, 2).capped);
    for cell in book.sheets[0].cells() {
        assert_eq!(
            cut.tiles
                .iter()
                .filter(|tile| tile.range.contains(cell.at))
                .count(),
            1
        );
    }
    let last = Rendered::from(view.draw(cut.tiles.last().unwrap()).unwrap());
    assert!(last.has_ink("AD1") && last.has_ink("A130") && last.has_ink("AD130"));
    assert!(last.drawing.warnings.is_empty() && last.drawing.locate(range("B2")).is_none());
}

#[test]
fn the_tile_around_a_place_shows_it() {
    let book = ledger(400, 60);
    let view = SheetView::new(&book, 0).unwrap();
    for place in ["A1", "B53", "T64", "BH400", "AA200:AC210", "C900"].map(range) {
        assert_eq!(
            view.tile_around(place).range.intersection(place),
            Some(place)
        );
    }
    assert_eq!(
        view.tile_around(range("C200")),
        view.tile_around(range("D202"))
    );
}

#[test]
fn two_distant_cells_are_two_small_tiles() {
    let book = workbook(|s| s.write(0, 0, 1)?.write(1_048_575, 16_383, 2));
    let view = SheetView::new(&book, 0).unwrap();
    let cut = view.tiles(None, 12);
    assert_eq!((cut.tiles.len(), cut.capped), (2, false));
    assert!(Rendered::from(view.draw(&cut.tiles[1]).unwrap()).has_ink("XFD1048576"));
}

#[test]
fn a_missing_glyph_is_reported() {
    let rendered = Rendered::of(&workbook(|s| s.write(0, 0, "\u{10fffd}")));
    assert!(
        rendered.drawing.warnings[0].contains("no font"),
        "{:?}",
        rendered.drawing.warnings
    );
}

fn charted(kind: ChartType, values: [f64; 3]) -> Workbook {
    workbook(|s| {
        s.write_column(0, 0, ["Region", "North", "South", "West"])?
            .write(0, 1, "Sales")?
            .write_column(1, 1, values)?;
        let mut chart = Chart::new(kind);
        let mut format = xlsx::ChartFormat::new();
        format.set_solid_fill(xlsx::ChartSolidFill::new().set_color(0xFF0000));
        format.set_line(xlsx::ChartLine::new().set_color(0xFF0000));
        let series = chart
            .add_series()
            .set_name("Sheet1!$B$1")
            .set_format(&mut format);
        series
            .set_categories("Sheet1!$A$2:$A$4")
            .set_values("Sheet1!$B$2:$B$4");
        chart.title().set_name("Sales by region");
        chart.legend().set_hidden();
        s.insert_chart(0, 3, &chart)
    })
}

fn chart_shot(book: &Workbook) -> Rendered {
    draw_chart(book, &book.sheets[0].charts[0]).unwrap().into()
}

#[test]
fn columns_are_as_tall_as_their_values() {
    let pixels = chart_shot(&charted(ChartType::Column, [10.0, 20.0, 40.0])).pixels;
    let height = |x| {
        (0..pixels.height())
            .filter(|y| pixels.get_pixel(x, *y).0 == RED)
            .count() as f32
    };
    let mut heights: Vec<f32> = (0..pixels.width())
        .map(height)
        .filter(|height| *height > 0.0)
        .collect();
    heights.dedup();
    assert_eq!(
        heights
            .iter()
            .map(|height| (height / heights[0]).round())
            .collect::<Vec<_>>(),
        [1.0, 2.0, 4.0]
    );
}

#[test]
fn every_supported_kind_follows_its_cells_whatever_they_hold() {
    use ChartType::*;
    for kind in [
        Column,
        ColumnStacked,
        Bar,
        BarStacked,
        Line,
        Area,
        AreaStacked,
        Pie,
        Doughnut,
        ScatterStraight,
    ] {
        let (rising, falling) = (
            chart_shot(&charted(kind, [1.0, 2.0, 4.0])),
            chart_shot(&charted(kind, [4.0, 2.0, 1.0])),
        );
        assert!(rising.pixels != falling.pixels && rising.drawing.warnings.is_empty());
        chart_shot(&charted(kind, [1e308, -1e308, 0.0]));
    }
}

#[test]
fn another_kind_is_a_labelled_box_with_a_note() {
    let rendered = chart_shot(&charted(ChartType::Radar, [1.0, 2.0, 3.0]));
    assert!(rendered.drawing.warnings[0].contains("radar"));
    assert!(rendered.pixels.pixels().any(|pixel| pixel[0] < 100));
}

#[test]
fn hidden_cells_are_not_plotted() {
    let book = workbook(|s| {
        s.write_row_matrix(0, 0, [[1, 2], [3, 4], [5, 6]])?
            .set_column_hidden(0)?
            .set_row_hidden(1)?;
        let mut chart = Chart::new(ChartType::Pie);
        chart.add_series().set_values("Sheet1!$A$1:$A$3");
        chart.add_series().set_values("Sheet1!$B$1:$B$3");
        s.insert_chart(4, 3, &chart)
    });
    let text = describe_chart(&book, &book.sheets[0].charts[0]);
    assert!(
        text.contains("1 = 2; 2 = 6") && !text.contains("$A$1"),
        "{text}"
    );
}

#[test]
fn a_waterfall_floats_its_steps() {
    let mut book = charted(ChartType::Column, [100.0, -40.0, 60.0]);
    let plot = &mut book.sheets[0].charts[0].plots[0];
    (plot.kind, plot.series[0].look.totals) = (tieout_workbook::PlotKind::Waterfall, vec![2]);
    let pixels = chart_shot(&book).pixels;
    let [rise, fall, total] = [0, 1, 2].map(|index| {
        let accent = book.theme.accent(index);
        let rows = pixels
            .enumerate_pixels()
            .filter(|(.., pixel)| pixel.0 == [accent.0, accent.1, accent.2]);
        rows.fold((u32::MAX, 0), |(top, bottom), (_, y, _)| {
            (top.min(y), bottom.max(y))
        })
    });
    let level = |a: u32, b: u32| a.abs_diff(b) <= 3;
    assert!(
        level(rise.0, fall.0) && level(fall.1, total.0) && level(total.1, rise.1),
        "{rise:?} {fall:?} {total:?}"
    );
}

#[test]
fn a_chart_is_also_text() {
    let book = charted(ChartType::BarPercentStacked, [1.5, 2.0, 3.0]);
    assert_eq!(
        describe_chart(&book, &book.sheets[0].charts[0]),
        "100% stacked bar chart, title \"Sales by region\", no legend\n  series \"Sales\", values Sheet1!$B$2:$B$4, \
         categories Sheet1!$A$2:$A$4: North = 1.5; South = 2; West = 3"
    );
}
