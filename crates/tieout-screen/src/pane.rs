//! The pane that a scroll moves: the room between the dividers that run down most of the screen.

use image::RgbImage;

use crate::area::{Area, Pixel};
use crate::lines::{self, Line};
use crate::scene::Scene;
use crate::words;

pub(crate) fn at(picture: &RgbImage, point: Pixel) -> Option<Area> {
    let scene = Scene::around(picture, point.y, picture.height() as i32);
    let screen = scene.area();
    // Nearer the screen's edge, a line is a window's border or a scroll bar.
    let margin = screen.width() / 20;
    let mut dividers: Vec<Line> = lines::between(&scene.vertical, margin, screen.right - margin)
        .chunk_by(|one, other| one.at == other.at)
        .filter_map(|pieces| whole_line(pieces, screen.height()))
        .collect();
    dividers.retain(|line| (line.from..line.to).contains(&point.y) && divides(&scene, line));
    let left = dividers.iter().rfind(|line| line.at <= point.x);
    let right = dividers.iter().find(|line| line.at > point.x);
    let sides = left.into_iter().chain(right);
    let pane = Area::new(
        left.map_or(0, |line| line.at),
        sides.clone().map(|line| line.from).min()?,
        right.map_or(screen.right, |line| line.at),
        sides.map(|line| line.to).max()?,
    );
    // An empty margin or a scroll bar moves the page beside it.
    let has_content = words::within(&scene, pane.grown(-4, -4)).len() >= 3;
    let with_border = pane.grown(0, 4).within(screen);
    (pane.width() >= 2 * margin && has_content).then_some(with_border)
}

/// The pieces of one column's edge as one line, if they run down most of the screen.
fn whole_line(pieces: &[Line], height: i32) -> Option<Line> {
    let line = Line {
        from: pieces.iter().map(|piece| piece.from).min()?,
        to: pieces.iter().map(|piece| piece.to).max()?,
        ..pieces[0]
    };
    let drawn: i32 = pieces.iter().map(Line::length).sum();
    (10 * drawn >= 6 * height && 10 * drawn >= 8 * line.length()).then_some(line)
}

/// A table's column also has a long line, but the table's rows cross it, and the paper is the same on both sides.
fn divides(scene: &Scene, line: &Line) -> bool {
    let crossings = lines::between(&scene.horizontal, line.from + 8, line.to - 8)
        .iter()
        .filter(|rule| rule.from < line.at - 12 && rule.to > line.at + 12);
    let [before, after] = [line.at - 6, line.at + 6].map(|x| {
        let mut shades: Vec<i32> = (line.from..line.to)
            .map(|y| scene.shades.at(x, y))
            .collect();
        shades.sort_unstable();
        shades[shades.len() / 2]
    });
    let is_full_height = 100 * line.length() >= 85 * scene.area().height();
    crossings.count() < 10 && ((before - after).abs() >= 3 || is_full_height)
}
