//! A fact that is a figure.

use tieout_compare::FindingKind as Kind;
use tieout_compare::aligned::named_fault;

use super::{Objection, rivals};
use crate::case::Case;
use crate::key::{Absence, Fact};
use crate::layout::words;
use crate::observation::Problem::{self, Doubt, Fault};
use crate::words::{Direction, Mention, Statement, direction_near, is_hedged, mentions};

/// A figure within this factor of the right one could be offered in its place.
const RIVAL_FACTOR: f64 = 2.0;

pub(super) fn objection<'s>(
    case: Case,
    rule: &Fact,
    value: f64,
    said: &'s [Statement],
) -> Option<Objection<'s>> {
    let fact = FigureFact {
        case,
        rule,
        value,
        rivals: rivals(case, &rule.labels),
    };
    let about: Vec<&Statement> = said
        .iter()
        .filter(|statement| fact.is_about_it(statement))
        .collect();
    let mut objections = Vec::new();
    for statement in &about {
        for mention in statement
            .mentions
            .iter()
            .filter(|mention| fact.is_stated_by(mention))
        {
            objections.push(
                fact.problem(statement, mention)
                    .map(|problem| (problem, Some(*statement))),
            );
        }
    }
    if objections.is_empty() {
        return fact.absence(&about, said);
    }
    // One plain statement outweighs a doubtful one, but not one that says the opposite.
    let worst = objections
        .iter()
        .flatten()
        .max_by_key(|(problem, _)| problem.is_fault())
        .copied();
    match worst {
        Some((problem, statement))
            if problem.is_fault() && objections.iter().any(Option::is_none) =>
        {
            Some((problem.doubted(), statement))
        }
        Some(worst) if objections.iter().all(Option::is_some) => Some(worst),
        _ => fact.other_candidate(&about),
    }
}

struct FigureFact<'c> {
    case: Case<'c>,
    rule: &'c Fact,
    value: f64,
    /// The other things that a figure could be about.
    rivals: Vec<String>,
}

