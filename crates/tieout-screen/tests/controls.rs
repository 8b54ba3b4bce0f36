//! Screens of 1000 by 1000 pixels, so that a pixel is a unit of the grid, are painted, saved as JPEG and searched.

use image::{Rgb, RgbImage};
use tieout_screen::{Marker, Screenshot};

struct Painter(RgbImage);

impl Painter {
    fn new(paper: u8) -> Self {
        Self(RgbImage::from_pixel(1000, 1000, Rgb([paper; 3])))
    }

    fn fill(&mut self, [left, top, right, bottom]: [u32; 4], shade: u8) {
        for y in top..bottom {
            (left..right).for_each(|x| self.0.put_pixel(x, y, Rgb([shade; 3])));
        }
    }

    fn frame(&mut self, [left, top, right, bottom]: [u32; 4], shade: u8) {
        let paper = self.0[(left, top)][0];
        self.fill([left, top, right, bottom], shade);
        self.fill([left + 1, top + 1, right - 1, bottom - 1], paper);
    }

    /// Something like a word, 11 pixels high and 7 wide for each letter.
    fn word(&mut self, left: u32, top: u32, letters: u32, ink: u8) {
        for letter in 0..letters {
            let (x, bar) = (left + 7 * letter, top + [3, 9, 6][letter as usize % 3]);
            self.fill([x, top + 3 * (letter % 2), x + 2, top + 11], ink);
            self.fill([x, bar, x + 5, bar + 2], ink);
        }
    }

    fn saved(&self) -> Screenshot {
        let mut bytes = std::io::Cursor::new(Vec::new());
        self.0
            .write_to(&mut bytes, image::ImageFormat::Jpeg)
            .unwrap();
        Screenshot::decode(bytes.get_ref()).unwrap()
    }
}

#[track_caller]
fn assert_near(found: [f64; 4], expected: [u32; 4], slack: f64) {
    let mut edges = found.iter().zip(expected);
    let is_near = edges.all(|(edge, expected)| (edge - f64::from(expected)).abs() <= slack);
    assert!(is_near, "{found:?} is not {expected:?}");
}

/// Cells of 80 by 20, each with a figure at its right end.
fn sheet(paper: u8, gridline: u8, ink: u8) -> Painter {
    let mut painter = Painter::new(paper);
    for place in (0..1000).step_by(20) {
        painter.fill([0, place, 1000, place + 1], gridline);
        if place % 80 == 0 {
            painter.fill([place, 0, place + 1, 1000], gridline);
        }
        (0..12).for_each(|column| painter.word(80 * column + 29, place + 5, 7, ink));
    }
    painter
}

#[test]
fn a_cell_ends_at_its_gridlines_in_light_and_dark() {
    for painter in [sheet(255, 225, 0), sheet(30, 62, 240)] {
        let cell = painter.saved().control_at([450.0, 503.0]).unwrap();
        assert_near(cell.bounds, [400, 500, 480, 520], 1.0);
        assert!(cell.is_cell && !cell.is_on_border);
    }
}

#[test]
fn a_fill_that_hides_gridlines_is_still_several_cells() {
    let mut painter = sheet(255, 220, 0);
    painter.fill([240, 500, 721, 521], 70);
    let cell = painter.saved().control_at([450.0, 510.0]).unwrap();
    assert_near(cell.bounds, [400, 500, 480, 520], 1.0);
}

#[test]
fn a_menu_over_a_sheet_has_rows_of_its_own() {
    let mut painter = sheet(255, 220, 0);
    painter.fill([310, 305, 530, 595], 246);
    painter.frame([310, 305, 530, 595], 150);
    (0..9).for_each(|row| painter.word(330, 325 + 30 * row, 6 + row % 4, 0));
    let row = painter.saved().control_at([480.0, 450.0]).unwrap();
    assert_near(row.bounds, [310, 435, 530, 465], 3.0);
}

#[test]
fn a_formula_bar_is_no_row_of_the_sheet_below_it() {
    let mut painter = sheet(255, 220, 0);
    painter.fill([0, 0, 1000, 200], 240);
    painter.fill([100, 176, 990, 197], 255);
    painter.frame([100, 176, 990, 197], 190);
    let bar = painter.saved().control_at([450.0, 186.0]).unwrap();
    assert_near(bar.bounds, [100, 176, 990, 197], 3.0);
}

#[test]
fn a_commands_row_runs_on_to_its_shortcut() {
    let mut painter = Painter::new(255);
    painter.frame([300, 300, 520, 400], 120);
    for top in [315, 345] {
        painter.word(312, top, 6, 0);
        painter.word(470, top, 6, 0);
    }
    let [left, _, right, _] = painter.saved().control_at([330.0, 320.0]).unwrap().bounds;
    assert!(left <= 302.0 && right >= 518.0, "{left} {right}");
}

