//! Compiles and drives `primitives.hip`.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Duration;

use symlane_headers::Platform;
use tempfile::TempDir;

use super::primitive::Primitive;
use crate::failure::{Cannot, Result};
use crate::job::Supervisor;
use crate::run::gpu_sharing_settings;
use crate::{cc, sdk};

/// One run: who takes part, and what they time.
pub struct Plan {
    pub ranks: u32,
    pub lsa_size: Option<u32>,
    /// A launch gets more rounds until it lasts this long.
    pub sample: Duration,
    /// Each primitive with its size in bytes.
    pub cases: Vec<(Primitive, u64)>,
}

pub struct Timings {
    pub device: String,
    pub devices_used: u32,
    /// Smaller than asked for if the devices cannot reach each other's memory.
    pub lsa_size: u32,
    /// For one operation, in the order of the cases.
    pub microseconds: Vec<f64>,
}

pub struct Program {
    supervisor: Supervisor,
    path: PathBuf,
    _scratch: TempDir,
}

impl Program {
    pub fn compile(platform: Platform) -> Result<Self> {
        let mut supervisor = Supervisor::new()?;
        let scratch = sdk::scratch()?;
        let (source, path) = (scratch.path().join("primitives.hip"), scratch.path().join("primitives"));
        fs::write(&source, include_str!("primitives.hip")).cannot("write", &source)?;
        supervisor.run([cc::command(Some(platform), &source, &path, scratch.path())?])?.into_result("the compiler")?;
        Ok(Self { supervisor, path, _scratch: scratch })
    }

    /// Calls `on_start` with the index of each case as it begins.
    pub fn run(&mut self, plan: &Plan, on_start: impl Fn(usize) + Send) -> Result<Timings> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(&self.path);
        command.args([plan.ranks.to_string(), plan.sample.as_millis().to_string()]);
        command.args(plan.cases.iter().map(|(primitive, bytes)| format!("{primitive}:{bytes}")));
        command.envs(gpu_sharing_settings()).stdout(writer);
        command.envs(plan.lsa_size.map(|size| ("NCCL_LSA_TEAM_SIZE", size.to_string())));
        let (ending, lines) = thread::scope(|scope| {
            // The first line names the device, so line i ends where case i begins.
            let lines = BufReader::new(reader).lines().map_while(|line| line.ok()).enumerate();
            let lines = scope.spawn(move || lines.inspect(|(i, _)| on_start(*i)).map(|(_, line)| line).collect());
            (self.supervisor.run([command]), lines.join().expect("reading does not panic"))
        });
        ending?.into_result("the program")?;
        let lines: Vec<String> = lines;
        let timings = parse(&lines).filter(|timings| timings.microseconds.len() == plan.cases.len());
        timings.ok_or_else(|| format!("the program printed {lines:?} instead of its timings").into())
    }
}

fn parse(lines: &[String]) -> Option<Timings> {
    let (first, rest) = lines.split_first()?;
    let (lsa_size, devices) = first.split_once(' ')?;
    let (devices_used, device) = devices.split_once(' ')?;
    let microseconds = rest.iter().map(|line| line.parse().ok()).collect::<Option<_>>()?;
    Some(Timings {
        device: device.to_owned(),
        devices_used: devices_used.parse().ok()?,
        lsa_size: lsa_size.parse().ok()?,
        microseconds,
    })
}
