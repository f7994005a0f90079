//! An extra stream: one more set of sockets, driven by a thread of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering, fence};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::{EXTRA_BUFFERS, SocketAddress, Sockets};
use crate::base::error::{Context, Error, Result};
use crate::base::waker::Waker;
use crate::net::framed::{Framed, Report};
use crate::net::staging::Pool;
use crate::net::{Config, Op, Region, RegionId};

/// How long a thread keeps polling after its last work. Waking it costs about as much as a batch.
const SPIN: Duration = Duration::from_millis(1);

/// How long a closing stream goes on answering what it has already received.
const LINGER: Duration = Duration::from_millis(500);

/// How often a busy thread says so. A long transfer has no report until its end, and must not look stuck.
pub(super) const PULSE: Duration = Duration::from_millis(100);

/// An endpoint's memory in each direction. A buffer holds one batch.
pub(super) struct Buffers {
    pub count: usize,
    pub bytes: usize,
}

/// Frames over one socket for each peer.
pub(super) struct Endpoint {
    pub framed: Framed,
    pub sockets: Sockets,
}

impl Endpoint {
    pub(super) fn new(config: &Config, Buffers { count, bytes }: Buffers) -> Result<Self> {
        let gpu = config.gpu.as_deref();
        Ok(Self {
            framed: Framed::new(config.ranks, gpu, Pool::new(gpu, count, bytes)?)?,
            sockets: Sockets::listen(config, Pool::new(gpu, count, bytes)?)?,
        })
    }

    /// # Safety
    /// As for [`Transport::register`](crate::net::Transport::register).
    pub(super) unsafe fn register(&mut self, id: RegionId, region: Region) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.framed.register(id, region.clone()).and_then(|()| self.sockets.register(id, region)) }
    }

    pub(super) fn release(&mut self, id: RegionId) -> Result<()> {
        self.sockets.release(id);
        self.framed.release(id)
    }

    pub(super) fn progress(&mut self, reports: &mut Vec<Report>) -> Result<bool> {
        self.framed.progress(&mut self.sockets, reports)
    }

    pub(super) fn sleep(&mut self, waker: &Waker, limit: Duration) {
        if !self.framed.must_poll()
            && let Some((sockets, limit)) = self.sockets.doze(limit)
        {
            waker.sleep(&[sockets], limit);
        }
    }
}

enum Request {
    Post(Vec<(usize, Op)>),
    Call(Box<dyn FnOnce(&mut Endpoint) + Send>),
    Close,
}

pub(super) struct Stream {
    address: SocketAddress,
    unsent: Vec<(usize, Op)>,
    requests: Sender<Request>,
    /// `None` says only that data is moving.
    reports: Receiver<Result<Option<Report>>>,
    waker: Waker,
    is_asleep: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Stream {
    /// Starts the thread, which wakes `owner` whenever it has reports.
    pub(super) fn start(config: &Config, owner: Waker) -> Result<Self> {
        let endpoint = Endpoint::new(config, EXTRA_BUFFERS)?;
        let (address, waker) = (endpoint.sockets.address(), Waker::new()?);
        let ((requests, inbox), (outbox, reports)) = (mpsc::channel(), mpsc::channel());
        let is_asleep = Arc::<AtomicBool>::default();
        let worker = Worker { endpoint, inbox, outbox, waker: waker.clone(), is_asleep: is_asleep.clone(), owner };
        let thread = std::thread::Builder::new().name("symlane-tcp".into()).spawn(move || worker.run());
        let thread = Some(thread.context("cannot start a thread for a TCP stream")?);
        Ok(Self { address, unsent: Vec::new(), requests, reports, waker, is_asleep, thread })
    }

    pub(super) fn address(&self) -> SocketAddress {
        self.address
    }

    /// The side window bounds what is posted here.
    pub(super) fn post(&mut self, peer: usize, op: Op) {
        self.unsent.push((peer, op));
    }

    pub(super) fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub(super) fn progress(&mut self, reports: &mut Vec<Report>) -> Result<bool> {
        let mut busy = self.has_unsent();
        if busy {
            let ops = std::mem::take(&mut self.unsent);
            self.request(Request::Post(ops));
        }
        loop {
            match self.reports.try_recv() {
                Ok(report) => {
                    reports.extend(report?);
                    busy = true;
                }
                Err(TryRecvError::Empty) => return Ok(busy),
                Err(TryRecvError::Disconnected) => return Err(ended()),
            }
        }
    }

    /// Runs `work` on the stream's thread and waits for it.
    pub(super) fn call(&mut self, work: impl FnOnce(&mut Endpoint) -> Result<()> + Send + 'static) -> Result<()> {
        let (answer, answered) = mpsc::channel();
        self.request(Request::Call(Box::new(move |endpoint| drop(answer.send(work(endpoint))))));
        answered.recv().map_err(|_| ended())?
    }

    fn request(&self, request: Request) {
        // A thread that has ended is noticed through its reports.
        let _ = self.requests.send(request);
        // The thread sets the flag, fences and looks for requests, so one of us sees the other.
        fence(Ordering::SeqCst);
        if self.is_asleep.load(Ordering::Relaxed) {
            self.waker.wake();
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.request(Request::Close);
        // A panic there has already been printed.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn ended() -> Error {
    Error::internal("the thread of a TCP stream has ended")
}

struct Worker {
    endpoint: Endpoint,
    inbox: Receiver<Request>,
    outbox: Sender<Result<Option<Report>>>,
    waker: Waker,
    is_asleep: Arc<AtomicBool>,
    owner: Waker,
}

impl Worker {
    fn run(mut self) {
        let mut reports = Vec::new();
        let (mut last_work, mut last_pulse) = (Instant::now(), Instant::now());
        while let Some(had_requests) = self.serve_requests() {
            let outcome = self.endpoint.progress(&mut reports);
            if outcome == Ok(true) && last_pulse.elapsed() >= PULSE {
                last_pulse = Instant::now();
                drop(self.outbox.send(Ok(None)));
                self.owner.wake();
            }
            if !reports.is_empty() || outcome.is_err() {
                let news = reports.drain(..).map(Some).map(Ok).chain(outcome.clone().err().map(Err));
                news.for_each(|report| drop(self.outbox.send(report)));
                self.owner.wake();
            }
            match outcome {
                // A failed driver or a lack of descriptors would fail again at once.
                Err(_) => self.waker.sleep(&[], Duration::from_millis(100)),
                Ok(busy) if busy || had_requests => {
                    last_work = Instant::now();
                    self.is_asleep.store(false, Ordering::Relaxed);
                }
                Ok(_) if last_work.elapsed() < SPIN || self.endpoint.framed.must_poll() => std::thread::yield_now(),
                Ok(_) if !self.is_asleep.swap(true, Ordering::Relaxed) => fence(Ordering::SeqCst),
                Ok(_) => self.endpoint.sleep(&self.waker, Duration::from_secs(60)),
            }
        }
        let deadline = Instant::now() + LINGER;
        while self.endpoint.framed.must_poll() && Instant::now() < deadline {
            let _ = self.endpoint.progress(&mut reports);
        }
    }

    /// Returns whether there were any, or `None` when the stream is to close.
    fn serve_requests(&mut self) -> Option<bool> {
        let mut served = false;
        for request in self.inbox.try_iter() {
            match request {
                Request::Post(ops) => {
                    for (peer, op) in ops {
                        assert!(self.endpoint.framed.post(peer, op), "the side window is smaller than the queue");
                    }
                }
                Request::Call(work) => work(&mut self.endpoint),
                Request::Close => return None,
            }
            served = true;
        }
        Some(served)
    }
}
