//! Which lane of a block runs next, and what the others wait for. Nothing here switches stacks.
//!
//! Every lane passes through this code at each barrier, so it keeps to fixed arrays and plain loops, which are
//! quick in an unoptimised build too.

use std::collections::BTreeMap;
use std::ffi::CStr;

use symlane_device_api::cpu::{MAX_THREADS, NAMED_BARRIERS};

use super::wave::{Request, Wave};
use crate::base::random::Random;

pub(super) const LANES: usize = MAX_THREADS as usize;
const BLOCK_BARRIER: usize = NAMED_BARRIERS as usize;
const NARROWEST_WAVE: usize = 32;
const MAX_GROUPS_REPORTED: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum State {
    Ready,
    AtBarrier(usize),
    /// In a wave operation with a mask.
    AtWave,
    Exited,
}

#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub(super) state: State,
    pub(super) request: Request,
    /// The result of its latest barrier or wave operation.
    pub(super) result: u64,
    /// The call whose group it is waiting for, in a checked build.
    pub(super) call: Option<&'static CStr>,
    /// The lane that came to the same barrier after it.
    next: usize,
}

#[derive(Clone, Copy)]
struct Barrier {
    arrived: usize,
    expected: usize,
    votes: u64,
    first: usize,
    last: usize,
}

impl Barrier {
    const EMPTY: Self = Self { arrived: 0, expected: 0, votes: 0, first: 0, last: 0 };
}

pub(super) struct Block {
    pub(super) lanes: [Lane; LANES],
    pub(super) waves: [Wave; LANES / NARROWEST_WAVE],
    pub(super) wave_size: usize,
    /// The lane that is running.
    pub(super) current: usize,
    pub(super) chaos: Option<Random>,
    threads: usize,
    live: usize,
    barriers: [Barrier; BLOCK_BARRIER + 1],
    /// A ring of the lanes that can run, but for the current one.
    ready: [u16; LANES],
    ready_first: usize,
    ready_count: usize,
    /// Time slices spent waiting since the last rest or progress.
    idle_slices: usize,
    /// Rests since the last progress.
    idle_rounds: u32,
}

impl Block {
    pub(super) fn new() -> Self {
        Self {
            lanes: [Lane { state: State::Exited, request: Request::NONE, result: 0, call: None, next: 0 }; LANES],
            waves: [Wave::EMPTY; LANES / NARROWEST_WAVE],
            wave_size: NARROWEST_WAVE,
            current: 0,
            chaos: None,
            threads: 0,
            live: 0,
            barriers: [Barrier::EMPTY; BLOCK_BARRIER + 1],
            ready: [0; LANES],
            ready_first: 0,
            ready_count: 0,
            idle_slices: 0,
            idle_rounds: 0,
        }
    }

    pub(super) fn begin(&mut self, threads: usize, wave_size: usize, chaos: Option<Random>) {
        (self.threads, self.live, self.wave_size, self.chaos) = (threads, threads, wave_size, chaos);
        self.barriers = [Barrier::EMPTY; BLOCK_BARRIER + 1];
        for (wave, first) in (0..threads).step_by(wave_size).enumerate() {
            self.waves[wave] = Wave::with_lanes(wave_size.min(threads - first));
        }
        (self.ready_first, self.ready_count) = (0, 0);
        while self.ready_count < threads {
            self.lanes[self.ready_count].call = None;
            self.make_ready(self.ready_count);
        }
        self.progress();
    }

    pub(super) fn is_finished(&self) -> bool {
        self.live == 0
    }

    pub(super) fn has_ready_lanes(&self) -> bool {
        self.ready_count > 0
    }

    /// Makes the next lane current. Returns false if none can run.
    #[inline(always)]
    pub(super) fn advance(&mut self) -> bool {
        if self.ready_count == 0 {
            return false;
        }
        if let Some(random) = &mut self.chaos {
            let chosen = (self.ready_first + random.below(self.ready_count as u64) as usize) % LANES;
            self.ready.swap(self.ready_first, chosen);
        }
        self.current = self.ready[self.ready_first] as usize;
        self.ready_first = (self.ready_first + 1) % LANES;
        self.ready_count -= 1;
        true
    }

    #[inline(always)]
    pub(super) fn make_ready(&mut self, lane: usize) {
        self.lanes[lane].state = State::Ready;
        self.ready[(self.ready_first + self.ready_count) % LANES] = lane as u16;
        self.ready_count += 1;
    }

    /// A lane's wave, and its bit in that wave's masks.
    #[inline(always)]
    pub(super) fn wave_of(&self, lane: usize) -> (usize, u64) {
        (lane / self.wave_size, 1 << (lane % self.wave_size))
    }

    #[inline(always)]
    pub(super) fn progress(&mut self) {
        (self.idle_slices, self.idle_rounds) = (0, 0);
    }

