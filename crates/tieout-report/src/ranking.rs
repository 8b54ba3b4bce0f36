//! From a board to standings, paired comparisons and tiers.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use tieout_stats::{Cluster, Estimate, Interval, clustered, holm, mean_of_shares, paired, tiers};

use crate::attempts::{AtK, at_each_k};
use crate::board::{Benchmark, Board, Credit, Entry, PERSON};
use crate::targets::TargetStanding;

const SIGNIFICANCE: f64 = 0.05;
/// With more of its items unscored, a model's rank would say more about the outage than about the model.
const MOST_UNSCORED: f64 = 0.05;

#[derive(Debug, Serialize)]
pub struct Ranking {
    pub benchmark: Benchmark,
    pub basis: Value,
    /// How this differs from the benchmark's main ranking, if it is not that one.
    pub differs: Option<String>,
    pub items: usize,
    /// Episodes, or for Finch the tasks themselves.
    pub clusters: usize,
    pub excluded: usize,
    /// The median over pairs of the smallest true gap that one comparison would find four times in five.
    pub smallest_gap: Option<f64>,
    pub models: Vec<Standing>,
    pub comparisons: Vec<Comparison>,
    pub methods: String,
}

#[derive(Debug, Serialize)]
pub struct Standing {
    pub model: String,
    /// Passed over scored. Items under review count as not passed.
    pub score: Option<f64>,
    pub ci95: Option<Interval>,
    pub tier: Option<usize>,
    pub passed: usize,
    pub scored: usize,
    pub review: usize,
    pub unscored: usize,
    /// The share of the board's items that are scored.
    pub coverage: f64,
    /// The score if every open item were failed, and if every one were passed.
    pub worst_case: Option<f64>,
    pub best_case: Option<f64>,
    pub settled_by_people: usize,
    /// The mean share of a task's checks that are met, where the tasks have keys.
    pub credit: Option<f64>,
    pub credit_ci95: Option<Interval>,
    /// The same, with undecided checks counted as met.
    pub credit_high: Option<f64>,
    /// In the gym, failed rollouts by kind.
    pub failures: BTreeMap<&'static str, usize>,
    /// The score with the judge's error removed, from the blind labels alone.
    pub corrected: Option<Estimate>,
    pub blind_labels: usize,
    /// In US dollars: the model's own calls in the gym, and its judge's in Finch.
    pub cost: Option<f64>,
    /// The median call, in seconds.
    pub latency: Option<f64>,
    /// In Finch, the agent's own mean for one attempt at a task, in US dollars.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_per_task: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds_per_task: Option<f64>,
    /// pass@k and pass^k, if the agent made several attempts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<AtK>,
    pub breakdowns: BTreeMap<&'static str, BTreeMap<String, Group>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_tolerance: Vec<AtTolerance>,
    #[serde(flatten)]
    pub on_target: Option<TargetStanding>,
    pub settings: Value,
    /// Its position among the board's entries.
    #[serde(skip)]
    pub(crate) entry: usize,
    /// Its columns in the grid: one for each attempt.
    #[serde(skip)]
    pub(crate) columns: Vec<usize>,
}

#[derive(Debug, Default, Serialize)]
pub struct Group {
    passed: usize,
    scored: usize,
    score: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct AtTolerance {
    tolerance: String,
    score: Option<f64>,
    rank: Option<usize>,
}

/// `better` less `worse`, on the items that both have scored.
#[derive(Debug, Serialize)]
pub struct Comparison {
    better: String,
    worse: String,
    shared_items: usize,
    /// The items that flip: one model passes every rollout, and the other does not.
    only_better_passes: usize,
    only_worse_passes: usize,
    difference: f64,
    ci95: Interval,
    p: f64,
    p_holm: f64,
    significant: bool,
    #[serde(skip)]
    detectable: f64,
}

impl Ranking {
    pub(crate) fn new(board: &Board, differs: Option<String>) -> Self {
        let mut models: Vec<Standing> = (0..board.entries.len())
            .map(|entry| Standing::new(board, entry))
            .collect();

        models.sort_by(|a, b| {
            b.is_ranked()
                .cmp(&a.is_ranked())
                .then(b.score.unwrap_or(-1.0).total_cmp(&a.score.unwrap_or(-1.0)))
        });
        let ranked = models
            .iter()
            .filter(|standing| standing.is_ranked())
            .count();
        let pairs =
            (0..ranked).flat_map(|first| (first + 1..ranked).map(move |second| (first, second)));
        let entries: Vec<&Entry> = models
            .iter()
            .map(|model| &board.entries[model.entry])
            .collect();
        let mut comparisons: Vec<Comparison> = pairs
            .filter_map(|(a, b)| compare(board, entries[a], entries[b]))
            .collect();
        let adjusted = holm(
            &comparisons
                .iter()
                .map(|comparison| comparison.p)
                .collect::<Vec<_>>(),
        );
        for (comparison, p_holm) in comparisons.iter_mut().zip(adjusted) {
            (comparison.p_holm, comparison.significant) = (p_holm, p_holm < SIGNIFICANCE);
        }
        let tiers = tiers(ranked, |leader, model| {
            is_ahead(&models[leader], &models[model], &comparisons)
        });
        models
            .iter_mut()
            .zip(tiers)
            .for_each(|(standing, tier)| standing.tier = Some(tier));
        let mut ranking = Self {
            benchmark: board.benchmark,
            basis: board.basis.clone(),
            differs,
            items: board.items.len(),
            clusters: by_cluster::<()>(board, |_, _| {}).len(),
            excluded: board.excluded,
            smallest_gap: median(
                comparisons
                    .iter()
                    .map(|comparison| comparison.detectable)
                    .collect(),
            ),
            models,
            comparisons,
            methods: String::new(),
        };
        ranking.methods = ranking.describe(&board.scoring);
        ranking
    }

