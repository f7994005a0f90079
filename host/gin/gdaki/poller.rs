//! The thread that polls one device communicator's completion queues. It turns error completions into the
//! communicator's error, and rings the doorbells that the GPU cannot map.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use symlane_device_api::gdaki::NOT_BUILT_IN;

use super::pair::Pair;
use super::rings::Cursor;
use crate::base::error::{Context, Error, Result};
use crate::base::failure::Failure;
use crate::driver::{HostBuffer, HostRegistration};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// After a doorbell it spins this long for the next, and then looks only now and then.
const SPIN_TIME: Duration = Duration::from_millis(2);
const IDLE_SLEEP: Duration = Duration::from_millis(2);

pub(super) struct Link {
    pub peer: usize,
    /// The GPU's mapping of the doorbell's page, which pairs may share. It goes before the pair.
    pub doorbell_page: Option<Arc<HostRegistration>>,
    pub pair: Pair,
}

pub(super) struct Links {
    pub all: Vec<Link>,
    /// The word behind `Nic::complaint`.
    pub complaint: HostBuffer,
    pub rank: usize,
    pub port: String,
    pub failure: Arc<Failure>,
}

impl Links {
    pub(super) fn advance(&self, link: &Link, cursor: &mut Cursor) -> Result<()> {
        cursor.advance(&link.pair).map_err(|fault| {
            let Self { rank, port, .. } = self;
            Error::remote(format!("a transfer of rank {rank} with rank {} failed on {port}: {fault}", link.peer))
        })
    }

    fn poll(&self, cursors: &mut [Cursor]) -> Result<()> {
        // SAFETY: the buffer is an aligned word, which kernels store atomically.
        let complaint = unsafe { AtomicU64::from_ptr(self.complaint.as_ptr().cast()) }.load(Ordering::Relaxed);
        if complaint == NOT_BUILT_IN {
            return Err(Error::invalid_usage(
                "with SYMLANE_GIN=gdaki, GPU kernels must be compiled with -DSYMLANE_GDAKI",
            ));
        }
        if complaint != 0 {
            return Err(Error::invalid_usage(format!(
                "a kernel of rank {} addressed rank {}, which is not among its GIN connections",
                self.rank, complaint as i32
            )));
        }
        self.all.iter().zip(cursors).try_for_each(|(link, cursor)| self.advance(link, cursor))
    }

    /// Waits until what has been posted so far is complete or has failed.
    pub(super) fn drain(&self) {
        for link in &self.all {
            let (posted, mut cursor) = (link.pair.posted(), Cursor::at(&link.pair));
            while cursor.advance(&link.pair).is_ok() && (cursor.completed.wrapping_sub(posted) as i16) < 0 {
                if self.failure.has_failed() {
                    return;
                }
                thread::sleep(Duration::from_micros(100));
            }
        }
    }

    /// `posted` is what each link had been rung for before any kernel knew of it.
    fn serve(&self, stop: &AtomicBool, posted: Vec<u16>) {
        let mut cursors = vec![Cursor::default(); self.all.len()];
        let unmapped = self.all.iter().zip(posted).filter(|(link, _)| link.doorbell_page.is_none());
        let mut rung: Vec<_> = unmapped.map(|(link, posted)| (&link.pair, posted)).collect();
        let (mut polled, mut rang) = (Instant::now(), Instant::now());
        while !stop.load(Ordering::Relaxed) {
            for (pair, last) in &mut rung {
                let posted = pair.posted();
                if posted != std::mem::replace(last, posted) {
                    pair.ring(posted);
                    rang = Instant::now();
                }
            }
            if polled.elapsed() >= POLL_INTERVAL {
                polled = Instant::now();
                if let Err(error) = self.poll(&mut cursors) {
                    return self.failure.fail(error);
                }
            }
            match (rung.is_empty(), rang.elapsed() < SPIN_TIME) {
                (true, _) => thread::park_timeout(POLL_INTERVAL),
                (false, true) => thread::yield_now(),
                (false, false) => thread::park_timeout(IDLE_SLEEP),
            }
        }
    }
}

pub(super) struct CompletionPoller {
    /// Relaxed: it hands nothing over, and `unpark` makes the thread see it.
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl CompletionPoller {
    pub(super) fn start(links: Arc<Links>) -> Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        // Not on the new thread, which a kernel's first entry may overtake.
        let posted = links.all.iter().map(|link| link.pair.posted()).collect();
        let (builder, stopped) = (thread::Builder::new().name("symlane-gdaki".into()), stop.clone());
        let thread = builder.spawn(move || links.serve(&stopped, posted)).context("cannot start GDAKI's thread")?;
        Ok(Self { stop, thread: Some(thread) })
    }
}

impl Drop for CompletionPoller {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}
