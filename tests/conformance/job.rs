//! One run of a program built on the conformance harness.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Outcome, Run, ranks};

/// Two ranks as threads run every ordinary case, unless told otherwise.
#[derive(Clone)]
pub struct Job {
    program: PathBuf,
    processes: Option<usize>,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
}

impl Job {
    pub fn new(program: &Path) -> Self {
        let job = Self { program: program.to_owned(), processes: None, arguments: Vec::new(), environment: Vec::new() };
        job.env("NCCL_SOCKET_IFNAME", "lo")
    }

    /// Ranks are threads of one process, and the cases run once for each count.
    pub fn threads(self, counts: &[usize]) -> Self {
        let counts: Vec<_> = counts.iter().map(usize::to_string).collect();
        self.args(&["--ranks", &counts.join(",")])
    }

    /// Ranks are processes under `symlane run`.
    pub fn processes(self, count: usize) -> Self {
        Self { processes: Some(count), ..self }
    }

    /// Selects cases by shell patterns.
    pub fn cases(self, patterns: &[&str]) -> Self {
        self.args(patterns)
    }

    pub fn skip(self, pattern: &str) -> Self {
        self.args(&["--skip", pattern])
    }

    /// Small sizes and few rounds, for a slow machine, transport or test mode.
    pub fn slow(self) -> Self {
        self.args(&["--slow"])
    }

    /// With 1, all GIN traffic between ranks takes the network.
    pub fn lsa_size(self, size: usize) -> Self {
        self.env("NCCL_LSA_TEAM_SIZE", size.to_string())
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((name.into(), value.as_ref().into()));
        self
    }

    fn args(mut self, words: &[&str]) -> Self {
        self.arguments.extend(words.iter().map(OsString::from));
        self
    }

    pub fn command(&self) -> Command {
        self.complete(self.processes.map_or_else(|| Command::new(&self.program), |count| ranks(count, &self.program)))
    }

    /// The program as the last argument of `wrapper`, such as `prlimit` or `valgrind`. Ranks are then threads.
    #[cfg(feature = "toolchain-tests")]
    pub fn under(&self, mut wrapper: Command) -> Command {
        wrapper.arg(&self.program);
        self.complete(wrapper)
    }

    fn complete(&self, mut command: Command) -> Command {
        command.args(&self.arguments).envs(self.environment.iter().cloned());
        command
    }

    /// Runs the job, and fails unless some case ran and all passed.
    #[track_caller]
    pub fn pass(&self) -> Outcome {
        self.command().run().success().says("PASSED")
    }
}