    fn describe(&self, scoring: &str) -> String {
        let (models, items, clusters, excluded) =
            (self.models.len(), self.items, self.clusters, self.excluded);
        let (unit, intervals) = match self.benchmark {
            Benchmark::Finch => (
                format!("{items} tasks"),
                "Intervals are 95% Wilson intervals over tasks.",
            ),
            Benchmark::Gym => (
                format!("{items} steps from {clusters} episodes"),
                "Intervals are 95% Wilson intervals at the effective sample size given by the cluster-robust variance \
                 over episodes; rollouts of one step add no samples.",
            ),
        };
        let (version, dataset) = (
            env!("CARGO_PKG_VERSION"),
            self.basis["dataset"].as_str().unwrap_or_default(),
        );
        let mut text = format!(
            "We evaluated {models} model{} on {unit} in the {} format (dataset hash {dataset:.12}) with tieout \
             {version}; {excluded} further items were excluded for faults in the dataset. {scoring} Items left \
             unscored by provider faults are not in the denominator. {intervals}",
            if models == 1 { "" } else { "s" },
            self.benchmark.title(),
        );
        if let Some(gap) = self.smallest_gap {
            text += &format!(
                " Models were compared by paired t tests on their shared items, clustered likewise and bounded below \
                 by the least p-value that a sign-flip test could give, with Holm's correction over all {} pairs at \
                 the 5% level. In rank order, a new tier starts at the first model that is significantly below the \
                 current tier's leader; a model with over 5% of its items unscored has no tier.",
                self.comparisons.len()
            );
            text += &match gap {
                1.0.. => " The data are too few to show any gap.".into(),
                _ => format!(
                    " A single comparison has 80% power for a gap of about {:.0} points.",
                    100.0 * gap
                ),
            };
        }

        if self.models.iter().any(|standing| standing.credit.is_some()) {
            text += " Credit is the weighted share of a task's checks that are met, averaged over the scored tasks; an \
                     undecided check and a missing output earn none.";
        }
        if let settled @ 1.. = total(&self.models, |standing| standing.settled_by_people) {
            text += &format!(" People's labels or rulings on checks decided {settled} items.");
        }
        if let blind @ 1.. = total(&self.models, |standing| standing.blind_labels) {
            text += &format!(
                " Corrected rates weight the pass rate of a blind random sample of {blind} labels by each verdict's \
                 share of a model's tasks; their intervals include the sampling error of the labels."
            );
        }
        text
    }
}

impl Standing {
    fn new(board: &Board, position: usize) -> Self {
        let entry = &board.entries[position];

        let (passed, scored) = (
            total(&entry.cells, |cell| cell.passed),
            total(&entry.cells, |cell| cell.scored),
        );
        let (review, unscored) = (
            total(&entry.cells, |cell| cell.review),
            total(&entry.cells, |cell| cell.unscored),
        );

        let clusters = by_cluster(board, |item, cluster: &mut Cluster| {
            let cell = &entry.cells[item];
            cluster.successes += cell.passed;
            cluster.trials += cell.scored;
            cluster.items += usize::from(cell.scored > 0);
        });
        let mut breakdowns = BTreeMap::<_, BTreeMap<String, Group>>::new();
        for (item, cell) in board.items.iter().zip(&entry.cells) {
            for (breakdown, name) in &item.tags {
                let group = breakdowns
                    .entry(*breakdown)
                    .or_default()
                    .entry(name.clone())
                    .or_default();
                (group.passed, group.scored) =
                    (group.passed + cell.passed, group.scored + cell.scored);
                group.score = entry.share(group.passed, group.scored);
            }
        }

        let mut failures = BTreeMap::new();
        for kind in entry.cells.iter().flat_map(|cell| &cell.failures) {
            *failures.entry(*kind).or_default() += 1;
        }
        let credit = mean_credit(entry, |credit| credit.low);
        let (ci95, corrected) = if entry.withheld {
            (None, None)
        } else {
            (clustered(&clusters), entry.corrected)
        };
        Self {
            credit: credit.map(|credit| credit.value),
            credit_ci95: credit.map(|credit| credit.ci95),
            credit_high: mean_credit(entry, |credit| credit.high).map(|credit| credit.value),
            failures,
            model: entry.model.clone(),
            score: entry.share(passed, scored),
            ci95,
            tier: None,
            passed,
            scored,
            review,
            unscored,
            coverage: scored as f64 / (scored + unscored).max(1) as f64,
            worst_case: entry.share(passed, scored + unscored),
            best_case: entry.share(passed + review + unscored, scored + unscored),
            settled_by_people: total(&entry.cells, |cell| usize::from(cell.decided_by == PERSON)),
            corrected,
            blind_labels: entry.blind_labels,
            cost: entry.cost,
            latency: median(entry.seconds.clone()),
            cost_per_task: mean(&entry.attempt_costs),
            seconds_per_task: mean(&entry.attempt_seconds),
            attempts: at_each_k(entry),
            breakdowns,
            by_tolerance: entry
                .by_tolerance
                .iter()
                .map(|own| at_tolerance(board, own))
                .collect(),
            on_target: TargetStanding::new(board, entry),
            settings: entry.settings.clone(),
            entry: position,
            columns: if entry.pooled.is_empty() {
                vec![position]
            } else {
                entry.pooled.clone()
            },
        }
    }

