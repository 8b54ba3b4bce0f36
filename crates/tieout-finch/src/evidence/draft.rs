//! Ranked evidence, and how it is cut to a budget and laid out as a prompt.
//!
//! A fitted draft is saved, so a prompt that a provider finds too long can be fitted again with no file opened.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tieout_run::{Image, Part};

use crate::eval_set::{Picture, Share};
use crate::quoting::fenced;
use crate::{Error, Limits};

/// A longer line is split, so that the budget can be filled in small steps.
const MAX_LINE_CHARS: usize = 1500;
/// The fence and the note on lines left out, which every section has room for.
const FRAME_CHARS: usize = 90;
/// Room for the list of what was left out.
const LEFT_OUT_CHARS: usize = 260;

/// Kinds of text, in the order of their claim on the budget and of their place in the prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Task,
    Disagreements,
    Answers,
    Files,
    Documents,
    Charts,
    Changes,
    Context,
    Sources,
}

impl Kind {
    const ALL: [Self; 9] = [
        Self::Task,
        Self::Disagreements,
        Self::Answers,
        Self::Files,
        Self::Documents,
        Self::Charts,
        Self::Changes,
        Self::Context,
        Self::Sources,
    ];

    /// The percentage of the budget that earlier kinds leave for this one, if it needs that much. Context has none.
    fn reserve(self) -> usize {
        match self {
            Self::Disagreements => 30,
            Self::Answers | Self::Documents => 15,
            Self::Files | Self::Charts => 4,
            Self::Task | Self::Changes | Self::Context | Self::Sources => 0,
        }
    }

    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Section {
    kind: Kind,
    heading: String,
    /// The most telling first. Each has its place in the section, by which those that are kept are ordered.
    lines: Vec<(u32, String)>,
    /// How many lines there are in all, those left out included.
    total: usize,
}

impl Section {
    /// Lines that matter in the order that they come. No more is taken than `room` could hold.
    pub(crate) fn new(
        kind: Kind,
        heading: String,
        lines: impl IntoIterator<Item = impl AsRef<str>>,
        room: usize,
    ) -> Self {
        let (mut section, mut used) = (
            Self {
                kind,
                heading,
                lines: Vec::new(),
                total: 0,
            },
            0,
        );
        for line in lines {
            for piece in pieces(line.as_ref()) {
                if used <= room {
                    used += chars(piece) + 1;
                    section.lines.push((section.total as u32, piece.to_owned()));
                }
                section.total += 1;
            }
        }
        section
    }

    /// Some of `total` lines, the most telling first, each with its place.
    pub(crate) fn ranked(
        kind: Kind,
        heading: String,
        lines: Vec<(u32, String)>,
        total: usize,
    ) -> Self {
        Self {
            kind,
            heading,
            total: total.max(lines.len()),
            lines,
        }
    }

    fn frame(&self) -> usize {
        chars(&self.heading) + FRAME_CHARS
    }

    fn need(&self) -> usize {
        self.frame()
            + self
                .lines
                .iter()
                .map(|(_, line)| chars(line) + 1)
                .sum::<usize>()
    }

    /// How many of the first lines fit.
    fn lines_within(&self, room: usize) -> usize {
        let mut used = self.frame();
        for (index, (_, line)) in self.lines.iter().enumerate() {
            used += chars(line) + 1;
            if used > room {
                return index;
            }
        }
        self.lines.len()
    }

    /// Keeps the lines that fit, and returns the room used.
    fn cut(&mut self, room: usize) -> usize {
        let kept = self.lines_within(room);
        // The start of one line says more than nothing.
        let spare = room.saturating_sub(self.frame() + 2);
        if kept == 0
            && spare >= 60
            && let Some((_, first)) = self.lines.first_mut()
        {
            *first = first.chars().take(spare).chain(['…']).collect();
            self.total += 1;
            self.lines.truncate(1);
        } else {
            self.lines.truncate(kept);
        }
        if self.lines.is_empty() {
            0
        } else {
            self.need()
        }
    }

