//! Signals and completions never promise too much.

use std::time::Duration;

use crate::base::random::Random;
use crate::net::testing::{Job, Kind, Network, pattern};
use crate::net::{Completion, Op};

const SIGNAL_KINDS: [Kind; 3] = [Kind::Host, Kind::Device, Kind::Mirrored];

pub(in crate::net) fn a_signal_never_shows_before_its_data(network: &Network) {
    let (mut job, mut random) = (Job::new(network, 2), Random::new(4));
    let large = network.sized(700_000, 70_000);
    let lengths: Vec<u64> = (0..24).map(|index| 1 + random.below([8, 5000, large][index % 3])).collect();
    let starts: Vec<u64> = lengths.iter().scan(0, |end, len| Some(std::mem::replace(end, *end + len))).collect();
    let len = lengths.iter().sum();
    for data_kind in [Kind::Host, Kind::Device] {
        let (source, target) = (job.window(data_kind, len), job.window(data_kind, len));
        for (round, signal_kind) in SIGNAL_KINDS.into_iter().enumerate() {
            let (signals, data) = (job.strict_window(signal_kind, 8), pattern(round as u64, len));
            source.write(0, 0, &data);
            for (value, (&start, &len)) in (1..).zip(starts.iter().zip(&lengths)) {
                let put = Op::Put { to: target.at(start), from: source.at(start), len };
                let to = signals.at(0);
                job.post(0, 1, &[put, [Op::Add { to, value: 1 }, Op::Store { to, value }][value as usize % 2]]);
            }
            let mut checked = 0;
            job.run_until(|_| {
                let seen = signals.word(1, 0) as usize;
                for index in (checked..seen).rev() {
                    let (start, len) = (starts[index] as usize, lengths[index] as usize);
                    target.assert_holds(1, start as u64, &data[start..][..len]);
                }
                checked = seen;
                seen == lengths.len()
            });
            job.notify(0, 1, &[]);
        }
    }
}

pub(in crate::net) fn an_add_that_comes_with_a_put_never_shows_before_it(network: &Network) {
    let mut job = Job::new(network, 2);
    let room = network.sized(600_000, 40_000);
    let lengths = [room, 0, 1, 9000, room / 2, 20_001, room - 3];
    // A word for each put, the source, and then a target for each.
    let (window, data) = (job.strict_window(Kind::Host, 64 + 8 * room), pattern(6, room));
    let target = |index: u64| 64 + (1 + index) * room;
    window.write(0, 64, &data);
    let put = |(index, len): (u64, u64)| Op::PutAndAdd {
        to: window.at(target(index)),
        from: 64,
        len: len as u32,
        word: 8 * index as u32,
    };
    job.post(0, 1, &(0..).zip(lengths).map(put).collect::<Vec<_>>());
    job.run_until(|_| {
        let arrived = (0..).zip(lengths).filter(|&(index, _)| window.word(1, index) != 0);
        arrived.map(|(index, len)| window.assert_holds(1, target(index), &data[..len as usize])).count()
            == lengths.len()
    });
    job.flush(0, 1, &[]);
    assert!((0..7).all(|index| window.word(1, index) == 1));
    window.assert_holds(1, target(6) + room - 3, &[0; 3]);

    let on_device = Op::PutAndAdd { to: job.window(Kind::Device, 64).at(8), from: 16, len: 8, word: 0 };
    assert!(job.rank(0).post(1, &[on_device]).unwrap_err().to_string().contains("not in host memory"));
}

pub(in crate::net) fn signals_show_in_order_across_kinds_of_memory(network: &Network) {
    const SIGNALS: usize = 2 * SIGNAL_KINDS.len();

    let (mut job, mut random) = (Job::new(network, 2), Random::new(5));
    let tables = SIGNAL_KINDS.map(|kind| job.strict_window(kind, 16));
    let order: Vec<u64> = (0..network.sized(400, 60)).map(|_| random.below(SIGNALS as u64)).collect();
    // Even signals count by adds, odd ones by stores.
    let mut counts = [0; SIGNALS];
    let add = |&signal: &u64| {
        counts[signal as usize] += 1;
        let to = tables[signal as usize / 2].at(signal % 2 * 8);
        [Op::Add { to, value: 1 }, Op::Store { to, value: counts[signal as usize] }][signal as usize % 2]
    };
    job.post(0, 1, &order.iter().map(add).collect::<Vec<_>>());
    let read =
        || -> Vec<u64> { (0..SIGNALS as u64).map(|signal| tables[signal as usize / 2].word(1, signal % 2)).collect() };
    job.run_until(|_| {
        // Another thread may be adding meanwhile: what the first reading proves must hold in the second.
        let (first, second) = (read(), read());
        let (mut sums, mut proven) = ([0; SIGNALS], [0; SIGNALS]);
        for &signal in &order {
            sums[signal as usize] += 1;
            if sums[signal as usize] <= first[signal as usize] {
                proven = sums;
            }
        }
        assert!(proven.iter().zip(&second).all(|(proven, seen)| proven <= seen), "{first:?} proves {proven:?}");
        first == sums
    });
}

