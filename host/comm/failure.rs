//! The failure state of one rank of a communicator. The first error wins, and stays.
//!
//! A failure has two stages. First it is recorded, which host calls see at once, and announced to the peers. Only when
//! all of them know is it released, which ends the waits in kernels. A kernel whose wait has ended goes on with bad
//! data and may pass it on, so no peer may still believe by then that all is well.

use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::sync::{lock, wait};

type Callback = Box<dyn Fn(&Error) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Failure {
    first: OnceLock<(Error, Origin)>,
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// This rank's own, which peers hear of under this rank's number.
    Own,
    /// About a peer, and already naming it.
    Peer,
    /// Asked for, so not worth a line in this rank's log.
    Abort,
}

#[derive(Default)]
struct State {
    announcer: Option<(Arc<Callback>, usize)>,
    callbacks: Vec<Callback>,
    stage: Stage,
    /// The rank has left the communicator, so what happens to the others no longer concerns it.
    retired: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Held,
    Releasing,
    Released,
}

impl Failure {
    /// How long a release waits for peers that do not answer.
    pub(crate) const GRACE: Duration = Duration::from_millis(500);

    /// One load.
    pub(crate) fn has_failed(&self) -> bool {
        self.first.get().is_some()
    }

    pub(crate) fn error(&self) -> Option<Error> {
        self.first.get().map(|(error, _)| error.clone())
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.error().map_or(Ok(()), Err)
    }

    /// The error, if there is one within [`Self::GRACE`].
    pub(crate) fn await_briefly(&self) -> Option<Error> {
        let started = Instant::now();
        while !self.has_failed() && started.elapsed() < Self::GRACE {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.error()
    }

    /// Fails the communicator on every rank, and logs why.
    pub(crate) fn fail(&self, error: Error) {
        self.record(error, Origin::Own);
    }

    /// The same for an error that names the peer at fault, which others hear as it is.
    pub(crate) fn fail_for_peer(&self, error: Error) {
        self.record(error, Origin::Peer);
    }

    /// Fails the communicator, and returns once the waits in this rank's kernels have been told to end.
    pub(crate) fn abort(&self) {
        self.record(Error::invalid_usage("the communicator was aborted"), Origin::Abort);
        self.settle();
    }

    /// If the communicator has failed, sees the release through. Never takes much longer than [`Self::GRACE`].
    pub(crate) fn settle(&self) {
        if !self.has_failed() {
            return;
        }
        let started = Instant::now();
        let mut state = lock(&self.state);
        while state.announcer.is_some() && state.stage == Stage::Held && started.elapsed() < Self::GRACE {
            state = wait(&self.released, state, Some(Self::GRACE.saturating_sub(started.elapsed())));
        }
        drop(state);
        self.release();
        let mut state = lock(&self.state);
        while state.stage != Stage::Released {
            state = wait(&self.released, state, None);
        }
    }

    /// Calls back when the failure is released: at once if it has been. The callback must not block.
    pub(crate) fn on_failure(&self, callback: Callback) {
        let mut state = lock(&self.state);
        match self.first.get() {
            Some((error, _)) if state.stage != Stage::Held => {
                drop(state);
                callback(error);
            }
            _ => state.callbacks.push(callback),
        }
    }

    fn record(&self, error: Error, origin: Origin) {
        let state = lock(&self.state);
        if state.retired || self.first.set((error.clone(), origin)).is_err() {
            return;
        }
        let announcer = state.announcer.clone();
        drop(state);
        if origin != Origin::Abort {
            let rank = announcer.as_ref().map(|(_, rank)| format!("rank {rank}: "));
            log!(ERROR, "{}{error}", rank.unwrap_or_default());
        }
        announcer.inspect(|(announcer, rank)| self.announce(announcer, *rank));
    }

    fn announce(&self, announcer: &Callback, rank: usize) {
        match self.first.get() {
            Some((error, Origin::Peer)) => announcer(error),
            Some((error, Origin::Own)) => announcer(&error.on_rank(rank)),
            Some((_, Origin::Abort)) => announcer(&Error::remote(format!("rank {rank} aborted the communicator"))),
            None => {}
        }
    }

    /// Sets how peers are told. They are told at once if the communicator has already failed.
    pub(crate) fn announce_with(&self, announcer: Callback, rank: usize) {
        let announcer = Arc::new(announcer);
        lock(&self.state).announcer = Some((announcer.clone(), rank));
        self.announce(&announcer, rank);
    }

    pub(crate) fn is_released(&self) -> bool {
        lock(&self.state).stage != Stage::Held
    }

    /// Runs the callbacks, if the communicator has failed and they have not run.
    pub(crate) fn release(&self) {
        let Some((error, _)) = self.first.get() else { return };
        let mut state = lock(&self.state);
        if state.stage == Stage::Held {
            state.stage = Stage::Releasing;
            let callbacks = std::mem::take(&mut state.callbacks);
            drop(state);
            callbacks.into_iter().for_each(|callback| callback(error));
            lock(&self.state).stage = Stage::Released;
            self.released.notify_all();
        }
    }

    /// Ignores failures from now on, and lets go of the callbacks and what they hold.
    pub(crate) fn retire(&self) {
        let mut state = lock(&self.state);
        state.retired = true;
        let held = (state.announcer.take(), std::mem::take(&mut state.callbacks));
        drop(state);
        drop(held);
    }
}
