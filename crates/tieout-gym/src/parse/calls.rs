//! Calls in structured forms: native tool calls, JSON, and the two XML forms.

use serde_json::{Map, Value};

use super::literal::Literals;
use super::{Call, Parser, Repair, Unreadable, excerpt, vocabulary};

const LEAKED_TAGS: [&str; 6] = [
    "<arg_key>",
    "</arg_key>",
    "<arg_value>",
    "</arg_value>",
    "<tool_call>",
    "</tool_call>",
];
/// The arguments that the tool's schema declares as strings, which must stay as written.
const STRINGS: [&str; 7] = [
    "action", "text", "content", "message", "status", "answer", "url",
];

/// An object with one of these is a call, whatever else it has.
const CALL_FIELDS: [&str; 6] = [
    "action",
    "actions",
    "action_type",
    "arguments",
    "function",
    "tool_calls",
];

/// Whether a JSON value is a call or a list of calls, and not some other data in a reply.
pub(super) fn is_call(value: &Value) -> bool {
    if let Value::Array(items) = value {
        return items.iter().any(is_call);
    }
    let has_call_field = CALL_FIELDS.iter().any(|field| !value[field].is_null());
    let has_arguments = ["input", "args", "parameters"]
        .iter()
        .any(|field| value[field].is_object());
    let names_action = ["type", "name"]
        .iter()
        .any(|field| value[field].as_str().is_some_and(vocabulary::is_known));
    has_call_field || names_action || value["name"].is_string() && has_arguments
}

impl Parser {
    /// Reads the JSON value at the front of some text, and gives what follows it and whether it needed repair.
    pub(super) fn leading_json(text: &str) -> Option<(Value, &str, bool)> {
        let mut values = serde_json::Deserializer::from_str(text).into_iter();
        if let Some(Ok(value)) = values.next() {
            return Some((value, &text[values.byte_offset()..], false));
        }
        let mut literals = Literals { rest: text };
        Some((literals.value(0)?, literals.rest, true))
    }

    /// Reads text that should be one JSON value.
    pub(super) fn whole_json(&mut self, text: &str) -> Result<Value, Unreadable> {
        let cleaned = text
            .contains("<|\"|>")
            .then(|| text.replace("<|\"|>", "\""));
        let found = Self::leading_json(cleaned.as_deref().unwrap_or(text));
        let (value, rest, repaired) = found
            .filter(|(_, rest, _)| rest.chars().all(|c| c.is_whitespace() || "}])".contains(c)))
            .ok_or_else(|| format!("{} is not JSON", excerpt(text)))?;
        if repaired || cleaned.is_some() || !rest.trim().is_empty() {
            self.repair(Repair::Json);
        }
        Ok(value)
    }

    pub(super) fn add_native(&mut self, name: &str, arguments: &str) -> Result<(), Unreadable> {
        let (name, arguments) = match name.split_once(['(', '{']) {
            Some((bare, _)) if matches!(arguments.trim(), "" | "{}") => {
                self.repair(Repair::ToolName);
                (
                    bare,
                    name[bare.len()..]
                        .trim_start_matches('(')
                        .trim_end_matches(')'),
                )
            }
            _ => (name, arguments),
        };
        let arguments = if arguments.trim().is_empty() {
            Value::Null
        } else {
            self.whole_json(arguments)?
        };
        self.add_named(name, arguments)
    }

    pub(super) fn add_json(&mut self, value: Value) -> Result<(), Unreadable> {
        let mut fields = match value {
            Value::Array(items) => {
                return items.into_iter().try_for_each(|item| self.add_json(item));
            }
            Value::Object(fields) => fields,
            other => return Err(format!("{} is no call", excerpt(&other.to_string())).into()),
        };

        if let Some(calls) = take_first(
            &mut fields,
            &["tool_calls", "functionCall", "function_call"],
        ) {
            return self.add_json(calls);
        }
        if let Some(function) = take_first(&mut fields, &["function"]) {
            // The API's own shape, in which arguments are a string by right.
            let call = tieout_run::ToolCall::from_json(&function);
            return self.add_native(&call.name, &call.arguments);
        }
        match (
            take_first(&mut fields, &["name"]),
            take_first(&mut fields, &["arguments", "input", "args", "parameters"]),
        ) {
            (Some(Value::String(name)), Some(arguments)) => self.add_named(&name, arguments),
            (Some(Value::String(name)), None) => self.add_named(&name, fields.into()),
            (_, Some(Value::Object(arguments))) => {
                self.add_named("", fields.into_iter().chain(arguments).collect())
            }
            _ => self.add_named("", fields.into()),
        }
    }

