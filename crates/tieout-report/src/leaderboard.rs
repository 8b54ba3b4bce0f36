//! All of a report's rankings, and `leaderboard.json`.

use serde_json::{Value, json};
use tieout_run::Model;
use tieout_run::files::FORMAT;

use crate::board::Board;
use crate::{Ranking, attempts};

#[derive(Debug)]
pub struct Leaderboard {
    /// One for each board, in the boards' order. Each benchmark's first is its main one.
    pub rankings: Vec<Ranking>,
    pub warnings: Vec<String>,
}

impl Leaderboard {
    /// `scrub` removes local paths from a warning.
    pub(crate) fn new(
        boards: &[Board],
        mut warnings: Vec<String>,
        scrub: impl Fn(&str) -> String,
    ) -> Self {
        let mut rankings = Vec::new();
        for board in boards {
            let title = board.benchmark.title();
            let main = boards
                .iter()
                .find(|other| other.benchmark == board.benchmark)
                .unwrap_or(board);
            let differs =
                (main.key != board.key).then(|| Model::differences(&main.basis, &board.basis));
            if let Some(differs) = &differs {
                let names = board
                    .entries
                    .iter()
                    .map(|entry| entry.model.as_str())
                    .collect::<Vec<_>>()
                    .join(", ");
                warnings.push(format!(
                    "{title}: not ranked with the others, because their runs differ ({differs}): {names}"
                ));
            }
            let pooled = attempts::pooled(board);
            let board = pooled.as_ref().unwrap_or(board);
            let ranking = Ranking::new(board, differs);
            for standing in &ranking.models {
                let model = &standing.model;
                warnings.extend(
                    board.entries[standing.entry]
                        .warnings
                        .iter()
                        .map(|text| format!("{title}, {model}: {text}")),
                );
                if standing.tier.is_none() {
                    let open = 100.0 * (1.0 - standing.coverage);
                    warnings.push(format!(
                        "{title}, {model}: it has no tier, with {open:.1}% of the items unscored"
                    ));
                }
            }
            rankings.push(ranking);
        }
        Self {
            rankings,
            warnings: warnings.iter().map(|warning| scrub(warning)).collect(),
        }
    }

    /// `finch` and `gym` hold the main rankings' models. Models that cannot be compared with those are in `apart`.
    pub(crate) fn to_json(&self) -> Value {
        let mut json = json!({"format": FORMAT, "finch": [], "gym": [], "rankings": {}, "apart": [], "warnings": self.warnings});
        let mut apart = Vec::new();
        for ranking in &self.rankings {
            let name = ranking.benchmark.name();
            let mut whole = json!(ranking);
            if ranking.differs.is_some() {
                apart.push(whole);
            } else {
                json[name] = whole
                    .as_object_mut()
                    .and_then(|fields| fields.shift_remove("models"))
                    .unwrap_or_default();
                json["rankings"][name] = whole;
            }
        }
        json["apart"] = apart.into();
        json
    }
}
