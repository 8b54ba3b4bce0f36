//! Keeping text from tasks, files and models as text.

/// A spreadsheet would run a cell that starts like a formula.
pub(crate) fn spreadsheet_text(text: &str) -> String {
    let risky =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if risky {
        format!("'{text}")
    } else {
        text.into()
    }
}

pub(super) fn markdown(text: &str) -> String {
    escaped(text, |c| match c {
        '<' => Some("&lt;".into()),
        '>' => Some("&gt;".into()),
        '&' => Some("&amp;".into()),
        _ => "\\`*_[]|#~$!".contains(c).then(|| format!("\\{c}")),
    })
}

pub(super) fn latex(text: &str) -> String {
    escaped(text, |c| match c {
        '\\' => Some("\\textbackslash{}".into()),
        '~' => Some("\\textasciitilde{}".into()),
        '^' => Some("\\textasciicircum{}".into()),
        '<' => Some("\\textless{}".into()),
        '>' => Some("\\textgreater{}".into()),
        '|' => Some("\\textbar{}".into()),
        // After a row's end, these would be read as its argument.
        '[' | ']' | '*' => Some(format!("{{{c}}}")),
        _ => "&%$#_{}".contains(c).then(|| format!("\\{c}")),
    })
}

fn escaped(text: &str, escape: impl Fn(char) -> Option<String>) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() {
                " ".into()
            } else {
                escape(c).unwrap_or_else(|| c.into())
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(markdown("a|b_c <i>\n[x](y)"), r"a\|b\_c &lt;i&gt; \[x\](y)");
        assert_eq!(
            latex(r"R&D_50% \input{x}"),
            r"R\&D\_50\% \textbackslash{}input\{x\}"
        );
        assert_eq!(
            ["=1+1", " @x", "gpt-5"].map(spreadsheet_text),
            ["'=1+1", "' @x", "gpt-5"]
        );
    }
}
