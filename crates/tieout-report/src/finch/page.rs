//! What a task's page shows of one model's output.

use std::fs;

use serde_json::{Value, json};
use tieout_finch::{
    Attempt, FileRole, Sent, Settled, TaskResult, prompts_heard, prompts_sent, text_files,
    worded_findings,
};
use tieout_run::Part;

use super::{LabelledCard, transcript};
use crate::Error;
use crate::board::PERSON;
use crate::site::Site;

pub(super) fn reference_documents(group: &[LabelledCard], task_id: &str) -> Vec<String> {
    let mut texts = group
        .iter()
        .map(|model| text_files(&model.card.folder, task_id, FileRole::Reference));
    texts.find(|texts| !texts.is_empty()).unwrap_or_default()
}

/// The judge's prompts can be long, so they go into a file of their own, named `prompts`.
pub(super) fn answer(
    model: LabelledCard,
    task: &TaskResult,
    settled: &Settled,
    prompts: &str,
    site: &mut Site,
) -> Result<Value, Error> {
    let (brief, folder) = (&task.brief, &model.card.folder);
    let mut pictures = Vec::new();
    for picture in &brief.pictures {
        let mut shown = json!(picture);
        shown["path"] = site
            .add_image(&fs::read(&picture.path).map_err(Error::io("read", &picture.path))?)?
            .into();
        pictures.push(shown);
    }
    let hearings = model.card.hearings.on(&task.id);
    let mut sent = prompts_sent(folder, task);
    sent.extend(prompts_heard(folder, &task.id, hearings));
    if !sent.is_empty() {
        let shown = sent
            .iter()
            .map(|sent| prompt(sent, site))
            .collect::<Result<Value, _>>()?;
        site.add_data(prompts, &shown)?;
    }
    let attempt = model.card.attempt(&task.id);
    let mut transcript_file = None;
    if let Some(saved) = model.card.transcript(&task.id) {
        let name = transcript_file.insert(format!("{prompts}-agent"));
        site.add_data(name, &transcript::steps(&saved).into())?;
    }
    Ok(json!({
        "problem": attempt.as_ref().and_then(Attempt::problem),
        "attempt": attempt,
        "transcript": transcript_file,
        "reason": task.reason,
        "decided_by": if settled.by_person { PERSON } else { &task.decided_by },
        "label": model.marks(task).settling(None),
        "votes": task.votes.iter().filter(|vote| vote.verdict.is_some() || vote.error.is_some()).collect::<Vec<_>>(),
        "credit": settled.checklist.as_ref().map(|checklist| checklist.credit),
        "credit_high": settled.checklist.as_ref().map(|checklist| checklist.credit_high),
        "checks": checks(model, task, settled),
        "findings": brief.findings,
        "findings_total": brief.findings_total,
        "shown": brief.shown,
        "gaps": brief.gaps,
        "output_text": brief.task.output_text,
        "documents": text_files(folder, &task.id, FileRole::Output),
        "pictures": pictures,
        "sent": (!sent.is_empty()).then_some(prompts),
    }))
}

/// Each check with its findings in words, and the votes on it.
fn checks(model: LabelledCard, task: &TaskResult, settled: &Settled) -> Option<Vec<Value>> {
    let checklist = settled.checklist.as_ref()?;
    let mut checks = Vec::new();
    for (check, findings) in
        checklist
            .checks
            .iter()
            .zip(worded_findings(&model.card.folder, &task.id, checklist))
    {
        let mut votes = Vec::new();
        for hearing in model.card.hearings.on(&task.id) {
            for answer in hearing
                .answers
                .iter()
                .filter(|answer| answer.check == check.id)
            {
                let mut vote = json!(answer);
                (vote["judge"], vote["number"]) = (json!(hearing.judge), json!(hearing.number));
                votes.push(vote);
            }
        }
        let mut shown = json!(check);
        (shown["findings"], shown["votes"]) = (json!(findings), votes.into());
        checks.push(shown);
    }
    Some(checks)
}

fn prompt(sent: &Sent, site: &mut Site) -> Result<Value, Error> {
    let mut parts = Vec::new();
    for part in &sent.parts {
        parts.push(match part {
            Part::Text(text) => json!({"text": text}),
            Part::Image(image) => json!({"image": site.add_image(&image.bytes)?}),
        });
    }
    let mut shown = json!(sent);
    shown["parts"] = parts.into();
    Ok(shown)
}
