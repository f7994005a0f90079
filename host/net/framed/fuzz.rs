//! Property tests of the wire format, and a fuzz run of everything that reads it.
//!
//! `SYMLANE_TEST_FUZZ_ROUNDS` lengthens the run.

use std::collections::VecDeque;

use proptest::prelude::*;

use super::batch::{Builder, Record, decode};
use super::{Framed, Report, Wire, WireEvent};
use crate::base::error::Result;
use crate::base::random::Random;
use crate::base::seeded;
use crate::net::staging::{Buffer, HostMemory, Pages, Pool};
use crate::net::testing::{ModelGpu, mirror};
use crate::net::{Memory, Op, Place, Region};

const CAPACITY: usize = 4096;

fn encode(frames: &[(Record, Vec<u8>)]) -> Vec<u8> {
    let (mut builder, mut bytes) = (Builder::new(CAPACITY), vec![0; CAPACITY]);
    for (record, data) in frames {
        let place = builder.push(*record);
        bytes[place].copy_from_slice(data);
    }
    let len = builder.finish(&mut bytes);
    bytes.truncate(len);
    bytes
}

fn frame(kind: u64, place: Place, number: u64, data: Vec<u8>) -> (Record, Vec<u8>) {
    match kind {
        0 => (Record::Put { to: place, len: data.len() as u64 }, data),
        1 => (Record::Reply { len: data.len() as u64 }, data),
        2 => (Record::Add { to: place, value: number }, Vec::new()),
        3 => (Record::Get { from: place, len: number }, Vec::new()),
        4 => (Record::Flush, Vec::new()),
        6 => (Record::Store { to: place, value: number }, Vec::new()),
        _ => (Record::Flushed, Vec::new()),
    }
}

fn frames() -> impl Strategy<Value = Vec<(Record, Vec<u8>)>> {
    let parts = (0..7u64, any::<u32>(), any::<u64>(), any::<u64>(), prop::collection::vec(any::<u8>(), 0..40));
    let one =
        parts.prop_map(|(kind, region, offset, number, data)| frame(kind, Place { region, offset }, number, data));
    prop::collection::vec(one, 0..12)
}

fn decode_all(bytes: &[u8]) -> Result<Vec<(Record, Vec<u8>)>> {
    decode(bytes)?.map(|frame| frame.map(|(record, data)| (record, data.to_vec()))).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn frames_decode_as_they_were_encoded(frames in frames()) {
        prop_assert_eq!(decode_all(&encode(&frames)).unwrap(), frames);
    }

    #[test]
    fn a_batch_cut_short_or_made_longer_is_refused(frames in frames(), len in 0..900usize) {
        let mut bytes = encode(&frames);
        prop_assume!(len != bytes.len());
        bytes.resize(len, 0);
        prop_assert!(decode_all(&bytes).is_err());
    }
}

/// A wire on which the test plays every peer.
struct Loose {
    pool: Pool,
    events: VecDeque<WireEvent>,
}

impl Wire for Loose {
    fn send(&mut self, peer: usize, buffer: Buffer) {
        assert!(decode_all(buffer.message()).is_ok());
        assert!(!buffer.message().windows(8).any(|bytes| bytes == [GUARD; 8]), "a get read outside its window");
        self.events.push_back(WireEvent::Sent { peer, buffer, delivered: true });
    }

    fn poll(&mut self, events: &mut VecDeque<WireEvent>) -> Result<bool> {
        events.append(&mut self.events);
        Ok(false)
    }

    fn recycle(&mut self, buffer: Buffer) {
        self.pool.give(buffer);
    }

    fn disconnect(&mut self, _: usize) {}
}

const GUARD: u8 = 0xa5;
const WINDOW: usize = 256;

