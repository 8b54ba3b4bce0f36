use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(tieout::run(std::env::args_os()))
}
