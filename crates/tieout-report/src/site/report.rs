//! The data of the report's front page and grids.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};
use tieout_run::digest;

use super::{Site, shorten};
use crate::board::{Benchmark, Board, Entry, PERSON, SPLIT_VOTES};
use crate::{Error, Leaderboard};

const FAULTS_SHOWN: usize = 8;
const SCRIPT: &str = concat!(
    include_str!("../../assets/common.js"),
    include_str!("../../assets/screen.js"),
    include_str!("../../assets/front.js"),
    include_str!("../../assets/grid.js"),
    include_str!("../../assets/labels.js"),
    include_str!("../../assets/checklist.js"),
    include_str!("../../assets/transcript.js"),
    include_str!("../../assets/task.js"),
    include_str!("../../assets/targets.js"),
    include_str!("../../assets/step.js"),
    include_str!("../../assets/review.js"),
    include_str!("../../assets/report.js"),
);

impl Site {
    pub(crate) fn finish_report(
        mut self,
        leaderboard: &Leaderboard,
        boards: &[Board],
    ) -> Result<(), Error> {
        let mut rankings = Vec::new();
        for (ranking, board) in leaderboard.rankings.iter().zip(boards) {
            self.add_data(&format!("{}-grid", board.key), &grid(board))?;
            let mut shown = json!(ranking);
            shown["key"] = board.key.as_str().into();
            shown["title"] = board.benchmark.title().into();
            shown["order"] = ranking
                .models
                .iter()
                .flat_map(|standing| standing.columns.clone())
                .collect();
            shown["likely_faults"] = likely_faults(board);
            rankings.push(shown);
        }
        self.finish(
            "tieout report",
            SCRIPT,
            &json!({"boards": rankings, "warnings": leaderboard.warnings}),
        )
    }
}

/// Their number, and the first few. The grid has them all.
fn likely_faults(board: &Board) -> Value {
    let faults = board.items.iter().filter_map(|item| {
        let fault = item.likely_fault.as_ref()?;
        Some(json!({
            "id": item.id,
            "label": item.label,
            "reference": shorten(&fault.reference, 80),
            "instead": shorten(&fault.instead, 80),
            "agreeing": fault.models.len(),
            "out_of": fault.out_of,
        }))
    });
    json!({"count": faults.clone().count(), "first": faults.take(FAULTS_SHOWN).collect::<Value>()})
}

/// The items that the grid can be narrowed to, by the name of each list.
fn gym_lists(board: &Board) -> Value {
    let positions = 0..board.items.len();
    let faults = positions
        .clone()
        .filter(|item| board.items[*item].likely_fault.is_some());
    let changed = positions.filter(|item| {
        let mut entries = board.entries.iter();
        entries.any(|entry| entry.cells[*item].is_changed_by_target)
    });
    json!({"faults": faults.collect::<Value>(), "changed": changed.collect::<Value>()})
}

fn grid(board: &Board) -> Value {
    // The steps of an episode share their title.
    let mut titles = HashMap::<&str, usize>::new();
    let mut texts = Vec::new();
    let items: Vec<Value> = (board.items.iter())
        .map(|item| {
            let title = *titles.entry(&item.title).or_insert_with(|| {
                texts.push(shorten(&item.title, 1000));
                texts.len() - 1
            });
            json!({"id": item.id, "label": item.label, "title": title, "tags": item.tags.iter().map(|(_, tag)| tag).collect::<Vec<_>>()})
        })
        .collect();
    let models = board.entries.iter().map(|entry| {
        json!({
            "name": entry.model,
            "cells": letters(entry),
            "by_people": by_people(entry),
            "failures": failed_items(entry),
            "labelled_as": entry.labelling.model,
            "outputs": entry.labelling.outputs,
        })
    });
    let mut grid = json!({"titles": texts, "models": models.collect::<Value>()});
    grid["items"] = items.into();
    if board.benchmark == Benchmark::Finch {
        grid["review"] = review_lists(board);
    } else {
        grid["lists"] = gym_lists(board);
    }
    grid
}

/// One for each cell: its outcome's first.
fn letters(entry: &Entry) -> String {
    entry
        .cells
        .iter()
        .map(|cell| &cell.outcome()[..1])
        .collect()
}

fn by_people(entry: &Entry) -> Vec<usize> {
    (0..entry.cells.len())
        .filter(|item| entry.cells[*item].decided_by == PERSON)
        .collect()
}

/// For each kind of failure, the items that have it.
fn failed_items(entry: &Entry) -> BTreeMap<&str, BTreeSet<usize>> {
    let mut items = BTreeMap::<_, BTreeSet<_>>::new();
    for (item, cell) in entry.cells.iter().enumerate() {
        for kind in &cell.failures {
            items.entry(*kind).or_default().insert(item);
        }
    }
    items
}

/// Pairs of entry and item. The blind list is shuffled by a hash that ignores verdicts, so that however far down it
/// someone labels, they have labelled a random sample.
fn review_lists(board: &Board) -> Value {
    let (mut blind, mut queue) = (Vec::new(), Vec::new());
    for item in 0..board.items.len() {
        for (position, entry) in board.entries.iter().enumerate() {
            let cell = &entry.cells[item];
            if cell.scored > cell.invalid {
                blind.push((position, item));
            }
            if cell.review > 0 || cell.note == SPLIT_VOTES || cell.decided_by == PERSON {
                queue.push((position, item));
            }
        }
    }
    blind.sort_by_cached_key(|&(entry, item)| {
        digest(&json!([board.entries[entry].model, board.items[item].id]))
    });

    let names: Vec<&str> = board
        .entries
        .iter()
        .map(|entry| entry.model.as_str())
        .collect();
    json!({
        "blind": blind,
        "queue": queue,
        "given": board.entries.iter().flat_map(|entry| &entry.labelling.given).collect::<Vec<_>>(),
        // Where the first release kept this board's labels in the browser.
        "store": digest(&json!([board.basis["dataset"], names])),
    })
}
