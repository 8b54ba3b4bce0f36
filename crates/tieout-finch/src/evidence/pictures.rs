//! Chooses the pictures for a prompt, and draws only those that the budget will keep.

use std::collections::{BTreeMap, HashSet};

use tieout_compare::File;
use tieout_document::{Figure, Kind};
use tieout_render::{SheetView, Tile, describe_chart};
use tieout_workbook::{Chart, Range, Sheet, Visibility, Workbook};

use super::gallery::{Drawn, Gallery, PictureSpec, Subject};
use super::places::{Place, Spot};
use super::{Case, quoted};
use crate::disk::hash_bytes;
use crate::eval_set::{FileRole, Picture};
use crate::layout::CACHE;

/// In base64 this stays under Gemini's 20 MB for a request, the lowest of the providers' limits.
const MAX_BYTES: usize = 13_000_000;
/// The text has every place. Pictures are for checking looks, and a few show those.
const MAX_PLACES: usize = 6;
/// The source is pictured beside the first places only.
const PLACES_WITH_SOURCE: usize = 2;

#[derive(Default)]
pub(super) struct Pictures {
    pub(super) pictures: Vec<Picture>,
    pub(super) bytes: Vec<Vec<u8>>,
    pub(super) wanted: usize,
    pub(super) gaps: Vec<String>,
}

/// Pictures that are of use only together.
struct PictureSet {
    /// Lower is drawn first. Kinds take turns: the first place, the first page, the first chart, the second place.
    rank: usize,
    group: usize,
    specs: Vec<PictureSpec>,
}

struct Planner<'c, 'a> {
    case: &'c Case<'a>,
    views: BTreeMap<(FileRole, usize, usize), Option<SheetView<'a>>>,
    sets: Vec<PictureSet>,
    gaps: Vec<String>,
}

pub(super) fn draw(
    case: &Case<'_>,
    places: &[Place],
    boxed: &[Place],
    gallery: &mut Gallery,
) -> Pictures {
    let mut planner = Planner {
        case,
        views: BTreeMap::new(),
        sets: Vec::new(),
        gaps: Vec::new(),
    };
    planner.plan_places(places);
    planner.plan_charts();
    planner.plan_documents();
    let Planner { mut sets, gaps, .. } = planner;
    sets.sort_by_key(|set| set.rank);
    let mut all = Pictures {
        wanted: sets.iter().map(|set| set.specs.len()).sum(),
        gaps,
        ..Pictures::default()
    };
    for PictureSet { group, specs, .. } in sets {
        let is_full = all.bytes.iter().map(Vec::len).sum::<usize>() > MAX_BYTES;
        let room = if is_full {
            0
        } else {
            case.settings.limits.max_images - all.pictures.len()
        };
        // With room for one picture in all, half a pair is better than none.
        let count = if specs.len() <= room || all.pictures.is_empty() {
            room
        } else {
            0
        };
        for &spec in specs.iter().rev().take(count).rev() {
            all.add(case, spec, group, boxed, gallery);
        }
    }
    all
}

/// The tops of the sheets that the output has added, and that no picture shows.
pub(super) fn new_sheets(
    case: &Case<'_>,
    shown: &[Picture],
    boxed: &[Place],
    gallery: &mut Gallery,
) -> Pictures {
    let mut further = Pictures::default();
    let first_group = shown
        .iter()
        .map(|picture| picture.group + 1)
        .max()
        .unwrap_or(0);
    let sources: Vec<_> = case
        .files(FileRole::Source)
        .iter()
        .filter_map(File::workbook)
        .collect();
    for (file, content) in case.files(FileRole::Output).iter().enumerate() {
        let Some(workbook) = content.workbook() else {
            continue;
        };
        for (index, sheet) in workbook.sheets.iter().enumerate() {
            let is_new = sheet.visibility == Visibility::Visible
                && sources
                    .iter()
                    .all(|source| source.sheet_index(&sheet.name).is_none());
            let is_shown = shown.iter().any(|picture| {
                (picture.side, &picture.file, &picture.sheet)
                    == (FileRole::Output, &content.name, &sheet.name)
            });
            let has_content = sheet.filled_cells().next().is_some() || !sheet.charts.is_empty();
            if is_new
                && !is_shown
                && has_content
                && further.pictures.len() < MAX_PLACES
                && let Some(view) = SheetView::new(workbook, index)
            {
                let subject = Subject::Cells {
                    sheet: index,
                    tile: view.tile_around(view.extent().start.into()),
                };
                further.add(
                    case,
                    PictureSpec {
                        side: FileRole::Output,
                        file,
                        subject,
                    },
                    first_group + further.pictures.len(),
                    boxed,
                    gallery,
                );
            }
        }
    }
    further
}

