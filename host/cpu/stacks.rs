//! The stacks of one OS thread's lanes: a single mapping, of which only the touched pages take memory.

use std::io;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};

use symlane_device_api::cpu::MAX_THREADS;

use super::valgrind;

/// Below each stack. It is a whole number of pages of any size, and as far apart as compilers put their probes.
const GUARD_BYTES: usize = 64 << 10;
/// Guards that cost no mapping, from Linux 6.13.
const MADV_GUARD_INSTALL: i32 = 102;
/// Older kernels spend two of `vm.max_map_count`'s usual 65,530 mappings on a guard, so only this many get one.
static PROTECTED_GUARDS_LEFT: AtomicUsize = AtomicUsize::new(8192);
/// How much of an unprotected guard is searched for writes after each block.
const WATCHED_BYTES: usize = 1024;

pub(super) struct Stacks {
    base: *mut u8,
    /// A guard and the stack above it.
    slot_bytes: usize,
    opened: usize,
    /// The tops of the stacks not in use; the last one is the warmest.
    free: Vec<*mut u8>,
    protected_guards: usize,
    /// The slots whose guard is plain memory.
    unguarded: Vec<usize>,
    valgrind_ids: Vec<usize>,
}

impl Stacks {
    pub(super) fn new(stack_bytes: usize) -> io::Result<Self> {
        let slot_bytes = GUARD_BYTES + stack_bytes.next_multiple_of(GUARD_BYTES);
        let bytes = slot_bytes * MAX_THREADS as usize;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: a new mapping, wherever there is room.
        let base = unsafe { libc::mmap(null_mut(), bytes, libc::PROT_NONE, flags, -1, 0) };
        if base == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: advice on our own mapping. A huge page would commit ten stacks at the first touch.
        unsafe { libc::madvise(base, bytes, libc::MADV_NOHUGEPAGE) };
        let (free, unguarded, valgrind_ids) = Default::default();
        Ok(Self { base: base.cast(), slot_bytes, opened: 0, free, protected_guards: 0, unguarded, valgrind_ids })
    }

    pub(super) fn stack_bytes(&self) -> usize {
        self.slot_bytes - GUARD_BYTES
    }

    /// The top of a stack that is not in use.
    pub(super) fn take(&mut self) -> io::Result<*mut u8> {
        self.free.pop().map_or_else(|| self.open(), Ok)
    }

    pub(super) fn give_back(&mut self, top: *mut u8) {
        self.free.push(top);
    }

    /// Frees every stack, after a block was given up with lanes still suspended.
    pub(super) fn reclaim(&mut self) {
        self.free = (0..self.opened).map(|slot| self.top(slot)).collect();
    }

    pub(super) fn is_guard(&self, address: usize) -> bool {
        let offset = address.wrapping_sub(self.base as usize);
        offset < self.opened * self.slot_bytes && offset % self.slot_bytes < GUARD_BYTES
    }

    /// Whether a lane has written below a stack that has no working guard.
    pub(super) fn overflowed(&self) -> bool {
        self.unguarded.iter().any(|&slot| {
            let start = self.base.wrapping_add(slot * self.slot_bytes + GUARD_BYTES - WATCHED_BYTES);
            // SAFETY: an unguarded slot is readable throughout, and only this thread touches it.
            unsafe { *start.cast::<[u8; WATCHED_BYTES]>() != [0; WATCHED_BYTES] }
        })
    }

    /// Tops are staggered within their page, or every lane's hottest lines would share a few cache sets.
    fn top(&self, slot: usize) -> *mut u8 {
        self.base.wrapping_add((slot + 1) * self.slot_bytes - slot * 192 % 2048)
    }

    fn open(&mut self) -> io::Result<*mut u8> {
        let slot = self.opened;
        assert!(slot < MAX_THREADS as usize, "a lane holds one stack at most");
        let guard = self.base.wrapping_add(slot * self.slot_bytes).cast();
        let on_valgrind = valgrind::is_running();
        let spend = |left: usize| left.checked_sub(1);
        // SAFETY: the slot lies in our mapping, and nothing has used it.
        unsafe {
            if libc::mprotect(guard, self.slot_bytes, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return Err(io::Error::last_os_error());
            }
            if on_valgrind || libc::madvise(guard, GUARD_BYTES, MADV_GUARD_INSTALL) != 0 {
                let allowed = PROTECTED_GUARDS_LEFT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_ok();
                self.protected_guards += usize::from(allowed);
                if !allowed || libc::mprotect(guard, GUARD_BYTES, libc::PROT_NONE) != 0 {
                    self.unguarded.push(slot);
                }
            }
        }
        if on_valgrind {
            let (bottom, end) = (guard as usize + GUARD_BYTES, guard as usize + self.slot_bytes);
            self.valgrind_ids.push(valgrind::register_stack(bottom, end));
        }
        self.opened += 1;
        Ok(self.top(slot))
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        for &id in &self.valgrind_ids {
            valgrind::deregister_stack(id);
        }
        // SAFETY: the mapping is ours, and no lane outlives its block.
        unsafe { libc::munmap(self.base.cast(), self.slot_bytes * MAX_THREADS as usize) };
        PROTECTED_GUARDS_LEFT.fetch_add(self.protected_guards, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_below_an_unguarded_stack_is_found() {
        let mut stacks = Stacks::new(64 << 10).unwrap();
        // SAFETY: opens the first slot, as `open` does when it has no guard to give.
        unsafe { libc::mprotect(stacks.base.cast(), stacks.slot_bytes, libc::PROT_READ | libc::PROT_WRITE) };
        stacks.unguarded.push(0);
        // SAFETY: the lowest byte of the stack.
        unsafe { stacks.base.add(GUARD_BYTES).write(1) };
        assert!(!stacks.overflowed());
        // SAFETY: the highest byte of its guard.
        unsafe { stacks.base.add(GUARD_BYTES - 1).write(1) };
        assert!(stacks.overflowed());
    }
}
