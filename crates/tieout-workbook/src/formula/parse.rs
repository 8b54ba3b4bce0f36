//! Builds a [`Formula`] from the tokens that `formualizer-parse` finds. Nothing here recurses, whatever the nesting.

use std::fmt::Write;

use formualizer_parse::parser::{ReferenceType, SpecialItem, TableRowSpecifier, TableSpecifier};
use formualizer_parse::{TokenStream, TokenSubType, TokenType};

use super::reference::{Coordinate, RelativeRange, Scope, TablePart};
use super::tree::{Kind, LazyTree, Token};
use super::{Formula, Reference, Role, Symbols, Target, Traits, prefixes};
use crate::model::{Address, COLUMNS, ROWS};

/// Stands for a reference in a skeleton.
pub(super) const REFERENCE_MARK: char = '\u{1}';

impl Formula {
    /// Reads a formula, with or without its `=`, as written in the cell `at`. Any text gives a formula: one that
    /// cannot be parsed is taken to read every cell.
    pub(crate) fn parse(text: &str, at: Address, role: Role, symbols: &Symbols) -> Self {
        let source = format!("={}", text.strip_prefix('=').unwrap_or(text));
        let mut parser = Parser::new(symbols, at);
        let tokens = TokenStream::new_best_effort(&source);
        let mut done = 1;
        for token in &tokens.spans {
            let (Some(gap), Some(text)) = (
                source.get(done..token.start),
                source.get(token.start..token.end),
            ) else {
                continue;
            };
            parser.gap(gap);
            parser.token(token.token_type, token.subtype, text);
            done = token.end;
        }
        parser.gap(&source[done..]);
        if tokens.has_errors() {
            parser.push(Kind::Unreadable, "", "");
        }
        parser.traits.reads_anywhere |= tokens.has_errors() || source.contains(REFERENCE_MARK);
        if parser.joins_references {
            parser
                .references
                .iter_mut()
                .for_each(|reference| reference.roams = true);
        }
        let Parser {
            text,
            skeleton,
            tokens,
            references,
            traits,
            ..
        } = parser;
        Self {
            text: text.into(),
            skeleton: skeleton.into(),
            tokens: tokens.into(),
            tree: LazyTree::default(),
            references: references.into(),
            traits,
            role,
        }
    }
}

struct Parser<'a> {
    symbols: &'a Symbols,
    at: Address,
    text: String,
    skeleton: String,
    tokens: Vec<Token>,
    references: Vec<Reference>,
    traits: Traits,
    calls: Vec<Call>,
    /// It uses `:` as an operator, as in `A1:INDEX(…)`, so it reads cells between those that it names.
    joins_references: bool,
}

/// An open function call, bracket or array.
#[derive(Default)]
struct Call {
    name: String,
    argument: usize,
    /// The reference that sets the size of a later argument.
    model: Option<u16>,
    is_array: bool,
}

impl<'a> Parser<'a> {
    fn new(symbols: &'a Symbols, at: Address) -> Self {
        Self {
            symbols,
            at,
            text: String::new(),
            skeleton: String::new(),
            tokens: Vec::new(),
            references: Vec::new(),
            traits: Traits::default(),
            calls: Vec::new(),
            joins_references: false,
        }
    }

    fn push(&mut self, kind: Kind, written: &str, canonical: &str) {
        self.text.push_str(written);
        self.skeleton.push_str(canonical);
        self.end_token(kind);
    }

    fn end_token(&mut self, kind: Kind) {
        let end = self.skeleton.len() as u32;
        self.tokens.push(Token { kind, end });
    }

    /// Text between tokens, which the library skipped.
    fn gap(&mut self, text: &str) {
        match text.trim() {
            "" => self.text.push_str(text),
            // A deleted reference keeps its sheet's name, which no longer means anything.
            sheet if sheet.ends_with('!') => self.text.push_str(text),
            skipped => self.push(Kind::Unreadable, text, skipped),
        }
    }

