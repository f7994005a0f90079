//! Gathers copies and stores for one device queue, and tells when they are done.

use std::collections::VecDeque;

use super::runs::coalesce;
use super::{CopyQueue, Direction, Gpu, Piece, Run, Word};
use crate::base::error::{Error, Result};

/// Stands for all the work submitted up to some moment. The default one is always reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::net) struct Ticket(u64);

pub(in crate::net) struct Copier {
    queue: Option<Box<dyn CopyQueue>>,
    runs: Vec<Run>,
    submitted: Ticket,
    marks: VecDeque<Ticket>,
    reached: Ticket,
}

impl Copier {
    pub(in crate::net) fn new(gpu: Option<&dyn Gpu>, mostly: Direction) -> Result<Self> {
        let queue = gpu.map(|gpu| gpu.copy_queue(mostly)).transpose()?;
        Ok(Self { queue, runs: Vec::new(), submitted: Ticket(0), marks: VecDeque::new(), reached: Ticket(0) })
    }

    /// Submits the pieces and empties the list.
    ///
    /// # Safety
    /// As for [`CopyQueue`], until the ticket is reached or [`finish`](Self::finish) has returned.
    pub(in crate::net) unsafe fn copy(&mut self, direction: Direction, pieces: &mut Vec<Piece>) -> Result<Ticket> {
        if pieces.is_empty() {
            return Ok(Ticket::default());
        }
        let queue = self.queue.as_mut().ok_or_else(no_gpu)?;
        self.submitted.0 += 1;
        coalesce(pieces, &mut self.runs);
        // SAFETY: the runs and pieces cover the bytes that the caller vouched for.
        let outcome = unsafe {
            let runs = self.runs.drain(..).try_for_each(|run| queue.copy_run(direction, &run));
            runs.and_then(|()| if pieces.is_empty() { Ok(()) } else { queue.copy(direction, pieces) })
        };
        pieces.clear();
        outcome.map(|()| self.submitted)
    }

    /// Submits the stores and empties the list.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy).
    pub(in crate::net) unsafe fn store(&mut self, words: &mut Vec<Word>) -> Result<Ticket> {
        if words.is_empty() {
            return Ok(Ticket::default());
        }
        self.submitted.0 += 1;
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.queue.as_mut().ok_or_else(no_gpu)?.store(words) };
        words.clear();
        outcome.map(|()| self.submitted)
    }

    /// Makes sure that `ticket` can be reached without waiting for later work. Marks cost a driver call, so work that
    /// nobody asks about gets none.
    pub(in crate::net) fn watch(&mut self, ticket: Ticket) -> Result<()> {
        if let Some(queue) = &mut self.queue
            && ticket > *self.marks.back().unwrap_or(&self.reached)
        {
            queue.mark()?;
            self.marks.push_back(self.submitted);
        }
        Ok(())
    }

    pub(in crate::net) fn has_reached(&mut self, ticket: Ticket) -> Result<bool> {
        self.watch(ticket)?;
        while let Some(queue) = &mut self.queue
            && ticket > self.reached
            && queue.take_mark()?
        {
            self.reached = self.marks.pop_front().expect("`watch` left a mark");
        }
        Ok(ticket <= self.reached)
    }

    /// Waits for all work so far, without a limit: the memory that it names is given up next.
    pub(in crate::net) fn finish(&mut self) -> Result<()> {
        while !self.has_reached(self.submitted)? {
            std::thread::yield_now();
        }
        Ok(())
    }
}

impl Drop for Copier {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            log!(DEBUG, "closing a copy queue: {error}");
        }
    }
}

fn no_gpu() -> Error {
    Error::internal("device memory was given to a transport that was opened without a GPU")
}
