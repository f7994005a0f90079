//! Signals to the regions in which a NIC may make them.

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Duration;

use crate::base::error::Result;
use crate::net::staging::{CopyQueue, HostMemory, Vendor};
use crate::net::testing::{Job, Kind, Network, Window};
use crate::net::{Config, Gpu, Op};

/// The model GPU as one to which a NIC may bring signals.
struct Nvidia(Arc<dyn Gpu>);

#[cfg_attr(not(feature = "toolchain-tests"), allow(dead_code))]
pub(in crate::net) fn on_nvidia(config: &Config) -> Config {
    Config { gpu: config.gpu.clone().map(|gpu| Arc::new(Nvidia(gpu)) as _), ..config.clone() }
}

impl Gpu for Nvidia {
    fn vendor(&self) -> Vendor {
        Vendor::Nvidia
    }

    fn pinned(&self, len: usize) -> Result<Box<dyn HostMemory>> {
        self.0.pinned(len)
    }

    fn copy_queue(&self) -> Result<Box<dyn CopyQueue>> {
        self.0.copy_queue()
    }

    fn dma_buf(&self, address: usize, len: u64) -> Option<(OwnedFd, u64)> {
        self.0.dma_buf(address, len)
    }

    fn pci_address(&self) -> Option<String> {
        self.0.pci_address()
    }

    fn ordinal(&self) -> i32 {
        self.0.ordinal()
    }
}

/// Withdraws and releases a region on one rank.
pub(in crate::net) fn close(job: &mut Job, rank: usize, window: &Window) {
    job.rank(rank).withdraw(window.id);
    job.run_until(|job| job.rank(rank).is_withdrawn(window.id));
    job.rank(rank).release(window.id).unwrap();
}

fn both_signals(table: &Window) -> [Op; 2] {
    [Op::Add { to: table.at(0), value: 1 }, Op::Store { to: table.at(8), value: 1 }]
}

pub(in crate::net) fn a_late_signal_is_dropped(network: &Network) {
    let mut job = Job::new(network, 3);
    let (window, live) = (job.window(Kind::Host, 8192), job.strict_window(Kind::Host, 16));
    let put = Op::Put { to: window.at(0), from: window.at(0), len: 8192 };
    for round in 1..=network.sized(20, 4) {
        let table = job.strict_window(Kind::Host, 16);
        let late = [&[put][..], &both_signals(&table)].concat();
        // The withdrawal meets signals at every stage of their way.
        job.post(0, 1, &late.repeat(100));
        (0..round).for_each(|_| _ = job.step());
        close(&mut job, 1, &table);
        table.write(1, 0, &[0; 16]);
        // Rank 2 connects only after the first release.
        for rank in [0, 2] {
            job.flush(rank, 1, &[&late[..], &both_signals(&live)].concat());
        }
        table.assert_holds(1, 0, &[0; 16]);
        assert_eq!(live.word(1, 0), 2 * round);
    }
}

pub(in crate::net) fn a_release_outlasts_a_stopped_peer_and_a_dead_one(network: &Network) {
    let mut job = Job::new(network, 3);
    let [first, second, live] = [(); 3].map(|()| job.strict_window(Kind::Host, 16));
    for rank in [0, 2] {
        job.flush(rank, 1, &both_signals(&live));
    }
    job.run_for(Duration::from_millis(20));
    (job.stopped, job.transports[2]) = (vec![0], None);
    for table in [&first, &second] {
        close(&mut job, 1, table);
    }
    // The first thing that the peer does when it goes on is to signal.
    job.stopped.clear();
    job.flush(0, 1, &[&first, &second, &live].map(both_signals).concat());
    assert_eq!([&first, &second, &live].map(|table| table.word(1, 0)), [0, 0, 3]);
}

/// For a network whose NICs work by themselves.
#[cfg(feature = "toolchain-tests")]
pub(in crate::net) fn a_put_with_a_signal_needs_nothing_of_the_receiver(network: &Network) {
    use crate::net::testing::pattern;

    let mut job = Job::new(network, 2);
    assert!(job.rank(0).adds_by_nic() && job.rank(1).adds_by_nic());
    let window = job.window(Kind::Host, 1 << 16);
    // Connecting does take the receiver.
    job.flush(0, 1, &[Op::Put { to: window.at(0), from: window.at(0), len: 8 }]);
    job.stopped = vec![1];
    let (table, flags) = (job.strict_window(Kind::Host, 8), job.strict_window(Kind::Host, 16));
    for (round, len) in (1..).zip([8, 1000, 1 << 16]) {
        window.write(0, 0, &pattern(round, len));
        let put = Op::Put { to: window.at(0), from: window.at(0), len };
        job.post(0, 1, &[put, Op::Add { to: table.at(0), value: 5 }]);
        job.run_until(|_| table.word(1, 0) == 5 * round);
        window.assert_holds(1, 0, &pattern(round, len));

        let value = Op::PutInline { to: flags.at(8), bytes: round.to_le_bytes(), len: 8 };
        job.flush(0, 1, &[value, Op::Store { to: flags.at(0), value: !round }]);
        assert_eq!([flags.word(1, 0), flags.word(1, 1)], [!round, round]);
    }
}
