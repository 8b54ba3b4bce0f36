//! XML parts: a stream of events for the large ones, and small trees cut from it for everything else.
//!
//! Namespaces are ignored, so strict and transitional files read alike.

use std::borrow::Cow;
use std::io::{self, BufReader, Read};
use std::str::FromStr;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use crate::model::Range;
use crate::read::error::ReadError;

const MAX_DEPTH: usize = 100;
/// What the trees of one part may hold, so that a small archive cannot fill the memory.
const MAX_TREE_BYTES: usize = 300_000_000;
const MAX_EVENT_BYTES: usize = 16_000_000;

pub(super) struct Stream<'a> {
    reader: quick_xml::Reader<BufReader<Metered<'a>>>,
    tree_bytes: usize,
}

/// Fails when one tag or text goes on for too long.
struct Metered<'a> {
    source: Box<dyn Read + 'a>,
    since_event: usize,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.since_event > MAX_EVENT_BYTES {
            return Err(io::Error::other("one tag or text is longer than 16 MB"));
        }
        self.source
            .read(buffer)
            .inspect(|count| self.since_event += count)
    }
}

#[derive(Debug, Default)]
pub(super) struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub text: String,
    pub children: Vec<Element>,
}

impl<'a> Stream<'a> {
    pub(super) fn new(source: Box<dyn Read + 'a>) -> Self {
        let mut reader = quick_xml::Reader::from_reader(BufReader::with_capacity(
            1 << 15,
            Metered {
                source,
                since_event: 0,
            },
        ));
        reader.config_mut().check_end_names = false;
        Self {
            reader,
            tree_bytes: 0,
        }
    }

    #[inline]
    pub(super) fn next<'b>(&mut self, buffer: &'b mut Vec<u8>) -> Result<Event<'b>, ReadError> {
        buffer.clear();
        self.reader.get_mut().get_mut().since_event = 0;
        self.reader
            .read_event_into(buffer)
            .map_err(ReadError::broken)
    }

    /// Appends the text up to the end of the element that was just opened.
    pub(super) fn text(&mut self, buffer: &mut Vec<u8>, out: &mut String) -> Result<(), ReadError> {
        loop {
            match self.next(buffer)? {
                Event::End(_) => return Ok(()),
                Event::Eof => return Err(cut_off()),
                _ if out.len() > MAX_EVENT_BYTES => {
                    return Err(ReadError::broken("one text is longer than 16 MB"));
                }
                event => push_text(&event, out),
            }
        }
    }

    pub(super) fn root(mut self) -> Result<Element, ReadError> {
        let mut buffer = Vec::new();
        loop {
            match self.next(&mut buffer)? {
                Event::Start(start) => return self.element(&start),
                Event::Empty(start) => return Ok(Element::from(&start)),
                Event::Eof => return Err(cut_off()),
                _ => {}
            }
        }
    }

    /// Reads the element that was just opened, with all that is inside it.
    pub(super) fn element(&mut self, start: &BytesStart) -> Result<Element, ReadError> {
        let (mut buffer, mut parents, mut current) = (Vec::new(), Vec::new(), Element::from(start));
        loop {
            let event = self.next(&mut buffer)?;
            // A few bytes of markup cost many in a tree.
            self.tree_bytes += 4 * event.len() + size_of::<Element>();
            if self.tree_bytes > MAX_TREE_BYTES || parents.len() > MAX_DEPTH {
                return Err(ReadError::broken("it is too large or nests too deep"));
            }
            match event {
                Event::Start(start) => {
                    parents.push(std::mem::replace(&mut current, Element::from(&start)))
                }
                Event::Empty(start) => current.children.push(Element::from(&start)),
                Event::End(_) => match parents.pop() {
                    Some(parent) => {
                        let child = std::mem::replace(&mut current, parent);
                        current.children.push(child);
                    }
                    None => return Ok(current),
                },
                Event::Eof => return Err(cut_off()),
                event => push_text(&event, &mut current.text),
            }
        }
    }
}

