//! Runs this process's ranks side by side, so that when one of a job's fails, all end and give the cause.

use std::sync::OnceLock;
use std::{fmt, thread};

use symlane::Communicator;
use symlane::tune::all_gather;

use crate::failure::Result;

pub fn run(comms: &[Communicator], work: impl Fn(&Communicator) -> Result + Sync) -> Result {
    // It is set before the abort that makes the other ranks fail.
    let first_cause = OnceLock::new();
    let rank = |comm| {
        let mut abort = AbortOnDrop(Some(comm));
        let outcome = work(comm).inspect_err(|cause| drop(first_cause.set(cause.to_string())));
        // An abort could overtake a shared cause on its way to the others.
        abort.0.take_if(|_| outcome.err().is_none_or(|cause| cause.is::<Shared>()));
    };
    thread::scope(|scope| comms.iter().for_each(|comm| drop(scope.spawn(move || rank(comm)))));
    first_cause.into_inner().map_or(Ok(()), |cause| Err(cause.into()))
}

/// Fails on all ranks if `mine` has on any.
pub fn together<T>(comm: &Communicator, mine: Result<T>) -> Result<T> {
    let all = all_gather(comm, &mine.as_ref().err().map(ToString::to_string))?;
    all.into_iter().flatten().next().map_or(mine, |cause| Err(Shared(cause).into()))
}

/// Spares the others a wait for a rank that has failed or panicked.
struct AbortOnDrop<'a>(Option<&'a Communicator>);

impl Drop for AbortOnDrop<'_> {
    fn drop(&mut self) {
        self.0.inspect(|comm| comm.abort());
    }
}

/// A failure that every rank has learnt of in the same step.
#[derive(Debug)]
struct Shared(String);

impl fmt::Display for Shared {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Shared {}
