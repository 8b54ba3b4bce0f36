//! `tieout finch run`: every stage, from running the agent to the verdicts.

use anyhow::Result;

use super::build::Pipeline;
use super::judge;
use super::solve::{AgentChoice, AgentOptions};
use crate::Ending;
use crate::calls::Selection;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// First have this model do the tasks, as `finch solve --model` does
    #[arg(long, value_name = "MODEL")]
    solve_with: Option<String>,
    #[command(flatten)]
    pipeline: Pipeline,
    #[command(flatten)]
    judge: judge::Args,
    #[command(flatten)]
    agent: AgentOptions,
}

impl Args {
    pub(super) fn run(mut self) -> Result<Ending> {
        if let Some(model) = self.solve_with.take() {
            self.judge = self.judge.by_rules_unless_named();
            self.solve(&model)?;
            if self.judge.calls.dry_run {
                return Ok(Ending::Done);
            }
        }
        // A missing key should show before the build, not after it.
        let judge = self.judge.prepare()?;
        let (built, ending) = self.pipeline.run(self.selection.shard)?;
        let models: Vec<String> = built.into_iter().map(|built| built.model).collect();
        let judged = judge.run(
            &self.pipeline.root(),
            &models,
            self.selection,
            &self.pipeline.build()?,
            self.pipeline.checking()?,
        )?;
        Ok(judged.or(ending))
    }

    /// An attempt that is left unfinished is unscored later, which is what makes the run incomplete.
    fn solve(&mut self, model: &str) -> Result<()> {
        // The judge's missing key should show before the agent is paid.
        self.judge.clone().prepare()?;
        let done = self.agent.solve(
            AgentChoice::Model(model),
            self.pipeline.places(),
            self.selection,
            &self.judge.calls,
            self.pipeline.checking()?.max_images,
        )?;
        let names = done.solved.into_iter().map(|solved| solved.name);
        self.pipeline.include(names);
        if let Some(cap) = &mut self.judge.calls.max_cost {
            *cap = (*cap - done.spent).max(0.0);
        }
        Ok(())
    }
}