    pub(super) fn add_named(&mut self, name: &str, arguments: Value) -> Result<(), Unreadable> {
        let mut fields = match arguments {
            Value::Object(fields) => fields,
            Value::Null => Map::new(),
            Value::Array(batch) => {
                return batch
                    .into_iter()
                    .try_for_each(|each| self.add_named(name, each));
            }
            Value::String(text) => {
                self.repair(Repair::EncodedArguments);
                let decoded = self.whole_json(&text)?;
                return self.add_named(name, decoded);
            }
            other => return Err(format!("{other} is no set of arguments").into()),
        };
        fields.retain(|_, value| !value.is_null());
        // OpenAI nests one action or a list of them.
        for field in ["actions", "action"] {
            if let Some(nested @ (Value::Object(_) | Value::Array(_))) = fields.get_mut(field) {
                return self.add_named(name, nested.take());
            }
        }
        let mut name = name.trim().to_owned();
        if has_leaked_tags(&name)
            || fields.iter().any(|(key, value)| {
                has_leaked_tags(key) || value.as_str().is_some_and(has_leaked_tags)
            })
        {
            self.repair(Repair::LeakedTags);
            name = without_tags(&name);
            fields = fields.into_iter().map(field_without_tags).collect();
        }
        self.calls.push(Call {
            name,
            arguments: fields,
            positional: Vec::new(),
        });
        Ok(())
    }

    /// Qwen's form, from just after `<function=`.
    pub(super) fn add_qwen_xml(&mut self, text: &str) -> Result<(), Unreadable> {
        let (name, body) = text.split_once('>').ok_or("a function tag is cut off")?;
        let mut arguments = Map::new();
        for parameter in self.up_to(body, "</function>").split("<parameter=").skip(1) {
            let (key, value) = parameter
                .split_once('>')
                .ok_or("a parameter tag is cut off")?;
            // One line break on each side is layout. A second one at the end is a typed Enter.
            let value = self.up_to(value, "</parameter>");
            let (value, line_break) = value
                .strip_prefix("\r\n")
                .map_or((value, "\n"), |value| (value, "\r\n"));
            let value = if line_break == "\n" {
                value.strip_prefix('\n').unwrap_or(value)
            } else {
                value
            };
            arguments.insert(
                key.trim().into(),
                typed(key.trim(), value.strip_suffix(line_break).unwrap_or(value)),
            );
        }
        self.add_named(name, arguments.into())
    }

    /// GLM's form, from just after `<tool_call>`. Its line breaks lie between the tags, never inside them.
    pub(super) fn add_glm_xml(&mut self, text: &str) -> Result<(), Unreadable> {
        let mut pieces = text.split("<arg_key>");
        let name = pieces.next().unwrap_or_default();
        let mut arguments = Map::new();
        for piece in pieces {
            let (key, value) = piece
                .split_once("<arg_value>")
                .ok_or("an argument has no value")?;
            let key = self.up_to(key, "</arg_key>").trim();
            arguments.insert(key.into(), typed(key, self.up_to(value, "</arg_value>")));
        }
        self.add_named(name, arguments.into())
    }

    pub(super) fn up_to<'a>(&mut self, text: &'a str, closing: &str) -> &'a str {
        text.split_once(closing).map_or_else(
            || {
                self.repair(Repair::Unclosed);
                text
            },
            |(inside, _)| inside,
        )
    }
}

/// XML values have no type of their own.
fn typed(key: &str, value: &str) -> Value {
    // Models fill in every tag of the schema, and leave those empty that the action has no use for.
    if !STRINGS.contains(&key) && (value.is_empty() || value == "None") {
        return Value::Null;
    }
    let decoded = (!STRINGS.contains(&key))
        .then(|| serde_json::from_str(value).ok())
        .flatten();
    decoded.unwrap_or_else(|| value.into())
}

/// Removes fields by these names until one has a value.
fn take_first(fields: &mut Map<String, Value>, names: &[&str]) -> Option<Value> {
    names
        .iter()
        .find_map(|name| fields.remove(*name).filter(|value| !value.is_null()))
}

fn has_leaked_tags(text: &str) -> bool {
    LEAKED_TAGS.iter().any(|tag| text.contains(tag))
}

fn without_tags(text: &str) -> String {
    LEAKED_TAGS
        .iter()
        .fold(text.to_owned(), |text, tag| text.replace(tag, ""))
}

fn field_without_tags((key, value): (String, Value)) -> (String, Value) {
    let value = match value {
        Value::String(text) => without_tags(&text).into(),
        other => other,
    };
    (without_tags(&key).trim().to_owned(), value)
}
