//! The right bytes reach the right place.

use crate::base::random::Random;
use crate::net::Op;
use crate::net::testing::{Job, Kind, Network, Window, pattern};

/// Source and destination.
const PAIRS: [(Kind, Kind); 4] =
    [(Kind::Host, Kind::Host), (Kind::Host, Kind::Device), (Kind::Device, Kind::Host), (Kind::Device, Kind::Device)];

/// To, from and length.
type Move = (u64, u64, u64);

/// Lays transfers of many lengths side by side with odd gaps, and compares the whole destination.
fn transfers(network: &Network, run: impl Fn(&mut Job, usize, &Window, &Window, &[Move]) -> (usize, usize)) {
    let large = network.sized(3 << 20, 300_000) + 5;
    let around = |size: u64| [size - 33, size - 32, size - 1, size, size + 1];
    let limits = [64, 1024, 4096, 16 << 10, 64 << 10, network.sized(256 << 10, 128)];
    let lengths: Vec<u64> = (0..20).chain(limits.into_iter().flat_map(around)).chain([large, 8]).collect();
    let len = lengths.iter().map(|len| len + 16).sum::<u64>() + 16;
    let (mut job, mut random) = (Job::new(network, 2), Random::new(1));
    for (round, (source_kind, target_kind)) in PAIRS.into_iter().enumerate() {
        let (source, target) = (job.window(source_kind, len), job.window(target_kind, len));
        let data = pattern(round as u64, len);
        (0..2).for_each(|rank| source.write(rank, 0, &data));
        let (mut wanted, mut to, mut moves) = (vec![0; len as usize], 0, Vec::new());
        for &bytes in &lengths {
            let from = random.below(len - bytes);
            to += random.below(16);
            wanted[to as usize..][..bytes as usize].copy_from_slice(&data[from as usize..][..bytes as usize]);
            moves.push((to, from, bytes));
            to += bytes;
        }
        // The peer may be oneself.
        let peer = usize::from(round != 2);
        let (written, untouched) = run(&mut job, peer, &source, &target, &moves);
        target.assert_holds(written, 0, &wanted);
        target.assert_holds(untouched, 0, &vec![0; len as usize]);
    }
}

pub(in crate::net) fn puts_of_any_size_and_alignment_touch_only_their_bytes(network: &Network) {
    transfers(network, |job, peer, source, target, moves| {
        let put = |&(to, from, len)| Op::Put { to: target.at(to), from: source.at(from), len };
        job.flush(0, peer, &moves.iter().map(put).collect::<Vec<_>>());
        (peer, 1 - peer)
    });
}

pub(in crate::net) fn gets_of_any_size_and_alignment_touch_only_their_bytes(network: &Network) {
    transfers(network, |job, peer, source, target, moves| {
        let get = |&(to, from, len)| Op::Get { to: target.at(to), from: source.at(from), len };
        job.notify(0, peer, &moves.iter().map(get).collect::<Vec<_>>());
        (0, 1)
    });
}

pub(in crate::net) fn values_of_every_length_arrive_bit_for_bit(network: &Network) {
    let mut job = Job::new(network, 2);
    for kind in [Kind::Host, Kind::Device] {
        let window = job.window(kind, 32);
        for (len, offset) in (0..=8).flat_map(|len| [(len, 8), (len, 12), (len, 13), (len, 32 - len)]) {
            let bytes: [u8; 8] = pattern((len * 32 + offset) as u64, 8).try_into().unwrap();
            window.write(1, 0, &[0; 32]);
            job.flush(0, 1, &[Op::PutInline { to: window.at(offset as u64), bytes, len: len as u8 }]);
            let mut wanted = [0; 32];
            wanted[offset..][..len].copy_from_slice(&bytes[..len]);
            window.assert_holds(1, 0, &wanted);
        }
    }
}

pub(in crate::net) fn scattered_small_puts_all_arrive(network: &Network) {
    scatter(network, network.sized(20_000, 2000));
}

pub(in crate::net) fn scatter(network: &Network, count: u64) -> Job {
    let (mut job, mut random) = (Job::new(network, 2), Random::new(2));
    for (source_kind, target_kind) in [PAIRS[0], PAIRS[3]] {
        let (source, target) = (job.window(source_kind, 16 * count), job.window(target_kind, 16 * count));
        let mut data = pattern(3, 16 * count);
        source.write(0, 0, &data);
        let put = |index| Op::Put { to: target.at(16 * index), from: source.at(16 * index), len: 8 };
        let mut puts: Vec<_> = (0..count).map(put).collect();
        // As the threads of a block would post them.
        for block in puts.chunks_mut(256) {
            (0..block.len()).for_each(|index| block.swap(index, random.below(index as u64 + 1) as usize));
        }
        job.flush(0, 1, &puts);
        data.chunks_mut(16).for_each(|pair| pair[8..].fill(0));
        target.assert_holds(1, 0, &data);
    }
    job
}

pub(in crate::net) fn offsets_past_4_gib_do_not_wrap(network: &Network) {
    let mut job = Job::new(network, 2);
    // A NIC would pin all of a host window, and the emulator has less memory than that.
    for &kind in &[Kind::Device, Kind::Host][..network.sized(2, 1) as usize] {
        let window = job.window(kind, 9 << 30);
        for edge in [1 << 31, 1 << 32, 1 << 33] {
            let (start, data) = (edge - 3000, pattern(edge, 70_000));
            window.write(0, start, &data);
            let signal = edge + (1 << 20);
            let ops = [
                Op::Put { to: window.at(start), from: window.at(start), len: 70_000 },
                Op::Add { to: window.at(signal), value: 7 },
                Op::Get { to: window.at(edge + (2 << 20)), from: window.at(start), len: 70_000 },
            ];
            job.flush(0, 1, &ops);
            window.assert_holds(1, start, &data);
            window.assert_holds(0, edge + (2 << 20), &data);
            assert_eq!(window.word(1, signal / 8), 7);
        }
        (0..2).for_each(|rank| window.assert_holds(rank, 0, &vec![0; 3 << 20]));
    }
}

pub(in crate::net) fn every_rank_reaches_every_rank(network: &Network) {
    all_to_all(network, network.sized(5, 3) as usize, network.sized(300_000, 20_000));
}

pub(in crate::net) fn all_to_all(network: &Network, ranks: usize, len: u64) -> Job {
    let (mut job, all) = (Job::new(network, ranks), ranks as u64);
    let [source, target] = [Kind::Host; 2].map(|kind| job.window(kind, all * len));
    let signals = job.strict_window(Kind::Host, 8);
    let pairs = || (0..ranks).flat_map(|rank| (0..ranks).map(move |peer| (rank, peer)));
    let data = |rank, peer| pattern((rank * ranks + peer) as u64, len);
    for (rank, peer) in pairs() {
        source.write(rank, peer as u64 * len, &data(rank, peer));
        let put = Op::Put { to: target.at(rank as u64 * len), from: source.at(peer as u64 * len), len };
        job.post(rank, peer, &[put, Op::Add { to: signals.at(0), value: 1 }]);
    }
    job.run_until(|_| (0..ranks).all(|rank| signals.word(rank, 0) == all));
    pairs().for_each(|(rank, peer)| target.assert_holds(peer, rank as u64 * len, &data(rank, peer)));
    job
}
