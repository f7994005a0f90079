//! Mistakes, departures and idleness.

use std::time::{Duration, Instant};

use crate::net::testing::{DEADLINE, Job, Kind, Network, pattern};
use crate::net::{Op, Place};

pub(in crate::net) fn operations_outside_their_regions_are_refused(network: &Network) {
    let mut job = Job::new(network, 2);
    let window = job.uneven_window(Kind::Host, &[8192, 4096]);
    let (at, unknown) = (|offset| window.at(offset), Place { region: 77, offset: 0 });
    window.write(0, 0, &pattern(0, 8192));
    let cases = [
        (Op::Put { to: at(4089), from: at(0), len: 8 }, "a put to rank 1: 8 bytes at offset 4089", "has 4096 bytes"),
        (Op::Put { to: at(0), from: at(8190), len: 8 }, "the source of a put to rank 1", "has 8192 bytes"),
        (Op::Put { to: at(u64::MAX), from: at(0), len: 2 }, "a put to rank 1", "do not fit"),
        (Op::Put { to: unknown, from: at(0), len: 0 }, "a put to rank 1", "77 is not registered"),
        (Op::PutInline { to: at(4096), bytes: [1; 8], len: 1 }, "a put to rank 1", "do not fit"),
        (Op::PutInline { to: at(0), bytes: [1; 8], len: 9 }, "a value of 9 bytes", "longer than 8"),
        (Op::Get { to: at(0), from: at(1), len: 4096 }, "a get from rank 1", "do not fit"),
        (Op::Get { to: at(8192), from: at(0), len: 1 }, "the destination of a get", "do not fit"),
        (Op::Add { to: at(4096), value: 1 }, "a signal to rank 1", "do not fit"),
        (Op::Add { to: at(4), value: 1 }, "a signal to rank 1", "not aligned"),
    ];
    let good = Op::Put { to: at(0), from: at(0), len: 8 };
    for (op, start, cause) in cases {
        let error = job.rank(0).post(1, &[good, op]).unwrap_err().to_string();
        assert!(error.starts_with(start) && error.contains(cause), "{error}");
    }
    assert!(job.rank(0).post(2, &[good]).unwrap_err().message().contains("peer 2 is not below 2"));

    job.flush(0, 1, &[Op::Put { to: at(4095), from: at(8191), len: 1 }, Op::Put { to: at(4096), from: at(0), len: 0 }]);
    window.assert_holds(1, 0, &[&[0; 4095][..], &window.read(0, 8191, 1), &[0; 4096]].concat());
}

pub(in crate::net) fn a_released_window_is_left_alone(network: &Network) {
    for kind in [Kind::Host, Kind::Device] {
        let mut job = Job::new(network, 2);
        let (window, signals) = (job.window(kind, 1 << 16), job.window(Kind::Host, 8));
        let put = Op::Put { to: window.at(0), from: window.at(0), len: 1 << 16 };
        job.flush(0, 1, &[put]);
        window.write(0, 0, &pattern(0, 1 << 16));
        job.rank(1).release(window.id).unwrap();
        assert!(job.rank(1).post(0, &[put]).unwrap_err().message().contains("is not registered"));

        // Late signals are no error, and nor are late puts unless a NIC carries them.
        job.flush(0, 1, &[Op::Add { to: window.at(0), value: 1 }, Op::Store { to: window.at(8), value: 1 }]);
        if kind == Kind::Device {
            job.flush(0, 1, &[put, Op::Add { to: signals.at(0), value: 1 }]);
            assert_eq!(signals.word(1, 0), 1);
        }
        job.expects_errors = true;
        job.post(0, 1, &[put, Op::Get { to: window.at(0), from: window.at(0), len: 8 }, Op::Flush { token: 1 }]);
        let error = job.error_of(0);
        assert!(error.contains("rank 1") && job.completions[0].is_empty(), "{error}");
        window.assert_holds(1, 0, &[0; 1 << 16]);
    }
}