impl Pictures {
    fn add(
        &mut self,
        case: &Case<'_>,
        spec: PictureSpec,
        group: usize,
        boxed: &[Place],
        gallery: &mut Gallery,
    ) {
        let file = &case.files(spec.side)[spec.file];
        let mut picture = describe(case, spec, file, group);
        let drawn = match gallery.draw(spec, file) {
            Ok(drawn) => drawn,
            Err(why) => {
                return self
                    .gaps
                    .push(format!("{} missing, because {why}", picture.caption));
            }
        };
        let name = format!(
            "{}.{}",
            &hash_bytes(&drawn.picture().bytes)[..20],
            drawn.picture().extension()
        );
        picture.path = format!("{CACHE}/screenshots/{name}").into();
        if let Drawn::Workbook(drawing) = drawn {
            // A range that fits one picture on one side may not on another, where fewer rows are hidden.
            if let Some(cells) = drawing.cells() {
                picture.range = cells.to_string();
            }
            picture.marks = marked(boxed, spec)
                .filter_map(|range| drawing.locate(range))
                .take(100)
                .collect();
            self.gaps.extend(
                drawing
                    .warnings
                    .iter()
                    .map(|warning| format!("{} {warning}", picture.caption)),
            );
        }
        self.bytes.push(drawn.picture().bytes.clone());
        self.pictures.push(picture);
    }
}

fn marked(places: &[Place], spec: PictureSpec) -> impl Iterator<Item = Range> {
    let spots = places.iter().filter_map(move |place| place.on(spec.side));
    spots
        .filter(move |spot| is_on_sheet(*spot, spec))
        .map(|spot| spot.range)
}

fn is_on_sheet(spot: Spot, spec: PictureSpec) -> bool {
    match spec.subject {
        Subject::Cells { sheet, .. } => (spot.file, spot.sheet) == (spec.file, sheet),
        Subject::Chart { .. } | Subject::Figure(_) => false,
    }
}

fn describe(
    case: &Case<'_>,
    PictureSpec { side, subject, .. }: PictureSpec,
    file: &File,
    group: usize,
) -> Picture {
    let (caption, sheet, range, detail) = match subject {
        Subject::Cells { sheet, tile } => (
            "sheet_picture",
            sheet_of(file, sheet),
            tile.range.to_string(),
            tile.to_string(),
        ),
        Subject::Chart { sheet, chart } => {
            let corner = sheet_of(file, sheet)
                .map(|sheet| sheet.charts[chart].anchor.from.cell.to_string())
                .unwrap_or_default();
            (
                "chart_picture",
                sheet_of(file, sheet),
                corner.clone(),
                corner,
            )
        }
        Subject::Figure(figure) => ("document_picture", None, String::new(), figure.to_string()),
    };
    let sheet = sheet.map(|sheet| sheet.name.clone()).unwrap_or_default();
    let caption = case.caption(
        caption,
        side,
        file,
        &[
            ("sheet", &quoted(&sheet)),
            ("range", &detail),
            ("figure", &detail),
        ],
    );
    Picture {
        side,
        file: file.name.clone(),
        sheet,
        range,
        caption,
        group,
        path: Default::default(),
        marks: Vec::new(),
    }
}

fn sheet_of(file: &File, index: usize) -> Option<&Sheet> {
    file.workbook()?.sheets.get(index)
}

