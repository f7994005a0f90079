//! The `symlane` command.

mod cc;
mod failure;
mod job;
mod prefix;
mod run;
mod sdk;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};

use failure::Result;
use sdk::Sdk;

/// Compiles and runs GPU kernels that communicate by themselves, on AMD, NVIDIA or a plain CPU.
#[derive(Parser)]
#[command(name = "symlane", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "Examples:
  symlane run -n 4 all_reduce.hip        compile, and run as four ranks
  symlane cc all_reduce.hip -o program   compile only";

#[derive(Subcommand)]
enum Command {
    Cc(cc::Arguments),
    Run(run::Arguments),
    /// Write the command, headers, library, and pkg-config and CMake files to a folder
    #[command(after_help = "Example:\n  symlane install ~/symlane && make NCCL_HOME=~/symlane")]
    Install {
        /// The prefix; it may be moved afterwards
        dir: PathBuf,
    },
    /// Print the folder that holds the headers or the library
    #[command(
        after_help = "Example:\n  c++ -I \"$(symlane path include)\" main.cpp -L \"$(symlane path lib)\" -lsymlane"
    )]
    Path {
        #[arg(ignore_case = true)]
        folder: Folder,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Folder {
    Include,
    Lib,
}

fn main() -> ExitCode {
    execute(Cli::parse().command).unwrap_or_else(|failure| {
        eprintln!("symlane: {failure}");
        ExitCode::FAILURE
    })
}

fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Cc(arguments) => cc::cc(arguments)?,
        Command::Run(arguments) => return run::run(&arguments),
        Command::Install { dir } => prefix::install(&dir)?,
        Command::Path { folder: Folder::Include } => println!("{}", Sdk::locate()?.include_dir.display()),
        Command::Path { folder: Folder::Lib } => println!("{}", Sdk::locate()?.lib_dir.display()),
    }
    Ok(ExitCode::SUCCESS)
}