    fn token(&mut self, kind: TokenType, subtype: TokenSubType, text: &str) {
        match (kind, subtype) {
            (TokenType::Whitespace, _) => self.text.push_str(text),
            (TokenType::OpPrefix, _) if text == "+" => self.push(Kind::Prefix, text, ""),
            (TokenType::OpPrefix, _) => self.push(Kind::Prefix, text, text),
            (TokenType::Operand, TokenSubType::Range) => self.operand(text),
            (TokenType::Operand, TokenSubType::Number) => {
                self.text.push_str(text);
                let _ = write!(self.skeleton, "{:?}", text.parse().unwrap_or(f64::NAN));
                self.end_token(Kind::Number);
            }
            (TokenType::Operand, TokenSubType::Logical) => {
                self.push(Kind::Logical, text, &text.to_uppercase())
            }
            (TokenType::Operand, TokenSubType::Error) if text.ends_with("#REF!") => {
                self.push(Kind::Error, text, "#REF!")
            }
            (TokenType::Operand, TokenSubType::Error) => self.push(Kind::Error, text, text),
            (TokenType::Operand, TokenSubType::Text) => self.push(Kind::Text, text, text),
            (TokenType::Func, TokenSubType::Open) => {
                self.function(text.strip_suffix('(').unwrap_or(text))
            }
            (_, TokenSubType::Open) => {
                self.calls.push(Call {
                    is_array: kind == TokenType::Array,
                    ..Call::default()
                });
                self.push(Kind::Open, text, text);
            }
            (_, TokenSubType::Close) => {
                self.calls.pop();
                self.push(Kind::Close, text, text);
            }
            (TokenType::Sep | TokenType::OpInfix, _) if matches!(text, "," | ";") => {
                if let Some(call) = self.calls.last_mut() {
                    call.argument += 1;
                    self.traits.has_semicolons |= text == ";" && !call.is_array;
                }
                self.push(Kind::Separator, text, text);
            }
            (TokenType::OpInfix, _) => {
                self.joins_references |= text == ":";
                self.push(Kind::Infix, text, text);
            }
            (TokenType::OpPostfix, _) => self.push(Kind::Postfix, text, text),
            _ => self.push(Kind::Unreadable, text, text),
        }
    }

    fn function(&mut self, mut written: &str) {
        if let Some((start, function)) = written.rsplit_once(':') {
            self.operand(start);
            self.token(TokenType::OpInfix, TokenSubType::None, ":");
            written = function;
        }
        let upper = written.to_uppercase();
        let name = upper
            .trim_start_matches("_XLFN.")
            .trim_start_matches("_XLWS.");
        let traits = &mut self.traits;
        match name {
            "NOW" | "TODAY" | "RAND" | "RANDBETWEEN" | "RANDARRAY" | "INFO" => {
                traits.volatile = true
            }
            "CELL" => (traits.volatile, traits.positional) = (true, true),
            "INDIRECT" => traits.reads_anywhere = true,
            "ROW" | "COLUMN" | "FORMULATEXT" => traits.positional = true,
            "SHEET" | "SHEETS" => (traits.positional, traits.reads_anywhere) = (true, true),
            "SUBTOTAL" | "AGGREGATE" => traits.subtotal = true,
            _ => {}
        }
        let lower = written.to_lowercase();
        // A name can hold a LAMBDA. Old workbooks also name ranges `Rate` or `Year`, which is harmless here.
        if self.symbols.has_name(&lower) {
            self.reference("", Scope::OwnSheet, Target::Name(lower.into()));
        } else if prefixes::is_needed(&upper) {
            self.traits.lacks_prefix = true;
        }
        self.calls.push(Call {
            name: name.into(),
            ..Call::default()
        });
        self.push(Kind::Function, written, name);
        self.push(Kind::Open, "(", "(");
    }

    fn operand(&mut self, text: &str) {
        let (prefix, rest) = split_prefix(text);
        let scope = self.scope(prefix);
        if let Some(range) = self.range(rest) {
            return self.reference(prefix, scope, Target::Cells(range));
        }
        if rest.contains('[') {
            // The library wants a table's name, which a formula inside the table may leave out.
            let Ok(ReferenceType::Table(table)) = ReferenceType::from_string(&format!("_{rest}"))
            else {
                self.traits.reads_anywhere = true;
                return self.push(Kind::Unreadable, text, text);
            };
            let mut part = TablePart {
                table: table.name.chars().skip(1).collect(),
                ..TablePart::default()
            };
            table
                .specifier
                .iter()
                .for_each(|specifier| narrow(&mut part, specifier));
            return self.reference(text, scope, Target::Table(Box::new(part)));
        }
        let may_be_a_range = rest.contains(':') && text.matches(':').count() < 8;
        match text.split_once(':') {
            Some((first, last)) if may_be_a_range && !first.is_empty() && !last.is_empty() => {
                self.operand(first);
                self.token(TokenType::OpInfix, TokenSubType::None, ":");
                self.operand(last);
            }
            _ => self.reference(
                text,
                scope,
                Target::Name(rest.to_lowercase().trim_start_matches("_xlpm.").into()),
            ),
        }
    }

    fn scope(&self, prefix: &str) -> Scope {
        let name = prefix.strip_suffix('!').unwrap_or(prefix);
        let name = match name
            .strip_prefix('\'')
            .and_then(|name| name.strip_suffix('\''))
        {
            Some(quoted) => quoted.replace("''", "'"),
            None => name.into(),
        };
        let (first, last) = name.split_once(':').unwrap_or((&name, &name));
        // `[0]!Name` is how a file names itself.
        if name.is_empty() || name == "[0]" {
            Scope::OwnSheet
        } else if let (Some(first), Some(last)) =
            (self.symbols.sheet(first), self.symbols.sheet(last))
        {
            Scope::Sheets(first.min(last) as u32, first.max(last) as u32)
        } else if name.contains(['[', '|', '\\', '/']) {
            Scope::OtherFile
        } else {
            Scope::MissingSheet
        }
    }

