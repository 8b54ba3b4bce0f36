//! Chooses the pictures for a prompt, and draws only those that the budget will keep.

use std::collections::{BTreeMap, HashSet};

use tieout_compare::File;
use tieout_document::{Figure, Kind};
use tieout_render::{SheetView, describe_chart};
use tieout_workbook::{Range, Visibility};

use super::gallery::{Drawn, Gallery, Shot, Subject};
use super::places::{Place, Spot};
use super::{Case, quoted};
use crate::eval_set::{CACHE, Picture, Side, hash_bytes};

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
struct Wish {
    /// Lower is drawn first. Kinds take turns: the first place, the first page, the first chart, the second place.
    rank: usize,
    group: usize,
    shots: Vec<Shot>,
}

struct Planner<'c, 'a> {
    case: &'c Case<'a>,
    views: BTreeMap<(Side, usize, usize), Option<SheetView<'a>>>,
    wishes: Vec<Wish>,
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
        wishes: Vec::new(),
        gaps: Vec::new(),
    };
    planner.wish_for_places(places);
    planner.wish_for_charts();
    planner.wish_for_documents();
    let Planner {
        mut wishes, gaps, ..
    } = planner;
    wishes.sort_by_key(|wish| wish.rank);
    let mut all = Pictures {
        wanted: wishes.iter().map(|wish| wish.shots.len()).sum(),
        gaps,
        ..Pictures::default()
    };
    for Wish { group, shots, .. } in wishes {
        let is_full = all.bytes.iter().map(Vec::len).sum::<usize>() > MAX_BYTES;
        let room = if is_full {
            0
        } else {
            case.settings.limits.max_images - all.pictures.len()
        };
        // With room for one picture in all, half a pair is better than none.
        let count = if shots.len() <= room || all.pictures.is_empty() {
            room
        } else {
            0
        };
        for &shot in shots.iter().rev().take(count).rev() {
            all.add(case, shot, group, boxed, gallery);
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
        .files(Side::Source)
        .iter()
        .filter_map(File::workbook)
        .collect();
    for (file, content) in case.files(Side::Output).iter().enumerate() {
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
                    == (Side::Output, &content.name, &sheet.name)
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
                    Shot {
                        side: Side::Output,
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
        shot: Shot,
        group: usize,
        boxed: &[Place],
        gallery: &mut Gallery,
    ) {
        let file = &case.files(shot.side)[shot.file];
        let mut picture = describe(case, shot, file, group);
        let drawn = match gallery.draw(shot, file) {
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
            picture.marks = marked(boxed, shot)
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

fn marked(places: &[Place], shot: Shot) -> impl Iterator<Item = Range> {
    let spots = places.iter().filter_map(move |place| place.on(shot.side));
    let is_here = move |spot: &Spot| matches!(shot.subject, Subject::Cells { sheet, .. } if (spot.file, spot.sheet) == (shot.file, sheet));
    spots.filter(is_here).map(|spot| spot.range)
}

fn describe(
    case: &Case<'_>,
    Shot { side, subject, .. }: Shot,
    file: &File,
    group: usize,
) -> Picture {
    let sheet_of = |index: usize| {
        file.workbook()
            .and_then(|workbook| workbook.sheets.get(index))
    };
    let (caption, sheet, range, detail) = match subject {
        Subject::Cells { sheet, tile } => (
            "sheet_picture",
            sheet_of(sheet),
            tile.range.to_string(),
            tile.to_string(),
        ),
        Subject::Chart { sheet, chart } => {
            let corner = sheet_of(sheet)
                .map(|sheet| sheet.charts[chart].anchor.from.cell.to_string())
                .unwrap_or_default();
            ("chart_picture", sheet_of(sheet), corner.clone(), corner)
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

impl<'a> Planner<'_, 'a> {
    fn view(&mut self, side: Side, file: usize, sheet: usize) -> Option<&SheetView<'a>> {
        let files = self.case.files(side);
        self.views
            .entry((side, file, sheet))
            .or_insert_with(|| SheetView::new(files.get(file)?.workbook()?, sheet))
            .as_ref()
    }

    fn wish(&mut self, rank: usize, group: Option<usize>, shots: Vec<Shot>) -> usize {
        let group = group.unwrap_or(self.wishes.len());
        self.wishes.push(Wish { rank, group, shots });
        group
    }

    /// Whether a picture that is already wished for holds all of a range.
    fn shows(&self, side: Side, spot: Spot) -> bool {
        self.wishes
            .iter()
            .flat_map(|wish| &wish.shots)
            .any(|shot| match shot.subject {
                Subject::Cells { sheet, tile } => {
                    (shot.side, shot.file, sheet) == (side, spot.file, spot.sheet)
                        && tile.range.union(spot.range) == tile.range
                }
                _ => false,
            })
    }

    fn wish_for_places(&mut self, places: &[Place]) {
        let (mut count, mut unpictured) = (0, 0);
        for place in places {
            let has_cells = |(side, spot): &(Side, Spot)| {
                let workbook = self.case.files(*side)[spot.file].workbook();
                workbook
                    .and_then(|workbook| workbook.sheets.get(spot.sheet))
                    .is_some_and(|sheet| !sheet.is_chart_sheet)
            };
            let sides = [Side::Reference, Side::Output]
                .into_iter()
                .filter_map(|side| Some((side, place.on(side)?)));
            let spots: Vec<(Side, Spot)> = sides.filter(has_cells).collect();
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
            let mut shot = |(side, spot): (Side, Spot)| {
                // The same range on every side, unless the output has put these cells out of its reach.
                let is_within = shared.range.contains(spot.range.start);
                let tile = if is_within {
                    shared
                } else {
                    self.view(side, spot.file, spot.sheet)?
                        .tile_around(spot.range)
                };
                Some(Shot {
                    side,
                    file: spot.file,
                    subject: Subject::Cells {
                        sheet: spot.sheet,
                        tile,
                    },
                })
            };
            let source = place
                .on(Side::Source)
                .filter(|_| count < PLACES_WITH_SOURCE)
                .and_then(|spot| shot((Side::Source, spot)));
            let shots = spots.into_iter().filter_map(shot).collect();
            let group = self.wish(10 * count, None, shots);
            if let Some(source) = source {
                self.wish(10 * count + 25, Some(group), vec![source]);
            }
            count += 1;
        }
        if unpictured > 0 {
            self.gaps.push(format!(
                "{unpictured} more places that differ or changed have no picture."
            ));
        }
    }

    /// The charts that are not the source's, unless a picture of cells holds them whole.
    fn wish_for_charts(&mut self) {
        let charts = |side| {
            let workbooks = self
                .case
                .files(side)
                .iter()
                .enumerate()
                .filter_map(|(file, content)| Some((file, content.workbook()?)));
            workbooks.flat_map(|(file, workbook)| {
                let sheets = workbook.sheets.iter().enumerate();
                sheets.flat_map(move |(sheet, content)| {
                    content
                        .charts
                        .iter()
                        .enumerate()
                        .map(move |(n, chart)| (file, sheet, n, workbook, chart))
                })
            })
        };
        let known: HashSet<String> = charts(Side::Source)
            .map(|(.., workbook, chart)| describe_chart(workbook, chart))
            .collect();
        let new = [Side::Reference, Side::Output].map(|side| {
            let new = charts(side)
                .filter(|(.., workbook, chart)| !known.contains(&describe_chart(workbook, chart)));
            (side, new.collect::<Vec<_>>())
        });
        let mut by_number = BTreeMap::<usize, Vec<Shot>>::new();
        for (side, charts) in new {
            for (number, (file, sheet, chart, _, content)) in charts.into_iter().enumerate() {
                let range = self
                    .view(side, file, sheet)
                    .map(|view| view.cells_under(&content.anchor));
                if !range.is_some_and(|range| self.shows(side, Spot { file, sheet, range })) {
                    by_number.entry(number).or_default().push(Shot {
                        side,
                        file,
                        subject: Subject::Chart { sheet, chart },
                    });
                }
            }
        }
        for (number, shots) in by_number.into_values().enumerate() {
            self.wish(10 * number + 4, None, shots);
        }
    }

    fn wish_for_documents(&mut self) {
        let mut by_rank = BTreeMap::<(usize, usize), Vec<Shot>>::new();
        for side in [Side::Reference, Side::Output, Side::Source] {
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
                        (Side::Source, Figure::Page { has_text: true, .. }) => 10 * number + 48,
                        (Side::Source, _) if document.kind() == Kind::Word => 10 * number + 108,
                        (Side::Source, _) => 10 * number + 8,
                        _ => 10 * number + 2,
                    };
                    by_rank.entry((rank, nth)).or_default().push(Shot {
                        side,
                        file,
                        subject: Subject::Figure(figure),
                    });
                }
            }
        }
        for ((rank, _), shots) in by_rank {
            self.wish(rank, None, shots);
        }
    }
}
