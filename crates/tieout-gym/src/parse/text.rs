//! Finding the calls in a reply's text, and leaving its reasoning alone.

use serde_json::Value;
use tieout_run::without_reasoning;

use super::calls::is_call;
use super::literal::Literals;
use super::{Call, Parser, Repair, Unreadable, excerpt, vocabulary};

/// Each failed try may read far ahead, so their number is bounded to keep the work in proportion to the text.
const MOST_FALSE_STARTS: usize = 200;

impl Parser {
    /// The most explicit form that the reply uses is the only one read.
    pub(super) fn find_in_text(&mut self, text: &str) -> Result<(), Unreadable> {
        let spoken = without_reasoning(text);
        let text = match spoken.unclosed.as_deref().and_then(closing_calls) {
            Some(calls) if spoken.text.trim().is_empty() => {
                self.repair(Repair::Unclosed);
                calls
            }
            _ => &spoken.text,
        };
        if text.contains("<tool_call>") {
            return text
                .split("<tool_call>")
                .skip(1)
                .try_for_each(|block| self.add_tagged(block));
        }
        if text.contains("<function=") {
            return text
                .split("<function=")
                .skip(1)
                .try_for_each(|function| self.add_qwen_xml(function));
        }
        let text = after_thought(text);
        for boxed in text.split("<|begin_of_box|>").skip(1) {
            let boxed = self.up_to(boxed, "<|end_of_box|>");
            self.scan(boxed)?;
        }
        if self.calls.is_empty() {
            self.scan(text)
        } else {
            Ok(())
        }
    }

    fn add_tagged(&mut self, block: &str) -> Result<(), Unreadable> {
        let (block, found) = (self.up_to(block, "</tool_call>"), self.calls.len());
        let start = block.trim_start();
        if start.starts_with("<function=") {
            block
                .split("<function=")
                .skip(1)
                .try_for_each(|function| self.add_qwen_xml(function))?;
        } else if start.starts_with(['{', '[']) {
            match self.whole_json(start) {
                Ok(value) => self.add_json(value)?,
                Err(_) => self.scan(start)?,
            }
        } else if block.contains("<arg_key>") || vocabulary::is_known(block.trim()) {
            self.add_glm_xml(block)?;
        } else {
            self.scan(block)?;
        }
        if self.calls.len() > found {
            Ok(())
        } else {
            Err(format!("{} is no call", excerpt(block)).into())
        }
    }

    /// Takes JSON calls wherever they stand, and function calls that begin a statement.
    fn scan(&mut self, text: &str) -> Result<(), Unreadable> {
        let (mut rest, mut begins_statement, mut false_starts) = (text, true, 0);
        while let Some(first) = rest.chars().next() {
            let mut next = &rest[first.len_utf8()..];
            if first == '{' || first == '[' {
                match self.add_leading_json(rest)? {
                    Some(after) => next = after,
                    None => false_starts += 1,
                }
            } else if first == '#' && begins_statement && !next.starts_with('#') {
                next = next.find('\n').map_or("", |end| &next[end..]);
            } else if first.is_ascii_alphabetic() {
                let mut literals = Literals { rest };
                let word = literals.word();
                let is_loop = matches!(word, "for" | "while") && begins_statement;
                if is_loop
                    && literals
                        .rest
                        .lines()
                        .next()
                        .is_some_and(|line| line.contains(':'))
                {
                    return Err("it holds a loop, and code is never run".into());
                }
                let is_label = ["action", "code"].contains(&word.to_lowercase().as_str())
                    && literals.rest.starts_with(':');
                let called = (begins_statement || word.starts_with("pyautogui."))
                    && self.add_function(word, &mut literals)?;
                (rest, begins_statement) =
                    (&literals.rest[usize::from(is_label)..], is_label || called);
                continue;
            }
            if false_starts > MOST_FALSE_STARTS {
                return Err("it holds too many stray brackets".into());
            }
            begins_statement =
                "\n;`>".contains(first) || begins_statement && !first.is_alphabetic();
            rest = next;
        }
        Ok(())
    }

    /// Gives what follows the JSON value, if one starts here.
    fn add_leading_json<'a>(&mut self, text: &'a str) -> Result<Option<&'a str>, Unreadable> {
        let Some((value, rest, repaired)) = Self::leading_json(text) else {
            // Reading on would take the whole calls out of a broken list for the whole answer.
            let opens_call = text[1..].trim_start().starts_with(['"', '\'', '{']);
            let broken = opens_call
                && ["action", "arguments", "\"type\""]
                    .iter()
                    .any(|word| text.contains(word));
            return if broken {
                Err(format!("{} is not JSON", excerpt(text)).into())
            } else {
                Ok(None)
            };
        };
        if is_call(&value) {
            self.repairs.extend(repaired.then_some(Repair::Json));
            self.add_json(value)?;
        }
        Ok(Some(rest))
    }

    /// Reads the arguments after `name`, if it is a function of a known vocabulary.
    fn add_function(&mut self, name: &str, literals: &mut Literals) -> Result<bool, Unreadable> {
        let (library, bare) = name.rsplit_once('.').unwrap_or(("", name));
        let is_tool = vocabulary::is_tool(name);
        if is_tool && literals.rest.starts_with('{') {
            self.repair(Repair::ToolName);
        }
        let known =
            is_tool || matches!(library, "pyautogui" | "computer") || vocabulary::is_known(bare);
        if !known || !literals.rest.starts_with('(') {
            return Ok(false);
        }
        literals.eat('(');
        let start = literals.rest;
        let read = literals.arguments().or_else(|| {
            literals.rest = start;
            self.repair(Repair::Json);
            literals.unescaped_content()
        });
        let (arguments, mut positional) =
            read.ok_or_else(|| format!("the arguments of {name} are not plain values"))?;
        if let [Value::Object(_)] = positional[..] {
            self.repair(Repair::ToolName);
            self.add_named(bare, positional.remove(0))?;
        } else {
            self.calls.push(Call {
                name: bare.into(),
                arguments,
                positional,
            });
        }
        Ok(true)
    }
}

/// The tagged calls with which a thought ends. Some models go straight from thinking to calling.
fn closing_calls(thought: &str) -> Option<&str> {
    let mut start = None;
    while let Some(before) = thought[..start.unwrap_or(thought.len())]
        .trim_end()
        .strip_suffix("</tool_call>")
    {
        start = Some(before.rfind("<tool_call>")?);
    }
    Some(&thought[start?..])
}

/// The part from `Code:` or else `Action:` on. What stands before such a heading, or under `Thought:`, is reasoning.
fn after_thought(text: &str) -> &str {
    match (
        heading(text, "Code:").or_else(|| heading(text, "Action:")),
        heading(text, "Thought:"),
    ) {
        (Some(start), _) => &text[start..],
        (None, Some(_)) => ["Action:", "```", "<|begin_of_box|>", "\n{", "\n["]
            .iter()
            .find_map(|mark| text.find(mark))
            .map_or("", |start| &text[start..]),
        (None, None) => text,
    }
}

/// Where a name first begins a line, after any marks of Markdown.
fn heading(text: &str, name: &str) -> Option<usize> {
    text.match_indices(name).map(|(at, _)| at).find(|at| {
        let before = text[..*at].trim_end_matches([' ', '#', '*']);
        before.is_empty() || before.ends_with('\n')
    })
}
