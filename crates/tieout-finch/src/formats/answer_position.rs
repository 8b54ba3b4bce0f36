//! SpreadsheetBench's `answer_position`, which people typed: quotes are misplaced or unpaired, and ranges cut short.

use tieout_key::key::Location;
use tieout_workbook::{Address, Range};

/// `None` if some part is no range. A range with no sheet lies on the reference's first.
pub(super) fn parse(written: &str) -> Option<Vec<Location>> {
    let text = written
        .replace('：', ":")
        .replace('！', "!")
        .replace('，', ",")
        .replace(['‘', '’'], "'");
    let (mut locations, mut pending) = (Vec::new(), String::new());
    // A comma may also be part of a sheet's name, so a piece is complete only once it ends in a range.
    for piece in text.split(',') {
        pending += piece;
        match location(&pending) {
            Some(found) => {
                locations.push(found);
                pending.clear();
            }
            None if pending.trim().is_empty() => pending.clear(),
            None => pending.push(','),
        }
    }
    (pending.is_empty() && !locations.is_empty()).then_some(locations)
}

fn location(text: &str) -> Option<Location> {
    let text = text.trim();
    let Some((sheets, cells)) = text.rsplit_once('!') else {
        let is_in_a_name = text.starts_with('\'') && !text.ends_with('\'');
        return if is_in_a_name {
            None
        } else {
            Some(Location::new(None, range(text)?))
        };
    };
    // The name is sometimes written twice.
    let name = sheets
        .rsplit('!')
        .map(|name| name.trim_matches('\''))
        .find(|name| !name.is_empty())?;
    Some(Location::new(Some(&name.replace("''", "'")), range(cells)?))
}

fn range(text: &str) -> Option<Range> {
    let text = text.replace(|c: char| c == '\'' || c.is_whitespace(), "");
    Range::parse(&text).or_else(|| {
        // `BD2:308` leaves out the column the second time.
        let (first, last) = text.split_once(':')?;
        let start = Address::parse(first)?;
        Some(Range::new(
            start,
            Address::new(Address::parse(&format!("A{last}"))?.row, start.col),
        ))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_is_read() {
        for (written, expected) in [
            ("B2", "B2"),
            ("S'!A1", "S!A1"),
            ("'S!'A1:B2'", "S!A1:B2"),
            ("'S!A1:F9'", "S!A1:F9"),
            ("'S'!'B7:C22", "S!B7:C22"),
            ("'S'!'S!A1:G16'", "S!A1:G16"),
            ("'a, b'!A5", "'a, b'!A5"),
            ("'Q1, Q2'!A5,B1", "'Q1, Q2'!A5 B1"),
            ("'CO's'!B4", "'CO''s'!B4"),
            ("S'!A:G,'T'!A:B", "S!A1:G1048576 T!A1:B1048576"),
            ("'S'!BD2:308", "S!BD2:BD308"),
            ("K4:k35", "K4:K35"),
            ("G4:G6, G11:G13", "G4:G6 G11:G13"),
            ("\u{a0}'S'!C2：C3", "S!C2:C3"),
            ("‘S’!C2", "S!C2"),
            ("'99250!A1:F9','99251!A1:F9'", "99250!A1:F9 99251!A1:F9"),
        ] {
            let locations: Vec<String> = super::parse(written)
                .unwrap()
                .iter()
                .map(ToString::to_string)
                .collect();
            assert_eq!(locations.join(" "), expected, "{written}");
        }
        assert!(super::parse("the third row").is_none() && super::parse("").is_none());
    }
}
