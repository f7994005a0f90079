//! The failure state of one rank of a communicator, and what its program knows of it. The first error wins, and stays.
//!
//! Recording a failure ends no wait in a kernel. The watchdog does that, once it is safe: see `watch/verdict.rs`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::base::error::{Error, Result};
use crate::base::sync::lock;

type Announcer = Box<dyn Fn(&Error) + Send + Sync>;
type Listener = Arc<dyn Fn() + Send + Sync>;

/// The flags publish no data, and the listeners' lock orders each before the wake-up that follows it.
#[derive(Default)]
pub(crate) struct Failure {
    first: OnceLock<(Error, Origin)>,
    /// A peer that is gone without a goodbye, and since when. It may have called `_exit` with its work done.
    death: OnceLock<(Error, Instant)>,
    aborted: AtomicBool,
    /// An abort after which the program keeps the communicator, to make another from it.
    revoked: AtomicBool,
    /// Some call has returned the failure.
    heard: AtomicBool,
    /// The program has asked for the failure, or given the communicator up.
    told: AtomicBool,
    /// The program has promised to ask before it trusts a result.
    asks_afterwards: AtomicBool,
    state: Mutex<State>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// This rank's own, which peers hear of under this rank's number.
    Own,
    /// About a peer, and already naming it.
    Peer,
    Abort,
}

#[derive(Default)]
struct State {
    announcer: Option<(Arc<Announcer>, usize)>,
    listeners: Vec<Listener>,
    /// The rank has left the communicator, so what happens to the others no longer concerns it.
    retired: bool,
}

impl Failure {
    /// How long news that is on its way may take to arrive.
    pub(crate) const GRACE: Duration = Duration::from_millis(500);
    /// How long a rank may outlive a dead peer before that counts against it. Ranks that end together need this much.
    pub(crate) const DEATH_GRACE: Duration = Duration::from_secs(1);

    /// One load. An abort counts only once it has interrupted a kernel.
    pub(crate) fn has_failed(&self) -> bool {
        self.first.get().is_some()
    }

    pub(crate) fn is_aborted(&self) -> bool {
        self.aborted.load(Ordering::Relaxed)
    }

    /// Why host calls fail, without counting as the program's having heard of it.
    pub(crate) fn error(&self) -> Option<Error> {
        self.first.get().map(|(error, _)| error.clone()).or_else(|| self.is_aborted().then(|| self.abort_error()))
    }

    /// For a call that returns the error to the program.
    pub(crate) fn check(&self) -> Result<()> {
        let Some(error) = self.error() else { return Ok(()) };
        self.heard.store(true, Ordering::Relaxed);
        Err(error)
    }

    /// For the program's own question whether all is well.
    pub(crate) fn ask(&self) -> Result<()> {
        self.confirm_death(Self::DEATH_GRACE);
        self.check().inspect_err(|_| self.set(&self.told))
    }

    /// The failure, if no call has returned it yet.
    pub(crate) fn take_unheard(&self) -> Result<()> {
        if self.heard.load(Ordering::Relaxed) { Ok(()) } else { self.check() }
    }

    /// The program is giving the communicator up, through a call that returns any failure.
    pub(crate) fn give_up(&self) {
        self.set(&self.told);
    }

    pub(crate) fn asks_afterwards(&self) -> bool {
        self.asks_afterwards.load(Ordering::Relaxed)
    }

    pub(crate) fn set_asks_afterwards(&self, asks: bool) {
        self.asks_afterwards.store(asks, Ordering::Relaxed);
        self.notify();
    }

    /// Whether the program will not take for good what kernels compute after their waits were cut short.
    pub(crate) fn is_expected(&self) -> bool {
        self.told.load(Ordering::Relaxed) || self.asks_afterwards()
    }

    /// Fails the communicator on every rank, and logs why.
    pub(crate) fn fail(&self, error: Error) {
        self.record(error, Origin::Own);
    }

    /// The same for an error that names the peer at fault, which others hear as it is.
    pub(crate) fn fail_for_peer(&self, error: Error) {
        self.record(error, Origin::Peer);
    }

