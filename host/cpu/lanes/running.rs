//! What a lane does to give up its time slice.

use std::ptr::null_mut;

use super::{RUNNING, Worker};
use crate::cpu::fiber::{self, Context};

/// A fiber's life: it runs lanes for as long as the next one has not started elsewhere.
pub(super) extern "C" fn run_lanes() -> ! {
    let lane = Running::get();
    let kernel = &lane.worker().grid().kernel;
    let (run, closure) = (kernel.run, kernel.launch.closure);
    loop {
        lane.resume_kernel();
        // SAFETY: the grid keeps the closure alive.
        unsafe { run(closure) };
        lane.leave_kernel();
        lane.exit(true);
    }
}

/// The lane that is running on this thread.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Running(*mut Worker);

impl Running {
    pub(in crate::cpu) fn try_get() -> Option<Self> {
        Some(Self(RUNNING.get())).filter(|running| !running.0.is_null())
    }

    #[inline(always)]
    pub(in crate::cpu) fn get() -> Self {
        let worker = RUNNING.get();
        if worker as usize == 0 {
            eprintln!("symlane: a device function was called outside a kernel");
            std::process::abort();
        }
        Self(worker)
    }

    /// Callers must not keep the reference over a switch, or while they take another.
    #[inline(always)]
    pub(in crate::cpu) fn worker<'a>(self) -> &'a mut Worker {
        // SAFETY: the worker outlives its lanes, one lane runs at a time, and none holds a reference meanwhile.
        unsafe { &mut *self.0 }
    }

    pub(in crate::cpu) fn stretch(self) -> u64 {
        // SAFETY: the worker outlives its lanes. No reference is made, since a signal may have interrupted its user.
        unsafe { (&raw const (*self.0).stretch).read_volatile() }
    }

    pub(in crate::cpu) fn is_in_kernel(self) -> bool {
        self.stretch() % 2 == 1
    }

    /// Until [`Self::resume_kernel`], no signal takes the time slice away.
    #[inline(always)]
    pub(in crate::cpu) fn leave_kernel(self) {
        self.count_passage();
    }

    #[inline(always)]
    pub(in crate::cpu) fn resume_kernel(self) {
        self.count_passage();
    }

    /// A signal between the load and the store adds an even number, which is lost without harm.
    #[inline(always)]
    fn count_passage(self) {
        // SAFETY: the worker outlives its lanes. The empty assembly only keeps the compiler from moving accesses
        // across the count, which is all that a signal handler on this thread needs.
        unsafe {
            std::arch::asm!("", options(nostack, preserves_flags));
            (*self.0).stretch += 1;
            std::arch::asm!("", options(nostack, preserves_flags));
        }
    }

    /// Lets other lanes run, and returns the result of the operation that made this one ready again.
    #[inline(always)]
    pub(in crate::cpu) fn suspend(self) -> u64 {
        self.give_up_if_failed();
        let worker = self.worker();
        let me = worker.block.current;
        if !worker.advance() {
            self.give_up();
        }
        if worker.block.current != me {
            let next = worker.current_context();
            // SAFETY: `next` was saved or prepared on this thread, and a lane is in the ready ring only once.
            unsafe { fiber::switch(&raw mut (*self.0).contexts[me], next) };
        }
        self.worker().block.lanes[me].result
    }

    #[inline(always)]
    pub(in crate::cpu) fn yield_slice(self) {
        let block = &mut self.worker().block;
        block.make_ready(block.current);
        self.suspend();
    }

    /// One round of a wait.
    #[inline(always)]
    pub(in crate::cpu) fn relax(self, fresh: bool) {
        if let Some(rounds) = self.worker().block.count_idle_slice(fresh) {
            self.worker().idle.rest(rounds);
        }
        self.yield_slice();
    }

    /// Ends the lane. With `reuse_stack`, returns as the next lane if that has not started.
    pub(in crate::cpu) fn exit(self, reuse_stack: bool) {
        let worker = self.worker();
        let (me, top) = (worker.block.current, worker.stack_tops[worker.block.current]);
        worker.contexts[me] = null_mut();
        worker.block.exit();
        let next = if !worker.advance() {
            worker.home
        } else if reuse_stack && worker.contexts[worker.block.current] as usize == 0 {
            worker.stack_tops[worker.block.current] = top;
            return;
        } else {
            worker.current_context()
        };
        worker.stacks.give_back(top);
        leave_for(next)
    }

    /// Fails the kernel because of something that this lane did.
    pub(in crate::cpu) fn fail(self, reason: String) -> ! {
        let worker = self.worker();
        worker.fail_device(format!("{}: {reason}", worker.describe_lane()));
        drop(reason);
        self.give_up()
    }

    /// What a lane waits for may never come once a kernel has failed.
    #[inline(always)]
    pub(in crate::cpu) fn give_up_if_failed(self) {
        if self.worker().grid().device.has_failed() {
            self.give_up();
        }
    }

    fn give_up(self) -> ! {
        leave_for(self.worker().home)
    }
}

fn leave_for(next: Context) -> ! {
    let mut abandoned = null_mut();
    // SAFETY: `next` is a suspended context of this thread. The frames left behind own nothing of ours.
    unsafe { fiber::switch(&raw mut abandoned, next) };
    unreachable!("an abandoned context is never resumed")
}
