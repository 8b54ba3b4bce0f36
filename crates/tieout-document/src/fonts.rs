//! Fonts: embedded ones with the metrics of Office's, and the system's for other scripts.

use std::sync::{LazyLock, OnceLock};

use fontdb::{Database, Source};

/// A font file and the face's index in it.
#[derive(Clone, Copy)]
pub struct FontFile {
    pub bytes: &'static [u8],
    pub index: u32,
}

/// The embedded family with the metrics of the named one (or failing that its look), in the wanted style.
pub fn embedded(family: &str, bold: bool, italic: bool) -> FontFile {
    static FILES: LazyLock<Vec<(&str, &[u8])>> =
        LazyLock::new(oxml_layout::bundled_fonts::bundled_font_data);
    let family = family.to_lowercase();
    let is = |names: &[&str]| names.iter().any(|name| family.contains(name));
    let twin = if is(&["courier", "consol", "mono", "typewriter"]) {
        "Liberation Mono"
    } else if is(&[
        "calibri",
        "carlito",
        "aptos",
        "narrow",
        "candara",
        "corbel",
        "gill",
        "condensed",
    ]) {
        "Carlito"
    } else if is(&["cambria", "caladea"]) {
        "Caladea"
    } else if !is(&["sans"])
        && is(&[
            "times", "tms", "serif", "garamond", "georgia", "antiqua", "palatino", "roman",
        ])
    {
        "Liberation Serif"
    } else {
        "Liberation Sans"
    };
    // Each of these families comes as regular, bold, italic and bold italic, in that order.
    let style = usize::from(bold) + 2 * usize::from(italic);
    let file = FILES.iter().filter(|(name, _)| *name == twin).nth(style);
    FontFile {
        bytes: file.map_or(&[], |(_, bytes)| bytes),
        index: 0,
    }
}

struct SystemFace {
    source: Source,
    index: u32,
    bold: bool,
    file: OnceLock<Option<FontFile>>,
}

impl SystemFace {
    /// Maps the file for the rest of the process: pictures go on using the few fonts that they need.
    fn file(&self) -> Option<FontFile> {
        *self.file.get_or_init(|| {
            let Source::File(path) = &self.source else {
                return None;
            };
            let file = std::fs::File::open(path).ok()?;
            // SAFETY: installed fonts are not rewritten in place while programs run.
            let map = unsafe { memmap2::Mmap::map(&file) }.ok()?;
            Some(FontFile {
                bytes: &Box::leak(Box::new(map))[..],
                index: self.index,
            })
        })
    }
}

/// Upright system fonts, the broad and plain ones first, in an order that does not depend on the disk.
static SYSTEM: LazyLock<Vec<SystemFace>> = LazyLock::new(|| {
    const PREFERRED: [&str; 6] = [
        "NotoSansCJKsc",
        "MicrosoftYaHei",
        "PingFangSC",
        "DejaVuSans",
        "SegoeUISymbol",
        "NotoSans",
    ];
    let mut database = Database::new();
    database.load_system_fonts();
    let mut faces: Vec<_> = database
        .faces()
        .filter(|face| face.style == fontdb::Style::Normal)
        .collect();
    faces.sort_by_key(|face| {
        let name = &face.post_script_name;
        (
            PREFERRED
                .iter()
                .position(|preferred| name.starts_with(preferred))
                .unwrap_or(PREFERRED.len()),
            name.clone(),
        )
    });
    faces.into_iter().map(system_face).collect()
});

fn system_face(face: &fontdb::FaceInfo) -> SystemFace {
    SystemFace {
        source: face.source.clone(),
        index: face.index,
        bold: face.weight >= fontdb::Weight::SEMIBOLD,
        file: OnceLock::new(),
    }
}

/// A system font that can draw the character, of the wanted weight if there is one.
pub fn system_with(character: char, bold: bool) -> Option<FontFile> {
    let of_weight = |bold| SYSTEM.iter().filter(move |face| face.bold == bold);
    of_weight(bold)
        .chain(of_weight(!bold))
        .filter_map(SystemFace::file)
        .find(|file| draws(file, character))
}

fn draws(file: &FontFile, character: char) -> bool {
    ttf_parser::Face::parse(file.bytes, file.index).is_ok_and(|face| {
        // Bitmap emoji fonts have the character but no outline.
        face.glyph_index(character)
            .is_some_and(|glyph| face.glyph_bounding_box(glyph).is_some())
    })
}
