//! The rankings as tables for a README or a paper.

use super::escape;
use crate::{Leaderboard, Ranking, Standing};

type Column = (&'static str, fn(&Standing) -> Option<String>);

const COLUMNS: [Column; 17] = [
    ("Tier", |s| {
        Some(s.tier.map_or("-".into(), |tier| tier.to_string()))
    }),
    ("Model", |s| Some(s.model.clone())),
    ("Score", |s| Some(s.score.map_or("-".into(), percent))),
    ("95% interval", |s| s.ci95.map(span)),
    ("Worst to best case", |s| {
        let is_open = s.review + s.unscored > 0;
        is_open.then_some(span([s.worst_case?, s.best_case?]))
    }),
    ("Credit", |s| {
        Some(format!("{} ({})", percent(s.credit?), span(s.credit_ci95?)))
    }),
    ("On target", |s| {
        let own = s.on_target.as_ref()?;
        let score = percent(own.scores.accuracy_on_target?);
        Some(format!("{score} (rank {})", own.rank_on_target?))
    }),
    ("pass@k", |s| {
        let most = s.attempts.last()?;
        Some(format!("{} (k={})", percent(most.pass_at_k?.value), most.k))
    }),
    ("pass^k", |s| {
        let most = s.attempts.last()?;
        Some(format!(
            "{} (k={})",
            percent(most.pass_all_k?.value),
            most.k
        ))
    }),
    ("Corrected", |s| {
        s.corrected
            .map(|corrected| format!("{} ({})", percent(corrected.value), span(corrected.ci95)))
    }),
    ("Coverage", |s| Some(percent(s.coverage))),
    ("Review", |s| Some(s.review.to_string())),
    ("Unscored", |s| Some(s.unscored.to_string())),
    ("Cost per task", |s| {
        s.cost_per_task.map(|cost| format!("${cost:.3}"))
    }),
    ("Time per task", |s| {
        s.seconds_per_task.map(|seconds| format!("{seconds:.1} s"))
    }),
    ("Cost", |s| s.cost.map(|cost| format!("${cost:.2}"))),
    ("Latency", |s| {
        s.latency.map(|seconds| format!("{seconds:.1} s"))
    }),
];

fn percent(rate: f64) -> String {
    format!("{:.1}%", 100.0 * rate)
}

fn span([low, high]: [f64; 2]) -> String {
    format!("{:.1} to {}", 100.0 * low, percent(high))
}

pub(super) fn title(ranking: &Ranking) -> String {
    let apart = ranking
        .differs
        .as_ref()
        .map(|differs| format!(", ranked apart ({differs})"));
    format!("{}{}", ranking.benchmark.title(), apart.unwrap_or_default())
}

impl Ranking {
    /// A header and a row for each model, without the columns that no model fills.
    pub fn table(&self) -> Vec<Vec<String>> {
        let columns: Vec<_> = COLUMNS
            .iter()
            .filter(|(_, cell)| self.models.iter().any(|s| cell(s).is_some()))
            .collect();
        let mut table = vec![columns.iter().map(|(name, _)| name.to_string()).collect()];
        for standing in &self.models {
            let cells = columns
                .iter()
                .map(|(_, cell)| cell(standing).unwrap_or("-".into()));
            table.push(cells.collect());
        }
        table
    }

    /// What is ranked, and how finely.
    pub fn caption(&self) -> String {
        let gap = self.smallest_gap.map(|gap| match gap {
            1.0.. => " They are too few to show any gap.".into(),
            _ => format!(
                " The smallest gap that they could show is about {:.0} points.",
                100.0 * gap
            ),
        });
        format!(
            "{}: {} items.{}",
            title(self),
            self.items,
            gap.unwrap_or_default()
        )
    }
}

pub(super) fn markdown(leaderboard: &Leaderboard) -> String {
    let mut text = String::from("# Leaderboard\n");
    for ranking in &leaderboard.rankings {
        text += &format!("\n{}\n\n", escape::markdown(&ranking.caption()));
        for (position, row) in ranking.table().iter().enumerate() {
            text += &format!(
                "| {} |\n",
                row.iter()
                    .map(|cell| escape::markdown(cell))
                    .collect::<Vec<_>>()
                    .join(" | ")
            );
            if position == 0 {
                text += &format!("|--:|:--|{}\n", "--:|".repeat(row.len() - 2));
            }
        }
    }
    if !leaderboard.warnings.is_empty() {
        text += "\n## Warnings\n\n";
        text.extend(
            leaderboard
                .warnings
                .iter()
                .map(|warning| format!("- {}\n", escape::markdown(warning))),
        );
    }
    text
}

pub(super) fn latex(leaderboard: &Leaderboard) -> String {
    let mut text = String::new();
    for ranking in &leaderboard.rankings {
        let table = ranking.table();
        text += &format!(
            "\\begin{{table}}\n\\centering\\small\n\\caption{{{}}}\n",
            escape::latex(&ranking.caption())
        );
        text += &format!(
            "\\begin{{tabular}}{{rl{}}}\n\\hline\n",
            "r".repeat(table[0].len().saturating_sub(2))
        );
        for (position, row) in table.iter().enumerate() {
            text += &row
                .iter()
                .map(|cell| escape::latex(cell))
                .collect::<Vec<_>>()
                .join(" & ");
            text += if position == 0 {
                " \\\\\n\\hline\n"
            } else {
                " \\\\\n"
            };
        }
        text += "\\hline\n\\end{tabular}\n\\end{table}\n";
    }
    text
}
