//! Tests of the real binary, one module for each topic.

mod batch_service;
mod batches;
mod endings;
mod explore;
mod fetch;
mod files;
mod finch_author;
mod finch_build;
mod finch_checklist;
mod finch_faults;
mod finch_fixtures;
#[cfg(target_os = "linux")]
mod finch_harbor;
mod finch_judge;
mod finch_keys;
#[cfg(target_os = "linux")]
mod finch_solve;
#[cfg(target_os = "linux")]
mod finch_solve_model;
mod finch_tools;
mod gym;
mod gym_faults;
mod gym_fixtures;
mod gym_pack;
mod gym_targets;
mod import;
#[cfg(unix)]
mod manual;
mod providers;
mod render;
mod report;
mod stored;
mod support;
mod unchanged;
#[cfg(target_os = "linux")]
mod worked_examples;
