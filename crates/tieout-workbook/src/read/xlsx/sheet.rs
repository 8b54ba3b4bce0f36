//! One worksheet or chart sheet, with the parts that hang from it.

use arcstr::ArcStr;
use quick_xml::events::Event;

use super::cells::CellReader;
use super::package::{Package, Relationships};
use super::styles::Styles;
use super::xml::{Element, Stream};
use super::{drawing, pivot, rules, table};
use crate::model::{Address, COLUMNS, Comment, Link, ROWS, Sheet, Track};
use crate::read::builder::Builder;
use crate::read::error::ReadError;

/// What the sheets of a file share.
pub(super) struct SheetReader<'a> {
    pub package: &'a Package<'a>,
    pub strings: &'a [ArcStr],
    pub styles: &'a Styles,
}

impl SheetReader<'_> {
    /// A damaged part costs only itself, and what follows the damage in it.
    pub(super) fn read(
        &self,
        path: &str,
        index: usize,
        builder: &mut Builder,
    ) -> Result<(), ReadError> {
        let label = format!("sheet {}", builder.workbook.sheets[index].name);
        let related = builder
            .tolerate(&label, self.package.relationships(path))?
            .unwrap_or_default();
        let mut settings = Element::default();
        let body = self
            .package
            .stream(path)
            .and_then(|stream| self.read_body(stream, index, builder, &mut settings));
        builder.tolerate(&label, body)?;
        let sheet = &mut builder.workbook.sheets[index];
        read_layout(&settings, sheet);
        read_links(&settings, &related, sheet);
        sheet.filter = settings.child("autoFilter").and_then(table::filter);
        sheet.validations = rules::validations(&settings);
        sheet.conditional_formats = rules::conditional_formats(&settings, self.styles);

        for part in related.targets("table") {
            let root = builder.tolerate(&format!("a table of {label}"), self.package.tree(part))?;
            builder.workbook.sheets[index]
                .tables
                .extend(root.as_ref().and_then(table::table));
        }
        for part in related.targets("comments") {
            let root =
                builder.tolerate(&format!("a comment of {label}"), self.package.tree(part))?;
            builder.workbook.sheets[index]
                .comments
                .extend(root.iter().flat_map(comments));
        }
        for part in related.targets("pivotTable") {
            let pivot = builder.tolerate(
                &format!("a pivot table of {label}"),
                pivot::read(self.package, part),
            )?;
            builder.workbook.sheets[index].pivots.extend(pivot);
        }
        for part in related.targets("drawing") {
            let drawn = drawing::read(self.package, part, index, builder);
            builder.tolerate(&format!("a chart or picture of {label}"), drawn)?;
        }
        Ok(())
    }

    /// Streams the cells into the workbook, and gathers all else as children of `settings`.
    fn read_body(
        &self,
        mut stream: Stream,
        index: usize,
        builder: &mut Builder,
        settings: &mut Element,
    ) -> Result<(), ReadError> {
        let (mut buffer, mut inside) = (Vec::new(), false);
        loop {
            match stream.next(&mut buffer)? {
                Event::Start(_) if !inside => inside = true,
                Event::Start(start) if start.local_name().as_ref() == "sheetData" => {
                    CellReader::new(builder, self.strings, index).read(&mut stream)?
                }
                Event::Start(start) => settings.children.push(stream.element(&start)?),
                Event::Empty(start) if settings.children.len() < 100_000 => {
                    settings.children.push(Element::from(&start))
                }
                Event::End(_) => inside = false,
                Event::Eof if inside => return Err(super::xml::cut_off()),
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }
}

fn read_layout(settings: &Element, sheet: &mut Sheet) {
    let size = |element: &Element, name| {
        element
            .number::<f32>(name)
            .filter(|size| (0.0..=1000.0).contains(size))
    };
    if let Some(format) = settings.child("sheetFormatPr") {
        sheet.default_row_height = size(format, "defaultRowHeight");
        sheet.default_column_width = size(format, "defaultColWidth");
    }
    if let Some(view) = settings.list("sheetViews").first() {
        sheet.hides_gridlines = view.flag("showGridLines") == Some(false);
        sheet.hides_zeros = view.flag("showZeros") == Some(false);
        if let Some(pane) = view
            .child("pane")
            .filter(|pane| pane.text_of("state").starts_with("frozen"))
        {
            let count =
                |name, limit: u32| (pane.number::<f64>(name).unwrap_or(0.0) as u32).min(limit - 1);
            sheet.frozen = Address::new(count("ySplit", ROWS), count("xSplit", COLUMNS));
        }
    }
    let columns = settings
        .children_named("cols")
        .flat_map(|list| &list.children)
        .filter_map(|column| {
            let first = column.number::<u32>("min")?.checked_sub(1)?;
            let last = column
                .number::<u32>("max")?
                .min(COLUMNS)
                .checked_sub(1)
                .filter(|last| *last >= first)?;
            let (custom_size, hidden) = (column.is_set("customWidth"), column.is_set("hidden"));
            Some((
                first,
                last,
                Track {
                    size: size(column, "width"),
                    custom_size,
                    hidden,
                    style: column.number("style").unwrap_or(0),
                },
            ))
        });
    sheet.columns = columns.collect();
    sheet.columns.sort_by_key(|(first, ..)| *first);
    sheet.merges = settings
        .list("mergeCells")
        .iter()
        .filter_map(|merge| merge.range("ref"))
        .filter(|merge| merge.size() > 1)
        .collect();
    sheet.merges.sort();
}

fn read_links(settings: &Element, related: &Relationships, sheet: &mut Sheet) {
    let links = settings.list("hyperlinks").iter().filter_map(|link| {
        let address = related.target(link.text_of("id")).unwrap_or_default();
        let place = link
            .attribute("location")
            .map(|place| format!("#{place}"))
            .unwrap_or_default();
        Some(Link {
            range: link.range("ref")?,
            target: format!("{address}{place}"),
        })
    });
    sheet.links = links.collect();
}

fn comments(root: &Element) -> impl Iterator<Item = Comment> {
    root.list("commentList").iter().filter_map(|comment| {
        Some(Comment {
            at: comment.range("ref")?.start,
            text: comment.run_text(),
        })
    })
}
