//! Arranges a page's words in lines, so that a table's row stays whole with a tab between its cells.

use super::words::{CELL_GAP, WORD_GAP, Word};

/// Baselines this near, as a share of the font size, are one line. It takes in footnote marks.
const SAME_LINE: f64 = 0.5;

pub(super) fn arrange(mut words: Vec<Word>) -> String {
    words.sort_by(|a, b| {
        a.turns
            .cmp(&b.turns)
            .then(a.baseline.total_cmp(&b.baseline))
    });
    let mut text = String::new();
    let mut rest = &mut words[..];
    while !rest.is_empty() {
        let (line, below) = rest.split_at_mut(line_length(rest));
        write_line(line, &mut text);
        rest = below;
    }
    // Glyphs with no known letters, and nothing else, are no text.
    if text.chars().all(|c| c == '\u{fffd}' || c.is_whitespace()) {
        String::new()
    } else {
        text
    }
}

fn line_length(words: &[Word]) -> usize {
    let mut anchor = &words[0];
    for (index, word) in words.iter().enumerate().skip(1) {
        // A huge watermark must not gather the rows around it into one line.
        let size = anchor
            .size
            .max(word.size)
            .min(1.6 * anchor.size.min(word.size));
        if word.turns != anchor.turns || word.baseline - anchor.baseline > SAME_LINE * size {
            return index;
        }
        if word.size > 1.2 * anchor.size {
            anchor = word;
        }
    }
    words.len()
}

fn write_line(line: &mut [Word], text: &mut String) {
    line.sort_by(|a, b| a.left.total_cmp(&b.left));
    let mut previous: Option<&Word> = None;
    for word in line.iter() {
        if let Some(previous) = previous {
            let size = previous.size.max(word.size);
            // Some programs make bold by printing a word twice.
            if word.text == previous.text && word.left - previous.left < 0.15 * size {
                continue;
            }
            let gap = (word.left - previous.right) / size;
            // A footnote mark must not become a digit of the number before it.
            let raised = (word.baseline - previous.baseline).abs() > 0.2 * size;
            if !(-0.5..CELL_GAP).contains(&gap) {
                text.push('\t');
            } else if gap >= WORD_GAP || raised {
                text.push(' ');
            }
        }
        text.push_str(&word.text);
        previous = Some(word);
    }
    text.push('\n');
}
