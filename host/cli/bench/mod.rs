//! `symlane bench`: times each device primitive across sizes.

mod plot;
mod primitive;
mod program;
mod report;

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{EnumValueParser, PossibleValue, TypedValueParser};
use clap::{Arg, Command, ValueEnum, value_parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use symlane::Device;
use symlane_headers::Platform;

use crate::cc;
use crate::failure::{Cannot, Result, print};
use crate::output::{Format, refuse_to_overwrite};
use crate::run::check_team_size;
pub use primitive::Primitive;
pub use program::{Plan, Program};
use report::{Report, Row};
pub use report::{size_name, three_digits};

const MAX_RANKS: usize = 16;
const LARGEST_SIZE: u64 = 1 << 30;

/// Measure the latency, rate and bandwidth of each primitive on this host
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// How many ranks; they are threads, dealt out over the GPUs [default: one for each GPU, and at least 2]
    #[arg(short = 'n', long, value_name = "N", value_parser = value_parser!(u32).range(2..=MAX_RANKS as i64))]
    ranks: Option<u32>,
    /// Ranks in an LSA team; with 1, puts go through the network transport
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    lsa_size: Option<u32>,
    /// hip, cuda or cpu [default: the GPU found here, else cpu]
    #[arg(long)]
    platform: Option<Platform>,
    /// Measure only these, separated by commas
    #[arg(long, value_name = "PRIMITIVE", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = Trimmed(EnumValueParser::new()))]
    only: Vec<Primitive>,
    /// The largest size, such as 4096, 64K or 1GiB; units are powers of 1024
    #[arg(long, value_name = "SIZE", default_value = "16MiB", value_parser = parse_size)]
    max_size: u64,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Also draw the figures
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

const EXAMPLES: &str = "Examples:
  symlane bench -n 8 --svg bench.svg
  symlane bench --lsa-size 1 --only put-round-trip,put-stream --json      the network path";

/// Clap's own parser, which also gives help and completions their values, after the spaces around a name.
#[derive(Clone)]
struct Trimmed(EnumValueParser<Primitive>);

impl TypedValueParser for Trimmed {
    type Value = Primitive;

    fn parse_ref(&self, command: &Command, argument: Option<&Arg>, name: &OsStr) -> clap::error::Result<Primitive> {
        self.0.parse_ref(command, argument, name.to_string_lossy().trim().as_ref())
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        self.0.possible_values()
    }
}

pub fn parse_size(text: &str) -> std::result::Result<u64, String> {
    let bytes = symlane::tune::parse_size(text).filter(|bytes| (8..=LARGEST_SIZE).contains(bytes) && bytes % 4 == 0);
    bytes.ok_or_else(|| format!("it must be a multiple of 4 bytes from 8 to {}", size_name(LARGEST_SIZE)))
}

pub fn bench(arguments: &Arguments) -> Result {
    if let Some(file) = &arguments.svg {
        refuse_to_overwrite("--svg", file, Format::StartsWith("<svg"), &[])?;
    }
    let platform = cc::toolchain(arguments.platform)?.platform();
    let ranks = match arguments.ranks {
        Some(ranks) => ranks,
        None => Device::count(platform)?.clamp(2, MAX_RANKS) as u32,
    };
    check_team_size(ranks, arguments.lsa_size)?;
    let chosen =
        Primitive::value_variants().iter().filter(|it| arguments.only.is_empty() || arguments.only.contains(it));
    let cases = chosen.flat_map(|&it| it.sizes(arguments.max_size).into_iter().map(move |bytes| (it, bytes))).collect();
    let plan = Plan { ranks, lsa_size: arguments.lsa_size, sample: Duration::from_millis(20), cases };

    let style = ProgressStyle::with_template("{spinner} [{bar:30}] {pos}/{len} {msg}")?.progress_chars("=> ");
    let progress = ProgressBar::new(plan.cases.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    progress.set_message("compiling");
    progress.enable_steady_tick(Duration::from_millis(200));
    let timings = Program::compile(platform)?.run(&plan, |index| {
        progress.set_position(index as u64);
        progress.set_message(
            plan.cases.get(index).map_or(String::new(), |(it, bytes)| format!("{it} {}", size_name(*bytes))),
        );
    })?;
    drop(progress);

    let rows = plan.cases.iter().zip(timings.microseconds).map(|(&(it, bytes), time)| Row::new(it, bytes, time));
    let report = Report {
        platform: platform.name(),
        device: timings.device,
        devices_used: timings.devices_used,
        ranks,
        lsa_size: timings.lsa_size,
        rows: rows.collect(),
    };
    let text = if arguments.json { serde_json::to_string_pretty(&report)? + "\n" } else { report.to_string() };
    print(text)?;
    arguments.svg.as_ref().map_or(Ok(()), |file| fs::write(file, plot::svg(&report)).cannot("write", file))
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_are_read_as_typed() {
        assert_eq!(["4096", " 64 k", "1GiB"].map(|text| parse_size(text).unwrap()), [4096, 65536, 1 << 30]);
        for nonsense in ["", "0", "10", "2G", "1.5M", "-8", "64 kilo", "99999999999999999999G"] {
            assert!(parse_size(nonsense).is_err(), "{nonsense}");
        }
    }
}