    fn text(&self) -> String {
        let mut lines: Vec<&(u32, String)> = self.lines.iter().collect();
        lines.sort_by_key(|(place, _)| *place);
        let body = lines
            .iter()
            .map(|(_, line)| line.as_str())
            .collect::<Vec<_>>()
            .join("\n");
        let rest = match self.total - self.lines.len() {
            0 => String::new(),
            count => format!("\n({count} more lines are left out)"),
        };
        if self.kind == Kind::Task {
            return format!("{}\n{body}{rest}", self.heading);
        }
        format!("{}\n{}{rest}", self.heading, fenced(&body))
    }
}

fn chars(text: &str) -> usize {
    text.chars().count()
}

fn pieces(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let line = rest.take()?;
        let Some((limit, _)) = line.char_indices().nth(MAX_LINE_CHARS) else {
            return Some(line);
        };
        // At a space if there is one, so that no figure is cut in two.
        let end = line[..limit]
            .rfind([' ', '\t'])
            .filter(|end| *end > limit / 2)
            .unwrap_or(limit);
        rest = Some(&line[end..]);
        Some(&line[..end])
    })
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Draft {
    pub(crate) rubric: String,
    pub(crate) sections: Vec<Section>,
    /// The most telling first.
    pub(crate) pictures: Vec<Picture>,
    /// How many pictures there could have been.
    pub(crate) pictures_total: usize,
    /// A caption with `{shares}` still to be filled in.
    pub(crate) left_out: String,
    pub(crate) reply: String,
    pub(crate) limits: Limits,
}

impl Draft {
    /// The room for sections and captions.
    fn room(&self, limits: Limits) -> usize {
        let fixed =
            chars(&self.rubric) + chars(&self.reply) + chars(&self.left_out) + LEFT_OUT_CHARS;
        limits.max_text_chars.saturating_sub(fixed)
    }

    /// Cuts the evidence to the limits, the least telling first.
    pub(crate) fn fit(&mut self, limits: Limits) {
        self.limits = limits;
        self.sections.retain(|section| section.total > 0);
        self.sections.sort_by_key(|section| section.kind);
        let whole = self.room(limits);
        while self.pictures.len() > limits.max_images || self.caption_chars() > whole / 4 {
            self.pictures.pop();
        }
        let mut room = whole - self.caption_chars();
        let reserves = Kind::ALL.map(|kind| (whole * kind.reserve() / 100).min(self.need_of(kind)));
        for (rank, kind) in Kind::ALL.into_iter().enumerate() {
            let allowance = room.saturating_sub(reserves[rank + 1..].iter().sum());
            room -= share_out(
                self.sections
                    .iter_mut()
                    .filter(|section| section.kind == kind)
                    .collect(),
                allowance,
            );
        }
    }

    fn caption_chars(&self) -> usize {
        self.pictures
            .iter()
            .map(|picture| chars(&picture.caption))
            .sum()
    }

    /// The room that all sections of one kind would take.
    fn need_of(&self, kind: Kind) -> usize {
        self.sections
            .iter()
            .filter(|section| section.kind == kind && !section.lines.is_empty())
            .map(Section::need)
            .sum()
    }

    /// The same evidence in half the room, or `None` if hardly any would be left.
    pub(crate) fn halved(mut self) -> Option<Self> {
        let used: usize = self
            .sections
            .iter()
            .filter(|section| !section.lines.is_empty())
            .map(Section::need)
            .sum();
        if used < 1500 && self.pictures.is_empty() {
            return None;
        }
        let fixed = self.limits.max_text_chars - self.room(self.limits);
        let max_text_chars = (fixed + (used / 2).max(1400)).min(self.limits.max_text_chars);
        self.fit(Limits {
            max_text_chars,
            max_images: self.pictures.len() / 2,
        });
        Some(self)
    }

    pub(crate) fn shares(&self) -> Vec<Share> {
        let pictures = Share {
            kind: "pictures".into(),
            shown: self.pictures.len(),
            total: self.pictures_total,
        };
        Kind::ALL
            .map(|kind| self.share_of(kind))
            .into_iter()
            .chain([pictures])
            .filter(|share| share.total > 0)
            .collect()
    }

    fn share_of(&self, kind: Kind) -> Share {
        let sections = self.sections.iter().filter(|section| section.kind == kind);
        let (shown, total) = sections.fold((0, 0), |(shown, total), s| {
            (shown + s.lines.len(), total + s.total)
        });
        Share {
            kind: kind.name(),
            shown,
            total,
        }
    }

