//! Keeping the ranks that stay connected, whichever others leave.
//!
//! Each rank keeps a link to its *successor*, the next rank on the ring that stays, and to ranks about 2, 4, 8 and so
//! on places ahead. It replaces those that leave. The first kind of link connects all, and the rest keep paths short.
//!
//! A rank that refuses a call has died, or else has left with a goodbye that has yet to arrive. To tell these apart
//! without a clock, a leaving rank stays open until it is *relieved*: the nearest rank behind it that stays has said
//! that it knows. That rank's own goodbye will carry the knowledge further back. So a successor that refuses a call,
//! and whose goodbye is not known, is dead.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::shape::Shape;
use super::{Node, Output};

/// Ranks mostly leave together, and then new links would be wasted.
const DELAY: Duration = Duration::from_millis(200);
/// For the goodbye of a rank that could not wait to be relieved, as when this one was stopped.
const GRACE: Duration = Duration::from_millis(400);

pub(super) struct Mending {
    pub is_leaving: bool,
    /// How many places ahead the successor is, or the job's size if there is none.
    to_successor: usize,
    /// The first is for one place ahead, and each further one for twice as many.
    targets: Vec<Option<usize>>,
    dialling: BTreeSet<usize>,
    /// With the time at which each could be taken for dead.
    refused: BTreeMap<usize, Instant>,
    mend_at: Option<Instant>,
    judge_at: Option<Instant>,
}

impl Mending {
    pub(super) fn new(shape: Shape) -> Self {
        let targets = shape.spans().filter(|span| span.is_power_of_two()).map(|span| Some(shape.ahead(span))).collect();
        let (dialling, refused, mend_at, judge_at) = Default::default();
        Self { is_leaving: false, to_successor: 1, targets, dialling, refused, mend_at, judge_at }
    }

    pub(super) fn next_tick(&self) -> Option<Instant> {
        self.mend_at.into_iter().chain(self.judge_at).min()
    }

    pub(super) fn reached(&mut self, peer: usize) {
        self.dialling.remove(&peer);
        self.refused.remove(&peer);
    }
}

impl Node {
    pub(in crate::bootstrap) fn dial_refused(&mut self, peer: usize, now: Instant) {
        self.mending.dialling.remove(&peer);
        if self.link_to(peer).is_none() {
            self.mending.refused.entry(peer).or_insert(now + GRACE);
            self.review_ring(now);
            self.mending.mend_at = self.mending.mend_at.map(|_| now);
        }
    }

    fn is_lost(&self, rank: usize) -> bool {
        self.gone.contains(rank) || self.given_up.contains(rank) || self.mending.refused.contains_key(&rank)
    }

    /// Plans what must follow from the ranks that are now lost.
    pub(super) fn review_ring(&mut self, now: Instant) {
        let gone = &self.gone;
        self.mending.refused.retain(|rank, _| !gone.contains(*rank));
        self.mending.judge_at = self.mending.refused.values().min().copied();
        if !self.shape.has_relays() {
            return;
        }
        if self.is_leaving() {
            // While news comes it is not cut off. Else all leaving ranks would call the few that stay.
            self.mending.mend_at = Some(now + DELAY);
        } else if self.mending.targets.iter().flatten().any(|target| self.is_lost(*target)) {
            self.mending.mend_at.get_or_insert(now + DELAY);
        }
    }

    /// Vouches for the goodbyes between this rank and its successor. Tells whether that is news.
    pub(super) fn relieve(&mut self) -> bool {
        let mut is_new = false;
        while !self.is_leaving()
            && self.mending.to_successor < self.shape.size
            && self.gone.contains(self.shape.ahead(self.mending.to_successor))
        {
            is_new |= self.news.relieved.insert(self.shape.ahead(self.mending.to_successor));
            self.mending.to_successor += 1;
        }
        is_new
    }

    pub(super) fn mend(&mut self, now: Instant) {
        if self.mending.judge_at.is_some_and(|at| at <= now) {
            self.judge(now);
        }
        if self.mending.mend_at.take_if(|at| *at <= now).is_none() {
            return;
        }
        if self.is_leaving() {
            let is_cut_off = self.links.values().all(|link| self.is_lost(link.peer));
            let successor = is_cut_off.then(|| self.staying().next()).flatten();
            return successor.into_iter().for_each(|peer| self.dial(peer));
        }
        let staying: Vec<usize> = self.staying().collect();
        for index in 0..self.mending.targets.len() {
            if self.mending.targets[index].is_some_and(|target| self.is_lost(target)) {
                self.mending.targets[index] = staying.get((1 << index) - 1).copied();
                self.mending.targets[index].into_iter().for_each(|peer| self.dial(peer));
            }
        }
    }

    /// The other ranks that are not lost, going round the ring.
    fn staying(&self) -> impl Iterator<Item = usize> {
        let places = self.mending.to_successor..self.shape.size;
        places.map(|places| self.shape.ahead(places)).filter(|rank| !self.is_lost(*rank))
    }

    fn dial(&mut self, peer: usize) {
        if self.link_to(peer).is_none() && self.mending.dialling.insert(peer) {
            self.outputs.push(Output::Dial(peer));
        }
    }

    fn judge(&mut self, now: Instant) {
        // A rank that was linked from the start would have said its goodbye here.
        let neighbours = self.shape.neighbours();
        while !self.is_leaving() {
            let successor = self.shape.ahead(self.mending.to_successor);
            let is_dead =
                |(rank, at): &(&usize, &Instant)| **at <= now && (**rank == successor || neighbours.contains(rank));
            let Some((&dead, _)) = self.mending.refused.iter().find(is_dead) else { break };
            self.mending.refused.remove(&dead);
            self.declare_dead(dead, now);
        }
        self.mending.judge_at = self.mending.refused.values().filter(|at| **at > now).min().copied();
    }

    /// Whether this rank's goodbye will reach all who stay, even if it now closes its links.
    pub(in crate::bootstrap) fn may_close(&self) -> bool {
        let few = self.links.len() + self.mending.refused.len() + self.given_up.len();
        !self.shape.has_relays()
            || self.news.relieved.contains(self.shape.rank)
            || self.gone.len() == self.shape.size
            || self.gone.len() + few >= self.shape.size && self.staying().all(|rank| self.is_linked(rank))
    }
}
