//! `tieout render`.

use crate::finch_fixtures::sales;
use crate::support::Scratch;

#[test]
fn a_sheet_becomes_tiles_up_to_a_stated_cap() {
    let scratch = Scratch::new();
    scratch.write("sales.XLSX", sales(400, Some("=B#-C#")));
    let ran = scratch
        .run("render sales.XLSX --out all --max-tiles 2")
        .exits(0)
        .says("cap of 2 tiles");
    assert!(
        ran.stdout
            .lines()
            .nth(1)
            .unwrap()
            .ends_with("below header rows 1:1")
    );
    assert_eq!(scratch.path("all").read_dir().unwrap().count(), 2);
    scratch
        .run("render sales.XLSX --out part --sheet sales --range b2:d5")
        .exits(0);
    assert!(
        image::open(scratch.path("part/01_Sales_B2-D5.png"))
            .unwrap()
            .width()
            < 400
    );
}

#[test]
fn mistakes_name_their_cure() {
    let scratch = Scratch::new();
    scratch.write("sales.xlsx", sales(2, None));
    scratch.write("broken.pdf", "%PDF-1.4 and no more");
    scratch
        .run("render sales.xlsx --out x --sheet Costs")
        .exits(1)
        .says("its sheets are \"Sales\"");
    scratch
        .run("render sales.xlsx --out x --range top")
        .exits(2)
        .says("A1:H40");
    scratch
        .run("render broken.pdf --out x")
        .exits(1)
        .says("broken.pdf: not a readable PDF");
}