pub(in crate::net) fn a_dead_peer_is_named_and_the_others_go_on(network: &Network) {
    let (mut job, len) = (Job::new(network, 4), network.sized(2 << 20, 1 << 16));
    let window = job.window(Kind::Host, 2 * len);
    let put = Op::Put { to: window.at(len), from: window.at(0), len };
    window.write(0, 0, &pattern(0, len));
    // Rank 1 dies with work under way, and rank 2 before it was ever called.
    job.flush(0, 1, &[put]);
    job.stopped = vec![1];
    job.post(0, 1, &[put, Op::Add { to: window.at(0), value: 1 }, Op::Flush { token: 1 }]);
    job.run_for(Duration::from_millis(5));
    for dead in [1, 2] {
        job.transports[dead] = None;
        job.post(0, dead, &[put, Op::Flush { token: 2 }]);
        let error = job.error_of(0);
        assert!(error.contains(&format!("rank {dead}")), "{error}");
        assert_eq!(job.rank(0).post(dead, &[put]).unwrap_err().to_string(), error);
        assert!(job.rank(0).has_failed(dead) && !job.rank(0).has_failed(3));
        job.errors.clear();
    }
    job.expects_errors = false;
    job.flush(0, 3, &[put]);
    window.assert_holds(3, len, &pattern(0, len));
    job.run_until(|job| job.rank(0).is_idle());
    assert!(job.completions[0].is_empty());
}

pub(in crate::net) fn a_rank_may_leave_as_soon_as_it_is_idle(network: &Network) {
    for len in [8, network.sized(3 << 20, 200_000)] {
        let mut job = Job::new(network, 2);
        let (window, signals) = (job.window(Kind::Device, len), job.window(Kind::Host, 8));
        window.write(0, 0, &pattern(len, len));
        job.post(
            0,
            1,
            &[Op::Put { to: window.at(0), from: window.at(0), len }, Op::Add { to: signals.at(0), value: 1 }],
        );
        let mut leaver = job.transports[0].take().unwrap();
        let leaving = std::thread::spawn(move || {
            let deadline = Instant::now() + DEADLINE;
            while !leaver.is_idle() && Instant::now() < deadline {
                if !leaver.progress(&mut Vec::new()).unwrap() {
                    leaver.sleep(Duration::from_millis(1));
                }
            }
            leaver.is_idle()
        });
        job.run_until(|_| leaving.is_finished() && signals.word(1, 0) == 1);
        assert!(leaving.join().unwrap());
        window.assert_holds(1, 0, &pattern(len, len));
        // The one who stays sees no error, and can still ask about its own sources.
        job.run_for(Duration::from_millis(120));
        job.notify(1, 0, &[]);
    }
}

pub(in crate::net) fn sleep_ends_on_traffic_or_a_wake_and_not_before(network: &Network) {
    let mut job = Job::new(network, 2);
    let (window, signals) = (job.window(Kind::Host, 1 << 16), job.window(Kind::Host, 8));
    let mut sleeper = job.transports[1].take().unwrap();
    let (waker, watched) = (sleeper.waker(), signals.clone());
    let (stop, stopped) = std::sync::mpsc::channel::<()>();
    let sleeping = std::thread::spawn(move || {
        let mut steps_since_the_last_signal = 0u64;
        while stopped.try_recv().is_err() {
            if !sleeper.progress(&mut Vec::new()).unwrap() {
                sleeper.sleep(2 * DEADLINE);
            }
            steps_since_the_last_signal += u64::from(watched.word(1, 0) == 3);
        }
        (sleeper, steps_since_the_last_signal)
    });
    for round in 1..=3 {
        job.run_for(Duration::from_millis(10));
        let put = Op::Put { to: window.at(0), from: window.at(0), len: 1 << 16 };
        job.flush(0, 1, &[put, Op::Add { to: signals.at(0), value: 1 }]);
        assert_eq!(signals.word(1, 0), round);
    }
    let quiet = Instant::now();
    job.run_for(Duration::from_millis(200));
    stop.send(()).unwrap();
    waker.wake();
    job.run_until(|_| sleeping.is_finished());
    // A transport with nothing to sleep on may look up once a millisecond.
    let (_sleeper, steps) = sleeping.join().unwrap();
    assert!(steps < 1000 + quiet.elapsed().as_millis() as u64, "an idle transport took {steps} steps");
}