pub(super) fn cut_off() -> ReadError {
    ReadError::broken("it ends too early")
}

fn push_text(event: &Event, out: &mut String) {
    match event {
        Event::Text(text) => out.push_str(&text.xml10_content()),
        Event::CData(text) => out.push_str(&text.xml10_content()),
        Event::GeneralRef(entity) => match entity.resolve_char_ref() {
            Ok(Some(character)) => out.push(character),
            _ => out
                .push_str(quick_xml::escape::resolve_predefined_entity(entity).unwrap_or_default()),
        },
        _ => {}
    }
}

/// Undoes the `_x000D_` form in which files write characters that XML cannot hold.
pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains("_x") {
        return text.into();
    }
    let (mut out, mut rest) = (String::new(), text);
    while let Some(start) = rest.find("_x") {
        let code = rest
            .get(start + 2..start + 7)
            .and_then(|code| code.strip_suffix('_'));
        let character = code
            .and_then(|hex| u32::from_str_radix(hex, 16).ok())
            .and_then(char::from_u32);
        out.push_str(&rest[..start]);
        out.push(character.unwrap_or('_'));
        rest = &rest[start + if character.is_some() { 7 } else { 1 }..];
    }
    (out + rest).into()
}

impl From<&BytesStart<'_>> for Element {
    fn from(start: &BytesStart) -> Self {
        let mut attributes = start.attributes();
        let attributes = attributes.with_checks(false).flatten().map(|attribute| {
            let value = attribute
                .normalized_value(XmlVersion::Explicit1_0)
                .unwrap_or_default();
            (
                attribute.key.local_name().as_ref().to_owned(),
                value.into_owned(),
            )
        });
        Self {
            name: start.local_name().as_ref().to_owned(),
            attributes: attributes.collect(),
            ..Self::default()
        }
    }
}

impl Element {
    pub(super) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    /// An attribute, or the empty string.
    pub(super) fn text_of(&self, name: &str) -> &str {
        self.attribute(name).unwrap_or_default()
    }

    pub(super) fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.attribute(name)?.trim().parse().ok()
    }

    pub(super) fn flag(&self, name: &str) -> Option<bool> {
        self.attribute(name).map(is_true)
    }

    pub(super) fn is_set(&self, name: &str) -> bool {
        self.flag(name) == Some(true)
    }

    pub(super) fn range(&self, name: &str) -> Option<Range> {
        Range::parse(self.attribute(name)?)
    }

    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    pub(super) fn children_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The children of a child, as with `fonts` and its `font`s.
    pub(super) fn list(&self, name: &str) -> &[Self] {
        self.child(name).map_or(&[], |list| &list.children)
    }

    /// The `val` of a child, which is how charts and fonts write most settings.
    pub(super) fn setting(&self, name: &str) -> Option<&str> {
        self.child(name)?.attribute("val")
    }

    /// A child that means "on" unless its `val` says otherwise.
    pub(super) fn switch(&self, name: &str) -> Option<bool> {
        self.child(name)
            .map(|child| child.flag("val").unwrap_or(true))
    }

    /// The elements of this name at any depth, in document order, but not those inside one another.
    pub(super) fn descendants<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        let mut stack: Vec<&Self> = self.children.iter().rev().collect();
        std::iter::from_fn(move || {
            loop {
                let element = stack.pop()?;
                if element.name == name {
                    return Some(element);
                }
                stack.extend(element.children.iter().rev());
            }
        })
    }

    pub(super) fn find<'a>(&'a self, name: &'a str) -> Option<&'a Self> {
        self.descendants(name).next()
    }

    /// The text of all runs inside.
    pub(super) fn run_text(&self) -> String {
        unescaped(
            &self
                .descendants("t")
                .map(|run| run.text.as_str())
                .collect::<String>(),
        )
        .into_owned()
    }
}

pub(super) fn is_true(flag: &str) -> bool {
    matches!(flag, "1" | "true" | "True")
}
