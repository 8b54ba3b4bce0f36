//! Text from a file, made fit to stand in a prompt or a message.

use crate::disk::hash_bytes;

/// Marks text as material under review. The code follows from the content, so the content cannot hold its own
/// closing line.
pub(crate) fn fenced(body: &str) -> String {
    let code = &hash_bytes(body.as_bytes())[..12];
    format!("<<<DATA {code}\n{body}\nDATA {code}>>>")
}

pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