impl<'a> Planner<'_, 'a> {
    fn view(&mut self, side: FileRole, file: usize, sheet: usize) -> Option<&SheetView<'a>> {
        let files = self.case.files(side);
        self.views
            .entry((side, file, sheet))
            .or_insert_with(|| SheetView::new(files.get(file)?.workbook()?, sheet))
            .as_ref()
    }

    fn plan(&mut self, rank: usize, group: Option<usize>, specs: Vec<PictureSpec>) -> usize {
        let group = group.unwrap_or(self.sets.len());
        self.sets.push(PictureSet { rank, group, specs });
        group
    }

    /// Whether a picture that is already planned holds all of a range.
    fn shows(&self, side: FileRole, spot: Spot) -> bool {
        self.sets
            .iter()
            .flat_map(|set| &set.specs)
            .any(|spec| match spec.subject {
                Subject::Cells { sheet, tile } => {
                    (spec.side, spec.file, sheet) == (side, spot.file, spot.sheet)
                        && tile.range.union(spot.range) == tile.range
                }
                _ => false,
            })
    }

    fn plan_places(&mut self, places: &[Place]) {
        let (mut count, mut unpictured) = (0, 0);
        for place in places {
            let sides = [FileRole::Reference, FileRole::Output]
                .into_iter()
                .filter_map(|side| Some((side, place.on(side)?)));
            let spots: Vec<(FileRole, Spot)> = sides
                .filter(|(side, spot)| self.has_cells(*side, *spot))
                .collect();
            let Some(&(side, first)) = spots.first() else {
                continue;
            };
            if self.shows(
                side,
                Spot {
                    range: first.range.start.into(),
                    ..first
                },
            ) {
                continue;
            }
            if count == MAX_PLACES {
                unpictured += 1;
                continue;
            }
            let Some(shared) = self
                .view(side, first.file, first.sheet)
                .map(|view| view.tile_around(first.range))
            else {
                continue;
            };
            let source = match place.on(FileRole::Source) {
                Some(spot) if count < PLACES_WITH_SOURCE => {
                    self.picture_of(FileRole::Source, spot, shared)
                }
                _ => None,
            };
            let specs = spots
                .into_iter()
                .filter_map(|(side, spot)| self.picture_of(side, spot, shared))
                .collect();
            let group = self.plan(10 * count, None, specs);
            if let Some(source) = source {
                self.plan(10 * count + 25, Some(group), vec![source]);
            }
            count += 1;
        }
        if unpictured > 0 {
            self.gaps.push(format!(
                "{unpictured} more places that differ or changed have no picture."
            ));
        }
    }

    fn has_cells(&self, side: FileRole, spot: Spot) -> bool {
        sheet_of(&self.case.files(side)[spot.file], spot.sheet)
            .is_some_and(|sheet| !sheet.is_chart_sheet)
    }

    fn picture_of(&mut self, side: FileRole, spot: Spot, shared: Tile) -> Option<PictureSpec> {
        // The same range on every side, unless the output has put these cells out of its reach.
        let is_within = shared.range.contains(spot.range.start);
        let tile = if is_within {
            shared
        } else {
            self.view(side, spot.file, spot.sheet)?
                .tile_around(spot.range)
        };
        Some(PictureSpec {
            side,
            file: spot.file,
            subject: Subject::Cells {
                sheet: spot.sheet,
                tile,
            },
        })
    }

    /// The charts that are not the source's, unless a picture of cells holds them whole.
    fn plan_charts(&mut self) {
        let known: HashSet<String> = charts_in(self.case.files(FileRole::Source))
            .iter()
            .map(PlacedChart::description)
            .collect();
        let mut by_number = BTreeMap::<usize, Vec<PictureSpec>>::new();
        for side in [FileRole::Reference, FileRole::Output] {
            let mut new = charts_in(self.case.files(side));
            new.retain(|chart| !known.contains(&chart.description()));
            for (number, placed) in new.into_iter().enumerate() {
                let PlacedChart {
                    file, sheet, index, ..
                } = placed;
                let range = self
                    .view(side, file, sheet)
                    .map(|view| view.cells_under(&placed.chart.anchor));
                if !range.is_some_and(|range| self.shows(side, Spot { file, sheet, range })) {
                    by_number.entry(number).or_default().push(PictureSpec {
                        side,
                        file,
                        subject: Subject::Chart {
                            sheet,
                            chart: index,
                        },
                    });
                }
            }
        }
        for (number, specs) in by_number.into_values().enumerate() {
            self.plan(10 * number + 4, None, specs);
        }
    }

    fn plan_documents(&mut self) {
        let mut by_rank = BTreeMap::<(usize, usize), Vec<PictureSpec>>::new();
        for side in [FileRole::Reference, FileRole::Output, FileRole::Source] {
            let documents = self
                .case
                .files(side)
                .iter()
                .enumerate()
                .filter_map(|(n, file)| Some((n, file, file.document()?)));
            for (nth, (file, content, document)) in documents.enumerate() {
                let figures = document.figures().unwrap_or_else(|error| {
                    self.gaps.push(format!(
                        "The pages of {side} file {} are missing: {error}",
                        quoted(&content.name)
                    ));
                    document.image_figures()
                });
                for (number, figure) in figures.into_iter().enumerate() {
                    // A source page that has text is in the prompt as text, and a Word page shows its own images.
                    let rank = match (side, figure) {
                        (FileRole::Source, Figure::Page { has_text: true, .. }) => 10 * number + 48,
                        (FileRole::Source, _) if document.kind() == Kind::Word => 10 * number + 108,
                        (FileRole::Source, _) => 10 * number + 8,
                        _ => 10 * number + 2,
                    };
                    by_rank.entry((rank, nth)).or_default().push(PictureSpec {
                        side,
                        file,
                        subject: Subject::Figure(figure),
                    });
                }
            }
        }
        for ((rank, _), specs) in by_rank {
            self.plan(rank, None, specs);
        }
    }
}

/// A chart, and where it is among a side's files.
struct PlacedChart<'a> {
    file: usize,
    sheet: usize,
    index: usize,
    workbook: &'a Workbook,
    chart: &'a Chart,
}

impl PlacedChart<'_> {
    fn description(&self) -> String {
        describe_chart(self.workbook, self.chart)
    }
}

fn charts_in(files: &[File]) -> Vec<PlacedChart<'_>> {
    let mut all = Vec::new();
    for (file, content) in files.iter().enumerate() {
        let Some(workbook) = content.workbook() else {
            continue;
        };
        for (sheet, content) in workbook.sheets.iter().enumerate() {
            for (index, chart) in content.charts.iter().enumerate() {
                all.push(PlacedChart {
                    file,
                    sheet,
                    index,
                    workbook,
                    chart,
                });
            }
        }
    }
    all
}
