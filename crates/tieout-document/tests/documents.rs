use std::io::{Cursor, Write};

use flate2::{Compression, write::ZlibEncoder};
use image::{DynamicImage, ImageFormat, Rgb, RgbImage, RgbaImage};
use proptest::prelude::*;
use tieout_document::{Document, Error, Figure, Kind, decode_image, fonts};
use zip::write::SimpleFileOptions;

/// A one-page PDF with no cross-reference table, which readers rebuild.
fn pdf(page_keys: &str, stream_keys: &str, content: &[u8]) -> Vec<u8> {
    let head = format!(
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
         3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{page_keys}/Contents 4 0 R\
         /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n\
         4 0 obj<</Length {}{stream_keys}>>stream\n",
        content.len()
    );
    [
        head.as_bytes(),
        content,
        b"\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF",
    ]
    .concat()
}

/// Written column by column, as report writers often do.
const TABLE: &str = "BT/F 10 Tf 72 700 Td(Net sales)Tj 0 -14 Td(Cost)Tj 200 14 Td(1,250.00)Tj 0 -14 Td(\\(730.50\\))Tj ET";

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn archive(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        zip.start_file(
            *name,
            SimpleFileOptions::default().compression_level(Some(1)),
        )
        .unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn has_ink(document: &Document, figure: Figure) -> bool {
    decode_image(&document.draw(figure).unwrap().bytes)
        .unwrap()
        .into_luma8()
        .pixels()
        .any(|pixel| pixel[0] < 100)
}

#[test]
fn a_pdf_table_keeps_its_rows_whole() {
    let document = Document::open("a.PDF", pdf("", "", TABLE.as_bytes())).unwrap();
    assert_eq!(
        document.text(),
        "[Page 1]\nNet sales\t1,250.00\nCost\t(730.50)\n"
    );
    let page = document.figures().unwrap()[0];
    assert_eq!(document.draw(page).unwrap().width, 1275);
    assert!(has_ink(&document, page));
}

#[test]
fn a_rotated_table_reads_like_an_upright_one() {
    let sideways = format!("0 1 -1 0 792 0 cm {TABLE}");
    for bytes in [
        pdf("/Rotate 90", "", TABLE.as_bytes()),
        pdf("", "", sideways.as_bytes()),
    ] {
        assert!(
            Document::open("a.pdf", bytes)
                .unwrap()
                .text()
                .contains("Net sales\t1,250.00\nCost\t(730.50)")
        );
    }
}

#[test]
fn a_footnote_mark_stays_apart_from_its_number() {
    let content = b"BT/F 10 Tf 72 700 Td(125)Tj/F 6 Tf 4 Ts(2)Tj ET";
    assert_eq!(
        Document::open("a.pdf", pdf("", "", content))
            .unwrap()
            .text(),
        "[Page 1]\n125 2\n"
    );
}

#[test]
fn imitated_bold_is_read_once() {
    let content = b"BT/F 10 Tf 2 Tr 72 700 Td(1)Tj(2)Tj(5)Tj ET";
    assert_eq!(
        Document::open("a.pdf", pdf("", "", content))
            .unwrap()
            .text(),
        "[Page 1]\n125\n"
    );
}

#[test]
fn a_page_without_text_goes_as_a_picture() {
    let document = Document::open("scan.pdf", pdf("", "", b"100 100 200 200 re f")).unwrap();
    assert_eq!(document.text(), "");
    assert_eq!(
        document.figures().unwrap(),
        [Figure::Page {
            number: 1,
            has_text: false
        }]
    );
    assert!(document.warnings()[0].contains("no text"));
}

#[test]
fn a_huge_page_is_shrunk() {
    let document = Document::open(
        "a.pdf",
        pdf("/UserUnit 1/MediaBox[0 0 14400 14400]", "", b""),
    )
    .unwrap();
    assert!(document.draw(document.figures().unwrap()[0]).unwrap().width <= 2000);
}

#[test]
fn word_gives_tables_headers_images_and_pages() {
    let mut word = rdocx::Document::new();
    word.set_header("Confidential draft");
    word.set_footer("Finance team");
    word.add_paragraph("Quarterly results");
    let mut table = word.add_table(1, 2);
    table.cell(0, 0).unwrap().set_text("Revenue");
    table.cell(0, 1).unwrap().set_text("4,200");
    let logo = encoded(RgbImage::new(8, 8), ImageFormat::Png);
    word.add_picture(
        &logo,
        "logo.png",
        rdocx::Length::inches(1.0),
        rdocx::Length::inches(1.0),
    );
    let document = Document::open("memo.docx", word.to_bytes().unwrap()).unwrap();
    for expected in [
        "Confidential draft",
        "Finance team",
        "Quarterly results",
        "Revenue | 4,200",
    ] {
        assert!(
            document.text().contains(expected),
            "{expected} in {}",
            document.text()
        );
    }
    let figures = document.figures().unwrap();
    assert_eq!(
        figures,
        [
            Figure::Page {
                number: 1,
                has_text: true
            },
            Figure::Image { number: 1 }
        ]
    );
    assert!(has_ink(&document, figures[0]));
}

#[test]
fn markdown_asks_for_its_images_by_bare_name() {
    let text = "![a](../../secret/chart%201.png) ![b](C:\\x\\gone.png)\n\n`![c](code.png)`";
    let mut document = Document::open("a.md", text.into()).unwrap();
    let missing = document.link_images(|name| {
        (name == "chart 1.png").then(|| encoded(RgbImage::new(2, 2), ImageFormat::Png))
    });
    assert_eq!(missing, ["C:\\x\\gone.png"]);
    assert_eq!(document.figures().unwrap(), [Figure::Image { number: 1 }]);
}

#[test]
fn images_get_their_true_type_and_an_accepted_size() {
    let draw = |name, bytes| {
        Document::open(name, bytes)
            .unwrap()
            .draw(Figure::Image { number: 1 })
            .unwrap()
    };
    let jpeg = encoded(RgbImage::new(30, 20), ImageFormat::Jpeg);
    let misnamed = draw("photo.png", jpeg.clone());
    assert_eq!(
        (misnamed.media_type(), misnamed.bytes),
        ("image/jpeg", jpeg)
    );
    let wide = draw(
        "wide.tiff",
        encoded(RgbImage::new(4000, 100), ImageFormat::Tiff),
    );
    assert_eq!(
        (wide.media_type(), wide.width, wide.height),
        ("image/png", 2000, 50)
    );
    let clear = draw("clear.png", encoded(RgbaImage::new(4, 4), ImageFormat::Png));
    assert_eq!(
        *decode_image(&clear.bytes)
            .unwrap()
            .into_rgb8()
            .get_pixel(0, 0),
        Rgb([255; 3])
    );
}

#[test]
fn text_is_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{feff}Café\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in ["Café\n".into(), "\u{feff}Café\r\n".into(), utf16] {
        let document = Document::open("a.json", bytes).unwrap();
        assert_eq!((document.kind(), document.text()), (Kind::Text, "Café\n"));
    }
    assert_eq!(
        Document::open("a.txt", b"BMW sales".into()).unwrap().kind(),
        Kind::Text
    );
}

