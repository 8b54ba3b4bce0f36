//! `tieout finch judge`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::error::ErrorKind;
use tieout_finch::{Build, Checking, Input, JudgeKind, Judging, JudgingOptions, ToolLimits};
use tieout_run::{Limits, Session};

use super::table::print_results;
use crate::Ending;
use crate::calls::{CallArgs, Calls, Selection, split_names};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Judging")]
pub(crate) struct Args {
    /// rules, llm or cascade [default: cascade with --tools, llm if a model is named, otherwise rules]
    #[arg(long, value_name = "KIND")]
    judge: Option<JudgeKind>,
    /// The judging model; name several for a panel
    #[arg(long, value_name = "MODEL")]
    model: Vec<String>,
    /// How many votes each judging model gives; the majority decides, and a tie is left for review
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..100))]
    votes: u32,
    /// The results workbook: under each model's folder, or as given for a JSONL file
    #[arg(short, long, value_name = "FILE", default_value = "results.xlsx")]
    output: PathBuf,
    /// The prompt file in each model's folder
    #[arg(long, value_name = "NAME", default_value = "content_parts.jsonl")]
    jsonl_name: String,
    /// With `model`, the workbook's ids are written as model::id
    #[arg(long, value_name = "PREFIX", default_value = "none", value_parser = ["none", "model"])]
    task_id_prefix: String,
    /// Ask for new votes although the journal has some; the old ones stay in it
    #[arg(long)]
    no_skip_processed: bool,
    /// Let the judge of a cascade read, search, trace, recalculate and look at the files
    #[arg(long)]
    tools: bool,
    /// The most tool calls for one vote
    #[arg(long, value_name = "N", default_value_t = 20, requires = "tools", value_parser = clap::value_parser!(u16).range(1..))]
    max_steps: u16,
    /// Once a vote has cost this much, the judge must answer
    #[arg(long, value_name = "DOLLARS", default_value = "1", requires = "tools", value_parser = crate::calls::amount)]
    max_vote_cost: f64,
    #[command(flatten)]
    pub(super) calls: CallArgs,
}

/// A judge whose models and keys have been found.
pub(super) struct Prepared {
    args: Args,
    kind: JudgeKind,
    calls: Option<Calls>,
}

impl Args {
    /// For a run in which the flags of a provider may be for the agent alone.
    pub(super) fn by_rules_unless_named(mut self) -> Self {
        if self.model.is_empty() && !self.tools {
            self.judge.get_or_insert(JudgeKind::Rules);
        }
        self
    }

    pub(super) fn prepare(self) -> Result<Prepared> {
        let names = split_names(&self.model);
        if self.judge.is_none() && names.is_empty() && self.calls.names_a_provider() {
            let problem = "a provider is given but no judge; add --model NAME, or --judge rules\n";
            return Err(clap::Error::raw(ErrorKind::MissingRequiredArgument, problem).into());
        }
        let kind = match self.judge {
            Some(kind) => kind,
            None if self.tools => JudgeKind::Cascade,
            None if names.is_empty() => JudgeKind::Rules,
            None => JudgeKind::Llm,
        };
        if self.tools && (kind != JudgeKind::Cascade || names.is_empty()) {
            let problem = "--tools needs --judge cascade and a --model\n";
            return Err(clap::Error::raw(ErrorKind::ArgumentConflict, problem).into());
        }
        let calls = (kind != JudgeKind::Rules)
            .then(|| self.calls.start(&names))
            .transpose()?;
        Ok(Prepared {
            args: self,
            kind,
            calls,
        })
    }
}

impl Prepared {
    pub(super) fn run(
        self,
        input: &Path,
        models: &[String],
        selection: Selection,
        build: &Build,
        mut checking: Checking,
    ) -> Result<Ending> {
        let Self { args, kind, calls } = self;
        let inputs = Input::find(input, &args.jsonl_name, &args.output, models)?;
        if args.tools {
            checking.tools = Some(ToolLimits::new(args.max_steps.into(), args.max_vote_cost));
        }
        let options = JudgingOptions {
            kind,
            votes: args.votes,
            limit: selection.limit,
            shard: selection.shard,
            ask_again: args.no_skip_processed,
            prefix_ids: args.task_id_prefix == "model",
            dry_run: args.calls.dry_run,
        };
        let unused = Session::new(Limits::default());
        let (session, judges) = calls.as_ref().map_or((&unused, &[][..]), |calls| {
            (&*calls.session, &calls.models[..])
        });

        let judging = Judging::open_with(inputs, options, session, judges, build, Some(&checking))?;
        let progress = calls.as_ref().map(|calls| calls.progress(judging.votes()));
        let results = judging.score(&|| progress.iter().for_each(|progress| progress.advance()))?;
        drop(progress);
        calls.as_ref().map(Calls::finish).transpose()?;
        if options.dry_run {
            if calls.is_none() {
                tracing::info!("dry run: the rules make 0 calls, and no result was written");
            }
            return Ok(Ending::Done);
        }
        judging
            .workbooks()
            .for_each(|workbook| tracing::info!("wrote {}", workbook.display()));
        Ok(print_results(&results)?)
    }
}
