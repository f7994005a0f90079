//! The host's view of a pair's rings, which kernels and the NIC own: it tries the path, may ring, and looks for errors.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};

use symlane_device_api::gdaki::{
    COMPLETION_COUNT_MASK, COMPLETION_SUCCESS, COMPLETION_UNWRITTEN, Completion, Entry, INLINE, OPCODE_WRITE, Segment,
    WANTS_COMPLETION,
};
use symlane_sys::verbs as sys;

use super::pair::Pair;

/// An error completion.
#[derive(Clone, Copy)]
pub(super) struct Fault {
    syndrome: u8,
    vendor_syndrome: u8,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let meaning = match self.syndrome.into() {
            sys::MLX5_CQE_SYNDROME_LOCAL_PROT_ERR => "a range lies outside this rank's window (--check names the call)",
            sys::MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR => {
                "a range lies outside the peer's window (--check names the call), or the peer has given the window up"
            }
            sys::MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR => {
                "the peer has died, or no path leads there (see NCCL_IB_HCA and NCCL_IB_GID_INDEX)"
            }
            _ => "the NIC refused it",
        };
        write!(out, "{meaning}; syndrome {:#x}, vendor code {:#x}", self.syndrome, self.vendor_syndrome)
    }
}

impl Pair {
    fn entry_record(&self) -> &AtomicU32 {
        // SAFETY: the record has both its words, in the pair's own memory.
        unsafe { AtomicU32::from_ptr(self.send.dbrec.add(sys::MLX5_SND_DBR as usize)) }
    }

    pub(super) fn entry_record_address(&self) -> u64 {
        self.entry_record().as_ptr() as u64
    }

    fn completions_read(&self) -> u32 {
        // SAFETY: the record is in the pair's own memory.
        u32::from_be(unsafe { AtomicU32::from_ptr(self.completions.dbrec) }.load(Ordering::Acquire))
    }

    /// A completion's place in the ring, and its last word, which the NIC writes last.
    fn completion(&self, number: u32) -> (*const Completion, u32) {
        let place =
            self.completions.buf.cast::<Completion>().wrapping_add((number % self.completions.cqe_cnt) as usize);
        // SAFETY: it lies in the ring.
        (place, u32::from_be(unsafe { AtomicU32::from_ptr(&raw mut (*place).index_kind_lap) }.load(Ordering::Acquire)))
    }

    /// How many entries have been handed to the NIC.
    pub(super) fn posted(&self) -> u16 {
        u32::from_be(self.entry_record().load(Ordering::Acquire)) as u16
    }

    fn entry(&self, index: u16) -> *mut Entry {
        self.send.sq.buf.cast::<Entry>().wrapping_add(usize::from(index) % self.send.sq.wqe_cnt as usize)
    }

    /// Tells the NIC of the entries before `posted`.
    pub(super) fn ring(&self, posted: u16) {
        // SAFETY: the entry is in the ring, and stays as it is until the NIC has completed it. The doorbell is mapped
        // for as long as the pair lives.
        unsafe {
            let head = AtomicU64::from_ptr(self.entry(posted.wrapping_sub(1)).cast()).load(Ordering::Relaxed);
            // The page is write-combining, so the store needs a fence to stay behind the record and one to leave.
            device_fence();
            self.send.bf.reg.cast::<u64>().write_volatile(head);
            device_fence();
        }
    }

    /// Posts the pair's first entry, a write of one zero byte.
    ///
    /// # Safety
    /// No kernel may know of the pair yet, and the peer must have no other use for that byte.
    pub(super) unsafe fn probe(&self, remote_address: u64, remote_key: u32) {
        let entry = Entry {
            index_opcode: OPCODE_WRITE.to_be(),
            pair_segments: (self.number() << 8 | 3).to_be(),
            flags: WANTS_COMPLETION.to_be(),
            remote_address: remote_address.to_be(),
            remote_key: remote_key.to_be(),
            data: [Segment { bytes: (INLINE | 1).to_be(), ..Segment::ZERO }, Segment::ZERO],
            ..Entry::ZERO
        };
        // SAFETY: the ring has this entry, and nobody reads it before the record says so.
        unsafe { self.entry(0).write(entry) };
        self.entry_record().store(1u32.to_be(), Ordering::Release);
        self.ring(1);
    }
}

/// Completes earlier stores, those to a device too.
fn device_fence() {
    fence(Ordering::SeqCst);
    // There the fence above orders stores only among processors.
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a barrier changes no register and no memory.
    unsafe {
        std::arch::asm!("dsb st", options(nostack, preserves_flags));
    }
}

/// Follows a completion queue without consuming it.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    next: u32,
    /// How many entries were complete when it last looked.
    pub completed: u16,
}

impl Cursor {
    /// At the last completion that kernels have read, which says how far the queue has come.
    pub(super) fn at(pair: &Pair) -> Self {
        let (read, posted) = (pair.completions_read(), pair.posted());
        // A count that has just wrapped to zero looks like a new queue, but a new queue has nothing in its last place.
        let last = read.wrapping_sub(1);
        let is_new = pair.completion(last).1 >> 4 & 15 == COMPLETION_UNWRITTEN;
        if is_new { Self::default() } else { Self { next: last, completed: posted.wrapping_sub(i16::MAX as u16) } }
    }

    /// Kernels never read past an error, so one cannot slip by between two looks.
    pub(super) fn advance(&mut self, pair: &Pair) -> Result<(), Fault> {
        let count = pair.completions.cqe_cnt;
        if self.next.wrapping_sub(pair.completions_read()) & COMPLETION_COUNT_MASK > count {
            *self = Self::at(pair);
        }
        for _ in 0..count {
            let ((completion, last), lap) = (pair.completion(self.next), self.next / count % 2);
            match last >> 4 & 15 {
                COMPLETION_UNWRITTEN => break,
                _ if last & 1 != lap => break,
                COMPLETION_SUCCESS => self.completed = ((last >> 16) as u16).wrapping_add(1),
                _ => {
                    // SAFETY: it lies in the ring, and an error completion is never overwritten.
                    let Completion { syndrome, vendor_syndrome, .. } = unsafe { completion.read_volatile() };
                    return Err(Fault { syndrome, vendor_syndrome });
                }
            }
            self.next = self.next.wrapping_add(1);
        }
        Ok(())
    }
}