#[test]
fn broken_files_name_their_fault() {
    let error = |name, bytes: &[u8]| Document::open(name, bytes.into()).unwrap_err();
    assert_eq!(error("a.pdf", b""), Error::Empty);
    assert_eq!(
        error(
            "a.pdf",
            b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n"
        ),
        Error::LfsPointer
    );
    let png = encoded(RgbImage::new(50, 50), ImageFormat::Png);
    for (name, bytes) in [
        ("a.pdf", &b"Sorry."[..]),
        ("a.docx", b"Sorry."),
        ("a.png", &png[..60]),
    ] {
        assert!(matches!(error(name, bytes), Error::Broken { .. }), "{name}");
    }
    assert!(error("a.bin", b"\0\x01").is_ours());
}

#[test]
fn files_that_expand_past_the_limits_are_refused() {
    let deflate = |bytes: &[u8], times| {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
        (0..times).for_each(|_| encoder.write_all(bytes).unwrap());
        encoder.finish().unwrap()
    };
    let twice = deflate(&deflate(&[b' '; 1 << 20], 260), 1);
    let mut bitmap = encoded(RgbImage::new(1, 1), ImageFormat::Bmp);
    bitmap[18..26].copy_from_slice(&[30_000u32.to_le_bytes(), 30_000u32.to_le_bytes()].concat());
    let files = [
        (
            "a.pdf",
            pdf("", "/Filter[/FlateDecode/FlateDecode]", &twice),
        ),
        (
            "a.pdf",
            pdf("", "/Subtype/Image/Width 60000/Height 60000", b""),
        ),
        (
            "a.docx",
            archive(&[("word/document.xml", &vec![b' '; 50 << 20])]),
        ),
        ("a.bmp", bitmap),
    ];
    for (name, bytes) in files {
        assert!(
            matches!(Document::open(name, bytes), Err(Error::TooLarge(_))),
            "{name}"
        );
    }
}

#[test]
fn every_embedded_font_has_the_wanted_style() {
    for family in [
        "Calibri",
        "Arial",
        "Times New Roman",
        "Cambria",
        "Courier New",
    ] {
        for (bold, italic) in [(false, false), (true, false), (false, true), (true, true)] {
            let face =
                ttf_parser::Face::parse(fonts::embedded(family, bold, italic).bytes, 0).unwrap();
            assert_eq!(
                (face.is_bold(), face.is_italic()),
                (bold, italic),
                "{family}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_pdf_gives_pages_or_an_error(edits in prop::collection::vec((0..400usize, any::<u8>()), 1..6)) {
        let mut bytes = pdf("", "", TABLE.as_bytes());
        edits.into_iter().for_each(|(place, byte)| bytes[place] = byte);
        if let Ok(document) = Document::open("a.pdf", bytes) {
            prop_assert!(!document.figures().unwrap().is_empty());
        }
    }
}
