//! Atomic operations, on windows whose words the proxy changes and on those whose words a NIC may.

use symlane_device_api::gin::AtomicKind;

use crate::net::Op;
use crate::net::testing::{Job, Kind, Network, Window};

const SLOT_WORDS: u64 = 3;

/// Fills a slot of `rank`, and returns the operation on the first word of `words`.
fn atomic(
    words: &Window,
    slots: &Window,
    rank: usize,
    slot: u64,
    (kind, expected, value): (AtomicKind, u64, u64),
) -> Op {
    let offset = 8 * SLOT_WORDS * slot;
    slots.write(rank, offset, [value, expected, kind.0.into()].map(u64::to_le_bytes).as_flattened());
    Op::Atomic { word: words.at(0), slot: slots.at(offset) }
}

fn each_kind_of_window(job: &mut Job, case: impl Fn(&mut Job, &Window, &Window)) {
    for kind in [Kind::Host, Kind::Device] {
        let slots = job.window(kind, 1 << 16);
        for words in [job.window(kind, 8), job.strict_window(kind, 8)] {
            case(job, &words, &slots);
        }
    }
}

pub(in crate::net) fn atomic_operations_keep_their_place_among_all_others(network: &Network) {
    each_kind_of_window(&mut Job::new(network, 2), |job, words, slots| {
        let atomic = |slot, change| atomic(words, slots, 0, slot, change);
        let ops = [
            Op::PutInline { to: words.at(0), bytes: 10u64.to_le_bytes(), len: 8 },
            atomic(0, (AtomicKind::ADD, 0, 5)),
            atomic(1, (AtomicKind::SWAP, 0, 1 << 40)),
            atomic(2, (AtomicKind::COMPARE_AND_SWAP, 15, 99)),
            atomic(3, (AtomicKind::COMPARE_AND_SWAP, 1 << 40, 20)),
            Op::Add { to: words.at(0), value: 1 },
            atomic(4, (AtomicKind::SWAP, 0, 30)),
            Op::Get { to: slots.at(8 * SLOT_WORDS * 5), from: words.at(0), len: 8 },
            Op::Store { to: words.at(0), value: 40 },
            atomic(6, (AtomicKind::ADD, 0, u64::MAX)),
        ];
        job.notify(0, 1, &ops);
        let results: Vec<_> = (0..7).map(|slot| slots.word(0, SLOT_WORDS * slot)).collect();
        assert_eq!((results, words.word(1, 0)), (vec![10, 15, 1 << 40, 1 << 40, 21, 30, 40], 39));
    });
}

/// Swaps take out what has gathered, so nothing is lost only if all three kinds of change are atomic together.
pub(in crate::net) fn atomic_operations_and_signals_lose_nothing(network: &Network) {
    const SIGNAL: u64 = 1 << 32;

    let count = network.sized(1200, 40);
    each_kind_of_window(&mut Job::new(network, 3), |job, words, slots| {
        let swaps = count / 10;
        let adds: Vec<_> = (0..count).map(|slot| atomic(words, slots, 0, slot, (AtomicKind::ADD, 0, 1))).collect();
        job.post(0, 0, &adds);
        job.post(
            1,
            0,
            &(0..swaps).map(|slot| atomic(words, slots, 1, slot, (AtomicKind::SWAP, 0, 0))).collect::<Vec<_>>(),
        );
        for _ in 0..count {
            job.post(2, 0, &[Op::Add { to: words.at(0), value: SIGNAL }]);
            job.step();
        }
        (0..3).for_each(|rank| job.flush(rank, 0, &[]));
        let taken: u64 = (0..swaps).map(|slot| slots.word(1, SLOT_WORDS * slot)).sum();
        assert_eq!(taken + words.word(0, 0), count * (SIGNAL + 1));
    });
}

pub(in crate::net) fn an_atomic_operation_that_cannot_end_is_an_error(network: &Network) {
    for peer_dies in [false, true] {
        let mut job = Job::new(network, 3);
        let (words, slots) = (job.strict_window(Kind::Host, 8), job.window(Kind::Host, 64));
        let add = |slot| atomic(&words, &slots, 0, slot, (AtomicKind::ADD, 0, 1));
        job.flush(0, 1, &[add(0)]);
        job.expects_errors = true;
        if peer_dies {
            job.transports[1] = None;
        }
        let kind = if peer_dies { AtomicKind::ADD } else { AtomicKind(77) };
        job.post(0, 1, &[atomic(&words, &slots, 0, 0, (kind, 0, 1)), Op::Notify { token: 1 }]);
        job.error_of(0);
        assert!(job.rank(0).has_failed(1) && job.completions[0].is_empty());
        job.flush(0, 2, &[add(1)]);
        assert_eq!([1, 2].map(|rank| words.word(rank, 0)), [1, 1]);
        job.run_until(|job| job.rank(0).is_idle());
    }
}

/// For a network whose NICs work by themselves. It shows that the agent that adds also makes these.
#[cfg(feature = "toolchain-tests")]
pub(in crate::net) fn atomic_operations_need_nothing_of_the_receiver(network: &Network) {
    let mut job = Job::new(network, 2);
    let (words, slots) = (job.strict_window(Kind::Host, 8), job.window(Kind::Device, 64));
    job.flush(0, 1, &[Op::Add { to: words.at(0), value: 7 }]);
    job.stopped = vec![1];
    job.notify(0, 1, &[atomic(&words, &slots, 0, 0, (AtomicKind::SWAP, 0, 9))]);
    assert_eq!([slots.word(0, 0), words.word(1, 0)], [7, 9]);
}
