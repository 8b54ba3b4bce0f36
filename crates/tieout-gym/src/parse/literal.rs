//! Literals as Python writes them, which also covers JSON's common mistakes. They are data, and never evaluated.

use serde_json::{Map, Value};

const DEEPEST: usize = 32;

/// Reads from the front of `rest`, and leaves there what follows.
pub(super) struct Literals<'a> {
    pub(super) rest: &'a str,
}

impl<'a> Literals<'a> {
    pub(super) fn eat(&mut self, token: char) -> bool {
        self.rest
            .trim_start()
            .strip_prefix(token)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// A name, dots included.
    pub(super) fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text
            .find(|c: char| !c.is_ascii_alphanumeric() && !"_.+-".contains(c))
            .unwrap_or(text.len());
        let (word, rest) = text.split_at(end);
        self.rest = rest;
        word
    }

    /// The arguments of a call whose opening bracket has been read: by name, and by position.
    pub(super) fn arguments(&mut self) -> Option<(Map<String, Value>, Vec<Value>)> {
        let (mut named, mut positional) = (Map::new(), Vec::new());
        while !self.eat(')') {
            let start = self.rest;
            let name = self.word();
            if !name.is_empty() && self.eat('=') {
                named.insert(name.into(), self.value(0)?);
            } else {
                self.rest = start;
                positional.push(self.value(0)?);
            }
            if !self.eat(',') {
                return self.eat(')').then_some((named, positional));
            }
        }
        Some((named, positional))
    }

    /// UI-TARS's `content='Owner's equity')`, whose text runs to the end of the line with its quotes left bare.
    pub(super) fn unescaped_content(&mut self) -> Option<(Map<String, Value>, Vec<Value>)> {
        let line = self.rest.lines().next()?;
        let written = line.trim().strip_prefix("content=")?;
        let quote = written
            .chars()
            .next()
            .filter(|first| "'\"".contains(*first))?;
        let inside = written[1..].strip_suffix(')')?.strip_suffix(quote)?;
        // Quotes that were escaped and those that were not become alike.
        let escaped = format!("\\{quote}");
        let inside = inside
            .replace(&escaped, &written[..1])
            .replace(quote, &escaped);
        let text = Literals {
            rest: &format!("{quote}{inside}{quote}"),
        }
        .string()?;
        self.rest = &self.rest[line.len()..];
        Some((
            Map::from_iter([("content".into(), text.into())]),
            Vec::new(),
        ))
    }

    pub(super) fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > DEEPEST {
            return None;
        }
        if self.eat('{') {
            return self.object(depth);
        }
        for (open, close) in [('[', ']'), ('(', ')')] {
            if self.eat(open) {
                return self.list(close, depth);
            }
        }
        if let Some(text) = self.string() {
            return Some(text.into());
        }
        match self.word() {
            "true" | "True" => Some(true.into()),
            "false" | "False" => Some(false.into()),
            "null" | "None" => Some(Value::Null),
            word => word
                .parse::<i64>()
                .map(Value::from)
                .ok()
                .or_else(|| serde_json::Number::from_f64(word.parse().ok()?).map(Value::Number)),
        }
    }

    fn list(&mut self, close: char, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.value(depth + 1)?);
            // In `{"coordinate": [[312, 640]}`, the object's end closes the bracket too many.
            if matches!(items[..], [Value::Array(_)]) && self.rest.trim_start().starts_with('}') {
                break;
            }
            if !self.eat(',') {
                return self.eat(close).then_some(items.into());
            }
        }
        Some(items.into())
    }

    fn object(&mut self, depth: usize) -> Option<Value> {
        if depth < DEEPEST && self.eat('{') {
            let inner = self.object(depth + 1)?;
            return self.eat('}').then_some(inner);
        }
        let mut fields = Map::new();
        while !self.eat('}') {
            let name = self.string().unwrap_or_else(|| self.word().into());
            if name.is_empty() || !self.eat(':') {
                return None;
            }
            let mut value = self.value(depth + 1)?;
            // In `{"x": 312, 640}`, both numbers are packed into one field.
            let before = self.rest;
            match self
                .eat(',')
                .then(|| self.word().parse::<f64>().ok())
                .flatten()
            {
                Some(second) if value.is_number() => value = vec![value, second.into()].into(),
                _ => self.rest = before,
            }
            fields.insert(name, value);
            if !self.eat(',') {
                return self.eat('}').then_some(fields.into());
            }
        }
        Some(fields.into())
    }

    fn string(&mut self) -> Option<String> {
        let text = self.rest.trim_start();
        let (raw, text) = text
            .strip_prefix('r')
            .map_or((false, text), |text| (true, text));
        let quote = ["'''", "\"\"\"", "'", "\""]
            .into_iter()
            .find(|quote| text.starts_with(quote))?;
        let mut chars = text[quote.len()..].chars();
        let mut string = String::new();
        while !chars.as_str().starts_with(quote) {
            match chars.next()? {
                '\\' if !raw => match chars.next()? {
                    'n' => string.push('\n'),
                    't' => string.push('\t'),
                    'r' => string.push('\r'),
                    'u' => string.push(unicode_escape(&mut chars)?),
                    same @ ('\\' | '\'' | '"' | '/') => string.push(same),
                    other => string.extend(['\\', other]),
                },
                other => string.push(other),
            }
        }
        self.rest = &chars.as_str()[quote.len()..];
        Some(string)
    }
}

/// Four hex digits, or two such groups that form a surrogate pair.
fn unicode_escape(chars: &mut std::str::Chars) -> Option<char> {
    let text = chars.as_str();

    let found = char::decode_utf16(
        [Some(code_unit(text, 0)?), code_unit(text, 6)]
            .into_iter()
            .flatten(),
    )
    .next()?
    .ok()?;
    *chars = text
        .get(if found.len_utf16() == 1 { 4 } else { 10 }..)?
        .chars();
    Some(found)
}

fn code_unit(text: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(text.get(at..at + 4)?, 16).ok()
}
