//! The built-in agent: a model on the journalled tool loop.

use serde_json::json;
use tieout_run::{Answer, Call, Conversation, Message, Model, Part, Request, Role, Toolbox};

use super::folder::STEPS;
use super::toolkit::{Toolkit, idle_tools};
use super::transcript::Transcript;
use super::workspace::Workspace;
use super::{Job, Solving, Work};
use crate::Error;
use crate::attempt::Ending;

const BRIEFING: &str = include_str!("../../templates/solve-with-tools.md");

impl Solving<'_> {
    pub(super) fn solve_with_tools(
        &self,
        model: &Model,
        job: Job,
        workspace: &Workspace,
    ) -> Result<Work, Error> {
        let steps = job.folder.records.task_file(&job.handout.id, STEPS);
        let toolkit = Toolkit::new(self, workspace, steps);
        let toolbox = Toolbox::new(toolkit.tools(), self.options.max_steps, None);
        let conversation = self.converse(model, job, &toolbox)?;
        let (ending, detail) = toolkit
            .cut_short()
            .unwrap_or_else(|| self.ending_of_conversation(&conversation));
        let mut transcript = Transcript::new(&self.options.name, Some(model.name()));
        transcript.add_prompt("system", &self.briefing(BRIEFING));
        transcript.add_prompt("user", &job.handout.task_text());
        let mut results = conversation.uses.iter().map(|used| used.result.clone());
        for turn in &conversation.turns {
            let own = results.by_ref().take(turn.reply.tool_calls.len());
            transcript.add_turn(turn, &own.collect::<Vec<_>>());
        }
        Ok(Work {
            ending,
            detail,
            cost: conversation.cost,
            seconds: conversation.seconds + toolkit.seconds(),
            transcript,
        })
    }

    /// A dry run can foresee only the first call.
    pub(super) fn plan_conversation(&self, model: &Model, job: Job) -> Result<(), Error> {
        let toolbox = Toolbox::new(idle_tools(self.options), self.options.max_steps, None);
        self.converse(model, job, &toolbox).map(drop)
    }

    fn converse(&self, model: &Model, job: Job, toolbox: &Toolbox) -> Result<Conversation, Error> {
        let request = request(
            self.briefing(BRIEFING),
            vec![Part::Text(job.handout.task_text())],
        );
        let call = job.call(model, &job.handout.hash);
        self.session
            .converse(&self.journal, &call, request, toolbox, |_| Ok(()))
    }

    fn ending_of_conversation(&self, conversation: &Conversation) -> (Ending, String) {
        let turns = conversation.turns.iter();
        let steps: usize = turns.map(|turn| turn.reply.tool_calls.len()).sum();
        let most = self.options.max_steps;
        match &conversation.answer {
            _ if steps > most => (Ending::OutOfSteps, format!("the limit is {most}")),
            Answer::Replied(_) => (Ending::Finished, String::new()),
            Answer::TooLong(why) if steps > 0 => (Ending::OutOfContext, why.clone()),
            Answer::TooLong(why) | Answer::Unanswered(why) => (Ending::Unfinished, why.clone()),
        }
    }

    pub(super) fn briefing(&self, template: &str) -> String {
        template
            .trim()
            .replace("{libraries}", &self.python.libraries.join(", "))
            .replace("{steps}", &self.options.max_steps.to_string())
    }
}

impl<'a> Job<'a> {
    pub(super) fn call(self, model: &'a Model, content: &'a str) -> Call<'a> {
        Call {
            model,
            item: &self.handout.id,
            content,
            repeat: self.folder.number() - 1,
            notes: json!({"attempt": self.folder.number()}),
            can_shrink: true,
        }
    }
}

pub(super) fn request(briefing: String, task: Vec<Part>) -> Request {
    Request {
        messages: vec![
            Message::new(Role::System, vec![Part::Text(briefing)]),
            Message::new(Role::User, task),
        ],
        ..Request::default()
    }
}
