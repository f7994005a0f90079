//! The OS threads that run streams and blocks. A job never waits for a thread, since jobs wait for each other.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::lock;

/// How long a thread waits for another job before it ends and frees its stacks.
const LINGER: Duration = Duration::from_secs(1);

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Mailbox {
    job: Mutex<Option<Job>>,
    filled: Condvar,
}

/// Last in, first out: the thread with the warmest stacks works, and the others can end.
static IDLE: Mutex<Vec<Arc<Mailbox>>> = Mutex::new(Vec::new());

pub(super) fn spawn(job: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    let job: Job = Box::new(job);
    let idle = lock(&IDLE).pop();
    match idle {
        Some(mailbox) => {
            *lock(&mailbox.job) = Some(job);
            mailbox.filled.notify_one();
            Ok(())
        }
        None => std::thread::Builder::new().name("symlane-cpu".into()).spawn(|| serve(job)).map(drop),
    }
}

fn serve(first: Job) {
    let mailbox = Arc::new(Mailbox::default());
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
