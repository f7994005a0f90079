//! The completion queues of one port. They grow with the number of queue pairs, not with the job.

use std::ffi::c_int;
use std::os::fd::BorrowedFd;
use std::ptr::null_mut;
use std::sync::Arc;

use symlane_sys::verbs as sys;

use super::OFFERED;
use super::adapter::{Adapter, checked, made};
use crate::base::error::{Context, Error, Result};
use crate::net::rdma::RECEIVE_BUFFERS;

/// Each further queue serves four times the pairs of the one before, so a step polls only a few.
const FIRST_PAIRS: usize = 16;

pub(super) struct Completions {
    adapter: Arc<Adapter>,
    channel: *mut sys::ibv_comp_channel,
    queues: Vec<*mut sys::ibv_cq>,
    entries_per_pair: usize,
    /// How many pairs the latest queue was made for, and how many more it takes.
    size: usize,
    room: usize,
}

/// # Safety
/// The descriptor must be open.
unsafe fn make_non_blocking(descriptor: c_int) -> Result<()> {
    // SAFETY: the caller's promise.
    rustix::io::ioctl_fionbio(unsafe { BorrowedFd::borrow_raw(descriptor) }, true).context("cannot watch the NIC")
}

impl Completions {
    pub(super) fn new(adapter: &Arc<Adapter>, entries_per_pair: usize) -> Result<Self> {
        let context = adapter.context.raw();
        // SAFETY: the context is open, and dropping the result destroys the channel.
        unsafe {
            make_non_blocking((*context).async_fd)?;
            let channel =
                made(adapter.functions().ibv_create_comp_channel(context), "ibv_create_comp_channel")?.as_ptr();
            let made =
                Self { adapter: adapter.clone(), channel, queues: Vec::new(), entries_per_pair, size: 0, room: 0 };
            make_non_blocking((*channel).fd).map(|()| made)
        }
    }

    /// A queue with room for one more pair, and for all the shared receive buffers.
    pub(super) fn reserve(&mut self) -> Result<*mut sys::ibv_cq> {
        if self.room == 0 {
            let (adapter, context) = (&self.adapter, &self.adapter.context);
            let most = (context.attributes().max_cqe as usize).saturating_sub(RECEIVE_BUFFERS) / self.entries_per_pair;
            let size = FIRST_PAIRS.max(4 * self.size).min(most);
            if size == 0 {
                return Err(Error::system(format!("the completion queues of {adapter} are too small")));
            }
            let entries = (size * self.entries_per_pair + RECEIVE_BUFFERS) as c_int;
            // SAFETY: the context and the channel are alive.
            let queue =
                unsafe { adapter.functions().ibv_create_cq(context.raw(), entries, null_mut(), self.channel, 0) };
            self.queues.push(made(queue, "ibv_create_cq")?.as_ptr());
            (self.size, self.room) = (size, size);
        }
        self.room -= 1;
        Ok(self.queues[self.queues.len() - 1])
    }

    pub(super) fn poll(&mut self, found: &mut Vec<sys::ibv_wc>) -> Result<()> {
        const AT_ONCE: usize = 32;

        for &queue in &self.queues {
            found.reserve(AT_ONCE);
            // SAFETY: the queue is alive, there is room for that many, and the call fills as many as it returns.
            unsafe {
                let poll = (*self.adapter.context.raw()).ops.poll_cq.expect(OFFERED);
                found.spare_capacity_mut().as_mut_ptr().write_bytes(0, AT_ONCE);
                let count = poll(queue, AT_ONCE as c_int, found.spare_capacity_mut().as_mut_ptr().cast());
                checked(count.min(0), "ibv_poll_cq")?;
                found.set_len(found.len() + count as usize);
            }
        }
        Ok(())
    }

    /// Makes the next completion show on the [`descriptor`](Self::descriptor), and returns whether it will.
    pub(super) fn arm(&mut self) -> bool {
        let (functions, mut queue) = (self.adapter.functions(), null_mut());
        // SAFETY: the channel and the queues are alive, and each event is acknowledged once.
        unsafe {
            while functions.ibv_get_cq_event(self.channel, &mut queue, &mut null_mut()) == 0 {
                functions.ibv_ack_cq_events(queue, 1);
            }
            let notify = (*self.adapter.context.raw()).ops.req_notify_cq.expect(OFFERED);
            self.queues.iter().all(|&queue| notify(queue, 0) == 0)
        }
    }

    pub(super) fn descriptor(&self) -> BorrowedFd<'_> {
        // SAFETY: the channel lives as long as `self`.
        unsafe { BorrowedFd::borrow_raw((*self.channel).fd) }
    }
}

impl Drop for Completions {
    fn drop(&mut self) {
        let functions = self.adapter.functions();
        // SAFETY: each object is ours, and the pairs that used them are gone.
        unsafe {
            for &queue in &self.queues {
                functions.ibv_destroy_cq(queue);
            }
            functions.ibv_destroy_comp_channel(self.channel);
        }
    }
}