    /// The prompt. Its pictures are read from the task's folder.
    pub(crate) fn parts(&self, folder: &Path) -> Result<Vec<Part>, Error> {
        let mut parts = vec![Part::Text(self.rubric.clone())];
        parts.extend(
            self.sections
                .iter()
                .filter(|section| !section.lines.is_empty())
                .map(|s| Part::Text(s.text())),
        );
        for picture in &self.pictures {
            let path = picture
                .path_in(folder)
                .ok_or_else(|| Error::file(folder, "a picture lies outside it"))?;
            let image = Image::new(fs::read(&path).map_err(Error::io("read", &path))?);
            parts.extend([Part::Text(picture.caption.clone()), Part::Image(image)]);
        }
        let cut = self
            .shares()
            .into_iter()
            .filter(|share| share.shown < share.total);
        let cut: Vec<_> = cut
            .map(|share| {
                format!(
                    "{}: {} of {}",
                    share.kind,
                    share.total - share.shown,
                    share.total
                )
            })
            .collect();
        if !cut.is_empty() {
            let shares: String = cut.join("; ").chars().take(LEFT_OUT_CHARS).collect();
            parts.push(Part::Text(self.left_out.replacen("{shares}", &shares, 1)));
        }
        parts.push(Part::Text(self.reply.clone()));
        Ok(parts)
    }
}

pub(crate) fn describe_cut(limits: Limits, because: &str) -> String {
    format!(
        "Cut to {} characters and {} pictures, after: {because}",
        limits.max_text_chars, limits.max_images
    )
}

/// One time that a prompt was made smaller.
#[derive(Serialize, Deserialize)]
pub(crate) struct Cut {
    pub(crate) because: String,
    pub(crate) limits: Limits,
}

/// Gives sections of one kind equal room, and what the short ones leave to the long ones. Returns the room used.
fn share_out(mut sections: Vec<&mut Section>, allowance: usize) -> usize {
    // A few sections that say something are better than many that are only headings.
    let kept = sections.len().min((allowance / 500).max(2));
    sections
        .drain(kept..)
        .for_each(|section| section.lines.clear());
    sections.sort_by_cached_key(|section| section.need());
    let mut left = allowance;
    for (index, section) in sections.iter_mut().enumerate() {
        left -= section.cut(left / (kept - index));
    }
    allowance - left
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn text_of(draft: &Draft) -> String {
        let mut all = String::new();
        for part in draft.parts(Path::new("")).unwrap() {
            if let Part::Text(text) = part {
                all += &text;
            }
        }
        all
    }

    fn section(kind: Kind, lines: usize, width: usize) -> Section {
        Section::new(
            kind,
            format!("{kind:?}"),
            (0..lines).map(|n| format!("{kind:?} {n} {}", "é".repeat(width))),
            1 << 20,
        )
    }

    #[test]
    fn disagreements_crowd_out_context_but_not_the_answers() {
        let sections = [Kind::Context, Kind::Answers, Kind::Disagreements]
            .map(|kind| section(kind, 900, 40))
            .into();
        let mut draft = Draft {
            sections,
            left_out: "{shares}".into(),
            ..Draft::default()
        };
        draft.fit(Limits {
            max_text_chars: 10_000,
            max_images: 0,
        });
        let text = text_of(&draft);
        assert!(
            text.contains("Disagreements 100 ")
                && text.contains("Answers 0 ")
                && !text.contains("Context 0 ")
        );
        assert!(text.contains("context: 900 of 900"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 100,
            rng_seed: proptest::test_runner::RngSeed::Fixed(2),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_prompt_is_never_over_its_limit(
            sizes in prop::collection::vec((0..9usize, 0..40usize, 0..4000usize), 0..12),
            max_text_chars in 400..30_000usize,
        ) {
            let sections = sizes.iter().map(|&(kind, lines, width)| section(Kind::ALL[kind], lines, width)).collect();
            let mut draft = Draft { sections, left_out: "{shares}".into(), ..Draft::default() };
            draft.fit(Limits { max_text_chars, max_images: 0 });
            prop_assert!(chars(&text_of(&draft)) <= max_text_chars);
            let mut rounds = 0;
            while let Some(smaller) = draft.halved() {
                prop_assert!(chars(&text_of(&smaller)) <= smaller.limits.max_text_chars && rounds < 8);
                (draft, rounds) = (smaller, rounds + 1);
            }
        }
    }
}
