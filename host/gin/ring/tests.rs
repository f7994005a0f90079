//! Checks the ring with loom, against a producer that makes the accesses of `symlane/detail/gin/queue.h`.

use std::sync::Arc;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use loom::cell::UnsafeCell;
use loom::sync::atomic::{AtomicU64, fence};
use loom::thread;

use super::{COMMAND_WORDS, LAP, Ring, Shared, Word, Words};

const DEPTH: u64 = 2;

impl Word for AtomicU64 {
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

#[derive(Default)]
struct Model {
    tail: AtomicU64,
    done: AtomicU64,
    asleep: AtomicU64,
    halves: [[AtomicU64; COMMAND_WORDS / 2]; 2 * DEPTH as usize],
    /// What a put reads. Loom fails the test if two threads touch it without order.
    source: UnsafeCell<u64>,
}

// SAFETY: loom runs one thread at a time, and itself reports accesses to `source` that would race.
unsafe impl Sync for Model {}

impl Shared<AtomicU64> for Arc<Model> {
    fn done(&self) -> &AtomicU64 {
        &self.done
    }

    fn asleep(&self) -> &AtomicU64 {
        &self.asleep
    }

    fn halves(&self) -> &[[AtomicU64; COMMAND_WORDS / 2]] {
        &self.halves
    }
}

type ModelRing = Ring<Arc<Model>, AtomicU64>;

impl Model {
    fn starting_at(start: u64) -> (Arc<Self>, ModelRing) {
        let model = Arc::new(Self { tail: AtomicU64::new(start), ..Self::default() });
        (model.clone(), Ring::new(model, start))
    }

    /// The kernel's load of `done` is relaxed and guards its stores by a dependency, which loom knows only as acquire.
    fn post(&self, tag: u64) {
        let position = self.tail.fetch_add(1, Relaxed);
        while position.wrapping_sub(self.done.load(Acquire)) >= DEPTH {
            thread::yield_now();
        }
        let lap = (position / DEPTH % 2) * LAP;
        let halves = self.halves.iter().skip((position % DEPTH) as usize).step_by(DEPTH as usize);
        halves.flatten().for_each(|word| word.store(tag | lap, Relaxed));
    }

    fn flush(&self) {
        let tail = self.tail.load(Relaxed);
        while self.done.load(Acquire) != tail {
            thread::yield_now();
        }
    }
}

fn check(preemptions: usize, test: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(preemptions);
    model.check(test);
}

fn next(ring: &mut ModelRing) -> Words {
    let mut batch = Vec::new();
    while batch.is_empty() {
        thread::yield_now();
        ring.take(1, &mut batch);
    }
    batch[0]
}

#[test]
fn a_full_ring_delivers_each_command_once_and_whole() {
    // The second start crosses the end of the positions.
    for start in [0, u64::MAX - 1] {
        check(1, move || {
            let (model, mut ring) = Model::starting_at(start);
            model.post(1);
            let producers = [2, 3].map(|tag| {
                let model = model.clone();
                thread::spawn(move || model.post(tag))
            });
            let mut commands = [(); 3].map(|()| {
                let command = next(&mut ring);
                ring.complete(ring.taken());
                command
            });
            producers.into_iter().for_each(|producer| producer.join().unwrap());
            commands[1..].sort_unstable();
            assert_eq!(commands, [1, 2, 3].map(|tag| [tag; COMMAND_WORDS]));
            assert_eq!(ring.posted(), 3);
        });
    }
}

#[test]
fn a_source_is_read_after_its_release_and_before_its_flush() {
    check(2, || {
        let (model, mut ring) = Model::starting_at(0);
        let kernel = thread::spawn(move || {
            // SAFETY: here and below, loom checks that nothing else touches the cell meanwhile.
            model.source.with_mut(|source| unsafe { *source = 7 });
            fence(Release);
            model.post(1);
            model.flush();
            // SAFETY: as above.
            model.source.with_mut(|source| unsafe { *source = 8 });
        });
        next(&mut ring);
        // SAFETY: as above.
        assert_eq!(ring.memory.source.with(|source| unsafe { *source }), 7);
        ring.complete(1);
        kernel.join().unwrap();
    });
}

#[test]
fn the_proxy_never_sleeps_through_a_command() {
    check(3, || {
        let (model, ring) = Model::starting_at(0);
        let kernel = thread::spawn(move || {
            model.post(1);
            fence(SeqCst);
            model.asleep.load(Relaxed) != 0
        });
        let sleeps = ring.doze();
        let wakes = kernel.join().unwrap();
        assert!(wakes || !sleeps);
    });
}