    fn range(&self, text: &str) -> Option<RelativeRange> {
        let (rows, cols, single) = match ReferenceType::from_string(text).ok()? {
            ReferenceType::Cell {
                row,
                col,
                row_abs,
                col_abs,
                ..
            } => (
                ends(Some(row), Some(row), (row_abs, row_abs), self.at.row, ROWS),
                ends(
                    Some(col),
                    Some(col),
                    (col_abs, col_abs),
                    self.at.col,
                    COLUMNS,
                ),
                true,
            ),
            ReferenceType::Range {
                start_row,
                start_col,
                end_row,
                end_col,
                start_row_abs,
                start_col_abs,
                end_row_abs,
                end_col_abs,
                ..
            } if start_row.is_some() == end_row.is_some()
                && start_col.is_some() == end_col.is_some() =>
            {
                (
                    ends(
                        start_row,
                        end_row,
                        (start_row_abs, end_row_abs),
                        self.at.row,
                        ROWS,
                    ),
                    ends(
                        start_col,
                        end_col,
                        (start_col_abs, end_col_abs),
                        self.at.col,
                        COLUMNS,
                    ),
                    false,
                )
            }
            _ => return None,
        };
        // Past the grid's edge, what looks like an address is a name.
        let on_grid =
            rows != Some(None) && cols != Some(None) && (rows.is_some() || cols.is_some());
        on_grid.then_some(RelativeRange {
            rows: rows.flatten(),
            cols: cols.flatten(),
            single,
        })
    }

    /// Whether a reference here may be where OFFSET starts, also by way of INDEX or IF.
    fn is_starting_point(&self) -> bool {
        self.calls.iter().rev().take(64).any(|call| {
            matches!(
                (call.name.as_str(), call.argument),
                ("OFFSET", 0) | ("GETPIVOTDATA", 1)
            )
        })
    }

    fn reference(&mut self, written: &str, scope: Scope, target: Target) {
        let start = self.text.len() as u32;
        self.text.push_str(written);
        self.skeleton.push(REFERENCE_MARK);
        self.end_token(Kind::Reference);
        let end = self.text.len() as u32;
        let mut reference = Reference {
            start,
            end,
            scope,
            target,
            roams: false,
            sized_like: None,
        };
        reference.roams = self.is_starting_point();
        // A variable can stand for any other reference of the formula.
        self.joins_references |= reference.roams && written.starts_with("_xlpm.");
        if let Some(call) = self.calls.last_mut() {
            match (call.name.as_str(), call.argument) {
                ("SUMIF" | "AVERAGEIF", 0) | ("LOOKUP", 1) => {
                    call.model = u16::try_from(self.references.len()).ok()
                }
                ("SUMIF" | "AVERAGEIF" | "LOOKUP", 2) => reference.sized_like = call.model,
                _ => {}
            }
        }
        self.references.push(reference);
    }
}

/// `None` if an end is not given, and `Some(None)` if it lies off the grid.
fn ends(
    first: Option<u32>,
    last: Option<u32>,
    absolute: (bool, bool),
    origin: u32,
    limit: u32,
) -> Option<Option<(Coordinate, Coordinate)>> {
    let (first, last) = (first?, last?);
    Some(
        ((1..=limit).contains(&first) && (1..=limit).contains(&last)).then(|| {
            (
                Coordinate::new(first, absolute.0, origin),
                Coordinate::new(last, absolute.1, origin),
            )
        }),
    )
}

/// Splits `'My sheet'!A1` after its `!`. A table's column may have one too, inside brackets that close later.
fn split_prefix(text: &str) -> (&str, &str) {
    let is_outside = |index: &usize| {
        let before = &text[..*index];
        before.ends_with('\'') || before.matches('[').count() <= before.matches(']').count()
    };
    text.split_at(
        text.rmatch_indices('!')
            .map(|(index, _)| index)
            .find(is_outside)
            .map_or(0, |index| index + 1),
    )
}

fn narrow(part: &mut TablePart, specifier: &TableSpecifier) {
    use {SpecialItem as Item, TableRowSpecifier as Row, TableSpecifier as Spec};
    match specifier {
        Spec::All | Spec::SpecialItem(Item::All) | Spec::Row(Row::All) => {
            (part.headers, part.data, part.totals) = (true, true, true);
        }
        Spec::Data | Spec::SpecialItem(Item::Data) | Spec::Row(Row::Data | Row::Index(_)) => {
            part.data = true
        }
        Spec::Headers | Spec::SpecialItem(Item::Headers) | Spec::Row(Row::Headers) => {
            part.headers = true
        }
        Spec::Totals | Spec::SpecialItem(Item::Totals) | Spec::Row(Row::Totals) => {
            part.totals = true
        }
        Spec::SpecialItem(Item::ThisRow) | Spec::Row(Row::Current) => part.this_row = true,
        Spec::Column(name) => part.columns = Some((name.clone(), name.clone())),
        Spec::ColumnRange(first, last) => part.columns = Some((first.clone(), last.clone())),
        Spec::Combination(specifiers) => specifiers
            .iter()
            .for_each(|specifier| narrow(part, specifier)),
    }
}
