//! Copies within device memory, spread over many queues because one block cannot fill a link between GPUs.

use std::sync::Arc;

use super::{Job, JobQueue, Mover, Use};
use crate::base::error::Result;
use crate::driver::CopyOp;

/// With shorter jobs, the host could not post them as fast as the GPU does them.
const JOB_BYTES: usize = 64 << 10;

pub(crate) struct Spread {
    queues: Vec<JobQueue>,
    cursor: usize,
}

/// How many jobs each queue had been given at some time.
#[derive(Clone)]
pub(crate) struct Marks(Vec<u64>);

impl Spread {
    pub(crate) fn new(mover: &Arc<Mover>) -> Result<Self> {
        let queues = Use::Copies.queues().map(|_| mover.queue(Use::Copies)).collect::<Result<_>>()?;
        Ok(Self { queues, cursor: 0 })
    }

    /// Copies in no order. The marks are reached when these and all earlier ones are done.
    ///
    /// # Safety
    /// As for [`JobQueue::push`].
    pub(crate) unsafe fn copy(&mut self, copies: impl Iterator<Item = CopyOp>) -> Marks {
        for job in copies.flat_map(|copy| Job::copies_of(JOB_BYTES, copy)) {
            // SAFETY: the caller's promise.
            unsafe { self.queues[self.cursor].push(job) };
            self.cursor = (self.cursor + 1) % self.queues.len();
        }
        Marks(self.queues.iter().map(JobQueue::posted).collect())
    }

    /// Call this until it is true.
    pub(crate) fn has_reached(&mut self, marks: &Marks) -> Result<bool> {
        // Each queue must have its look, so that an error cancels the jobs of all.
        self.queues.iter_mut().map(JobQueue::tend).fold(Ok(()), Result::and)?;
        Ok(self.queues.iter().zip(&marks.0).all(|(queue, &mark)| queue.done() >= mark))
    }
}
