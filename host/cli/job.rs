//! Runs processes that stand or fall together, and leaves none of them or their descendants behind.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, io, iter, thread};

use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::signal_name;

use crate::failure::{Cannot, Result};

/// After one process fails, how long the others get to say what they saw.
const TIME_TO_REPORT: Duration = Duration::from_secs(1);
/// How long a process gets between SIGTERM and SIGKILL.
const TIME_TO_TERMINATE: Duration = Duration::from_secs(3);
/// How long to wait for a killed process, which a GPU driver can hold on to.
const TIME_TO_DIE: Duration = Duration::from_secs(30);

pub enum Ending {
    Success,
    /// The first process that failed, by its place in the job.
    Failed(usize, ExitStatus),
    /// We were told to stop by this signal.
    Interrupted(i32),
}

impl Ending {
    /// For a job of one process, called `name`.
    pub fn into_result(self, name: &str) -> Result {
        match self {
            Self::Success => Ok(()),
            Self::Failed(_, status) => Err(format!("{name} {}", describe(status)).into()),
            Self::Interrupted(_) => Err("interrupted".into()),
        }
    }

    /// The exit code that a shell would give.
    pub fn exit_code(&self) -> ExitCode {
        let code = match self {
            Self::Success => 0,
            Self::Failed(_, status) => status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)),
            Self::Interrupted(signal) => 128 + signal,
        };
        ExitCode::from(code as u8)
    }
}

/// How a process ended, to follow its name.
pub fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal().and_then(signal_name)) {
        (Some(code), _) => format!("exited with status {code}"),
        (None, Some(signal)) => format!("was killed by {signal}"),
        (None, None) => format!("ended with {status}"),
    }
}

/// Owns the children that this process gets from now on. They stay in our process group, so the terminal and debuggers
/// work as usual.
pub struct Supervisor {
    signals: Signals,
    interruption: Option<i32>,
    /// Children inherited from the shell, such as the `tee` of `2> >(tee log)`. They are not part of the job.
    bystanders: Vec<Pid>,
}

impl Supervisor {
    pub fn new() -> Result<Self> {
        // Orphaned descendants become our children, so none can slip away.
        process::set_child_subreaper(Some(process::getpid()))?;
        let signals = interruptions()?;
        signals.add_signal(SIGCHLD)?;
        Ok(Self { signals, interruption: None, bystanders: descendants(&[]) })
    }

    /// The first signal that told us to stop, for a caller that starts and watches its processes itself.
    pub fn interruption(&mut self) -> Option<i32> {
        self.interruption = self.interruption.or_else(|| self.signals.pending().find(|&signal| signal != SIGCHLD));
        self.interruption
    }

    /// Runs the commands until all have succeeded, one has failed, or we are interrupted.
    pub fn run(&mut self, commands: impl IntoIterator<Item = Command>) -> Result<Ending> {
        let ending = commands.into_iter().map(spawn).collect::<Result<Vec<_>>>().map(|pids| self.watch(&pids));
        if let Ok(Ending::Failed(..)) = ending {
            self.reap_for(TIME_TO_REPORT, &[]);
        }
        self.end_all();
        ending
    }

    /// Ends every process of the job.
    pub fn end_all(&self) {
        // A stopped process acts on SIGTERM only once it is continued.
        signal_each(&descendants(&self.bystanders), &[Signal::TERM, Signal::CONT]);
        if !self.reap_for(TIME_TO_TERMINATE, &[]) && !self.reap_for(TIME_TO_DIE, &[Signal::KILL]) {
            let pids: Vec<_> = descendants(&self.bystanders).iter().map(|pid| pid.as_raw_nonzero()).collect();
            eprintln!("symlane: processes {pids:?} were killed but have not ended");
        }
    }

    fn watch(&mut self, pids: &[Pid]) -> Ending {
        let mut running = pids.len();
        while running > 0 {
            // Ctrl-C reaches the children too, and their deaths are not the news.
            if let Some(signal) = self.signals.wait().find(|&signal| signal != SIGCHLD) {
                return Ending::Interrupted(signal);
            }
            for (pid, status) in reap() {
                let Some(index) = pids.iter().position(|&ours| ours == pid) else { continue };
                if !status.success() {
                    return Ending::Failed(index, status);
                }
                running -= 1;
            }
        }
        Ending::Success
    }

    /// Reaps the job's processes, and keeps sending them `signals`, until none is left, which it reports, or time is
    /// up.
    fn reap_for(&self, limit: Duration, signals: &[Signal]) -> bool {
        let deadline = Instant::now() + limit;
        loop {
            reap().for_each(drop);
            let left = descendants(&self.bystanders);
            if left.is_empty() || Instant::now() >= deadline {
                return left.is_empty();
            }
            signal_each(&left, signals);
            thread::sleep(Duration::from_millis(10));
        }
    }
}

/// The signals that tell us to stop.
pub fn interruptions() -> io::Result<Signals> {
    Signals::new([SIGINT, SIGTERM, SIGQUIT].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)))
}

/// The children that have ended.
pub fn reap() -> impl Iterator<Item = (Pid, ExitStatus)> {
    let next = || process::wait(WaitOptions::NOHANG).ok().flatten();
    iter::from_fn(next).map(|(pid, status)| (pid, ExitStatus::from_raw(status.as_raw())))
}

/// Whether we were started with `signal` ignored, as by nohup.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Starts a child that cannot outlive us.
pub fn spawn(mut command: Command) -> Result<Pid> {
    let parent = process::getpid();
    let die_with_parent = move || {
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if process::getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
    };
    // SAFETY: between fork and exec the closure makes two system calls, and neither allocates nor locks.
    let child = unsafe { command.pre_exec(die_with_parent) }.spawn().cannot("start", command.get_program())?;
    Ok(Pid::from_child(&child))
}

fn signal_each(pids: &[Pid], signals: &[Signal]) {
    for &pid in pids {
        // It may have ended since it was listed.
        signals.iter().for_each(|&signal| _ = process::kill_process(pid, signal));
    }
}

/// All our descendants, but for `spared` and theirs.
fn descendants(spared: &[Pid]) -> Vec<Pid> {
    let with_parent = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = String::from_utf8_lossy(&fs::read(entry.path().join("stat")).ok()?).into_owned();
        // The name, in parentheses, may hold anything. The state and the parent follow it.
        Some((pid, Pid::from_raw(stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?)?))
    };
    let all: Vec<(Pid, Pid)> = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect();
    let mut family = vec![process::getpid()];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        family.extend(all.iter().filter(|(pid, of)| *of == parent && !spared.contains(pid)).map(|(pid, _)| *pid));
        next += 1;
    }
    family.split_off(1)
}
