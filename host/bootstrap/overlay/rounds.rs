//! The rounds of set-up, in each of which every rank gets a part from every other.
//!
//! A rank sends its part to the seven ranks behind it, and so comes to hold eight. It sends those to the rank eight
//! places behind, and comes to hold sixteen, and so on. A rank that has all parts has sent all that it owes, so it may
//! then leave or die without harm to the round.

use std::collections::BTreeMap;
use std::time::Instant;

use super::message::{Gap, Message};
use super::shape::{DIRECT_RANKS, Shape};
use super::{Node, Output, RankSet};
use crate::base::error::Error;
use crate::bootstrap::Departure;
use crate::bootstrap::wire::Bytes;

pub(super) struct Rounds {
    /// The round that this rank is in, or will enter next.
    number: u64,
    /// In the order in which their parts are joined.
    sources: Vec<Source>,
    entered: Option<Gathering>,
    /// By round and span.
    arrived: BTreeMap<(u64, usize), Bytes>,
    refusals: BTreeMap<u64, Error>,
    /// Every rank is past the rounds before this one.
    settled: u64,
    /// A round that this rank gave up while it still had parts to pass on.
    deserted: Option<u64>,
}

struct Source {
    span: usize,
    /// The round after the last for which it has sent parts.
    owes: u64,
}

struct Gathering {
    parts: Vec<u8>,
    /// How many sources' parts have been joined on.
    joined: usize,
}

/// Why a round can never be complete.
pub(in crate::bootstrap) enum Obstacle {
    Refusal(Error),
    /// Unless it `is_clean`, other ranks may have completed the round.
    Absence {
        rank: usize,
        how: Departure,
        is_clean: bool,
    },
}

impl Rounds {
    pub(super) fn new(shape: Shape) -> Self {
        let sources = shape.spans().map(|span| Source { span, owes: 0 }).collect();
        let (entered, arrived, refusals, deserted) = Default::default();
        Self { number: 0, sources, entered, arrived, refusals, settled: 0, deserted }
    }

    pub(super) fn refusals(&self) -> impl Iterator<Item = Message> {
        self.refusals.iter().map(|(round, error)| Message::Refusal(*round, error.clone()))
    }

    /// Whether this rank has entered the round, and has yet to pass on parts of others.
    fn is_relaying(&self) -> bool {
        let is_last_relayed = self.sources.last().is_some_and(|last| last.span >= DIRECT_RANKS);
        is_last_relayed && self.entered.as_ref().is_some_and(|gathering| gathering.joined + 1 < self.sources.len())
    }
}

impl Node {
    pub(in crate::bootstrap) fn round(&self) -> u64 {
        self.rounds.number
    }

    pub(in crate::bootstrap) fn enter_round(&mut self, part: Vec<u8>, now: Instant) {
        // The others have been told not to expect it.
        if self.is_leaving() {
            return;
        }
        let near = self.shape.spans().take_while(|span| *span < DIRECT_RANKS);
        let links = near.filter_map(|span| self.link_to(self.shape.behind(span))).collect();
        self.outputs.push(Output::Send(links, Message::Parts(self.rounds.number, Bytes(part.clone()))));
        self.rounds.entered = Some(Gathering { parts: part, joined: 0 });
        self.join_parts();
        self.change_news(now, |_| false);
    }

    pub(super) fn receive_parts(&mut self, peer: usize, round: u64, parts: &Bytes) {
        let span = self.shape.places_to(peer);
        let Some(source) = self.rounds.sources.iter_mut().find(|source| source.span == span) else { return };
        source.owes = round.saturating_add(1);
        if round >= self.rounds.number {
            self.rounds.arrived.insert((round, span), parts.clone());
            self.join_parts();
        }
    }

    fn join_parts(&mut self) {
        while let Rounds { number, sources, entered: Some(gathering), arrived, .. } = &mut self.rounds
            && let Some(parts) = sources.get(gathering.joined).and_then(|next| arrived.remove(&(*number, next.span)))
        {
            gathering.parts.extend_from_slice(&parts.0);
            gathering.joined += 1;
            if let Some(&Source { span, .. }) = sources.get(gathering.joined).filter(|next| next.span >= DIRECT_RANKS) {
                let message = Message::Parts(*number, Bytes(gathering.parts.clone()));
                self.outputs.push(Output::Send(Vec::from_iter(self.link_to(self.shape.behind(span))), message));
            }
        }
    }

