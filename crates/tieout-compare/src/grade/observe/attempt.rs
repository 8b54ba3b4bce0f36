//! Whether an output is an attempt at all: it is there, can be read, and differs from the sources.

use serde_json::Value as Json;

use super::{Notes, Submission};
use crate::file::{Content, File};
use crate::grade::observation::Observation;
use crate::grade::output::is_a_source;
use crate::grade::{Effect, Finding};

/// Notes a missing output, and each file that cannot be read.
pub(super) fn has_something_to_grade(submission: Submission, notes: &mut Notes) -> bool {
    let Submission { task, output, .. } = submission;
    if output.files.is_empty() && !output.has_text() {
        notes
            .findings
            .push(Observation::NoOutput.finding("an answer", Json::Null));
        return false;
    }
    let own: Vec<&File> = submission.own_files().map(|(_, file)| file).collect();
    let words_may_do = output.has_text() && task.reference.files.is_empty();
    let has_nothing = !words_may_do && own.iter().all(|file| is_unreadable(file));
    let workbooks = own.iter().filter_map(|file| file.workbook()).count();
    let lacks_workbooks = workbooks < task.requirements().count();

    let mut has_unreadable_work = false;
    for file in &output.files {
        let Content::Unreadable { reason, ours } = &file.content else {
            continue;
        };
        if task
            .reference
            .files
            .iter()
            .any(|reference| reference.hash == file.hash)
        {
            continue;
        }
        let is_own = !is_a_source(task, file);
        let is_needed =
            has_nothing || (lacks_workbooks && tieout_workbook::is_workbook_name(&file.name));
        let observation = if is_own && is_needed && !ours {
            Observation::UnreadableAnswer
        } else {
            Observation::UnreadableFile
        };
        notes.findings.push(Finding {
            output_file: Some(file.name.clone()),
            ..observation.finding("a readable file", reason.as_str())
        });
        has_unreadable_work |= is_own;
    }
    !(has_unreadable_work && has_nothing)
}

fn is_unreadable(file: &File) -> bool {
    matches!(file.content, Content::Unreadable { .. })
}

/// Notes an output that is its sources, or a reference that is.
pub(super) fn observe_effort(submission: Submission, notes: &mut Notes) {
    let asks_for_something = submission.task.asks_for_something();
    // If the rules see no change in the reference either, a file that was saved again may hold one that they miss.
    let saving_is_no_work = asks_for_something
        && notes
            .findings
            .iter()
            .any(|finding| finding.effect != Effect::Note);
    let is_untouched = !submission.output.has_text()
        && submission
            .own_files()
            .all(|(file, _)| saving_is_no_work && submission.is_saved_source(file));
    if is_untouched {
        notes.tally.fixed = 0;
        notes.findings.push(
            Observation::Untouched
                .finding("the work that the task asks for", "the sources, unchanged"),
        );
    } else if !asks_for_something {
        notes.findings.push(Observation::AsksForNothing.finding(
            "a reference that differs from its source",
            "no difference that the rules can see",
        ));
    }
}
