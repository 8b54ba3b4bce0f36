//! One row, and the request that is rebuilt from it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tieout_run::{Image, Message, Part, Request, Role, ToolCall, digest};

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub messages: Vec<Turn>,
    /// An image that the file names but does not hold has no bytes.
    pub images: Vec<Image>,
    /// JSON: the tool's schema.
    pub tools: String,
    /// JSON: the next actions.
    pub ground_truth: String,
    pub notes: Notes,
    /// Why the messages could not be read.
    pub damage: Option<String>,
}

/// What a dataset may say about a row beyond FinanceGym's four columns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub episode: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// JSON: the ground truth with its boxes and alternatives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Turn {
    pub role: Role,
    pub content: Vec<Content>,
    pub tool_calls: Vec<ToolCall>,
    pub tool_call_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Content {
    Text(String),
    /// A position in the row's images.
    Image(i64),
}

/// Why a column of messages or tools cannot be read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadColumn {
    #[error("bad JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("{0} is no list")]
    NoList(Value),
    #[error("{0} is no role")]
    Role(Value),
    #[error("{0:?} is no type of content")]
    ContentType(String),
    #[error("an image part has no image_index")]
    NoImageIndex,
}

/// Why a row cannot be put to a model.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unsendable {
    #[error("the messages cannot be read: {0}")]
    Damaged(String),
    #[error("the row has no messages")]
    NoMessages,
    #[error("image {0} has no bytes")]
    EmptyImage(i64),
    #[error("image index {index} is out of range: the row has {images} images")]
    NoSuchImage { index: i64, images: usize },
    #[error("the tools cannot be read: {0}")]
    Tools(BadColumn),
}

impl Turn {
    pub fn new(role: Role, content: Vec<Content>) -> Self {
        Self {
            role,
            content,
            tool_calls: Vec::new(),
            tool_call_id: None,
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.content.iter().filter_map(|part| {
            if let Content::Text(text) = part {
                Some(text.as_str())
            } else {
                None
            }
        })
    }

    pub(super) fn read_all(messages: Value) -> Result<Vec<Self>, BadColumn> {
        records(messages)?.into_iter().map(Self::read).collect()
    }

    fn read(mut message: Value) -> Result<Self, BadColumn> {
        let role = match message["role"].as_str().map(str::to_lowercase).as_deref() {
            Some("system" | "developer") => Role::System,
            Some("user") => Role::User,
            Some("assistant") => Role::Assistant,
            Some("tool") => Role::Tool,
            _ => return Err(BadColumn::Role(message["role"].take())),
        };
        let content = match message["content"].take() {
            Value::String(text) => vec![Content::Text(text)],
            parts => records(parts)?
                .iter()
                .filter_map(|part| Content::read(part).transpose())
                .collect::<Result<_, _>>()?,
        };
        Ok(Self {
            role,
            content,
            tool_calls: records(message["tool_calls"].take())?
                .iter()
                .map(ToolCall::from_json)
                .collect(),
            tool_call_id: message["tool_call_id"]
                .as_str()
                .filter(|id| !id.is_empty())
                .map(str::to_owned),
        })
    }
}

impl Content {
    fn read(part: &Value) -> Result<Option<Self>, BadColumn> {
        let index = part["image_index"]
            .as_i64()
            .or(part["image_index"].as_f64().map(|index| index as i64));
        match (part["type"].as_str(), part["text"].as_str()) {
            (Some("image"), _) => index
                .map(|index| Some(Self::Image(index)))
                .ok_or(BadColumn::NoImageIndex),
            (Some("text") | None, text) => Ok(text.map(|text| Self::Text(text.into()))),
            (Some(other), _) => Err(BadColumn::ContentType(other.into())),
        }
    }
}

/// A list of objects, which may be stored as JSON text or as one object of lists.
fn records(value: Value) -> Result<Vec<Value>, BadColumn> {
    match value {
        Value::Null => Ok(Vec::new()),
        Value::String(text) if text.trim().is_empty() => Ok(Vec::new()),
        Value::String(text) => records(serde_json::from_str(&text)?),
        Value::Array(items) => items.into_iter().try_fold(Vec::new(), |mut all, item| {
            all.extend(if item.is_object() {
                vec![item]
            } else {
                records(item)?
            });
            Ok(all)
        }),
        Value::Object(fields) => Ok(
            match fields
                .values()
                .map(|list| list.as_array().map(Vec::len))
                .collect::<Option<Vec<_>>>()
            {
                Some(lengths) => (0..lengths.into_iter().max().unwrap_or(0))
                    .map(|index| {
                        fields
                            .iter()
                            .map(|(name, list)| (name.clone(), list[index].clone()))
                            .collect()
                    })
                    .collect(),
                None => vec![fields.into()],
            },
        ),
        other => Err(BadColumn::NoList(other)),
    }
}

impl Row {
    /// The task: the first text of the first user message.
    pub fn task(&self) -> &str {
        let first = self.messages.iter().find(|turn| turn.role == Role::User);

        let Some(first) = first else {
            return "";
        };
        first
            .texts()
            .find(|text| !is_placeholder(text))
            .or_else(|| first.texts().next())
            .unwrap_or_default()
    }

