//! The names of the files and folders in an eval set. No task or file may take one of them.

use crate::attempt::RECORDS;

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const ASSESSMENTS: &str = "assessments.jsonl";
pub(crate) const PROMPTS: &str = "content_parts.jsonl";
/// Says which evidence the prompts were made from.
pub(crate) const PROMPTS_STAMP: &str = "content_parts.stamp";
pub(crate) const JOURNAL: &str = "journal.jsonl";
pub(crate) const VERDICTS: &str = "verdicts.json";
pub(crate) const HEARINGS: &str = "hearings.json";
/// The results of runs over fewer tasks than the folder has results for.
pub(crate) const TRIALS: &str = "_trials";
pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const RESULTS: &str = "results.xlsx";
pub(crate) const RESERVED_IN_MODEL_FOLDER: [&str; 12] = [
    RECORDS,
    HEARINGS,
    TRIALS,
    "batches.json",
    MANIFEST,
    ASSESSMENTS,
    PROMPTS,
    PROMPTS_STAMP,
    JOURNAL,
    VERDICTS,
    SUMMARY,
    RESULTS,
];

pub(crate) const METADATA: &str = "metadata.json";
pub(crate) const CACHE: &str = "_cache";
pub(crate) const PREPROCESSED: &str = "preprocessed";
/// Holds, in a folder for each side, the images that its Markdown files show.
pub(crate) const LINKED: &str = "_linked";
pub(crate) const RESERVED_IN_TASK_FOLDER: [&str; 5] =
    [RECORDS, METADATA, CACHE, PREPROCESSED, LINKED];