    /// Counts a time slice that the current lane spent waiting. Once there has been one for each lane that can run, the
    /// block should rest, and this gives the number of its earlier rests.
    #[inline(always)]
    pub(super) fn count_idle_slice(&mut self, fresh_wait: bool) -> Option<u32> {
        if fresh_wait {
            self.idle_rounds = 0;
        }
        self.idle_slices += 1;
        if self.idle_slices <= self.ready_count {
            return None;
        }
        let earlier = self.idle_rounds;
        (self.idle_slices, self.idle_rounds) = (0, earlier.saturating_add(1));
        Some(earlier)
    }

    pub(super) fn arrive_at_block_barrier(&mut self, vote: bool) {
        self.arrive(BLOCK_BARRIER, vote);
        if self.barriers[BLOCK_BARRIER].arrived == self.live {
            self.release(BLOCK_BARRIER);
        }
    }

    pub(super) fn arrive_at_named_barrier(&mut self, id: i32, threads: i32) -> Result<(), String> {
        let (index, expected) = (id as usize, threads as usize);
        if index >= BLOCK_BARRIER {
            return Err(format!("there is no named barrier {id}; they are 0 to {}", BLOCK_BARRIER - 1));
        }
        if expected == 0 || expected > self.threads {
            return Err(format!("named barrier {id} is for {threads} threads, in a block of {}", self.threads));
        }
        let barrier = &mut self.barriers[index];
        if barrier.arrived > 0 && barrier.expected != expected {
            return Err(format!("named barrier {id} is in use for {} threads, not {threads}", barrier.expected));
        }
        barrier.expected = expected;
        self.arrive(index, false);
        if self.barriers[index].arrived == expected {
            self.release(index);
        }
        Ok(())
    }

    fn arrive(&mut self, index: usize, vote: bool) {
        let (wave, bit) = self.wave_of(self.current);
        self.waves[wave].at_barrier |= bit;
        self.lanes[self.current].state = State::AtBarrier(index);
        let barrier = &mut self.barriers[index];
        if barrier.arrived == 0 {
            barrier.first = self.current;
        } else {
            self.lanes[barrier.last].next = self.current;
        }
        barrier.last = self.current;
        barrier.arrived += 1;
        barrier.votes += vote as u64;
    }

    fn release(&mut self, index: usize) {
        let Barrier { mut arrived, votes, first: mut lane, .. } = self.barriers[index];
        self.barriers[index] = Barrier::EMPTY;
        while arrived > 0 {
            let (wave, bit) = self.wave_of(lane);
            self.waves[wave].at_barrier &= !bit;
            self.lanes[lane].result = votes;
            self.make_ready(lane);
            lane = self.lanes[lane].next;
            arrived -= 1;
        }
        self.progress();
    }

    /// As on a GPU, the block's barrier and wave operations no longer wait for a lane that has exited.
    pub(super) fn exit(&mut self) {
        let (wave, bit) = self.wave_of(self.current);
        self.lanes[self.current].state = State::Exited;
        self.waves[wave].live &= !bit;
        self.live -= 1;
        if self.live > 0 && self.barriers[BLOCK_BARRIER].arrived == self.live {
            self.release(BLOCK_BARRIER);
        }
        if self.waves[wave].at_masked != 0 {
            self.complete_masked_groups(wave);
        }
        self.progress();
    }

    /// Says what each lane waits for, when none can run.
    pub(super) fn describe_deadlock(&self) -> String {
        let mut groups: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for lane in 0..self.threads {
            let mut place = match self.lanes[lane].state {
                State::Ready => continue,
                State::Exited => "exited".to_owned(),
                State::AtBarrier(BLOCK_BARRIER) => "at __syncthreads".to_owned(),
                State::AtBarrier(id) => format!("at named barrier {id}, for {} threads", self.barriers[id].expected),
                State::AtWave => format!("in a warp operation with mask {:#x}", self.lanes[lane].request.group),
            };
            if let Some(call) = self.lanes[lane].call {
                place += &format!(", waiting for the rest of their group to call {}", call.to_string_lossy());
            }
            groups.entry(place).or_default().push(lane);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, lanes)| lanes[0]);
        let mut text = "its threads wait for each other in different places".to_owned();
        for (place, lanes) in groups.iter().take(MAX_GROUPS_REPORTED) {
            text += &format!("\n  threads {}: {place}", list_runs(lanes));
        }
        if groups.len() > MAX_GROUPS_REPORTED {
            text += &format!("\n  and {} more groups", groups.len() - MAX_GROUPS_REPORTED);
        }
        text
    }
}

/// Ascending numbers as "0-3, 7".
fn list_runs(numbers: &[usize]) -> String {
    let describe = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let mut runs = numbers.chunk_by(|a, b| a + 1 == *b).map(describe);
    let mut listed: Vec<String> = runs.by_ref().take(MAX_GROUPS_REPORTED).collect();
    listed.extend(runs.next().map(|_| "...".to_owned()));
    listed.join(", ")
}
