//! Reasoning that a server has left in a reply's text. A draft in it is no answer.

const TAGS: [(&str, &str); 9] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("<mm:think>", "</mm:think>"),
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
];

/// A reply's text, less its reasoning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spoken {
    pub text: String,
    /// The last thought, if it was opened and never closed.
    pub unclosed: Option<String>,
}

pub fn without_reasoning(text: &str) -> Spoken {
    let mut spoken = Spoken {
        text: text.to_owned(),
        unclosed: None,
    };
    for (open, close) in TAGS {
        let mut pieces = spoken.text.split(open);
        // Some chat templates write the opening tag themselves, so the reply holds only the closing one.
        let first = pieces.next().and_then(|piece| piece.rsplit(close).next());
        let mut kept = first.unwrap_or_default().to_owned();
        for piece in pieces {
            spoken.unclosed = match piece.rsplit_once(close) {
                Some((_, after)) => {
                    kept.push_str(after);
                    None
                }
                None => Some(piece.to_owned()),
            };
        }
        spoken.text = kept;
    }
    spoken
}
