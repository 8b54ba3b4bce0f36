//! The protocol of Finch's paper: the model is shown the files, and writes one program, which runs once.

use serde_json::json;
use tieout_run::sandbox::Exit;
use tieout_run::{Answer, Model, Part, Request, Turn, digest};

use super::toolkit::printed;
use super::transcript::Transcript;
use super::with_tools::request;
use super::workspace::Workspace;
use super::{Job, Solving, Work, ending_of};
use crate::Error;
use crate::attempt::Ending;
use crate::inspect::{View, ViewOptions};
use crate::quoting::shortened;

const BRIEFING: &str = include_str!("../../templates/solve-single-call.md");
/// A prompt that is too long with so little of the files is too long for another reason.
const LEAST_CHARS: usize = 2000;

impl Solving<'_> {
    pub(super) fn solve_in_one_call(
        &self,
        model: &Model,
        job: Job,
        workspace: &Workspace,
    ) -> Result<Work, Error> {
        let (prompt, answer) = self.ask_once(model, job)?;
        let mut work = Work {
            ending: Ending::Finished,
            detail: String::new(),
            cost: None,
            seconds: 0.0,
            transcript: Transcript::new(&self.options.name, Some(model.name())),
        };
        for (source, message) in ["system", "user"].iter().zip(&prompt.messages) {
            work.transcript.add_prompt(source, &message.text());
        }
        let record = match answer {
            Answer::Replied(record) => record,
            Answer::TooLong(why) | Answer::Unanswered(why) => {
                (work.ending, work.detail) = (Ending::Unfinished, why);
                return Ok(work);
            }
        };
        (work.cost, work.seconds) = (record.cost, record.seconds);
        let turn = Turn::from(&*record);
        let Some(code) = program_in(&turn.reply.text) else {
            work.transcript.add_turn(&turn, &[]);
            return Ok(work);
        };
        let (python, quota) = (self.python.command(), self.options.quota);
        let ran = self
            .sandbox
            .run(&workspace.scratch, &python, &code, quota)?;
        (work.ending, work.detail) = ending_of(ran.exit, quota);
        if let (Exit::Code(1..), Some(last)) = (ran.exit, ran.stderr.trim().lines().last()) {
            work.detail = shortened(last, 300);
        }
        work.seconds += ran.seconds;
        work.transcript.add_turn(&turn, &[printed(&ran, "")]);
        Ok(work)
    }

    /// While the provider finds the prompt too long, half as much of the files is shown.
    pub(super) fn ask_once(&self, model: &Model, job: Job) -> Result<(Request, Answer), Error> {
        let mut room = self.options.max_prompt_chars;
        loop {
            let files = match self.show_sources(job, room) {
                Ok(files) => files,
                Err(fault) => {
                    return Ok((Request::default(), Answer::Unanswered(fault.to_string())));
                }
            };
            room = room.min(text_length(&files));
            let task = [vec![Part::Text(job.handout.task_text())], files].concat();
            let prompt = request(self.briefing(BRIEFING), task);
            let content = digest(&json!([job.handout.hash, prompt.digest()]));
            let call = job.call(model, &content);
            let answer = self
                .session
                .ask(&self.journal, &call, &prompt, |_| Ok(()))?;
            if !matches!(answer, Answer::TooLong(_)) || room <= LEAST_CHARS {
                return Ok((prompt, answer));
            }
            room /= 2;
        }
    }

    /// Each file has an equal share of the room that those before it left.
    fn show_sources(&self, job: Job, mut room: usize) -> Result<Vec<Part>, Error> {
        let sources = &job.handout.sources;
        let (mut parts, mut pictures) = (Vec::new(), self.options.max_images);
        for (position, (name, path)) in sources.iter().enumerate() {
            let view = View::Whole {
                chars: room / (sources.len() - position),
                pictures,
            };
            let shown = self.inspector.view(path, view, ViewOptions::default())?;
            room = room.saturating_sub(text_length(&shown));
            pictures -= (shown.iter())
                .filter(|part| matches!(part, Part::Image(_)))
                .count();
            parts.push(Part::Text(format!("# File: {name}")));
            parts.extend(shown);
        }
        Ok(parts)
    }
}

fn text_length(parts: &[Part]) -> usize {
    let lengths = parts.iter().map(|part| match part {
        Part::Text(text) => text.chars().count(),
        Part::Image(_) => 0,
    });
    lengths.sum()
}

/// The reply's Python blocks in order, or else its blocks that name no language. A block that was cut off counts.
fn program_in(reply: &str) -> Option<String> {
    let (mut python, mut unnamed) = (Vec::new(), Vec::new());
    let mut lines = reply.lines();
    while let Some(line) = lines.next() {
        let Some(language) = line.trim().strip_prefix("```") else {
            continue;
        };
        let indent = &line[..line.len() - line.trim_start().len()];
        let block = lines.by_ref().take_while(|line| line.trim() != "```");
        let block: Vec<&str> = block
            .map(|line| line.strip_prefix(indent).unwrap_or(line))
            .collect();
        match language.trim().to_lowercase().as_str() {
            "python" | "python3" | "py" => python.extend(block),
            "" => unnamed.extend(block),
            _ => {}
        }
    }
    let program = if python.is_empty() { unnamed } else { python };
    (!program.is_empty()).then(|| program.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::program_in;

    #[test]
    fn the_program_is_the_python_blocks() {
        let reply = "Plan:\n```text\nno\n```\n```Python\na = 1\n```\n```\noutput\n```\n  ```py\n  if a:\n    b()";
        assert_eq!(program_in(reply).unwrap(), "a = 1\nif a:\n  b()");
        assert_eq!(program_in("```\nc()\n```").unwrap(), "c()");
        assert_eq!(program_in("The total is `42`."), None);
    }
}
