//! Runs programs under a deadline, and leaves none of their processes behind.

use std::fmt;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
use tempfile::NamedTempFile;

/// Long enough for a loaded machine; only a hang reaches it.
const DEADLINE: Duration = Duration::from_secs(600);

pub trait Run {
    /// Starts the command in a process group of its own, with its output collected.
    fn start(&mut self) -> Running;

    /// Runs it to its end, whatever its status. Panics with its output if it hangs.
    #[track_caller]
    fn run(&mut self) -> Outcome {
        self.start().finish()
    }

    #[track_caller]
    fn run_within(&mut self, limit: Duration) -> Outcome {
        self.start().finish_within(limit)
    }
}

impl Run for Command {
    #[track_caller]
    fn start(&mut self) -> Running {
        // Files rather than pipes: they never fill, and can be read while the program runs.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().expect("a temporary file"));
        let append = |file: &NamedTempFile| fs::File::options().append(true).open(file).expect("the same file");
        self.stdin(Stdio::null()).stdout(append(&stdout)).stderr(append(&stderr)).process_group(0);
        let child = self.spawn().unwrap_or_else(|error| panic!("cannot start {self:?}: {error}"));
        Running { command: format!("{self:?}"), child, stdout, stderr, reaped: false }
    }
}

/// A started program. Dropping it kills its process group.
pub struct Running {
    command: String,
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    reaped: bool,
}

impl Running {
    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Signals the program alone, not its children.
    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).expect("the program has not been reaped");
    }

    /// What it has written so far.
    pub fn stdout(&self) -> String {
        read(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        read(&self.stderr)
    }

    /// Waits until it has written `text` to either stream.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        let said = || self.stdout().contains(text) || self.stderr().contains(text);
        holds_within(DEADLINE, || said() || self.has_ended());
        assert!(said(), "{} never said {text:?}\n{}{}", self.command, self.stdout(), self.stderr());
    }

    #[track_caller]
    pub fn finish(self) -> Outcome {
        self.finish_within(DEADLINE)
    }

    #[track_caller]
    pub fn finish_within(mut self, limit: Duration) -> Outcome {
        let in_time = holds_within(limit, || self.has_ended());
        let status = self.kill_and_reap();
        let outcome = Outcome { command: self.command.clone(), status, stdout: self.stdout(), stderr: self.stderr() };
        assert!(in_time, "still running after {limit:?}: {outcome}");
        outcome
    }

    /// Does not reap, so that the number of its process group cannot go to another before we kill the group.
    pub fn has_ended(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(self.pid()), options).expect("our own child").is_some()
    }

    fn kill_and_reap(&mut self) -> ExitStatus {
        let _ = kill_process_group(self.pid(), Signal::KILL);
        let _ = self.child.kill();
        self.reaped = true;
        self.child.wait().expect("our own child")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.reaped {
            self.kill_and_reap();
        }
    }
}

/// How a program ended. Its assertions chain, and show all of its output when they fail.
pub struct Outcome {
    command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn success(self) -> Self {
        assert!(self.status.success(), "failed: {self}");
        self
    }

    #[track_caller]
    pub fn failure(self) -> Self {
        assert!(!self.status.success(), "should have failed: {self}");
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "did not say {text:?}: {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "said {text:?}: {self}");
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})\n--- stdout\n{}--- stderr\n{}", self.command, self.status, self.stdout, self.stderr)
    }
}

/// Waits for `condition`, which `what` describes.
#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(holds_within(DEADLINE, condition), "gave up waiting until {what}");
}

fn holds_within(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > limit {
            return false;
        }
        thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
    true
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).expect("collected output")).into_owned()
}
