//! What is put to a model. It has no place for the reference answer.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::digest::{digest, digest_bytes};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub messages: Vec<Message>,
    /// In the Chat Completions shape: `{"type": "function", "function": {...}}`.
    pub tools: Vec<Value>,
    /// Asks for JSON of this shape, where the provider can promise it.
    pub schema: Option<Schema>,
}

/// A JSON schema in the strict subset: every field required, and `additionalProperties` false.
#[derive(Clone, Debug)]
pub struct Schema {
    pub name: String,
    pub schema: Value,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
    pub tool_calls: Vec<ToolCall>,
    pub tool_call_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Debug)]
pub enum Part {
    Text(String),
    Image(Image),
}

impl Part {
    /// Stands for it in a request's hash.
    fn fingerprint(&self) -> Value {
        match self {
            Self::Text(text) => json!(text),
            Self::Image(image) => json!([image.media_type, image.digest()]),
        }
    }
}

/// An encoded picture, sent byte for byte. Clones share the bytes.
#[derive(Clone, Debug)]
pub struct Image {
    pub media_type: String,
    pub bytes: Bytes,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// JSON text, or whatever the model wrote in its place.
    pub arguments: String,
}

impl Request {
    /// A single user message.
    pub fn user(parts: Vec<Part>) -> Self {
        Self {
            messages: vec![Message::new(Role::User, parts)],
            ..Self::default()
        }
    }

    /// A hash of the whole request, images included.
    pub fn digest(&self) -> String {
        let messages: Vec<Value> = (self.messages.iter())
            .map(|m| {
                json!([
                    m.role,
                    m.parts.iter().map(Part::fingerprint).collect::<Value>(),
                    m.tool_calls,
                    m.tool_call_id
                ])
            })
            .collect();
        digest(&json!([
            messages,
            self.tools,
            self.schema.as_ref().map(|schema| &schema.schema)
        ]))
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = &Image> {
        self.messages
            .iter()
            .flat_map(|message| &message.parts)
            .filter_map(|part| match part {
                Part::Image(image) => Some(image),
                Part::Text(_) => None,
            })
    }
}

impl Message {
    pub fn new(role: Role, parts: Vec<Part>) -> Self {
        Self {
            role,
            parts,
            tool_calls: Vec::new(),
            tool_call_id: None,
        }
    }

    /// The text parts, a line apart.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Image(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

impl Image {
    /// Takes the media type from the first bytes.
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        let media_type = match imagesize::image_type(&bytes) {
            Ok(imagesize::ImageType::Png) => "image/png",
            Ok(imagesize::ImageType::Gif) => "image/gif",
            Ok(imagesize::ImageType::Webp) => "image/webp",
            _ => "image/jpeg",
        };
        Self {
            media_type: media_type.into(),
            bytes,
        }
    }

    /// Reads `data:TYPE;base64,DATA`, and keeps the type that it states.
    pub fn from_data_url(url: &str) -> Option<Self> {
        let (media_type, data) = url.strip_prefix("data:")?.split_once(";base64,")?;
        let bytes = base64_simd::forgiving_decode_to_vec(data.as_bytes()).ok()?;
        Some(Self {
            media_type: media_type.into(),
            bytes: bytes.into(),
        })
    }

    /// Width and height in pixels, from the header alone.
    pub fn size(&self) -> Option<(u32, u32)> {
        let size = imagesize::blob_size(&self.bytes).ok()?;
        Some((size.width.try_into().ok()?, size.height.try_into().ok()?))
            .filter(|&(w, h)| w > 0 && h > 0)
    }

    pub fn digest(&self) -> String {
        digest_bytes(&self.bytes)
    }
}

impl ToolCall {
    /// Reads `{"id", "function": {"name", "arguments"}}`, or the same fields unnested. Arguments may be an object.
    pub fn from_json(call: &Value) -> Self {
        let function = call
            .get("function")
            .filter(|function| function.is_object())
            .unwrap_or(call);
        let arguments = match function.get("arguments").or_else(|| function.get("input")) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Null) | None => "{}".into(),
            Some(other) => other.to_string(),
        };
        Self {
            id: text_of(call.get("call_id").unwrap_or(&call["id"])),
            name: text_of(&function["name"]),
            arguments,
        }
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
