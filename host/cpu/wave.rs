//! Operations among the lanes of a wave: those with a mask, and those whose members have to be inferred.

use symlane_device_api::cpu::WaveOp;

use super::block::{Block, State};

/// How many time slices `__activemask` waits for other lanes. One of them may be waiting for the caller, so it cannot
/// wait for ever.
const MAX_WAIT_SLICES: u32 = 32;

/// A lane's part in an operation.
#[derive(Clone, Copy)]
pub(super) struct Request {
    /// Equal in all members: the mask, or else what identifies the call site.
    pub(super) group: u64,
    /// The source line of a call without a mask.
    pub(super) line: u32,
    pub(super) op: WaveOp,
    pub(super) value: u64,
    pub(super) source: u32,
}

impl Request {
    pub(super) const NONE: Self = Self { group: 0, line: 0, op: WaveOp::OR, value: 0, source: 0 };
}

/// Masks of lanes.
#[derive(Clone, Copy)]
pub(super) struct Wave {
    pub(super) live: u64,
    pub(super) at_barrier: u64,
    pub(super) at_masked: u64,
    /// In an operation without a mask. These lanes stay ready, and look at each time slice whether to go on.
    gathering: u64,
}

impl Wave {
    pub(super) const EMPTY: Self = Self { live: 0, at_barrier: 0, at_masked: 0, gathering: 0 };

    pub(super) fn with_lanes(count: usize) -> Self {
        Self { live: u64::MAX >> (64 - count), ..Self::EMPTY }
    }
}

/// Runs `$body` with `$lane` as each set bit of `$mask`; an iterator is several times slower without optimisation.
macro_rules! each_lane {
    ($lane:ident in $mask:expr => $body:block) => {
        let mut rest: u64 = $mask;
        while rest != 0 {
            let $lane = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            $body
        }
    };
}

impl Block {
    pub(super) fn arrive_with_mask(&mut self, request: Request) -> Result<(), String> {
        let (wave, bit) = self.wave_of(self.current);
        if request.group & bit == 0 {
            return Err(format!(
                "lane {} of a wave of {} is missing from the mask {:#x} of its own warp operation",
                bit.trailing_zeros(),
                self.wave_size,
                request.group
            ));
        }
        self.lanes[self.current].request = request;
        self.lanes[self.current].state = State::AtWave;
        self.waves[wave].at_masked |= bit;
        self.complete_masked(wave, request.group);
        Ok(())
    }

    pub(super) fn complete_masked_groups(&mut self, wave: usize) {
        each_lane!(lane in self.waves[wave].at_masked => {
            if self.waves[wave].at_masked & (1 << lane) != 0 {
                self.complete_masked(wave, self.lanes[wave * self.wave_size + lane].request.group);
            }
        });
    }

    fn complete_masked(&mut self, wave: usize, mask: u64) {
        let (first, members) = (wave * self.wave_size, mask & self.waves[wave].live);
        if members & !self.waves[wave].at_masked != 0 {
            return;
        }
        each_lane!(lane in members => {
            if self.lanes[first + lane].request.group & self.waves[wave].live != members {
                return;
            }
        });
        self.compute(first, members);
        self.waves[wave].at_masked &= !members;
        each_lane!(lane in members => { self.make_ready(first + lane) });
        self.progress();
    }

    pub(super) fn begin_gathering(&mut self, request: Request) {
        let (wave, bit) = self.wave_of(self.current);
        self.lanes[self.current].request = request;
        self.waves[wave].gathering |= bit;
    }

    /// Whether the current lane's operation without a mask is done, after `slices` time slices. A `lockstep` operation
    /// waits as AMD's hardware would: until every other lane of the wave has stopped somewhere.
    pub(super) fn try_gather(&mut self, lockstep: bool, slices: u32) -> bool {
        let (wave, bit) = self.wave_of(self.current);
        let Wave { live, at_barrier, at_masked, gathering } = self.waves[wave];
        if gathering & bit == 0 {
            return true;
        }
        let may_wait = lockstep || slices < MAX_WAIT_SLICES;
        if may_wait && live & !(at_barrier | at_masked | gathering) != 0 {
            return false;
        }
        let (first, mine) = (wave * self.wave_size, self.lanes[self.current].request);
        let members = self.gathered_with(first, gathering, mine);
        if may_wait && members != gathering && mine.line != self.next_line(first, gathering) {
            return false;
        }
        self.compute(first, members);
        self.waves[wave].gathering &= !members;
        self.progress();
        true
    }

    fn gathered_with(&self, first: usize, gathering: u64, request: Request) -> u64 {
        let mut members = 0;
        each_lane!(lane in gathering => {
            let theirs = &self.lanes[first + lane].request;
            members |= u64::from(theirs.line == request.line && theirs.group == request.group) << lane;
        });
        members
    }

    /// Of lanes that have stopped at different calls, those at the earliest line are taken to be in a branch that ends
    /// before the other calls. But a shuffle that reads the other lanes is more likely where they meet again, as in a
    /// helper function or a loop's next round, so one that does not goes before it.
    fn next_line(&self, first: usize, gathering: u64) -> u32 {
        let (mut earliest, mut earliest_whole_shuffle, mut rest) = ((u32::MAX, false), None::<u32>, gathering);
        while rest != 0 {
            let request = self.lanes[first + rest.trailing_zeros() as usize].request;
            let (members, mut sources) = (self.gathered_with(first, rest, request), 0);
            rest &= !members;
            each_lane!(lane in members => { sources |= 1 << (self.lanes[first + lane].request.source % 64) });
            let (shuffles, reads_others) = (request.op == WaveOp::SHUFFLE, sources & gathering & !members != 0);
            earliest = earliest.min((request.line, shuffles && reads_others));
            if shuffles && !reads_others {
                earliest_whole_shuffle = Some(earliest_whole_shuffle.map_or(request.line, |it| it.min(request.line)));
            }
        }
        earliest_whole_shuffle.filter(|_| earliest.1).unwrap_or(earliest.0)
    }

    /// Gives each member its result at once, so that a quick lane's next operation cannot disturb a slow one's.
    fn compute(&mut self, first: usize, members: u64) {
        let leader = self.lanes[first + members.trailing_zeros() as usize].request;
        match leader.op {
            WaveOp::SHUFFLE => {
                each_lane!(lane in members => {
                    let source = self.lanes[first + lane].request.source as usize;
                    let source = if source < 64 && members & (1 << source) != 0 { source } else { lane };
                    self.lanes[first + lane].result = self.lanes[first + source].request.value;
                });
            }
            WaveOp::MATCH => {
                each_lane!(lane in members => {
                    let mut equal = 0;
                    each_lane!(other in members => {
                        if self.lanes[first + other].request.value == self.lanes[first + lane].request.value {
                            equal |= 1 << other;
                        }
                    });
                    self.lanes[first + lane].result = equal;
                });
            }
            op => {
                let mut total = leader.value;
                each_lane!(lane in members & (members - 1) => {
                    total = combine(op, total, self.lanes[first + lane].request.value);
                });
                each_lane!(lane in members => { self.lanes[first + lane].result = total });
            }
        }
    }
}

#[inline(always)]
fn combine(op: WaveOp, a: u64, b: u64) -> u64 {
    match op {
        WaveOp::ADD => a.wrapping_add(b),
        WaveOp::MIN => (a as i64).min(b as i64) as u64,
        WaveOp::MAX => (a as i64).max(b as i64) as u64,
        WaveOp::AND => a & b,
        WaveOp::XOR => a ^ b,
        _ => a | b,
    }
}
