//! The proxy's end of a queue. `symlane_device_api::gin` has the protocol, and `symlane/detail/gin/queue.h` the other
//! end.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering, fence};

use symlane_device_api::gin::{COMMAND_WORDS, LAP_SHIFT};

/// A command's words, without their lap bits.
pub(super) type Words = [u64; COMMAND_WORDS];

const LAP: u64 = 1 << LAP_SHIFT;

/// An atomic word: the real one, or the model checker's.
pub(super) trait Word {
    fn load(&self, order: Ordering) -> u64;
    fn store(&self, value: u64, order: Ordering);
    fn fence(order: Ordering);
}

impl Word for AtomicU64 {
    #[inline]
    fn load(&self, order: Ordering) -> u64 {
        self.load(order)
    }

    fn store(&self, value: u64, order: Ordering) {
        self.store(value, order);
    }

    fn fence(order: Ordering) {
        fence(order);
    }
}

/// The memory that a ring shares with kernels.
pub(super) trait Shared<W> {
    fn done(&self) -> &W;
    fn asleep(&self) -> &W;
    /// The first halves of a power of two of commands, and then the second halves.
    fn halves(&self) -> &[[W; COMMAND_WORDS / 2]];
}

/// Takes commands in order. It numbers them from zero, wherever their positions start.
pub(super) struct Ring<M, W = AtomicU64> {
    memory: M,
    start: u64,
    taken: u64,
    word: PhantomData<fn() -> W>,
}

impl<M: Shared<W>, W: Word> Ring<M, W> {
    /// An empty ring whose first command will have position `start`. No kernel may know of it yet.
    pub(super) fn new(memory: M, start: u64) -> Self {
        let ring = Self { memory, start, taken: 0, word: PhantomData };
        for number in 0..ring.depth() {
            let (slots, lap) = ring.rest_of_lap(number);
            slots.take(1).flatten().for_each(|word| word.store(lap ^ LAP, Ordering::Relaxed));
        }
        ring.memory.done().store(start, Ordering::Relaxed);
        ring
    }

    pub(super) fn depth(&self) -> u64 {
        self.memory.halves().len() as u64 / 2
    }

    /// How many commands have been taken, and so the number of the next.
    pub(super) fn taken(&self) -> u64 {
        self.taken
    }

    /// How many commands kernels know to be complete.
    pub(super) fn done(&self) -> u64 {
        self.memory.done().load(Ordering::Acquire).wrapping_sub(self.start)
    }

    /// What `done` holds in memory once `count` commands are complete.
    fn position(&self, count: u64) -> u64 {
        self.start.wrapping_add(count)
    }

    /// How many commands have been posted, up to the first that is still being written.
    pub(super) fn posted(&self) -> u64 {
        let end = self.taken + self.depth();
        (self.taken..end).find(|&number| self.peek(number).is_none()).unwrap_or(end)
    }

    /// Appends up to `most` commands, and stops at the end of a lap. This loop bounds the rate of all commands.
    pub(super) fn take(&mut self, most: usize, batch: &mut Vec<Words>) {
        let before = batch.len();
        let (slots, lap) = self.rest_of_lap(self.taken);
        for slot in slots.take(most) {
            let Some(words) = whole(slot, lap) else { break };
            batch.push(words);
        }
        self.taken += (batch.len() - before) as u64;
        // Pairs with the kernel's release fence, so that the sources of these commands may be read.
        W::fence(Ordering::Acquire);
    }

    /// Tells kernels that the first `count` commands are complete, which also frees their slots.
    pub(super) fn complete(&self, count: u64) {
        self.memory.done().store(self.position(count), Ordering::Release);
    }

    /// Asks kernels on the CPU for a wake-up, and returns whether it is safe to sleep.
    pub(super) fn doze(&self) -> bool {
        self.memory.asleep().store(1, Ordering::Relaxed);
        // A kernel publishes, fences and reads `asleep`, so one of us sees the other.
        W::fence(Ordering::SeqCst);
        self.peek(self.taken).is_none()
    }

    pub(super) fn rouse(&self) {
        self.memory.asleep().store(0, Ordering::Relaxed);
    }

    /// The slots from command `number` to the ring's end, and their lap bit.
    fn rest_of_lap(&self, number: u64) -> (impl Iterator<Item = [&W; COMMAND_WORDS]>, u64) {
        let (position, depth) = (self.position(number), self.depth());
        let lap = if position & depth == 0 { 0 } else { LAP };
        let (firsts, seconds) = self.memory.halves().split_at(depth as usize);
        let index = (position & (depth - 1)) as usize;
        let slots = firsts[index..].iter().zip(&seconds[index..]);
        (slots.map(|([head, first], [second, third])| [head, first, second, third]), lap)
    }

    fn peek(&self, number: u64) -> Option<Words> {
        let (mut slots, lap) = self.rest_of_lap(number);
        whole(slots.next()?, lap)
    }
}

/// Each word is written once a lap, so four words of the right lap are one whole command.
#[inline(always)]
fn whole<W: Word>(slot: [&W; COMMAND_WORDS], lap: u64) -> Option<Words> {
    let read = |index: usize| slot[index].load(Ordering::Relaxed) ^ lap;
    let words = [read(0), read(1), read(2), read(3)];
    ((words[0] | words[1] | words[2] | words[3]) & LAP == 0).then_some(words)
}

#[cfg(test)]
mod tests;
