//! The worker processes of all supervisors, and the meetings of their ranks.
//!
//! A worker's standard input is a datagram socket. To meet, it sends some news, a zero byte and its ranks' bytes, and
//! waits for the bytes of all ranks. tests/conformance/harness/board.h is the other end.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::supervisors::{Supervisors, TICK, abridged, capture, read_on};
use crate::failure::Result;
use crate::job;

/// More than the bytes of the most ranks.
const MAX_MESSAGE: usize = 32 << 10;
/// After one worker has ended too early, the others get so many ticks to say what they saw.
const TICKS_TO_REPORT: usize = 10;

#[derive(Clone, Serialize, Deserialize)]
pub enum State {
    Busy,
    Waiting {
        news: String,
        bytes: Vec<u8>,
    },
    /// With its raw status.
    Ended(i32),
}

impl State {
    pub fn status(&self) -> Option<ExitStatus> {
        if let Self::Ended(status) = self { Some(ExitStatus::from_raw(*status)) } else { None }
    }
}

/// What came of waiting. Lists are by worker, over all supervisors.
pub enum Event {
    /// All wait at a meeting with this news, until [`Workers::release`].
    News(String),
    /// All have exited with status 0.
    Finished,
    Ended(Vec<State>),
    Hung(Vec<State>),
    /// They have come to different meetings.
    OutOfStep,
}

/// What a worker has printed.
#[derive(Serialize, Deserialize)]
pub struct Output {
    /// The library's log at level `info`.
    pub notes: Vec<String>,
    pub rest: String,
}

struct Worker {
    pid: Pid,
    socket: UnixDatagram,
    output: File,
    state: State,
}

/// This supervisor's.
pub struct Workers(Vec<Worker>);

impl Workers {
    pub fn start(commands: Vec<Command>) -> Result<Self> {
        let start = |mut command: Command| {
            let (socket, theirs) = UnixDatagram::pair()?;
            let output = capture(command.stdin(OwnedFd::from(theirs)))?;
            Ok(Worker { pid: job::spawn(command)?, socket, output, state: State::Busy })
        };
        commands.into_iter().map(start).collect::<Result<_>>().map(Self)
    }

    /// Serves meetings until something happens. Each meeting counts as progress.
    pub fn next_event(&mut self, supervisors: &mut Supervisors, deadline: Duration) -> Result<Event> {
        let mut idle = Duration::ZERO;
        loop {
            let looked = Instant::now();
            let (states, is_overdue) = self.look(supervisors, idle > deadline)?;
            // Time for which the job was suspended does not count.
            idle += looked.elapsed().min(10 * TICK);

            let statuses: Vec<_> = states.iter().filter_map(State::status).collect();
            let meetings: Vec<_> = states
                .iter()
                .filter_map(|state| if let State::Waiting { news, bytes } = state { Some((news, bytes)) } else { None })
                .collect();
            if statuses.iter().any(|status| !status.success()) || (!statuses.is_empty() && !meetings.is_empty()) {
                return self.await_the_rest(supervisors).map(Event::Ended);
            } else if statuses.len() == states.len() {
                return Ok(Event::Finished);
            } else if meetings.len() < states.len() {
                if is_overdue {
                    return Ok(Event::Hung(states));
                }
            } else if meetings.iter().any(|(news, bytes)| (news, bytes.len()) != (&meetings[0].0, meetings[0].1.len()))
            {
                return Ok(Event::OutOfStep);
            } else if meetings[0].0.is_empty() {
                self.answer(&meetings.iter().flat_map(|(_, bytes)| *bytes).copied().collect::<Vec<_>>());
                idle = Duration::ZERO;
            } else {
                return Ok(Event::News(meetings[0].0.clone()));
            }
        }
    }

    pub fn release(&mut self) {
        self.answer(&[]);
    }

    /// What each has printed since the last call.
    pub fn outputs(&mut self) -> Result<Vec<Output>> {
        let output = |worker: &mut Worker| {
            let text = read_on(&mut worker.output)?;
            let note = |line| str::strip_prefix(line, "symlane INFO ");
            let mut notes: Vec<_> = text.lines().filter_map(note).map(String::from).collect();
            notes.dedup();
            Ok(Output { notes, rest: abridged(text.lines().filter(|line| note(line).is_none())) })
        };
        self.0.iter_mut().map(output).collect()
    }

    fn answer(&mut self, bytes: &[u8]) {
        for worker in &mut self.0 {
            // One that has died meanwhile is found by the next look.
            let _ = worker.socket.send(bytes);
            worker.state = State::Busy;
        }
    }

    fn await_the_rest(&mut self, supervisors: &mut Supervisors) -> Result<Vec<State>> {
        for _ in 0..TICKS_TO_REPORT {
            // A launcher's signal may reach a worker before its supervisor, and is then not the worker's fault.
            thread::sleep(TICK);
            self.look_here(Duration::ZERO)?;
            supervisors.share(&())?;
        }
        Ok(self.look(supervisors, false)?.0)
    }

    /// Every worker's state, and whether any supervisor's time is up.
    fn look(&mut self, supervisors: &mut Supervisors, is_overdue: bool) -> Result<(Vec<State>, bool)> {
        self.look_here(TICK)?;
        let all = supervisors.share(&(self.0.iter().map(|it| it.state.clone()).collect::<Vec<_>>(), is_overdue))?;
        let is_overdue = all.iter().any(|(_, is_overdue)| *is_overdue);
        Ok((all.into_iter().flat_map(|(states, _)| states).collect(), is_overdue))
    }

    /// Waits until none of our own is busy, or for `limit`.
    fn look_here(&mut self, limit: Duration) -> Result {
        let end = Instant::now() + limit;
        for worker in self.0.iter_mut().filter(|worker| matches!(worker.state, State::Busy)) {
            let left = Timespec::try_from(end.saturating_duration_since(Instant::now()))?;
            if poll(&mut [PollFd::new(&worker.socket, PollFlags::IN)], Some(&left)).is_ok_and(|ready| ready > 0) {
                let mut message = [0; MAX_MESSAGE];
                let length = worker.socket.recv(&mut message)?;
                let mut parts = message[..length].splitn(2, |&byte| byte == 0);
                let news = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
                worker.state = State::Waiting { news, bytes: parts.next().unwrap_or_default().to_vec() };
            }
        }
        for (pid, status) in job::reap() {
            if let Some(worker) = self.0.iter_mut().find(|worker| worker.pid == pid) {
                worker.state = State::Ended(status.into_raw());
            }
        }
        Ok(())
    }
}
