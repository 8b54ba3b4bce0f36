//! Respells the calls that the engine gets wrong or declines, in terms of functions that it gets right.
//!
//! Each remedy has a test that fails without it; try removing them when the engine is upgraded.

use formualizer_parse::{TokenStream, TokenSubType, TokenType};

use crate::model::{Address, Area, ROWS, Range, Value, Workbook};

const FUNCTIONS: [&str; 7] = [
    "VLOOKUP(",
    "HLOOKUP(",
    "MATCH(",
    "ROW(",
    "COLUMN(",
    "FORMULATEXT(",
    "ISFORMULA(",
];
/// The engine nests each `+` one level deeper and stops at 256 levels.
const TERMS_IN_A_GROUP: usize = 100;
/// Some remedies repeat an argument, so nesting them multiplies the length.
const MAX_LENGTH: usize = 200_000;

pub(super) struct Remedies<'a> {
    pub workbook: &'a Workbook,
    pub sheet: usize,
    pub is_array: bool,
}

/// An open call, bracket or array.
#[derive(Default)]
struct Level {
    opening: String,
    /// Each with the separator after it.
    arguments: Vec<(String, String)>,
    current: String,
    /// Where in `current` its `+` and `-` operators are, or `None` once it has one of lower precedence.
    sums: Option<Vec<usize>>,
}