#[test]
fn it_abstains_on_icons_that_run_together() {
    let mut painter = Painter::new(255);
    for (x, y) in (300..500).flat_map(|x| (300..316).map(move |y| (x, y))) {
        let colour = [[20, 90, 220], [230, 120, 20]][x as usize / 20 % 2];
        if x % 20 < 18 && (x / 3 + y / 3) % 2 == 0 {
            painter.0.put_pixel(x, y, Rgb(colour));
        }
    }
    assert_eq!(painter.saved().control_at([410.0, 308.0]), None);
}

#[test]
fn a_field_is_its_whole_frame_and_a_bar_is_many_tabs() {
    let mut painter = Painter::new(255);
    painter.frame([100, 300, 700, 336], 200);
    painter.word(112, 312, 9, 90);
    painter.fill([0, 80, 1000, 120], 40);
    (0..5).for_each(|tab| painter.word(100 + 70 * tab, 94, 6, 255));
    let screen = painter.saved();
    assert_near(
        screen.control_at([130.0, 318.0]).unwrap().bounds,
        [100, 300, 700, 336],
        2.0,
    );
    assert_near(
        screen.control_at([250.0, 100.0]).unwrap().bounds,
        [225, 80, 295, 120],
        3.0,
    );
}

#[test]
fn a_checkbox_and_its_label_are_one_control() {
    let mut painter = Painter::new(255);
    for left in [100, 220] {
        painter.frame([left, 300, left + 14, 314], 110);
        painter.word(left + 21, 302, 8, 0);
    }
    let screen = painter.saved();
    for point in [[227.0, 307.0], [280.0, 307.0]] {
        let [left, _, right, _] = screen.control_at(point).unwrap().bounds;
        assert!(
            (180.0..=220.0).contains(&left) && right >= 295.0,
            "{left} {right}"
        );
    }
}

#[test]
fn it_abstains_on_blank_paper_prose_and_noise() {
    let mut painter = Painter::new(255);
    for line in 0..8 {
        (0..12).for_each(|word| painter.word(100 + 45 * word, 100 + 17 * line, 6, 0));
    }
    for (x, y, pixel) in painter
        .0
        .enumerate_pixels_mut()
        .filter(|(_, y, _)| *y > 700)
    {
        *pixel = Rgb([((x * x + 7 * x * y + y * y) % 251) as u8; 3]);
    }
    let screen = painter.saved();
    for point in [[300.0, 156.0], [500.0, 480.0], [500.0, 850.0], [-4.0, 1e9]] {
        assert_eq!(screen.control_at(point), None, "{point:?}");
    }
}

#[test]
fn a_side_bar_is_a_pane_and_a_sheets_column_is_not() {
    let mut painter = Painter::new(255);
    painter.fill([0, 100, 220, 1000], 235);
    for row in 0..12 {
        painter.word(20, 130 + 30 * row, 8, 0);
        painter.word(300, 130 + 30 * row, 20, 0);
    }
    let screen = painter.saved();
    assert_near(
        screen.pane_at([100.0, 600.0]).unwrap(),
        [0, 100, 220, 1000],
        5.0,
    );
    assert_near(
        screen.pane_at([600.0, 600.0]).unwrap(),
        [220, 100, 1000, 1000],
        5.0,
    );
    assert_eq!(sheet(255, 220, 0).saved().pane_at([450.0, 503.0]), None);
}

#[test]
fn no_size_or_point_is_too_odd() {
    for (width, height) in [(1, 1), (2, 900), (900, 2), (9, 9), (40, 40), (6000, 3)] {
        let stripes = RgbImage::from_fn(width, height, |x, y| {
            Rgb([((x / 13 + y / 11) % 2 * 200) as u8; 3])
        });
        let screen = Screenshot::from(stripes);
        for point in [
            [0.0, 0.0],
            [500.0, 500.0],
            [999.9, 999.9],
            [f64::NAN, 1000.0],
        ] {
            let found = screen.control_at(point).map(|control| control.bounds);
            for bounds in found.into_iter().chain(screen.pane_at(point)) {
                assert!(bounds.iter().all(|edge| (0.0..=1000.0).contains(edge)));
            }
            let marked = screen.marked(&[(Marker::OrangeSquare, vec![point, [1e9, 3.0]])]);
            assert!(Screenshot::decode(&marked.unwrap()).is_ok());
        }
    }
    assert!(Screenshot::decode(b"no picture").is_err());
}