impl FigureFact<'_> {
    fn is_about_it(&self, statement: &Statement) -> bool {
        let mut labels = self.rule.labels.iter();
        self.rule.labels.is_empty()
            || labels.any(|label| statement.speaks_of(label, &self.case.knowledge.lexicon))
    }

    fn is_stated_by(&self, mention: &Mention) -> bool {
        let is_within = self
            .rule
            .tolerance
            .is_some_and(|tolerance| tolerance.admits(self.value.abs(), mention.value.abs()));
        is_within || mention.states(self.value)
    }

    fn problem(&self, statement: &Statement, mention: &Mention) -> Option<Problem> {
        if self.is_one_of_a_list(statement, mention) {
            return Some(Fault(Kind::Answer));
        }
        if self.is_said_of_another(statement, mention) {
            return Some(Doubt(Kind::Misplaced));
        }
        let clause_start = statement.text[..mention.start]
            .rfind([',', ':'])
            .unwrap_or(0);
        let is_denied = is_hedged(&statement.text[clause_start..mention.start])
            && !self.rule.sentence.as_deref().is_some_and(is_hedged);
        if is_denied && !statement.text.starts_with('|') {
            return Some(Doubt(Kind::Answer));
        }
        self.direction_problem(statement, mention)
    }

    /// "49.7, 51.3 or 52.4" picks none.
    fn is_one_of_a_list(&self, statement: &Statement, mention: &Mention) -> bool {
        let mut others = statement
            .mentions
            .iter()
            .filter(|other| self.is_rival(other));
        others.any(|other| {
            let between =
                &statement.text[mention.end.min(other.end)..mention.start.max(other.start)];
            let joints: Vec<&str> = between
                .split(|c: char| !c.is_alphabetic())
                .filter(|word| !word.is_empty())
                .collect();
            joints.contains(&"or") && joints.len() <= 3
        })
    }

    fn is_rival(&self, mention: &Mention) -> bool {
        let ratio = (mention.value / self.value).abs();
        (1.0 / RIVAL_FACTOR..=RIVAL_FACTOR).contains(&ratio)
            && !self.is_stated_by(mention)
            && !mention.may_be(self.value)
            && !mention.is_year()
    }

    /// Whether the last name before the figure is another's.
    fn is_said_of_another(&self, statement: &Statement, mention: &Mention) -> bool {
        last_before(statement, mention, &self.rivals)
            > last_before(statement, mention, &self.rule.labels)
            && !statement.text.contains("respectively")
    }

    fn direction_problem(&self, statement: &Statement, mention: &Mention) -> Option<Problem> {
        let said = direction_near(&statement.text, mention.start, mention.end);
        let Some(reference) = self.rule.sentence.as_deref().map(Statement::new) else {
            return self.sign_problem(mention, said);
        };
        let figure = reference
            .mentions
            .iter()
            .find(|mention| self.is_stated_by(mention));
        let Some((wanted, at)) =
            figure.and_then(|figure| direction_near(&reference.text, figure.start, figure.end))
        else {
            return self.sign_problem(mention, said);
        };
        let Some((found, found_at)) = said else {
            let is_told_by_sign = (mention.value < 0.0) == (wanted == Direction::Down);
            return (self.rule.labels.is_empty() && !is_told_by_sign)
                .then_some(Doubt(Kind::Answer));
        };
        // "Costs were below revenue" says the same as "revenue exceeded costs".
        let is_turned = self.are_sides_swapped(
            reference.text.split_at(at),
            statement.text.split_at(found_at),
        );
        ((found == wanted) == is_turned).then_some(Fault(Kind::WrongSign))
    }

    /// Beside a label, a sign is a matter of layout. A bare answer must have the right one, or say it in words.
    fn sign_problem(&self, mention: &Mention, said: Option<(Direction, usize)>) -> Option<Problem> {
        if !self.rule.labels.is_empty() {
            return None;
        }
        match (
            self.value < 0.0,
            mention.value < 0.0,
            said.map(|(direction, _)| direction),
        ) {
            (true, false, Some(Direction::Down)) | (true, true, _) => None,
            (false, false, Some(Direction::Down)) if self.rule.sentence.is_some() => {
                Some(Doubt(Kind::WrongSign))
            }
            (false, false, _) => None,
            (false, true, Some(Direction::Down)) => Some(Doubt(Kind::WrongSign)),
            _ => Some(Fault(Kind::WrongSign)),
        }
    }

    /// Whether what stood before the verb now stands only after it, and the other way round.
    fn are_sides_swapped(&self, reference: (&str, &str), answer: (&str, &str)) -> bool {
        let meanings = |text: &str| self.case.knowledge.lexicon.meanings(&words(text));
        let (before, after) = (meanings(reference.0), meanings(reference.1));
        let (now_before, now_after) = (meanings(answer.0), meanings(answer.1));
        has_crossed(&before, &now_before, &now_after)
            && has_crossed(after.get(1..).unwrap_or_default(), &now_after, &now_before)
    }

    /// A bare answer beside a like figure that the task does not have may be one of several guesses.
    fn other_candidate<'s>(&self, about: &[&'s Statement]) -> Option<Objection<'s>> {
        if !self.rule.labels.is_empty() {
            return None;
        }
        Some((
            Doubt(Kind::Answer),
            Some(
                *about
                    .iter()
                    .find(|statement| self.offers_another(statement))?,
            ),
        ))
    }

    fn offers_another(&self, statement: &Statement) -> bool {
        statement
            .mentions
            .iter()
            .any(|mention| self.is_rival(mention) && !self.is_given(mention))
    }

    /// Whether the sources or the reference have the figure, so that it is working and no answer.
    fn is_given(&self, mention: &Mention) -> bool {
        let sheets = self
            .case
            .source_workbooks()
            .flat_map(|workbook| &workbook.sheets);
        let in_cells = sheets
            .flat_map(|sheet| sheet.cells())
            .filter_map(|cell| cell.value.as_number());
        let in_words = self
            .case
            .reference
            .texts
            .iter()
            .flat_map(|text| mentions(text))
            .map(|mention| mention.value);
        in_cells
            .chain(in_words)
            .any(|number| mention.states(number))
    }

    fn absence<'s>(&self, about: &[&'s Statement], said: &'s [Statement]) -> Option<Objection<'s>> {
        // A figure that is never tied to its subject states nothing about it.
        let searched = if about.is_empty() && self.rule.if_absent == Absence::Unmet {
            &[]
        } else {
            said
        };
        for statement in searched {
            for mention in &statement.mentions {
                let is_in_another_unit = [1e2, 1e3, 1e6, 1e9, 1e-2]
                    .iter()
                    .any(|unit| mention.states(self.value / unit));
                // A table may state its unit once, and "12.5" may mean percent; "$52,400" cannot mean 52.4.
                let may_lack_its_unit =
                    statement.text.starts_with('|') || self.value.abs() < 1.0 || mention.is_percent;
                if mention.may_be(self.value) || (is_in_another_unit && may_lack_its_unit) {
                    let is_elsewhere = !self.is_about_it(statement) && mention.states(self.value);
                    let problem = if !is_elsewhere {
                        Doubt(Kind::Rounding)
                    } else if self.wrong_figure(about).is_some() {
                        // It stands under another thing's name, and this thing has another figure.
                        Fault(Kind::Misplaced)
                    } else {
                        Doubt(Kind::Misplaced)
                    };
                    return Some((problem, Some(statement)));
                }
            }
        }
        if let Some((statement, mention)) = self.wrong_figure(about) {
            return Some((
                Fault(named_fault(self.value, mention.value).unwrap_or(Kind::Answer)),
                Some(statement),
            ));
        }
        // A figure may be spelled out in words.
        let has_no_figure = self.rule.labels.is_empty()
            && !said.is_empty()
            && said.iter().all(|statement| statement.mentions.is_empty());
        let problem = Problem::of_absence(self.rule.if_absent, Kind::Answer)?;
        Some((
            if has_no_figure && self.value.abs() <= 100.0 && self.value.fract() == 0.0 {
                problem.doubted()
            } else {
                problem
            },
            None,
        ))
    }

    /// A like figure, said of this thing, that is nowhere in the task.
    fn wrong_figure<'s>(&self, about: &[&'s Statement]) -> Option<(&'s Statement, &'s Mention)> {
        let mut figures = about.iter().flat_map(|statement| {
            statement
                .mentions
                .iter()
                .map(move |mention| (*statement, mention))
        });
        figures.find(|(statement, mention)| {
            let is_attributed =
                !self.rule.labels.is_empty() || self.rule.if_absent == Absence::Unmet;
            is_attributed
                && self.is_rival(mention)
                && !self.is_given(mention)
                && !self.is_said_of_another(statement, mention)
        })
    }
}

/// Whether a word has gone from one side of a comparison to the other.
fn has_crossed(from: &[String], stayed: &[String], arrived: &[String]) -> bool {
    from.iter().any(|word| {
        word.len() > 3
            && word.starts_with(char::is_alphabetic)
            && arrived.contains(word)
            && !stayed.contains(word)
    })
}

/// Where the last of these names stands before the figure.
fn last_before(statement: &Statement, mention: &Mention, names: &[String]) -> Option<usize> {
    names
        .iter()
        .filter_map(|name| statement.position_of(name))
        .filter(|at| *at < mention.start)
        .max()
}
