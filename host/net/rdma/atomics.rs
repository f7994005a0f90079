//! Atomic operations on the words to which the NIC adds, since it is atomic only against itself.
//!
//! An operation's operands and its result belong in its slot, which may be on the GPU. This rank moves them with frames
//! to itself, its *errands*, which stage them as they would for any peer.

use std::collections::{BTreeMap, VecDeque};

use symlane_device_api::gin::{Atomic, AtomicKind};

use super::nic::{Action, Nic};
use super::rail::Rail;
use crate::base::error::{Error, Result};
use crate::net::framed::batch::ATOMIC_BYTES;
use crate::net::framed::{Framed, Report};
use crate::net::staging::Pool;
use crate::net::{Memory, Op, Place, Region, RegionId};

/// How many operations may be under way, to all peers together and to one. Each has a cell for its operands here, and
/// one for its result in the rail.
pub(super) const CELLS: usize = 1024;
const PEER_LIMIT: usize = CELLS / 2;

/// The cells as errands name them. No window has this id.
const OPERANDS: RegionId = RegionId::MAX - 1;

/// Marks the tokens that are ours.
pub(super) const TOKEN: u64 = 1 << 61;

#[derive(Clone, Copy)]
enum Stage {
    /// The errand with this number brings the operands.
    Fetching(u64),
    Ready(Atomic),
    Sent(Atomic),
    /// The errand with this number stores the result.
    Landing(u64),
}

enum Item {
    Atomic { word: Place, slot: Place, cell: usize, stage: Stage },
    Flush { route: usize, token: u64 },
}

#[derive(Default)]
struct Queue {
    items: VecDeque<Item>,
    /// Whether the NIC has a round of operations. The next round waits for it.
    is_in_round: bool,
}

#[derive(Default)]
struct Errands {
    waiting: VecDeque<Op>,
    /// How many there have been, how many a flush follows, and how many are done.
    count: u64,
    asked: u64,
    done: u64,
}

impl Errands {
    fn push(&mut self, op: Op) -> u64 {
        self.waiting.push_back(op);
        self.count += 1;
        self.count
    }

    fn send(&mut self, rank: usize, framed: &mut Framed) -> bool {
        if std::mem::replace(&mut self.asked, self.count) < self.count {
            self.waiting.push_back(Op::Flush { token: self.count | TOKEN });
        }
        let taken = self.waiting.iter().take_while(|&&op| framed.post(rank, op)).count();
        self.waiting.drain(..taken);
        taken > 0
    }
}

pub(super) struct Atomics {
    rank: usize,
    /// For the peers with work.
    queues: BTreeMap<usize, Queue>,
    errands: Errands,
    free_cells: Vec<usize>,
    operands: Pool,
    /// Why errands cannot be run any more.
    failure: Option<Error>,
}

impl Atomics {
    /// # Safety
    /// The result must outlive `framed`.
    pub(super) unsafe fn new(rank: usize, framed: &mut Framed) -> Result<Self> {
        let len = CELLS as u64 * ATOMIC_BYTES;
        let operands = Pool::new(None, 1, len as usize)?;
        let region = Region { address: operands.extent().0, len, memory: Memory::Host, is_strict: false };
        // SAFETY: the caller's promise.
        unsafe { framed.register(OPERANDS, region) }?;
        let (queues, errands) = Default::default();
        Ok(Self { rank, queues, errands, free_cells: (0..CELLS).collect(), operands, failure: None })
    }

    pub(super) fn is_idle(&self) -> bool {
        self.queues.is_empty()
    }

    /// Takes an atomic operation or a flush, and returns whether there was room.
    pub(super) fn post(&mut self, route: usize, peer: usize, op: Op) -> bool {
        let items = &mut self.queues.entry(peer).or_default().items;
        match op {
            Op::Flush { token } => items.push_back(Item::Flush { route, token }),
            Op::Atomic { word, slot } => {
                let Some(cell) = self.free_cells.pop_if(|_| items.len() < PEER_LIMIT) else { return false };
                let to = Place { region: OPERANDS, offset: cell as u64 * ATOMIC_BYTES };
                let stage = Stage::Fetching(self.errands.push(Op::Get { to, from: slot, len: ATOMIC_BYTES }));
                items.push_back(Item::Atomic { word, slot, cell, stage });
            }
            _ => unreachable!("no other operation takes this route"),
        }
        true
    }

    /// Looks at a report of the frames, and returns whether it was only for us.
    pub(super) fn hear_frames(&mut self, report: &Report) -> bool {
        match *report {
            Report::Done { token, .. } if token & TOKEN != 0 => {
                self.errands.done = token & !TOKEN;
                return true;
            }
            Report::Failed { peer, ref why } if peer == self.rank => self.failure = Some(why.clone()),
            _ => {}
        }
        false
    }

