//! The protocol between the ranks of a communicator, without any I/O. A [`Node`] is told what has happened and what
//! time it is, and leaves [`Output`]s.
//!
//! Each rank has links to a few others, whose number grows with the logarithm of the job's size ([`shape`]).
//!
//! - The [`rounds`] of set-up are Bruck's all-gather over those links.
//! - Failures and [`News`] are flooded, so a relay that is dead or stopped hides nothing. Each rank sends its news in
//!   batches, and the goodbyes of thousands of ranks share a few messages.
//! - When ranks leave, the others make new links ([`mending`]).
//! - [`notes`] to one rank are passed from link to link.

mod mending;
mod message;
mod notes;
mod rank_set;
mod rounds;
mod shape;
#[cfg(test)]
mod simulation;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use self::mending::Mending;
pub(crate) use self::message::Inquiry;
pub(super) use self::message::Message;
use self::message::News;
use self::notes::Notes;
pub(crate) use self::notes::Notice;
pub(super) use self::rank_set::RankSet;
pub(super) use self::rounds::Obstacle;
use self::rounds::Rounds;
pub(super) use self::shape::Shape;
use super::Departure;
use crate::base::error::Error;

/// The pause between two batches doubles from the first to the second of these, for as long as there is more to send.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Two ranks that call each other at once have two links.
pub(super) type LinkId = u64;

pub(super) enum Output {
    Send(Vec<LinkId>, Message),
    /// To be answered by [`Node::link_opened`], [`Node::dial_refused`] or [`Node::give_up_on`].
    Dial(usize),
    Notice(Notice),
}

struct LinkState {
    peer: usize,
    /// Whether the peer has sent anything. Until then it may not have taken the link up.
    has_spoken: bool,
    /// The edition of our news that the peer is known to have.
    edition: u64,
}

pub(super) struct Node {
    shape: Shape,
    links: BTreeMap<LinkId, LinkState>,
    outputs: Vec<Output>,
    failure: Option<Error>,
    news: News,
    /// Counts the changes to `news`.
    edition: u64,
    /// All ranks in `news.left`.
    gone: RankSet,
    /// Ranks that this one has lost touch with, though they may be running.
    given_up: RankSet,
    has_batch: bool,
    next_batch: Instant,
    pause: Duration,
    rounds: Rounds,
    mending: Mending,
    notes: Notes,
}

impl Node {
    pub(super) fn new(shape: Shape, now: Instant) -> Self {
        let (links, outputs, failure, news, gone, given_up, notes) = Default::default();
        let (rounds, mending) = (Rounds::new(shape), Mending::new(shape));
        let (edition, has_batch, next_batch, pause) = (0, false, now, SHORTEST_PAUSE);
        Self {
            shape,
            links,
            outputs,
            failure,
            news,
            edition,
            gone,
            given_up,
            has_batch,
            next_batch,
            pause,
            rounds,
            mending,
            notes,
        }
    }