    /// Ends the round if it is complete. The parts lie end to end, from this rank's own once round the ring, and some
    /// may follow a second time.
    pub(in crate::bootstrap) fn take_parts(&mut self) -> Option<Vec<u8>> {
        let rounds = &mut self.rounds;
        let gathering = rounds.entered.take_if(|gathering| gathering.joined == rounds.sources.len())?;
        rounds.settled = rounds.number;
        rounds.refusals = rounds.refusals.split_off(&rounds.number);
        self.skip_round();
        Some(gathering.parts)
    }

    /// Ends the round without its parts.
    pub(in crate::bootstrap) fn skip_round(&mut self) {
        let rounds = &mut self.rounds;
        if rounds.is_relaying() && !rounds.refusals.contains_key(&rounds.number) {
            rounds.deserted.get_or_insert(rounds.number);
        }
        rounds.entered = None;
        rounds.number += 1;
        rounds.arrived = rounds.arrived.split_off(&(rounds.number, 0));
    }

    /// Makes the next round fail on every rank, in place of entering it. The caller then skips it.
    pub(in crate::bootstrap) fn refuse_round(&mut self, error: &Error) {
        self.spread_refusal(self.rounds.number, &error.on_rank(self.shape.rank));
    }

    pub(super) fn spread_refusal(&mut self, round: u64, error: &Error) {
        if round >= self.rounds.settled && !self.rounds.refusals.contains_key(&round) {
            self.rounds.refusals.insert(round, error.clone());
            self.flood(Message::Refusal(round, error.clone()));
        }
    }

    pub(in crate::bootstrap) fn obstacle(&self) -> Option<Obstacle> {
        let round = self.rounds.number;
        self.rounds.refusals.get(&round).cloned().map(Obstacle::Refusal).or_else(|| {
            let gap = self.news.gap.filter(|gap| gap.round <= round)?;
            let is_clean = gap.is_clean || gap.round < round;
            Some(Obstacle::Absence { rank: gap.rank, how: self.departure(gap.rank)?, is_clean })
        })
    }

    /// The first round that lacks something of this rank's, if it leaves now.
    pub(super) fn own_gap(&self) -> Gap {
        let rounds = &self.rounds;
        let is_midway = rounds.is_relaying() && !rounds.refusals.contains_key(&rounds.number);
        let midway = rounds.deserted.or(is_midway.then_some(rounds.number));
        let next = rounds.number + u64::from(rounds.entered.is_some());
        Gap { round: midway.unwrap_or(next), is_clean: midway.is_none(), rank: self.shape.rank }
    }

    /// A dead rank cannot say how far it came, so the ranks that it sent to say it.
    pub(super) fn note_gaps(&mut self) -> bool {
        let dead = &self.news.left[Departure::Died as usize];
        if dead.is_empty() {
            return false;
        }
        let gaps = self.rounds.sources.iter().map(|source| (source.owes, self.shape.ahead(source.span)));
        let first = gaps.filter(|(_, rank)| dead.contains(*rank) && self.link_to(*rank).is_none()).min();
        first.is_some_and(|(round, rank)| self.news.add_gap(Gap { round, is_clean: false, rank }))
    }

    /// Asks which ranks have reached this round. A rank that waits for parts sees only who has not passed them on.
    pub(in crate::bootstrap) fn call_roll(&mut self, now: Instant) {
        let round = self.rounds.number;
        if self.news.roll_call.as_ref().is_none_or(|(called, _)| *called < round) {
            self.news.roll_call = Some((round, RankSet::default()));
            self.change_news(now, |_| true);
        }
    }

    pub(super) fn answer_roll_call(&mut self) -> bool {
        let Some((round, present)) = &mut self.news.roll_call else { return false };
        let has_reached = *round < self.rounds.number + u64::from(self.rounds.entered.is_some());
        has_reached && present.insert(self.shape.rank)
    }

    /// The ranks that have not answered the roll call. Failing that, those whose parts this rank waits for.
    pub(in crate::bootstrap) fn missing(&self) -> Vec<usize> {
        let Rounds { number, sources, .. } = &self.rounds;
        let roll_call = self.news.roll_call.as_ref();
        match roll_call.filter(|(round, present)| round == number && present.len() < self.shape.size) {
            Some((_, present)) => (0..self.shape.size).filter(|rank| !present.contains(*rank)).collect(),
            None => sources.iter().filter(|it| it.owes <= *number).map(|it| self.shape.ahead(it.span)).collect(),
        }
    }
}
