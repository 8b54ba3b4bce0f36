//! A fact that is a name or a phrase.

use tieout_compare::FindingKind as Kind;
use tieout_compare::aligned::is_another_answer;

use super::{Objection, rivals};
use crate::case::Case;
use crate::key::Fact;
use crate::observation::Problem::{self, Doubt, Fault};
use crate::words::{Statement, is_hedged};

/// Words with which a later sentence may name another as the answer after all.
const SUPERLATIVES: [&str; 10] = [
    "answer", "most", "furthest", "largest", "biggest", "highest", "lowest", "smallest", "worst",
    "best",
];

pub(super) fn objection<'s>(
    case: Case,
    rule: &Fact,
    said: &'s [Statement],
) -> Option<Objection<'s>> {
    if rule.labels.is_empty() {
        as_the_answer(case, rule, said)
    } else {
        beside_its_label(case, rule, said)
    }
}

fn has_any(case: Case, statement: &Statement, phrases: &[String]) -> bool {
    phrases
        .iter()
        .any(|phrase| statement.speaks_of(phrase, &case.knowledge.lexicon))
}

fn beside_its_label<'s>(case: Case, rule: &Fact, said: &'s [Statement]) -> Option<Objection<'s>> {
    let stating: Vec<&Statement> = said
        .iter()
        .filter(|statement| has_any(case, statement, &rule.phrases))
        .collect();
    if stating
        .iter()
        .any(|statement| has_any(case, statement, &rule.labels))
    {
        return None;
    }
    let rivals = rivals(case, &rule.labels);
    if let Some(statement) = stating
        .into_iter()
        .find(|statement| has_any(case, statement, &rivals))
    {
        return Some((Fault(Kind::Answer), Some(statement)));
    }
    let about = said
        .iter()
        .find(|statement| has_any(case, statement, &rule.labels));
    Some((Problem::of_absence(rule.if_absent, Kind::Wording)?, about))
}

/// The first sentence that names a possible answer gives the answer.
fn as_the_answer<'s>(case: Case, rule: &Fact, said: &'s [Statement]) -> Option<Objection<'s>> {
    let mut rivals = rivals(case, &rule.phrases);
    rivals.retain(|rival| {
        !rule
            .phrases
            .iter()
            .any(|phrase| Statement::new(phrase).position_of(rival).is_some())
    });
    for (word, opposite) in [
        ("yes", "no"),
        ("no", "yes"),
        ("true", "false"),
        ("false", "true"),
    ] {
        if rule
            .phrases
            .iter()
            .any(|phrase| phrase.eq_ignore_ascii_case(word))
        {
            return yes_or_no(word, opposite, said);
        }
    }
    let names_it = |statement: &Statement| has_any(case, statement, &rule.phrases);
    let names_a_rival = |statement: &Statement| {
        rivals
            .iter()
            .any(|rival| statement.position_of(rival).is_some())
    };
    let Some(first) = said
        .iter()
        .position(|statement| names_it(statement) || names_a_rival(statement))
    else {
        return unnamed(rule, said);
    };
    let (statement, later) = (&said[first], &said[first + 1..]);
    let problem = if !names_it(statement) {
        if later.iter().any(names_it) {
            Doubt(Kind::Answer)
        } else {
            Fault(Kind::Answer)
        }
    } else if names_a_rival(statement) && statement.position_of("or").is_some() {
        Fault(Kind::Answer)
    } else if !stands_first(statement, &rule.phrases, &rivals)
        || is_taken_back(rule, statement)
        || later
            .iter()
            .any(|statement| names_a_rival(statement) && crowns(statement))
    {
        Doubt(Kind::Answer)
    } else {
        return None;
    };
    Some((problem, Some(statement)))
}

/// Other names may follow in the sentence if it ranks them below, as in "Logistics, ahead of Marketing".
fn stands_first(statement: &Statement, phrases: &[String], rivals: &[String]) -> bool {
    let (Some(own), Some(rival)) = (
        first_position(statement, phrases),
        first_position(statement, rivals),
    ) else {
        return true;
    };
    own < rival
        && [
            "followed by",
            "ahead of",
            "then",
            "compared",
            "versus",
            " vs",
        ]
        .iter()
        .any(|joint| statement.text[own..rival].contains(joint))
}

fn first_position(statement: &Statement, names: &[String]) -> Option<usize> {
    names
        .iter()
        .filter_map(|name| statement.position_of(name))
        .min()
}

fn is_taken_back(rule: &Fact, statement: &Statement) -> bool {
    is_hedged(&statement.text)
        && !rule
            .phrases
            .iter()
            .any(|phrase| is_hedged(&phrase.to_lowercase()))
}

fn crowns(statement: &Statement) -> bool {
    let ranks_below = ["second", "next", "third", "followed"]
        .iter()
        .any(|word| statement.position_of(word).is_some());
    !ranks_below
        && SUPERLATIVES
            .iter()
            .any(|word| statement.position_of(word).is_some())
}

/// An answer that is itself a bare name, and another one, is wrong. Other words may mean the same.
fn unnamed<'s>(rule: &Fact, said: &'s [Statement]) -> Option<Objection<'s>> {
    if let [only] = said
        && rule
            .phrases
            .iter()
            .all(|phrase| is_another_answer(phrase, &only.text))
    {
        return Some((Fault(Kind::Answer), Some(only)));
    }
    let problem = Problem::of_absence(rule.if_absent, Kind::Answer)?;
    Some((
        if said.is_empty() {
            Fault(Kind::Answer)
        } else {
            problem
        },
        None,
    ))
}

fn yes_or_no<'s>(word: &str, opposite: &str, said: &'s [Statement]) -> Option<Objection<'s>> {
    let Some(first) = said.first() else {
        return Some((Fault(Kind::Answer), None));
    };
    let opening = first
        .text
        .split(|c: char| !c.is_alphabetic())
        .find(|word| !matches!(*word, "" | "answer" | "the" | "is"));
    if opening == Some(word) && first.position_of(&format!("or {opposite}")).is_none() {
        return None;
    }
    Some((
        if opening == Some(opposite) {
            Fault(Kind::Answer)
        } else {
            Doubt(Kind::Answer)
        },
        Some(first),
    ))
}