    /// Keeps a peer's death, which becomes the failure when somebody needs that peer or asks.
    pub(crate) fn note_death(&self, error: Error) {
        self.death.get_or_init(|| (error, Instant::now()));
    }

    pub(crate) fn since_death(&self) -> Option<Duration> {
        self.death.get().map(|(_, since)| since.elapsed())
    }

    /// Fails the communicator if a peer has been dead for `least`.
    pub(crate) fn confirm_death(&self, least: Duration) {
        if let Some((error, _)) = self.death.get().filter(|(_, since)| !self.has_failed() && since.elapsed() >= least) {
            self.fail_for_peer(error.clone());
        }
    }

    /// Ends this rank's host calls. Its peers hear of a failure only after [`Self::confirm_abort`].
    pub(crate) fn abort(&self) {
        self.heard.store(true, Ordering::Relaxed);
        self.told.store(true, Ordering::Relaxed);
        self.set(&self.aborted);
    }

    pub(crate) fn revoke(&self) {
        self.revoked.store(true, Ordering::Relaxed);
        self.abort();
    }

    pub(crate) fn is_revoked(&self) -> bool {
        self.revoked.load(Ordering::Relaxed)
    }

    fn abort_word(&self) -> &'static str {
        if self.is_revoked() { "revoked" } else { "aborted" }
    }

    fn abort_error(&self) -> Error {
        Error::invalid_usage(format!("the communicator was {}", self.abort_word()))
    }

    /// Fails the communicator if it has been aborted. For when a kernel turns out to be at work still.
    pub(crate) fn confirm_abort(&self) {
        if self.is_aborted() {
            self.record(self.abort_error(), Origin::Abort);
        }
    }

    /// Calls `listener` after each change here, and after each [`Self::notify`]. It must not block.
    pub(crate) fn on_change(&self, listener: impl Fn() + Send + Sync + 'static) {
        lock(&self.state).listeners.push(Arc::new(listener));
    }

    pub(crate) fn notify(&self) {
        let listeners = lock(&self.state).listeners.clone();
        listeners.iter().for_each(|listener| listener());
    }

    fn set(&self, flag: &AtomicBool) {
        if !flag.swap(true, Ordering::Relaxed) {
            self.notify();
        }
    }

    fn record(&self, error: Error, origin: Origin) {
        let state = lock(&self.state);
        if state.retired || self.has_failed() {
            return;
        }
        let announcer = state.announcer.clone();
        // Logged first, since a program may exit the moment that it sees the failure.
        if !self.is_aborted() {
            let rank = announcer.as_ref().map(|(_, rank)| format!("rank {rank}: "));
            let text = error.to_string();
            // The rank that made a report has printed it whole.
            match text.split_once('\n').filter(|_| origin == Origin::Peer) {
                Some((headline, _)) => log!(ERROR, "{}{headline} (see that rank's report)", rank.unwrap_or_default()),
                None => log!(ERROR, "{}{text}", rank.unwrap_or_default()),
            }
        }
        self.first.get_or_init(|| (error, origin));
        drop(state);
        announcer.inspect(|(announcer, rank)| self.announce(announcer, *rank));
        self.notify();
    }

    fn announce(&self, announcer: &Announcer, rank: usize) {
        match self.first.get() {
            Some((error, Origin::Peer)) => announcer(error),
            Some((error, Origin::Own)) => announcer(&error.on_rank(rank)),
            Some((_, Origin::Abort)) => {
                let word = self.abort_word();
                announcer(&Error::remote(format!("rank {rank} {word} the communicator while a kernel was using it")));
            }
            None => {}
        }
    }

    /// Sets how peers are told. They are told at once if the communicator has already failed.
    pub(crate) fn announce_with(&self, announcer: Announcer, rank: usize) {
        let announcer = Arc::new(announcer);
        lock(&self.state).announcer = Some((announcer.clone(), rank));
        self.announce(&announcer, rank);
    }

    /// Ignores failures from now on, and lets go of the callbacks and what they hold.
    pub(crate) fn retire(&self) {
        let mut state = lock(&self.state);
        state.retired = true;
        let held = (state.announcer.take(), std::mem::take(&mut state.listeners));
        drop(state);
        drop(held);
    }
}
