//! Whether a workbook's owner writes the day before the month. A file does not say, and Excel asks the machine.

use crate::model::Workbook;

/// It takes both a number format such as `dd/mm/yyyy` and a text such as `25/06/2025`, and nothing to the contrary.
pub(super) fn is_day_first(workbook: &Workbook) -> bool {
    if !has_format(workbook, "dd/mm/y") || has_format(workbook, "mm/dd/y") {
        return false;
    }
    let cells = workbook.sheets.iter().flat_map(|sheet| sheet.cells());
    let typed = cells.filter(|cell| cell.formula.is_none());
    let mut has_day_first = false;
    for numbers in typed.filter_map(|cell| leading_date(cell.value.as_text()?)) {
        match numbers {
            (13..=31, 1..=12) => has_day_first = true,
            (1..=12, 13..=31) => return false,
            _ => {}
        }
    }
    has_day_first
}

fn has_format(workbook: &Workbook, pattern: &str) -> bool {
    let mut codes = workbook.styles.iter().map(|style| &style.number_format);
    codes.any(|code| {
        code.replace('\\', "")
            .to_ascii_lowercase()
            .contains(pattern)
    })
}

/// The first two numbers of a text that starts like `1/2/3`.
fn leading_date(text: &str) -> Option<(u8, u8)> {
    let mut parts = text.split('/');
    let numbers = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    parts
        .next()?
        .starts_with(char::is_numeric)
        .then_some(numbers)
}