impl Remedies<'_> {
    pub(super) fn apply(&self, text: String) -> Option<String> {
        let upper = text.to_ascii_uppercase();
        if !FUNCTIONS.iter().any(|name| upper.contains(name))
            && text.matches(['+', '-']).count() < 2 * TERMS_IN_A_GROUP
        {
            return Some(text);
        }
        let source = format!("={text}");
        let Ok(tokens) = TokenStream::new(&source) else {
            return Some(text);
        };
        let open = |opening: &str| Level {
            opening: opening.into(),
            sums: Some(Vec::new()),
            ..Level::default()
        };
        let (mut outer, mut level) = (Vec::new(), open(""));
        for token in &tokens.spans {
            let text = source.get(token.start..token.end)?;
            match (token.token_type, token.subtype) {
                (_, TokenSubType::Open) => outer.push(std::mem::replace(&mut level, open(text))),
                (_, TokenSubType::Close) => {
                    let mut closed = std::mem::replace(&mut level, outer.pop()?);
                    closed.end_argument(text);
                    let in_array =
                        self.is_array || outer.iter().chain([&level]).any(Level::takes_arrays);
                    level.current += &self.call(&closed, in_array)?;
                    (level.current.len() < MAX_LENGTH).then_some(())?;
                }
                (TokenType::Sep, _) => level.end_argument(text),
                (kind, _) => {
                    match (kind, text) {
                        (TokenType::OpInfix, "+" | "-") => level
                            .sums
                            .iter_mut()
                            .for_each(|sums| sums.push(level.current.len())),
                        (TokenType::OpInfix, "*" | "/" | "^" | ":") => {}
                        (TokenType::OpInfix, _) => level.sums = None,
                        _ => {}
                    }
                    level.current += text;
                }
            }
        }
        level.end_argument("");
        self.call(&level, self.is_array)
    }

    fn call(&self, level: &Level, in_array: bool) -> Option<String> {
        // In `A1:INDEX(`, the range's start comes with the function.
        let (start, name) = level
            .opening
            .split_at(level.opening.rfind(':').map_or(0, |colon| colon + 1));
        let name = name.to_ascii_uppercase();
        let arguments: Vec<&str> = level
            .arguments
            .iter()
            .map(|(argument, _)| argument.trim())
            .collect();
        let remedied = match (name.trim_start_matches("_XLFN."), &arguments[..]) {
            ("VLOOKUP(", [key, table, line, mode @ ..]) if mode.len() < 2 => {
                self.lookup(key, table, line, mode.first().copied(), true)
            }
            ("HLOOKUP(", [key, table, line, mode @ ..]) if mode.len() < 2 => {
                self.lookup(key, table, line, mode.first().copied(), false)
            }
            // Its approximate MATCH takes blanks for 0, and the first of equal values where Excel takes the last.
            ("MATCH(", [key, list] | [key, list, "1" | "TRUE"]) => Some(format!(
                "IF(LOOKUP({key},{list})=0,MATCH(0,{list},0),XMATCH(LOOKUP({key},{list}),{list},0,-1))"
            )),
            // Inside INDEX, it gives only the first row of a range.
            ("ROW(", [range]) if in_array => self
                .range(range)
                .filter(|range| (2..ROWS).contains(&range.height()))
                .map(|range| format!("SEQUENCE({},1,{})", range.height(), range.start.row + 1)),
            ("COLUMN(", [range]) if in_array => self
                .range(range)
                .filter(|range| range.width() > 1)
                .map(|range| format!("SEQUENCE(1,{},{})", range.width(), range.start.col + 1)),
            // To the engine, formulas that it need not compute are constants.
            ("ISFORMULA(", [cell]) => {
                Some(Value::Bool(self.formula_in(cell)?.is_some()).to_string())
            }
            ("FORMULATEXT(", [cell]) => {
                Some(self.formula_in(cell)?.map_or("NA()".into(), |text| {
                    format!("\"{}\"", text.replace('"', "\"\""))
                }))
            }
            _ => None,
        };
        Some(match remedied {
            Some(remedied) => format!("{start}{remedied}"),
            None => level
                .arguments
                .iter()
                .fold(level.opening.clone(), |text, (argument, after)| {
                    text + argument + after
                }),
        })
    }

    /// Its VLOOKUP and HLOOKUP have the faults of its approximate MATCH, and even an exact one finds 0 in a blank.
    fn lookup(
        &self,
        key: &str,
        table: &str,
        line: &str,
        mode: Option<&str>,
        vertical: bool,
    ) -> Option<String> {
        // With several lines at once, as in `{2,3}`, INDEX would give only the first.
        if line.starts_with('{') || line.contains(':') || (self.is_array && line.contains('(')) {
            return None;
        }
        let slice = |line: &str| {
            let (prefix, cells) = table.split_at(table.rfind('!').map_or(0, |mark| mark + 1));
            let plain = Range::parse(cells)
                .filter(|_| !prefix.contains(['(', ':']))
                .zip(
                    line.parse::<u32>()
                        .ok()
                        .and_then(|line| line.checked_sub(1)),
                );
            match plain {
                Some((Range { start, end }, offset))
                    if vertical && offset <= end.col - start.col =>
                {
                    let column = Range::new(
                        Address::new(start.row, start.col + offset),
                        Address::new(end.row, start.col + offset),
                    );
                    format!("{prefix}{}", super::rewrite::absolute(column))
                }
                _ if vertical => format!("INDEX({table},0,{line})"),
                _ => format!("INDEX({table},{line},0)"),
            }
        };
        let exact = || match slice(line) {
            results if results.starts_with("INDEX(") && vertical => {
                format!("INDEX({table},MATCH({key},{},0),{line})", slice("1"))
            }
            results if results.starts_with("INDEX(") => {
                format!("INDEX({table},{line},MATCH({key},{},0))", slice("1"))
            }
            results => format!("INDEX({results},MATCH({key},{},0))", slice("1")),
        };
        let approximate = || format!("LOOKUP({key},{},{})", slice("1"), slice(line));
        // Unlike VLOOKUP, INDEX takes no array of keys.
        let takes_many_keys = key.starts_with('{') || key.contains(':');
        match mode.map(str::to_ascii_uppercase).as_deref() {
            None | Some("TRUE" | "1") => Some(approximate()),
            _ if takes_many_keys => None,
            Some("" | "FALSE" | "0") => Some(exact()),
            Some(_) => Some(format!("IF({},{},{})", mode?, approximate(), exact())),
        }
    }

    fn area(&self, text: &str) -> Option<Area> {
        let formula = self.workbook.parse_formula(text, Address::default());
        formula
            .is_plain_reference()
            .then(|| self.workbook.areas_of(text, self.sheet).pop())?
    }

    fn range(&self, text: &str) -> Option<Range> {
        self.area(text).map(|area| area.range)
    }

    /// The formula of a single cell, if it has one. `None` if the text is not a single cell.
    fn formula_in(&self, text: &str) -> Option<Option<String>> {
        let Area { sheet, range } = self.area(text).filter(|area| area.range.size() == 1)?;
        Some(
            self.workbook.sheets[sheet]
                .cell(range.start)
                .and_then(|cell| self.workbook.formula_text(cell)),
        )
    }
}

impl Level {
    fn takes_arrays(&self) -> bool {
        let name = self.opening.to_ascii_uppercase();
        matches!(
            name.trim_start_matches("_XLFN."),
            "SUMPRODUCT(" | "AGGREGATE(" | "LOOKUP(" | "MMULT("
        )
    }

    fn end_argument(&mut self, separator: &str) {
        let mut argument = std::mem::take(&mut self.current);
        let sums = self
            .sums
            .replace(Vec::new())
            .filter(|sums| sums.len() >= 2 * TERMS_IN_A_GROUP);
        if let Some(sums) = sums {
            // `a+b-c+d` becomes `(a+b)+(0-c+d)`.
            for at in sums
                .into_iter()
                .skip(TERMS_IN_A_GROUP)
                .step_by(TERMS_IN_A_GROUP)
                .rev()
            {
                argument.insert_str(at, ")+(0");
            }
            argument = format!("({argument})");
        }
        self.arguments.push((argument, separator.into()));
    }
}
