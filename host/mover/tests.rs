//! The mover kernel on the CPU platform, against the same jobs done one by one.

use proptest::prelude::*;
use symlane_device_api::gin::{Atomic, AtomicKind};
use symlane_device_api::mover::{DEPTH, JobKind};

use super::*;
use crate::driver::{CopyOp, HostBuffer, Platform};

fn mover() -> (Device, Arc<Mover>) {
    let device = Platform::Cpu.device(0).unwrap();
    (device, Mover::new(&device, &Kernel::load(&device)).unwrap())
}

fn bytes_of(buffer: &HostBuffer) -> Vec<u8> {
    // SAFETY: the buffer is initialised, and its jobs are done.
    unsafe { std::slice::from_raw_parts(buffer.as_ptr(), buffer.len()) }.to_vec()
}

fn holding(device: &Device, bytes: &[u8]) -> HostBuffer {
    let buffer = HostBuffer::new(device, bytes.len()).unwrap();
    // SAFETY: the buffer is as long.
    unsafe { buffer.as_ptr().copy_from(bytes.as_ptr(), bytes.len()) };
    buffer
}

fn finish(queue: &mut JobQueue, jobs: impl IntoIterator<Item = Job>) {
    // SAFETY: each test keeps its buffers until this has returned.
    jobs.into_iter().for_each(|job| unsafe { queue.push(job) });
    queue.finish().unwrap();
}

#[test]
fn words_keep_all_their_bits_and_their_order_over_several_laps() {
    let (device, mover) = mover();
    let (words, mut queue) = (HostBuffer::new(&device, 32).unwrap(), mover.queue(Use::Network).unwrap());
    let job = |kind, offset, value| Job::new(kind, words.address() + offset, value).ordered();
    let adds = 2 * DEPTH as u64 + 5;
    finish(&mut queue, [job(JobKind::ADD, 0, 7), job(JobKind::STORE, 0, 1 << 63), job(JobKind::PUT_64, 8, u64::MAX)]);
    // The next owner goes on where the queue stands.
    drop(queue);
    queue = mover.queue(Use::Network).unwrap();
    finish(
        &mut queue,
        (0..adds).map(|_| job(JobKind::ADD, 0, u64::MAX)).chain([job(JobKind::PUT_32, 20, 0x8000_0001)]),
    );
    let wanted = [(1 << 63) - adds, u64::MAX, 0x8000_0001 << 32, 0];
    assert_eq!(bytes_of(&words), wanted.map(u64::to_le_bytes).concat());
    assert!(!mover.has_jobs());
}

#[test]
fn an_atomic_operation_answers_with_the_old_value() {
    let (device, mover) = mover();
    let operations = [
        [5, 0, AtomicKind::ADD.0.into()],
        [9, 4, AtomicKind::COMPARE_AND_SWAP.0.into()],
        [9, 5, AtomicKind::COMPARE_AND_SWAP.0.into()],
        [2, 0, AtomicKind::SWAP.0.into()],
    ];
    let slots = holding(&device, &operations.concat().into_iter().flat_map(u64::to_ne_bytes).collect::<Vec<_>>());
    let word = HostBuffer::new(&device, 8).unwrap();
    let job = |slot| Job::new(JobKind::ATOMIC, word.address(), slot).ordered();
    finish(&mut mover.queue(Use::Network).unwrap(), (slots.address()..).step_by(size_of::<Atomic>()).take(4).map(job));
    assert_eq!(bytes_of(&slots).into_iter().step_by(size_of::<Atomic>()).collect::<Vec<_>>(), [0, 5, 5, 9]);
    assert_eq!(bytes_of(&word), 2_u64.to_ne_bytes());
}

#[test]
fn jobs_that_nobody_can_do_are_an_error_and_are_never_done() {
    let device = Platform::Cpu.device(0).unwrap();
    let mover = Mover::new(&device, &Err(Error::invalid_usage("there is no kernel"))).unwrap();
    let (word, mut queue) = (HostBuffer::new(&device, 8).unwrap(), mover.queue(Use::Network).unwrap());
    // SAFETY: the word outlives the queue.
    unsafe { queue.push(Job::new(JobKind::ADD, word.address(), 1)) };
    let error = queue.finish().unwrap_err().to_string();
    assert!(error.contains("no kernel waits in a GIN call") && error.contains("there is no kernel"), "{error}");

    let late = Launcher::new(&mover.memory, &Kernel::load(&device), Use::Network, Context::Program);
    late.request();
    while !queue.is_idle() {
        drop(queue.tend());
    }
    assert_eq!(bytes_of(&word), [0; 8]);
}

proptest! {
    #![proptest_config(crate::base::seeded(12))]

    #[test]
    fn copies_of_any_size_and_alignment_touch_only_their_bytes(
        stretches in prop::collection::vec((0..40_usize, 0..40_usize, (0..18_u32).prop_flat_map(|bits| 0..1_usize << bits)), 1..12)
    ) {
        let (device, mover) = mover();
        let source: Vec<u8> = (0..1 << 18).map(|index: u32| (index % 251) as u8 + 1).collect();
        let (mut wanted, mut places) = (Vec::new(), Vec::new());
        for &(gap, from, len) in &stretches {
            wanted.resize(wanted.len() + gap, 0);
            places.push((wanted.len() as u64, from as u64, len));
            wanted.extend(&source[from..][..len]);
        }
        wanted.push(0);
        let (from, to) = (holding(&device, &source), HostBuffer::new(&device, wanted.len()).unwrap());
        let copy = |&(at, start, len): &_| CopyOp { to: to.address() + at, from: from.address() + start, len };
        let mut spread = Spread::new(&mover).unwrap();
        // SAFETY: the buffers outlive the wait.
        let marks = unsafe { spread.copy(places.iter().map(copy)) };
        while !spread.has_reached(&marks).unwrap() {
            std::thread::yield_now();
        }
        prop_assert!(bytes_of(&to) == wanted);
    }
}