    fn image_indexes(&self) -> impl DoubleEndedIterator<Item = i64> {
        let parts = self.messages.iter().flat_map(|turn| &turn.content);
        parts.filter_map(|part| {
            if let Content::Image(index) = part {
                Some(*index)
            } else {
                None
            }
        })
    }

    fn image(&self, index: i64) -> Result<&Image, Unsendable> {
        match usize::try_from(index)
            .ok()
            .and_then(|index| self.images.get(index))
        {
            Some(image) if image.bytes.is_empty() => Err(Unsendable::EmptyImage(index)),
            Some(image) => Ok(image),
            None => Err(Unsendable::NoSuchImage {
                index,
                images: self.images.len(),
            }),
        }
    }

    /// The screenshot on which the next action is taken.
    pub fn screenshot(&self) -> Option<&Image> {
        self.image(self.image_indexes().next_back()?).ok()
    }

    /// A hash of all that a model is shown, and the id, which also covers the answer.
    pub(crate) fn digests(&self) -> (String, String) {
        let images: Vec<String> = self.images.iter().map(Image::digest).collect();
        let prompt = digest(&json!([self.messages, images, self.tools]));
        let id = digest(&json!([prompt, self.ground_truth]))[..16].to_owned();
        (prompt, id)
    }

    /// Derived from the content, so it survives reordering and splitting.
    pub fn id(&self) -> String {
        self.digests().1
    }

    /// The request, with only the latest `most_screenshots` if that is given. Image bytes are shared, not copied.
    pub(crate) fn request(&self, most_screenshots: Option<usize>) -> Result<Request, Unsendable> {
        if let Some(damage) = &self.damage {
            return Err(Unsendable::Damaged(damage.clone()));
        } else if self.messages.is_empty() {
            return Err(Unsendable::NoMessages);
        }
        let mut surplus =
            most_screenshots.map_or(0, |most| self.image_indexes().count().saturating_sub(most));
        let mut messages = Vec::new();
        for turn in &self.messages {
            let mut parts = Vec::new();
            for content in &turn.content {
                parts.push(match content {
                    Content::Text(text) => Part::Text(text.clone()),
                    Content::Image(_) if surplus > 0 => {
                        surplus -= 1;
                        Part::Text(Self::LEFT_OUT.into())
                    }
                    Content::Image(index) => Part::Image(self.image(*index)?.clone()),
                });
            }
            messages.push(Message {
                role: turn.role,
                parts,
                tool_calls: turn.tool_calls.clone(),
                tool_call_id: turn.tool_call_id.clone(),
            });
        }
        Ok(Request {
            messages,
            tools: records(self.tools.as_str().into()).map_err(Unsendable::Tools)?,
            schema: None,
        })
    }

    /// Stands where an old screenshot was.
    pub const LEFT_OUT: &str = "(earlier screenshot left out)";
}

/// A screenshot may come before the task, and so may the text that later stands in for it.
fn is_placeholder(text: &str) -> bool {
    let bare = text.trim().to_lowercase();
    let gone = [
        "left out",
        "omitted",
        "removed",
        "collapsed",
        "dropped",
        "elided",
        "hidden",
        "not shown",
    ];
    let bracketed = bare.starts_with(['(', '[', '<']) && bare.ends_with([')', ']', '>']);
    bare.is_empty()
        || bare.len() < 80
            && (bare.contains("screenshot") || bare.contains("image"))
            && (bracketed || gone.iter().any(|word| bare.contains(word)))
}