/// A batch whose numbers crowd around the windows' edges, with a few bytes spoiled half of the time.
fn hostile_batch(random: &mut Random) -> Vec<u8> {
    fn number(random: &mut Random) -> u64 {
        let bases = [0, 0, 0, 64, 64, WINDOW as u64, 1 << 32, 1 << 63];
        let step = [1, 8, 8][random.below(3) as usize];
        bases[random.below(8) as usize].wrapping_add(random.below(8) * step).wrapping_sub(random.below(2) * 8)
    }
    let one = |random: &mut Random| {
        let place = Place { region: random.below(13) as u32 / 4, offset: number(random) };
        frame(
            [0, 0, 0, 1, 2, 6, 3, 4, 5][random.below(9) as usize],
            place,
            number(random),
            vec![1; random.below(5) as usize * 4],
        )
    };
    let mut bytes = encode(&(0..=random.below(3)).map(|_| one(random)).collect::<Vec<_>>());
    for _ in 0..random.below(2) * random.below(4) {
        let index = random.below(bytes.len() as u64) as usize;
        bytes[index] ^= 1 << random.below(8);
    }
    bytes
}

#[test]
fn no_batch_reaches_outside_a_window() {
    const PEERS: usize = 2000;

    let rounds = crate::base::settings::number("SYMLANE_TEST_FUZZ_ROUNDS", 1..=u64::MAX).unwrap().unwrap_or(40_000);
    let (mut random, mut refused, mut accepted) = (Random::new(7), 0, 0);
    for _ in 0..rounds.div_ceil(PEERS as u64) {
        // Three windows, with a guard before, between and behind them.
        let (pages, gpu) = (Pages::new(7 * WINDOW).unwrap(), ModelGpu::default());
        let start = pages.start().as_ptr();
        let pool = || Pool::new(Some(&gpu), 2, CAPACITY).unwrap();
        let mut framed = Framed::new(PEERS, Some(&gpu), pool()).unwrap();
        let mut wire = Loose { pool: pool(), events: VecDeque::new() };
        for (id, memory) in (0..).zip([Memory::Host, Memory::Device, mirror(WINDOW as u64)]) {
            let host = start as usize + (2 * id as usize + 1) * WINDOW;
            let address = if id == 0 { host } else { ModelGpu::device_address(host) };
            // SAFETY: the pages outlive `framed`.
            unsafe { framed.register(id, Region { address, len: WINDOW as u64, memory, is_strict: false }) }.unwrap();
        }
        let guards = || (0..7).step_by(2).map(|part| start.wrapping_add(part * WINDOW));
        // SAFETY: the guards lie in the pages.
        guards().for_each(|guard| unsafe { guard.write_bytes(GUARD, WINDOW) });

        for peer in 0..PEERS {
            // An open question lets some answers through.
            let place = Place { region: random.below(2) as u32, offset: WINDOW as u64 - 8 };
            let question =
                [Op::Get { to: place, from: place, len: 8 }, Op::Flush { token: 0 }][random.below(2) as usize];
            assert!(framed.post(peer, question));
            let (bytes, mut buffer, mut reports) = (hostile_batch(&mut random), wire.pool.take().unwrap(), Vec::new());
            buffer.space()[..bytes.len()].copy_from_slice(&bytes);
            buffer.len = bytes.len();
            wire.events.push_back(WireEvent::Received { peer, buffer });
            let why = crate::base::error::Error::remote("the test is done with it");
            wire.events.push_back(WireEvent::Closed { peer, why: why.clone() });
            assert!((0..10_000).any(|_| framed.progress(&mut wire, &mut reports).is_ok() && framed.is_idle()));
            let is_refusal = |report: &Report| matches!(report, Report::Failed { why: given, .. } if *given != why);
            *if reports.iter().any(is_refusal) { &mut refused } else { &mut accepted } += 1;
        }
        drop(framed);
        // SAFETY: as above.
        guards().for_each(|guard| assert_eq!(unsafe { std::slice::from_raw_parts(guard, WINDOW) }, [GUARD; WINDOW]));
    }
    assert!(refused > rounds / 20 && accepted > rounds / 20, "{refused} refused and {accepted} accepted");
}
