//! The charts, pictures and text boxes that lie on a sheet.

use std::io::Read;

use super::package::Package;
use super::xml::Element;
use super::{chart, shape};
use crate::model::{Address, Anchor, COLUMNS, Chart, Corner, Extent, Picture, ROWS};
use crate::read::builder::Builder;
use crate::read::error::ReadError;

pub(super) fn read(
    package: &Package,
    path: &str,
    sheet: usize,
    builder: &mut Builder,
) -> Result<(), ReadError> {
    let (root, related) = (package.tree(path)?, package.relationships(path)?);
    for frame in ["twoCellAnchor", "oneCellAnchor", "absoluteAnchor"]
        .iter()
        .flat_map(|name| root.descendants(name))
    {
        let anchor = anchor(frame);
        for part in frame
            .descendants("chart")
            .filter_map(|chart| related.target(chart.text_of("id")))
        {
            builder.count_content(package.size(part) as usize)?;
            let chart = Chart {
                anchor,
                ..chart::read(&package.tree(part)?, &builder.workbook.theme)
            };
            builder.workbook.sheets[sheet].charts.push(chart);
        }
        // A shape beside a newer chart or a slicer only tells older programs that they cannot show it.
        let text_box = frame
            .child("sp")
            .and_then(|shape| shape::text_box(shape, anchor, &builder.workbook.theme));
        builder.workbook.sheets[sheet].text_boxes.extend(text_box);
        for image in frame
            .descendants("pic")
            .filter_map(|picture| picture.find("blip"))
        {
            let mut bytes = Vec::new();
            if let Some(part) = related
                .target(image.text_of("embed"))
                .filter(|part| package.has(part))
            {
                builder.count_content(package.size(part) as usize)?;
                package
                    .reader(part)?
                    .read_to_end(&mut bytes)
                    .map_err(ReadError::broken)?;
            }
            builder.workbook.sheets[sheet].pictures.push(Picture {
                anchor,
                bytes: bytes.into(),
            });
        }
    }
    Ok(())
}

fn anchor(frame: &Element) -> Anchor {
    // Lengths are bounded, so that sums of them cannot overflow.
    let length = |element: &Element, name| element.number::<i32>(name).map_or(0, i64::from);
    let position = frame.child("pos").map(|position| Corner {
        dx: length(position, "x"),
        dy: length(position, "y"),
        ..Corner::default()
    });
    let size = frame.child("ext").map(|size| Extent::Size {
        width: length(size, "cx"),
        height: length(size, "cy"),
    });
    Anchor {
        from: corner(frame, "from").or(position).unwrap_or_default(),
        extent: corner(frame, "to")
            .map(Extent::To)
            .or(size)
            .unwrap_or_default(),
    }
}

fn corner(frame: &Element, name: &str) -> Option<Corner> {
    let corner = frame.child(name)?;
    let index = |name, limit: u32| (whole_number(corner, name).max(0) as u32).min(limit - 1);
    Some(Corner {
        cell: Address::new(index("row", ROWS), index("col", COLUMNS)),
        dx: whole_number(corner, "colOff").into(),
        dy: whole_number(corner, "rowOff").into(),
    })
}

fn whole_number(corner: &Element, name: &str) -> i32 {
    corner
        .child(name)
        .and_then(|number| number.text.trim().parse::<i32>().ok())
        .unwrap_or(0)
}
