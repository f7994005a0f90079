//! The OS threads that run streams and blocks. A job never waits for a thread, since jobs wait for each other.
//!
//! A thread works for one device all its life, because it keeps references to that device's variables.

use std::cell::Cell;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::lock;

/// How long a thread waits for another job before it ends and frees its stacks.
const LINGER: Duration = Duration::from_secs(1);

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Mailbox {
    device: usize,
    job: Mutex<Option<Job>>,
    filled: Condvar,
}

/// Last in, first out: the thread with the warmest stacks works, and the others can end.
static IDLE: Mutex<Vec<Arc<Mailbox>>> = Mutex::new(Vec::new());

thread_local!(static DEVICE: Cell<Option<usize>> = const { Cell::new(None) });

/// `None` on the program's own threads.
pub(super) fn device_served() -> Option<usize> {
    DEVICE.get()
}

pub(super) fn spawn(device: usize, job: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    let job: Job = Box::new(job);
    let mut idle = lock(&IDLE);
    let chosen = idle.iter().rposition(|mailbox| mailbox.device == device).map(|place| idle.remove(place));
    drop(idle);
    match chosen {
        Some(mailbox) => {
            *lock(&mailbox.job) = Some(job);
            mailbox.filled.notify_one();
            Ok(())
        }
        None => std::thread::Builder::new().name("symlane-cpu".into()).spawn(move || serve(device, job)).map(drop),
    }
}

fn serve(device: usize, first: Job) {
    DEVICE.set(Some(device));
    let mailbox = Arc::new(Mailbox { device, ..Mailbox::default() });
    first();
    while let Some(job) = next_job(&mailbox) {
        job();
    }
}

fn next_job(mailbox: &Arc<Mailbox>) -> Option<Job> {
    lock(&IDLE).push(mailbox.clone());
    loop {
        let waited = mailbox.filled.wait_timeout_while(lock(&mailbox.job), LINGER, |job| job.is_none());
        if let Some(job) = waited.unwrap_or_else(PoisonError::into_inner).0.take() {
            return Some(job);
        }
        // A mailbox that is gone from the list has been chosen, and its job is on the way.
        let mut idle = lock(&IDLE);
        if let Some(place) = idle.iter().position(|other| Arc::ptr_eq(other, mailbox)) {
            idle.remove(place);
            return None;
        }
    }
}