    pub(super) fn take_outputs(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.outputs)
    }

    /// When [`Self::tick`] next has something to do.
    pub(super) fn next_tick(&self) -> Option<Instant> {
        self.has_batch.then_some(self.next_batch).into_iter().chain(self.mending.next_tick()).min()
    }

    pub(super) fn tick(&mut self, now: Instant) {
        self.mend(now);
        if self.has_batch && now >= self.next_batch {
            let was_idle = now >= self.next_batch + LONGEST_PAUSE;
            self.pause = if was_idle { SHORTEST_PAUSE } else { (self.pause * 2).min(LONGEST_PAUSE) };
            self.next_batch = now + self.pause;
            self.send_batch();
        }
    }

    /// Sends all that is being held back.
    pub(super) fn send_batch(&mut self) {
        if std::mem::take(&mut self.has_batch) {
            if self.shape.has_relays() {
                self.send_news();
            }
            self.send_notes();
        }
    }

    pub(super) fn link_opened(&mut self, link: LinkId, peer: usize) {
        self.links.insert(link, LinkState { peer, has_spoken: false, edition: self.edition });
        self.mending.reached(peer);
        let failure = self.failure.clone().map(Message::Failed);
        let news = Message::News(Box::new(self.news.clone()));
        let greeting = self.rounds.refusals().chain(failure).chain([news]);
        self.outputs.extend(greeting.map(|message| Output::Send(vec![link], message)));
    }

    /// The other end has closed the link, after all its messages.
    pub(super) fn link_closed(&mut self, link: LinkId, now: Instant) {
        let Some(LinkState { peer, has_spoken, .. }) = self.links.remove(&link) else { return };
        if !has_spoken {
            self.dial_refused(peer, now);
        } else if !self.gone.contains(peer) {
            self.declare_dead(peer, now);
        }
        // The last link to a rank that was known to be dead shows which of its parts will never come.
        self.change_news(now, |_| false);
    }

    /// The peer is silent, or the way to it is broken. It is still told the news, in case it comes back.
    pub(super) fn give_up_on(&mut self, peer: usize, now: Instant) {
        self.given_up.insert(peer);
        self.mending.reached(peer);
        self.review_ring(now);
    }

    pub(super) fn has_given_up_on(&self, peer: usize) -> bool {
        self.given_up.contains(peer)
    }

    pub(super) fn receive(&mut self, link: LinkId, message: &Message, now: Instant) {
        let Some(state) = self.links.get_mut(&link) else { return };
        state.has_spoken = true;
        let peer = state.peer;
        match message {
            Message::Parts(round, parts) => self.receive_parts(peer, *round, parts),
            Message::Refusal(round, error) => self.spread_refusal(*round, error),
            Message::Failed(error) => self.fail(error),
            Message::News(news) => self.receive_news(link, news, now),
            Message::Notes(notes) => notes.iter().for_each(|note| self.pass_note(note.clone())),
            Message::Answers(inquiry, answers) => self.pass_answers(*inquiry, answers.clone()),
            Message::Attachment(_) | Message::Invitation(_) | Message::Heartbeat => {}
        }
    }

    fn receive_news(&mut self, link: LinkId, news: &News, now: Instant) {
        let inquiry = self.news.inquiry;
        self.change_news(now, |node| {
            let is_new = node.news != *news && node.news.absorb(news);
            if let Some(state) = node.links.get_mut(&link).filter(|_| node.news == *news) {
                state.edition = node.edition + u64::from(is_new);
            }
            is_new
        });
        if self.news.inquiry != inquiry {
            self.hear_inquiry(link, now);
        }
    }

    /// Draws the consequences of `change`, which tells whether it has changed anything, and passes all of it on.
    fn change_news(&mut self, now: Instant, change: impl FnOnce(&mut Self) -> bool) {
        let headlines = self.news.headlines();
        if change(self) {
            self.edition += 1;
            self.has_batch |= self.shape.has_relays();
            for left in &self.news.left {
                self.gone.absorb(left);
            }
            self.review_ring(now);
        }
        if self.note_gaps() | self.answer_roll_call() | self.relieve() {
            self.edition += 1;
            self.has_batch |= self.shape.has_relays();
        }
        if self.shape.has_relays() && self.news.headlines() != headlines {
            self.send_news();
        }
    }

    /// The same for news of this rank's own, which goes out at once.
    fn announce(&mut self, now: Instant, change: impl FnOnce(&mut Self) -> bool) {
        self.change_news(now, change);
        self.send_news();
    }

    fn send_news(&mut self) {
        let mut links = Vec::new();
        for (link, state) in &mut self.links {
            if std::mem::replace(&mut state.edition, self.edition) != self.edition {
                links.push(*link);
            }
        }
        if !links.is_empty() {
            self.outputs.push(Output::Send(links, Message::News(Box::new(self.news.clone()))));
        }
    }

    fn flood(&mut self, message: Message) {
        self.outputs.push(Output::Send(self.links.keys().copied().collect(), message));
    }

    pub(super) fn link_to(&self, peer: usize) -> Option<LinkId> {
        self.links.iter().find(|(_, state)| state.peer == peer).map(|(link, _)| *link)
    }

    /// Whether both ends have taken up a link.
    pub(super) fn is_linked(&self, peer: usize) -> bool {
        self.links.values().any(|state| state.peer == peer && state.has_spoken)
    }

    /// Tells every rank that the communicator has failed, unless that is already being told.
    pub(super) fn fail(&mut self, error: &Error) {
        if self.failure.is_none() {
            self.failure = Some(error.clone());
            self.flood(Message::Failed(error.clone()));
        }
    }

    pub(super) fn announce_guarded(&mut self, now: Instant) {
        self.announce(now, |node| node.news.guarded.insert(node.shape.rank));
    }

    /// A rank that has left counts as guarded, and so does one that was given up.
    pub(super) fn are_peers_guarded(&self) -> bool {
        let mut guarded = self.news.guarded.clone();
        guarded.absorb(&self.gone);
        guarded.absorb(&self.given_up);
        guarded.insert(self.shape.rank);
        guarded.len() == self.shape.size
    }

    /// Only the first goodbye counts. The node goes on relaying.
    pub(super) fn say_goodbye(&mut self, how: Departure, now: Instant) {
        if !self.is_leaving() {
            self.mending.is_leaving = true;
            self.announce(now, |node| {
                node.news.add_gap(node.own_gap());
                node.news.left[how as usize].insert(node.shape.rank)
            });
        }
    }

    fn is_leaving(&self) -> bool {
        self.mending.is_leaving
    }

    fn declare_dead(&mut self, peer: usize, now: Instant) {
        self.change_news(now, |node| node.news.left[Departure::Died as usize].insert(peer));
    }

    pub(super) fn gone(&self) -> &RankSet {
        &self.gone
    }

    pub(super) fn departure(&self, rank: usize) -> Option<Departure> {
        self.news.departure(rank)
    }
}
