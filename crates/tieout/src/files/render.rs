//! `tieout render`: pictures of a workbook's sheets or of a document's pages.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use rayon::prelude::*;
use tieout_render::{Album, Plate, Scope};
use tieout_workbook::Range;
use tracing::warn;

use crate::Ending;

/// Draw a workbook's sheets and charts, or a document's pages, as pictures
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tieout render budget.xlsx --out pictures --sheet Summary --range A1:H40"
)]
pub(crate) struct Args {
    /// A workbook, PDF, Word document, Markdown file or image
    file: PathBuf,
    /// The folder for the pictures
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Draw only this sheet, even if it is hidden [default: every visible sheet]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Draw only this range, of --sheet or else of the first visible sheet
    #[arg(long, value_name = "A1:H40", value_parser = parse_range)]
    range: Option<Range>,
    /// The most pictures that one sheet is cut into
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..))]
    max_tiles: u16,
}

fn parse_range(text: &str) -> Result<Range, &'static str> {
    Range::parse(text).ok_or("write it like A1:H40, A:G or 3:20")
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        let place = self.file.display();
        let bytes = fs::read(&self.file).with_context(|| format!("cannot read {place}"))?;
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let scope = Scope::new(self.sheet.as_deref(), self.range, self.max_tiles.into());
        let album = Album::open(&name, bytes, self.file.parent(), scope)
            .with_context(|| place.to_string())?;
        album.warnings.iter().for_each(|warning| warn!("{warning}"));
        let (lines, warnings): (Vec<_>, Vec<_>) = (0..album.count())
            .into_par_iter()
            .filter_map(|number| album.draw(number))
            .map(|plate| self.save(plate?))
            .collect::<anyhow::Result<_>>()?;
        for warning in BTreeSet::from_iter(warnings.into_iter().flatten()) {
            warn!("{warning}");
        }
        for line in lines.into_iter().flatten() {
            writeln!(io::stdout(), "{line}")?;
        }
        Ok(Ending::Done)
    }

    /// Returns the line that lists the picture, and the warnings about it.
    fn save(&self, plate: Plate) -> anyhow::Result<(Option<String>, Vec<String>)> {
        let Some(picture) = plate.picture else {
            return Ok((None, plate.warnings));
        };
        let path = self
            .out
            .join(format!("{}.{}", plate.stem, picture.extension()));
        tieout_run::files::replace(&path, &picture.bytes)?;
        Ok((
            Some(format!("{}\t{}", path.display(), plate.caption)),
            plate.warnings,
        ))
    }
}
