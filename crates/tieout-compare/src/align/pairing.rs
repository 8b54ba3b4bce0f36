//! Which sheet goes with which, and which file.

use rustc_hash::FxHashSet;
use tieout_workbook::{Mapping, Sheet, Workbook};

use super::tokens::{entries, mix, similarity};

/// A sheet is judged by its smallest tokens, which are a fair sample.
const SHEET_SAMPLE: usize = 2048;

/// For each of our sheets, one of theirs. Names decide, unless the content plainly says otherwise.
pub(super) fn pair_sheets(
    ours: &Workbook,
    theirs: &Workbook,
    by_name: &Mapping,
    settled: &[bool],
) -> Vec<Option<usize>> {
    let named = |sheet: usize| by_name.sheet(sheet).map(|to| to.sheet);
    let mut pairs: Vec<Option<usize>> = (0..ours.sheets.len())
        .map(|sheet| if settled[sheet] { named(sheet) } else { None })
        .collect();
    let our_open: Vec<usize> = (0..ours.sheets.len())
        .filter(|sheet| pairs[*sheet].is_none())
        .collect();
    let their_open: Vec<usize> = (0..theirs.sheets.len())
        .filter(|sheet| !pairs.contains(&Some(*sheet)))
        .collect();
    if let ([ours], [theirs]) = (&our_open[..], &their_open[..])
        && (named(*ours).is_some() || pairs.len() == 1)
    {
        pairs[*ours] = Some(*theirs);
        return pairs;
    }
    let our_samples: Vec<Vec<u64>> = our_open.iter().map(|sheet| sample(ours, sheet)).collect();
    let their_samples: Vec<Vec<u64>> = their_open
        .iter()
        .map(|sheet| sample(theirs, sheet))
        .collect();
    // These would win anyway, and taking them first spares comparing every sheet with every other.
    let mut their_left: Vec<Option<usize>> = (0..their_open.len()).map(Some).collect();
    let mut our_left = Vec::new();
    for (i, sheet) in our_open.iter().enumerate() {
        match named(*sheet).and_then(|to| their_open.binary_search(&to).ok()) {
            Some(j)
                if their_left[j].is_some()
                    && similarity(&our_samples[i], &their_samples[j]) >= 0.1 =>
            {
                (pairs[*sheet], their_left[j]) = (Some(their_open[j]), None);
            }
            _ => our_left.push(i),
        }
    }
    let their_left: Vec<usize> = their_left.into_iter().flatten().collect();
    let best = best_pairs(our_left, &their_left, |i, j| {
        if named(our_open[i]) == Some(their_open[j]) {
            return Some(0.5);
        }
        let sheets = (&ours.sheets[our_open[i]], &theirs.sheets[their_open[j]]);
        likeness(&our_samples[i], &their_samples[j], sheets)
    });
    for (i, j) in best {
        pairs[our_open[i]] = Some(their_open[j]);
    }
    pairs
}

fn sample(workbook: &Workbook, sheet: &usize) -> Vec<u64> {
    let mut tokens = distinct(entries(workbook, *sheet).flat_map(|entry| entry.tokens()));
    tokens.truncate(SHEET_SAMPLE);
    tokens
}

/// Pairs workbooks by their content, as indexes into the two lists. Names play no part.
pub(crate) fn pair_workbooks(ours: &[&Workbook], theirs: &[&Workbook]) -> Vec<(usize, usize)> {
    if ours.len() == 1 && theirs.len() == 1 {
        return vec![(0, 0)];
    }
    let (ours, theirs): (Vec<_>, Vec<_>) = (
        ours.iter().map(placed_tokens).collect(),
        theirs.iter().map(placed_tokens).collect(),
    );
    best_pairs(0..ours.len(), &Vec::from_iter(0..theirs.len()), |i, j| {
        Some(similarity(&ours[i], &theirs[j]))
    })
}

/// With their addresses too, so that two files of the same values in other orders are told apart.
fn placed_tokens(workbook: &&Workbook) -> Vec<u64> {
    let all = (0..workbook.sheets.len()).flat_map(|sheet| entries(workbook, sheet));
    distinct(all.flat_map(|entry| {
        entry.tokens().chain([mix(
            entry.content,
            u64::from(entry.at.row) << 14 | u64::from(entry.at.col),
        )])
    }))
}

/// Of two sheets with other names. Two that hold no cells are alike if they have as many charts.
fn likeness(ours: &[u64], theirs: &[u64], sheets: (&Sheet, &Sheet)) -> Option<f32> {
    match similarity(ours, theirs) {
        likeness @ 0.15.. => Some(likeness),
        _ if ours.is_empty()
            && theirs.is_empty()
            && sheets.0.charts.len() == sheets.1.charts.len() =>
        {
            Some(0.1)
        }
        _ => None,
    }
}

fn distinct(tokens: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut tokens: Vec<u64> = tokens.collect();
    tokens.sort_unstable();
    tokens.dedup();
    tokens
}

/// Takes the best-scoring pair again and again. Of equal ones, that nearest in order wins.
fn best_pairs(
    ours: impl IntoIterator<Item = usize>,
    theirs: &[usize],
    score: impl Fn(usize, usize) -> Option<f32>,
) -> Vec<(usize, usize)> {
    let all = ours
        .into_iter()
        .flat_map(|i| theirs.iter().map(move |j| (i, *j)));
    let mut scored: Vec<(f32, usize, usize)> = all
        .filter_map(|(i, j)| Some((score(i, j)?, i, j)))
        .collect();
    scored.sort_by(|a, b| {
        b.0.total_cmp(&a.0)
            .then(a.1.abs_diff(a.2).cmp(&b.1.abs_diff(b.2)))
    });
    let (mut our_taken, mut their_taken) = (FxHashSet::default(), FxHashSet::default());
    scored.retain(|&(_, i, j)| {
        let free = !our_taken.contains(&i) && !their_taken.contains(&j);
        if free {
            our_taken.insert(i);
            their_taken.insert(j);
        }
        free
    });
    scored.into_iter().map(|(_, i, j)| (i, j)).collect()
}
