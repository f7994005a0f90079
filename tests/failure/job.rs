//! Starts the ranks of `survivor.hip` as processes that outlive each other.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;
use tempfile::TempDir;

use crate::support::{Run, Running, scratch, wait_until};

pub struct Job {
    folder: TempDir,
    program: PathBuf,
    size: usize,
    step: &'static str,
    settings: Vec<(&'static str, String)>,
}

impl Job {
    pub fn new(size: usize, step: &'static str) -> Self {
        Self::of(super::program("survivor"), size, step)
    }

    /// `program` is a build of `survivor.hip`.
    pub fn of(program: PathBuf, size: usize, step: &'static str) -> Self {
        Self { folder: scratch(), program, size, step, settings: Vec::new() }
    }

    pub fn set(mut self, name: &'static str, value: impl ToString) -> Self {
        self.settings.push((name, value.to_string()));
        self
    }

    pub fn victim(self, rank: usize) -> Self {
        fs::write(self.file("victim"), rank.to_string()).unwrap();
        self
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn start_rank(&self, rank: usize) -> Running {
        self.start_as(Command::new(&self.program), rank)
    }

    /// `wrapper` runs its arguments.
    #[cfg(feature = "toolchain-tests")]
    pub fn start_under(&self, mut wrapper: Command, rank: usize) -> Running {
        wrapper.arg(&self.program);
        self.start_as(wrapper, rank)
    }

    fn start_as(&self, mut command: Command, rank: usize) -> Running {
        command.args([rank, self.size].map(|number| number.to_string())).arg(self.folder.path()).arg(self.step);
        command.envs(self.settings.iter().cloned()).start()
    }

    pub fn start(&self) -> Vec<Running> {
        (0..self.size).map(|rank| self.start_rank(rank)).collect()
    }

    /// Lets the ranks that have said `entering` into their step.
    pub fn open_gate(&self) {
        fs::write(self.file("gate"), "").unwrap();
    }
}

/// Waits until the victim has parked and the others are about to take the step.
pub fn await_step(ranks: &[Running], victim: Option<usize>) {
    for (rank, process) in ranks.iter().enumerate() {
        process.wait_for(if Some(rank) == victim { "parked" } else { "entering" });
    }
}

/// Returns once every thread has stopped. On a busy machine they run on for a while after the signal.
pub fn stop(rank: &Running) {
    rank.signal(Signal::STOP);
    let is_stopped = |thread: fs::DirEntry| {
        fs::read_to_string(thread.path().join("status")).map_or(true, |status| status.contains("(stopped)"))
    };
    let threads = format!("/proc/{}/task", rank.pid().as_raw_nonzero());
    wait_until("the rank stops", || fs::read_dir(&threads).unwrap().flatten().all(is_stopped));
}

/// Asserts that a rank got an error that names the victim, and then did well in a new communicator.
#[track_caller]
pub fn survives(rank: Running, victim: usize) -> String {
    let outcome = rank.finish().success().says("PASSED");
    let error = outcome.stdout.split_once("error ").unwrap_or_else(|| panic!("no call failed: {outcome}")).1;
    assert!(error.contains(&format!("rank {victim}")), "the error does not name rank {victim}: {outcome}");
    error.to_owned()
}
