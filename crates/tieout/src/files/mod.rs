//! The commands that look at single files.

mod diff;
mod explore;
mod grade;
mod render;
mod show;

use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use tieout_compare::File;

use crate::Ending;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Show(show::Args),
    Diff(diff::Args),
    Grade(grade::Args),
    Render(render::Args),
    Whatif(explore::WhatIf),
    Trace(explore::Trace),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        match self {
            Self::Show(args) => args.run(),
            Self::Diff(args) => args.run(),
            Self::Grade(args) => args.run(),
            Self::Render(args) => args.run(),
            Self::Whatif(args) => args.run(),
            Self::Trace(args) => args.run(),
        }
    }
}

/// The file is named by its path, so that messages say which one is meant.
fn load(path: &Path) -> anyhow::Result<File> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(File::load(&path.to_string_lossy(), bytes))
}

/// Standard output, in colour only where that is wanted.
fn coloured_output() -> impl Write {
    io::BufWriter::new(anstream::stdout().lock())
}

fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// A file's text on one line, with nothing that could steer the terminal.
fn printable(text: impl ToString) -> String {
    text.to_string().replace(char::is_control, " ")
}