    /// The same for a report of the rail.
    pub(super) fn hear_rail<N: Nic>(&mut self, report: &Report, rail: &Rail<N>) -> bool {
        match *report {
            Report::Done { peer, token: TOKEN } => {
                self.end_round(peer, rail);
                return true;
            }
            Report::Failed { peer, .. } => self.give_up(peer),
            _ => {}
        }
        false
    }

    fn end_round<N: Nic>(&mut self, peer: usize, rail: &Rail<N>) {
        let Some(queue) = self.queues.get_mut(&peer) else { return };
        queue.is_in_round = false;
        for item in &mut queue.items {
            if let Item::Atomic { slot, cell, stage, .. } = item
                && let Stage::Sent(atomic) = *stage
            {
                let old = rail.result(*cell);
                *stage = if is(AtomicKind::SWAP, atomic) && old != atomic.expected {
                    Stage::Ready(Atomic { expected: old, ..atomic })
                } else {
                    Stage::Landing(self.errands.push(Op::PutInline { to: *slot, bytes: old.to_le_bytes(), len: 8 }))
                };
            }
        }
    }

    /// The cells can be used again: an abandoned connection writes no result, and errands keep their order.
    fn give_up(&mut self, peer: usize) {
        for item in self.queues.remove(&peer).into_iter().flat_map(|queue| queue.items) {
            if let Item::Atomic { cell, .. } = item {
                self.free_cells.push(cell);
            }
        }
    }

    /// Returns whether anything happened.
    pub(super) fn progress<N: Nic>(
        &mut self,
        rail: &mut Rail<N>,
        framed: &mut Framed,
        reports: &mut Vec<(usize, Report)>,
    ) -> bool {
        let (mut busy, done, operands) = (false, self.errands.done, self.operands.extent().0 as *const Atomic);
        // SAFETY: the cells are aligned, and only this thread writes them. Any bytes make an `Atomic`.
        let read = |cell: usize| unsafe { operands.add(cell).read() };
        for (&peer, queue) in &mut self.queues {
            match self.failure.clone().map_or_else(|| queue.start_round(peer, done, read, rail), Err) {
                Ok(started) => busy |= started,
                Err(why) => rail.fabric.fail(peer, why),
            }
            while let Some(item) = queue.items.front() {
                match *item {
                    Item::Flush { route, token } => reports.push((route, Report::Done { peer, token })),
                    Item::Atomic { cell, stage: Stage::Landing(errand), .. } if errand <= done => {
                        self.free_cells.push(cell);
                    }
                    Item::Atomic { .. } => break,
                }
                queue.items.pop_front();
                busy = true;
            }
        }
        self.queues.retain(|_, queue| !queue.items.is_empty());
        busy | self.errands.send(self.rank, framed)
    }
}

impl Queue {
    /// Gives the NIC the operations whose operands have come, in order. Returns whether there were any.
    fn start_round<N: Nic>(
        &mut self,
        peer: usize,
        errands_done: u64,
        read: impl Fn(usize) -> Atomic,
        rail: &mut Rail<N>,
    ) -> Result<bool> {
        if self.is_in_round {
            return Ok(false);
        }
        for item in &mut self.items {
            let Item::Atomic { word, cell, stage, .. } = item else { continue };
            let atomic @ Atomic { value, expected, kind } = match *stage {
                Stage::Fetching(errand) if errand > errands_done => break,
                Stage::Fetching(_) => read(*cell),
                Stage::Ready(atomic) => atomic,
                Stage::Sent(_) | Stage::Landing(_) => continue,
            };
            if is(AtomicKind::ADD, atomic) {
                rail.post_atomic(peer, *word, *cell, |remote| Action::FetchAdd(remote, value))?;
            } else if is(AtomicKind::SWAP, atomic) || is(AtomicKind::COMPARE_AND_SWAP, atomic) {
                rail.post_atomic(peer, *word, *cell, |word| Action::CompareAndSwap { word, expected, value })?;
            } else {
                return Err(Error::invalid_usage(format!("an atomic operation is of the unknown kind {kind}")));
            }
            (*stage, self.is_in_round) = (Stage::Sent(atomic), true);
            // Verbs has no swap, so it is a comparison with a guess, repeated until it holds. Nothing may pass it.
            if is(AtomicKind::SWAP, atomic) {
                break;
            }
        }
        if self.is_in_round {
            rail.post(peer, Op::Flush { token: TOKEN });
        }
        Ok(self.is_in_round)
    }
}

fn is(kind: AtomicKind, atomic: Atomic) -> bool {
    atomic.kind == u64::from(kind.0)
}
