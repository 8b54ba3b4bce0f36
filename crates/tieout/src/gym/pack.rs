//! `tieout gym pack`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use tieout_record::{PackOptions, Source, pack};

use super::print;
use crate::Ending;
use crate::calls::CallArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A recording, or a folder of recordings or of files in AgentNet's format
    dir: PathBuf,
    /// Where to write the dataset
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The share of tasks that go to the test split, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.1, value_parser = share)]
    test_share: f64,
    /// How many of the latest screenshots each row holds
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    max_screenshots: u32,
    /// Pack these demonstrations in spite of their findings
    #[arg(long, num_args = 1.., value_name = "ID")]
    allow: Vec<String>,
    /// Keep these demonstrations out, as well as those that DIR/excluded.txt lists
    #[arg(long, num_args = 1.., value_name = "ID")]
    exclude: Vec<String>,
    /// The speech model for recordings that have audio and no transcript; it must give timed segments
    #[arg(long, value_name = "MODEL")]
    transcriber: Option<String>,
    #[command(flatten)]
    calls: CallArgs,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let mut sources = Source::find(&self.dir)?;
        ensure!(
            !sources.is_empty(),
            "{} holds no recording and no file in AgentNet's format",
            self.dir.display()
        );
        for id in &self.exclude {
            Source::exclude(&mut sources, id)?;
        }
        let ending = self.transcribe(&mut sources)?;
        if self.calls.dry_run {
            return Ok(Ending::Done);
        }
        let options = PackOptions {
            test_share: self.test_share,
            max_screenshots: self.max_screenshots as usize,
            allow: self.allow,
        };
        let pack = pack(&sources, &options, &self.out)?;
        let page = self.out.join("audit");
        let shown = sources
            .iter()
            .zip(&pack.demonstrations)
            .map(|(source, packed)| (source.load(), packed.split.is_some()));
        tieout_report::write_demonstrations(shown, &pack.spread, &page)?;
        let mut out = io::stdout().lock();
        for packed in pack
            .demonstrations
            .iter()
            .filter(|packed| !packed.findings.is_empty())
        {
            let fate = if packed.split.is_some() {
                "is packed with findings"
            } else if packed
                .findings
                .iter()
                .any(|finding| finding.place == "review")
            {
                "is kept out"
            } else {
                "is held out; mend it, or give its id to --allow"
            };
            print::findings(&mut out, &format!("{} {fate}", packed.id), &packed.findings)?;
        }
        let packed = pack
            .demonstrations
            .iter()
            .filter(|packed| packed.split.is_some())
            .count();
        writeln!(
            out,
            "{packed} of {} demonstrations are packed",
            pack.demonstrations.len()
        )?;
        for file in &pack.files {
            writeln!(
                out,
                "  {}: {} rows",
                self.out.join(&file.path).display(),
                file.rows
            )?;
        }
        writeln!(
            out,
            "{} See {}",
            print::PIXELS,
            page.join("index.html").display()
        )?;
        Ok(ending)
    }

    fn transcribe(&self, sources: &mut [Source]) -> Result<Ending> {
        let Some(name) = &self.transcriber else {
            return Ok(Ending::Done);
        };
        if self.calls.batch {
            return Err(super::wrong_usage(
                "audio cannot be transcribed in batches; leave out --batch",
            ));
        }
        let calls = self.calls.start(std::slice::from_ref(name))?;
        let [model] = &calls.models[..] else {
            return Err(super::wrong_usage("--transcriber takes one model"));
        };
        let progress = calls.progress(sources.len());
        let mut ending = Ending::Done;
        for source in sources {
            if let Some(fault) = source.transcribe(&calls.session, model)?
                && !calls.dry_run
            {
                tracing::warn!("{} has no transcript yet: {fault}", source.id);
                ending = Ending::Incomplete;
            }
            progress.advance();
        }
        drop(progress);
        calls.finish()?;
        Ok(ending)
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("write a number from 0 to 1, such as 0.1")
}
