//! The supervisors as one: each step is an all-gather, in which any of them can stop them all.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::Command;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use symlane::selftest::{Links, name_ranks};

use crate::failure::Result;
use crate::job::{self, Supervisor, describe};
use crate::progress::Progress;

/// The longest that a supervisor waits for its own children before it takes the next step with the others.
pub const TICK: Duration = Duration::from_millis(100);
/// How long an interrupted supervisor waits for another that does not answer.
const TIME_TO_ANSWER: Duration = Duration::from_secs(30);

/// Why the test ended early.
#[derive(Clone, Serialize, Deserialize)]
pub enum Stop {
    Interrupted(i32),
    Failed(String),
    /// The links are broken, so the others may not know.
    Lost(String),
}

/// What a supervisor brings to a step.
type Part = std::result::Result<Vec<u8>, Stop>;

pub struct Supervisors {
    pub links: Arc<Links>,
    pub children: Supervisor,
    stop: Option<Stop>,
}

impl Supervisors {
    pub fn join() -> Result<Self> {
        // Until this returns there is nothing to clean up, so a signal may simply kill us.
        let links = Arc::new(Links::from_env()?);
        let (children, mut signals, weak) = (Supervisor::new()?, job::interruptions()?, Arc::downgrade(&links));
        if links.size > 1 {
            thread::spawn(move || {
                signals.forever().next();
                thread::sleep(TIME_TO_ANSWER);
                weak.upgrade().inspect(|links| links.abort());
            });
        }
        Ok(Self { links, children, stop: None })
    }

    pub fn count(&self) -> usize {
        self.links.size
    }

    pub fn is_first(&self) -> bool {
        self.links.rank == 0
    }

    /// Every supervisor's value. It fails on all if any has been interrupted or has given up.
    pub fn share<T: Serialize + DeserializeOwned>(&mut self, mine: &T) -> Result<Vec<T>> {
        let all = self.step(Ok(postcard::to_stdvec(mine)?)).ok_or("stopped")?;
        Ok(all.iter().map(|bytes| postcard::from_bytes(bytes)).collect::<postcard::Result<_>>()?)
    }

    /// Tells the others of this supervisor's own failure, if they do not know, and gives the job's.
    pub fn conclude(&mut self, outcome: Result) -> Option<Stop> {
        if self.stop.is_none() {
            self.step(outcome.map(|()| Vec::new()).map_err(|cause| Stop::Failed(cause.to_string())));
        }
        self.stop.clone()
    }

    /// Waits for the others, because a launcher kills them all as soon as one has exited with a failure.
    pub fn leave(&mut self) {
        self.children.end_all();
        if !matches!(self.stop, Some(Stop::Lost(_))) {
            let _ = self.links.all_gather(Vec::new());
        }
    }

    fn step(&mut self, mine: Part) -> Option<Vec<Vec<u8>>> {
        let mine = self.children.interruption().map_or(mine, |signal| Err(Stop::Interrupted(signal)));
        let gather = || -> Result<Vec<Part>> {
            let all = self.links.all_gather(postcard::to_stdvec(&mine)?)?;
            Ok(all.iter().map(|bytes| postcard::from_bytes(bytes)).collect::<postcard::Result<_>>()?)
        };
        let stop = match gather() {
            Ok(all) if all.iter().all(|it| it.is_ok()) => return Some(all.into_iter().flatten().collect()),
            Ok(all) => Self::first_cause(&all),
            Err(cause) => match self.children.interruption() {
                Some(signal) => Stop::Interrupted(signal),
                None => Stop::Lost(cause.to_string()),
            },
        };
        self.stop = Some(stop);
        None
    }

    /// An interruption explains any failure that comes with it.
    fn first_cause(all: &[Part]) -> Stop {
        let stops = || all.iter().enumerate().filter_map(|(rank, it)| Some((rank, it.as_ref().err()?)));
        let (_, first) =
            stops().min_by_key(|(_, stop)| !matches!(stop, Stop::Interrupted(_))).expect("one has stopped");
        let Stop::Failed(cause) = first else { return first.clone() };
        let alike: Vec<_> =
            stops().filter(|(_, it)| matches!(it, Stop::Failed(it) if it == cause)).map(|(rank, _)| rank).collect();
        if alike.len() == all.len() { first.clone() } else { Stop::Failed(format!("{}: {cause}", name_ranks(alike))) }
    }

    /// Runs this supervisor's own commands side by side, until those of all are done. Each has a name for when it fails.
    /// `on_success` gets a command's place in the list and its output.
    pub fn run(
        &mut self,
        commands: Vec<(String, Command)>,
        limit: Option<Duration>,
        progress: &Progress,
        mut on_success: impl FnMut(usize, String) -> Result,
    ) -> Result {
        let (started, cores) = (Instant::now(), thread::available_parallelism()?.get());
        let (mut waiting, mut running) = (commands.into_iter().enumerate(), Vec::new());
        let mut run_to_the_end = || loop {
            for (place, (name, mut command)) in waiting.by_ref().take(cores - running.len()) {
                let output = capture(&mut command)?;
                running.push((job::spawn(command)?, name, place, output));
            }
            let left = self.share(&(running.len() + waiting.len()))?.into_iter().sum();
            progress.show_left(left);
            if left == 0 {
                return Ok(());
            }
            thread::sleep(TICK / 2);
            for (pid, status) in job::reap() {
                let Some(at) = running.iter().position(|(ours, ..)| *ours == pid) else { continue };
                let (_, name, place, mut output) = running.swap_remove(at);
                let text = read_on(&mut output)?;
                if !status.success() {
                    return Err(format!("{name} {}\n{}", describe(status), abridged(text.lines())).into());
                }
                on_success(place, text)?;
            }
            if let (Some((_, name, ..)), Some(limit)) = (running.first(), limit.filter(|&it| started.elapsed() > it)) {
                return Err(format!("{name} has not ended after {} s (--deadline)", limit.as_secs()).into());
            }
        };
        let outcome = run_to_the_end();
        self.children.end_all();
        outcome
    }
}

/// Sends a command's output to a file without a name, which even SIGKILL cannot leave behind. Gives a reader for it.
pub fn capture(command: &mut Command) -> Result<File> {
    let file = tempfile::NamedTempFile::with_prefix("symlane-")?;
    let append = || File::options().append(true).open(&file);
    command.stdout(append()?).stderr(append()?);
    Ok(file.into_file())
}

/// What has been written since the last call.
pub fn read_on(output: &mut File) -> Result<String> {
    let mut bytes = Vec::new();
    let unread = output.metadata()?.len().saturating_sub(output.stream_position()?);
    output.take(unread).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The first lines tell the cause, and the last ones how it ended.
pub fn abridged<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    const FIRST: usize = 30;
    const LAST: usize = 10;

    let lines: Vec<_> = lines.collect();
    if lines.len() <= FIRST + LAST {
        return lines.join("\n");
    }
    let left_out = lines.len() - FIRST - LAST;
    format!("{}\n({left_out} more lines)\n{}", lines[..FIRST].join("\n"), lines[FIRST + left_out..].join("\n"))
}