    fn is_ranked(&self) -> bool {
        self.score.is_some()
            && self.unscored as f64 <= MOST_UNSCORED * (self.scored + self.unscored) as f64 + 1e-9
    }
}

/// Folds each item, by its position, into its cluster.
fn by_cluster<T: Default>(board: &Board, mut add: impl FnMut(usize, &mut T)) -> Vec<T> {
    let mut clusters = BTreeMap::<&str, T>::new();
    for (position, item) in board.items.iter().enumerate() {
        add(position, clusters.entry(&item.cluster).or_default());
    }
    clusters.into_values().collect()
}

fn compare(board: &Board, better: &Entry, worse: &Entry) -> Option<Comparison> {
    let clusters = by_cluster(board, |item, (sum, items): &mut (f64, usize)| {
        if let Some((first, second)) = better.cells[item].rate().zip(worse.cells[item].rate()) {
            (*sum, *items) = (*sum + first - second, *items + 1);
        }
    });
    paired(&clusters).map(|difference| Comparison {
        better: better.model.clone(),
        worse: worse.model.clone(),
        shared_items: clusters.iter().map(|(_, items)| items).sum(),
        only_better_passes: flips(better, worse),
        only_worse_passes: flips(worse, better),
        difference: difference.mean,
        ci95: difference.ci95,
        p: difference.p,
        p_holm: 1.0,
        significant: false,
        detectable: difference.detectable,
    })
}

fn mean_credit(entry: &Entry, which: fn(Credit) -> f64) -> Option<Estimate> {
    if entry.withheld {
        return None;
    }
    let shares: Vec<f64> = entry
        .cells
        .iter()
        .filter_map(|cell| cell.credit)
        .map(which)
        .collect();
    mean_of_shares(&shares)
}

fn flips(passing: &Entry, other: &Entry) -> usize {
    let pairs = passing.cells.iter().zip(&other.cells);
    pairs
        .filter(|(own, other)| own.outcome() == "pass" && other.passed < other.scored)
        .count()
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

fn total<T>(all: &[T], count: fn(&T) -> usize) -> usize {
    all.iter().map(count).sum()
}

/// Whether one model is significantly better than another.
fn is_ahead(one: &Standing, other: &Standing, comparisons: &[Comparison]) -> bool {
    let pair = comparisons
        .iter()
        .find(|pair| pair.better == one.model && pair.worse == other.model);
    pair.is_some_and(|pair| pair.significant && pair.difference > 0.0)
}

fn at_tolerance(board: &Board, (tolerance, score): &(String, Option<f64>)) -> AtTolerance {
    let others = board.entries.iter().flat_map(|other| &other.by_tolerance);
    let ahead = others
        .filter(|(name, other)| name == tolerance && other > score)
        .count();
    AtTolerance {
        tolerance: tolerance.clone(),
        score: *score,
        rank: score.map(|_| ahead + 1),
    }
}
