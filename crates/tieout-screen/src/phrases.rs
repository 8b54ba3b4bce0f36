//! Words that are read together: a label, with its icon or checkbox.

use crate::area::{Area, Pixel};
use crate::lines;
use crate::scene::Scene;
use crate::words::{self, Word};

/// Words whose colours differ by more are not the same link.
const OTHER_TINT: i32 = 14;

#[derive(Clone, Debug)]
pub(crate) struct Phrase {
    pub(crate) area: Area,
    words: Vec<Word>,
}

impl Phrase {
    pub(crate) fn is_text(&self) -> bool {
        self.words.iter().any(Word::is_text)
    }

    pub(crate) fn is_speck(&self) -> bool {
        words::is_speck(self.area)
    }

    /// Whether letters that touch have joined two lines of text.
    pub(crate) fn is_tangled(&self) -> bool {
        let texts = self.words.iter().filter(|word| word.is_text());
        let mut pairs = texts.clone().zip(texts.skip(1));
        pairs.any(|(word, next)| !word.area.is_level_with(next.area))
    }

    /// The height of its letters, by which all distances round it are measured.
    pub(crate) fn size(&self) -> i32 {
        let texts = self.words.iter().filter(|word| word.is_text());
        let tallest = texts.map(|word| word.area.height()).max();
        tallest.unwrap_or(self.area.height()).max(7)
    }

    /// Whether it has both warm and cold colours after its first icon, as icons that stand close together do.
    pub(crate) fn is_motley(&self, scene: &Scene) -> bool {
        let (size, [paper, _]) = (self.size(), self.paper_tint(scene));
        let starts = (self.area.left + 2 * size..self.area.right).step_by(size as usize / 2);
        let blues: Vec<i32> = starts
            .map(|left| Area {
                left,
                right: (left + size / 2).min(self.area.right),
                ..self.area
            })
            .map(|part| scene.tint(part)[0] - paper)
            .collect();
        blues.iter().any(|blue| *blue > OTHER_TINT) && blues.iter().any(|blue| *blue < -OTHER_TINT)
    }

    fn paper_tint(&self, scene: &Scene) -> [i32; 2] {
        scene.tint(Area {
            top: self.area.top - 3,
            bottom: self.area.top - 2,
            ..self.area
        })
    }

    /// The coloured words at a point, if the sentence round them has another colour.
    pub(crate) fn link_at(&self, scene: &Scene, point: Pixel) -> Option<Area> {
        let tints: Vec<[i32; 2]> = self
            .words
            .iter()
            .map(|word| scene.tint(word.area))
            .collect();
        let own = (0..self.words.len())
            .filter(|index| !self.words[*index].is_speck())
            .min_by_key(|index| self.words[*index].area.gap_across(Area::of(point)))?;
        let differs = |index: &usize| {
            let word = &self.words[*index];
            !word.is_speck() && distance(tints[*index], tints[own]) > OTHER_TINT
        };
        let first = (0..own).rfind(differs).map_or(0, |index| index + 1);
        let end = (own..self.words.len()).find(differs);
        let end = end.unwrap_or(self.words.len());
        let (link, rest) = (
            &self.words[first..end],
            [&self.words[..first], &self.words[end..]],
        );
        let is_link = distance(tints[own], self.paper_tint(scene)) > OTHER_TINT
            && link.iter().any(Word::is_text)
            && rest.concat().iter().any(Word::is_text);
        if !is_link {
            return None;
        }
        link.iter().map(|word| word.area).reduce(Area::joined)
    }
}

fn distance(one: [i32; 2], other: [i32; 2]) -> i32 {
    (one[0] - other[0]).abs().max((one[1] - other[1]).abs())
}

/// The phrases that lie in an area, from left to right.
pub(crate) fn within(scene: &Scene, area: Area) -> Vec<Phrase> {
    let words = words::within(scene, area);
    let mut phrases: Vec<Phrase> = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let earlier = phrases
            .iter_mut()
            .filter(|phrase| phrase.area.is_level_with(word.area))
            .max_by_key(|phrase| phrase.area.right);
        match earlier {
            Some(phrase) if goes_on(scene, phrase, word, &words[index + 1..]) => {
                phrase.area = phrase.area.joined(word.area);
                phrase.words.push(*word);
            }
            _ => phrases.push(Phrase {
                area: word.area,
                words: vec![*word],
            }),
        }
    }
    phrases
}

fn goes_on(scene: &Scene, phrase: &Phrase, word: &Word, later: &[Word]) -> bool {
    let gap = word.area.left - phrase.area.right;
    let (own, other) = (phrase.size(), word.area.height());
    let size = own.max(other);
    if gap > 2 * size || !word.is_speck() && size > 3 * own.min(other) {
        return false;
    }
    // The stem of a tall letter is no wall.
    let both = phrase.area.joined(word.area);
    let is_walled = lines::between(&scene.vertical, phrase.area.right + 1, word.area.left - 1)
        .iter()
        .any(|line| line.from < both.top - 2 && line.to > both.bottom + 2);
    if is_walled {
        return false;
    }
    if word.is_icon() && !phrase.is_text() {
        // The icons of a toolbar stand nearly as close as short words do.
        return size < 13 && 3 * gap <= size;
    }
    if word.is_icon() {
        // A checkbox belongs to the label after it.
        let next = later.iter().find(|next| next.area.is_level_with(word.area));
        let is_nearer = next.is_none_or(|next| next.area.left - word.area.right > gap + 1);
        return 2 * gap <= own && other <= own || 10 * gap <= 7 * size && is_nearer;
    }
    if word.is_text() && !phrase.is_text() && !phrase.is_speck() {
        let is_label = word.area.width() >= 2 * other || other < own;
        return is_label && 10 * gap <= 12 * size || 2 * gap <= size;
    }
    100 * gap <= 62 * size
}