pub(in crate::net) fn adds_from_all_ranks_sum_and_wrap(network: &Network) {
    let (mut job, rounds) = (Job::new(network, 3), network.sized(1500, 100));
    let values = [1, u64::MAX, (1 << 63) + (1 << 32) + 3];
    for kind in SIGNAL_KINDS {
        let table = job.strict_window(kind, 4096 * 8);
        let adds =
            [0, 1, 4095].into_iter().zip(values).map(|(index, value)| Op::Add { to: table.at(8 * index), value });
        let adds = adds.collect::<Vec<_>>().repeat(rounds as usize);
        (0..3).for_each(|rank| job.post(rank, 0, &adds));
        (0..3).for_each(|rank| job.flush(rank, 0, &[]));
        assert_eq!([0, 1, 4095].map(|index| table.word(0, index)), values.map(|value| value.wrapping_mul(3 * rounds)));
        table.assert_holds(0, 16, &[0; 4093 * 8]);
    }
}

pub(in crate::net) fn a_source_may_be_overwritten_once_notified(network: &Network) {
    let (mut job, large) = (Job::new(network, 2), network.sized(1_200_000, 100_000));
    for kind in [Kind::Host, Kind::Device] {
        let lengths = [8, 3000, large].repeat(3);
        let (source, target) = (job.window(kind, large), job.window(kind, large * lengths.len() as u64));
        for (round, &len) in (0..).zip(&lengths) {
            source.write(0, 0, &pattern(round, len));
            job.notify(0, 1, &[Op::Put { to: target.at(round * large), from: source.at(0), len }]);
            source.write(0, 0, &vec![0; len as usize]);
        }
        job.flush(0, 1, &[]);
        (0..).zip(lengths).for_each(|(round, len)| target.assert_holds(1, round * large, &pattern(round, len)));
    }
}

pub(in crate::net) fn a_get_sees_earlier_puts_and_is_done_before_a_later_signal(network: &Network) {
    let (mut job, large) = (Job::new(network, 2), network.sized(1_200_000, 100_000));
    for (source_kind, kind) in [(Kind::Host, Kind::Host), (Kind::Device, Kind::Host), (Kind::Host, Kind::Device)] {
        let (source, middle, back) = (job.window(source_kind, large), job.window(kind, large), job.window(kind, large));
        for (round, (len, signal_kind)) in
            (0..).zip([8, large, 5000, large].into_iter().zip(SIGNAL_KINDS.into_iter().cycle()))
        {
            let (signals, data) = (job.strict_window(signal_kind, 8), pattern(round, len));
            source.write(0, 0, &data);
            let put = Op::Put { to: middle.at(0), from: source.at(0), len };
            let get = Op::Get { to: back.at(0), from: middle.at(0), len };
            job.post(0, 1, &[put, get, Op::Add { to: signals.at(0), value: 1 }]);
            job.run_until(|_| signals.word(1, 0) == 1);
            middle.write(1, 0, &vec![0; len as usize]);
            job.notify(0, 1, &[]);
            back.assert_holds(0, 0, &data);
        }
    }
}

pub(in crate::net) fn completions_come_once_and_in_order(network: &Network) {
    let (mut job, mut random, count) = (Job::new(network, 3), Random::new(6), network.sized(3000, 200));
    let (large, kinds) = (network.sized(400_000, 20_000), [Kind::Host, Kind::Device]);
    let windows = kinds.map(|kind| job.window(kind, 2 * large));
    for token in 0..count {
        let window = &windows[random.below(2) as usize];
        let (to, from, len) =
            (window.at(large), window.at(0), if random.below(100) == 0 { large } else { random.below(64) });
        let transfer = [Op::Put { to, from, len }, Op::Get { to, from, len }][random.below(2) as usize];
        let ask = [Op::Notify { token }, Op::Flush { token }][random.below(2) as usize];
        job.post(0, 1 + token as usize % 2, &[transfer, ask][random.below(2) as usize..]);
    }
    job.run_until(|job| job.rank(0).is_idle());
    for peer in [1, 2] {
        let found: Vec<_> = job.completions[0].iter().filter(|done| done.peer == peer).copied().collect();
        let wanted: Vec<_> = (peer as u64 - 1..count).step_by(2).map(|token| Completion { peer, token }).collect();
        assert!(found == wanted, "{} completions for rank {peer}, not {}", found.len(), wanted.len());
    }
}

pub(in crate::net) fn a_stopped_peer_pushes_back_and_holds_up_nobody_else(network: &Network) {
    let mut job = Job::new(network, 3);
    let (window, signals) = (job.window(Kind::Device, 4096), job.window(Kind::Host, 8));
    let add = Op::Add { to: signals.at(0), value: 1 };
    let put = Op::Put { to: window.at(2048), from: window.at(0), len: network.sized(2048, 8) };
    let burst = [add, put, add, Op::Flush { token: 0 }].repeat(64);
    job.stopped = vec![1];
    let mut posted = Vec::new();
    job.run_until(|job| {
        let taken = job.rank(0).post(1, &burst).unwrap();
        posted.extend_from_slice(&burst[..taken]);
        assert!(posted.len() < 100_000, "there is no back-pressure");
        taken == 0
    });
    job.run_for(Duration::from_millis(20));
    assert!(job.completions[0].is_empty(), "a flush completed while its peer was stopped");
    assert!(job.rank(0).backlog(1) > 0 && !job.rank(0).is_idle());

    job.flush(0, 2, &[put, add]);
    assert_eq!(signals.word(2, 0), 1);

    job.stopped.clear();
    job.flush(0, 1, &[]);
    assert_eq!(signals.word(1, 0), posted.iter().filter(|&&op| op == add).count() as u64);
    assert_eq!(job.completions[0].len(), posted.iter().filter(|op| matches!(op, Op::Flush { .. })).count());
    job.run_until(|job| job.rank(0).backlog(1) == 0);
}
