mod render;

use crate::Ending;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Render(render::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        match self {
            Self::Render(args) => args.run(),
        }
    }
}
