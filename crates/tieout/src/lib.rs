//! The `tieout` command: arguments, progress, printing and exit codes. It holds no rules of its own.
//!
//! [`run`] is the one entry point, for the binary and for the Python package. Results go to standard output,
//! progress and logs to standard error.
//!
//! ```
//! let exit_code = tieout::run(["tieout", "--version"].map(Into::into));
//! assert_eq!(exit_code, 0);
//! ```

mod calls;
mod demo;
mod files;
mod finch;
mod gym;
mod import;
mod runs;

use std::ffi::OsString;
use std::io;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use tracing::level_filters::LevelFilter;

pub use self::finch::start_workers_with;

/// Measures how well AI agents do finance work.
#[derive(Parser)]
#[command(
    name = "tieout",
    bin_name = "tieout",
    version,
    after_help = "Example:\n  tieout demo"
)]
struct Cli {
    /// How much to log on standard error
    #[arg(
        long,
        global = true,
        value_enum,
        ignore_case = true,
        default_value = "INFO",
        display_order = 900
    )]
    log_level: LogLevel,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Demo(demo::Command),
    /// Judge workbooks and documents against references (the Finch benchmark)
    #[command(
        subcommand,
        after_help = "Example:\n  tieout finch run --dataset-dir Finch --output-dir outputs"
    )]
    Finch(finch::Command),
    /// Score next actions on screenshots (the FinanceGym benchmark)
    #[command(
        subcommand,
        after_help = "Example:\n  tieout gym eval 'data/test-*.parquet' --models z-ai/glm-5v-turbo"
    )]
    Gym(gym::Command),
    /// Turn another benchmark's tasks into a dataset with answer keys
    #[command(
        after_help = "Example:\n  tieout import spreadsheetbench spreadsheetbench_verified_400 --out verified"
    )]
    Import(import::Args),
    #[command(flatten)]
    Files(files::Command),
    #[command(flatten)]
    Runs(runs::Command),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  tieout completions bash > tieout.bash")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "UPPER")]
enum LogLevel {
    Debug,
    Info,
    Warning,
    Error,
}

/// How a command that could run ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Done,
    /// Something is unscored, and the same command continues.
    Incomplete,
}

impl Ending {
    /// Incomplete if either is.
    fn or(self, other: Self) -> Self {
        if self == Self::Done { other } else { self }
    }
}

/// Runs a command line (the program's name first) and returns its exit code: 0 done, 1 could not run,
/// 2 wrong usage, 3 incomplete.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => return print_usage(&usage),
    };
    start_logging(cli.log_level);
    match dispatch(cli.command) {
        Ok(Ending::Done) => 0,
        Ok(Ending::Incomplete) => 3,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => match error.downcast_ref::<clap::Error>() {
            Some(usage) => print_usage(usage),
            None => {
                eprintln!("error: {error:#}");
                1
            }
        },
    }
}

fn dispatch(command: Command) -> anyhow::Result<Ending> {
    match command {
        Command::Demo(command) => command.run(),
        Command::Finch(command) => command.run(),
        Command::Gym(command) => command.run(),
        Command::Import(args) => args.run(),
        Command::Files(command) => command.run(),
        Command::Runs(command) => command.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tieout", &mut script);
            io::Write::write_all(&mut io::stdout(), &script)?;
            Ok(Ending::Done)
        }
    }
}

fn print_usage(usage: &clap::Error) -> u8 {
    // Nothing more can be said if the terminal itself is gone.
    let _ = usage.print();
    if usage.use_stderr() { 2 } else { 0 }
}

/// `tieout show big.xlsx | head` is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn start_logging(level: LogLevel) {
    use tracing_subscriber::{filter::Targets, prelude::*};
    let level = match level {
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Warning => LevelFilter::WARN,
        LogLevel::Error => LevelFilter::ERROR,
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .without_time()
        .with_target(false);
    // Only our own crates log: an HTTP library's debug lines could hold a key.
    let ours = Targets::new().with_target("tieout", level);
    // A second call in one process keeps the first logger.
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(ours)
        .try_init();
}
