//! What linked ranks tell each other.

use std::cmp::Reverse;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::rank_set::RankSet;
use crate::base::error::Error;
use crate::bootstrap::Departure;
use crate::bootstrap::invitation::Invitation;
use crate::bootstrap::wire::Bytes;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::bootstrap) enum Message {
    /// For the round with this number: the parts of the sender and of the ranks after it, end to end.
    Parts(u64, Bytes),
    /// Some rank cannot take part in the round with this number.
    Refusal(u64, Error),
    /// Carries the sender's descriptors for the round with this number.
    Attachment(u64),
    /// To a new rendezvous. `None` withdraws the last.
    Invitation(Option<Invitation>),
    Failed(Error),
    News(Box<News>),
    Notes(Vec<Note>),
    /// On their way to the rank that asked, each with the rank that gave it.
    Answers(Inquiry, Vec<(usize, Bytes)>),
    Heartbeat,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::bootstrap) struct Note {
    pub from: usize,
    pub to: usize,
    pub text: Bytes,
}

/// What all ranks must come to know. It only grows, and is always sent whole. So news from many ranks merges into one
/// message, and whoever hears one fact also hears all that its author knew.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::bootstrap) struct News {
    /// In the order of [`Departure::ALL`].
    pub left: [RankSet; Departure::ALL.len()],
    /// Ranks whose goodbye is known to the nearest rank behind them that stays. They may close their links.
    pub relieved: RankSet,
    /// Ranks whose program will not take bad data for good: it knows of the failure, or its kernels are stopped.
    pub guarded: RankSet,
    pub gap: Option<Gap>,
    /// A round that has lasted too long, and the ranks that have reached it.
    pub roll_call: Option<(u64, RankSet)>,
    pub inquiry: Option<Inquiry>,
}

/// From this round on, a rank that has left is missing. The least of these is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::bootstrap) struct Gap {
    pub round: u64,
    /// Whether the round fails on all ranks. Otherwise the rank left in its midst, and some may have all parts.
    pub is_clean: bool,
    pub rank: usize,
}

/// One rank's question to all others. Only one is open at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Inquiry {
    pub(super) number: u64,
    pub asker: usize,
    pub urgency: u8,
    /// For how long only a more urgent one may take its place.
    pub(super) term: Duration,
}

impl Inquiry {
    /// Of two that were opened at about the same time, the more urgent wins, and then that of the lower rank.
    pub(crate) fn overrules(self, other: Self) -> bool {
        let precedence = |inquiry: Self| (inquiry.number, inquiry.urgency, Reverse(inquiry.asker));
        precedence(self) > precedence(other)
    }
}

impl News {
    /// Tells whether anything was new.
    pub(super) fn absorb(&mut self, other: &Self) -> bool {
        let mut is_new = self.relieved.absorb(&other.relieved) | self.guarded.absorb(&other.guarded);
        for (ours, theirs) in self.left.iter_mut().zip(&other.left) {
            is_new |= ours.absorb(theirs);
        }
        is_new |= other.gap.is_some_and(|gap| self.add_gap(gap));
        match (&mut self.roll_call, &other.roll_call) {
            (Some((ours, present)), Some((theirs, more))) if *ours >= *theirs => {
                is_new |= *ours == *theirs && present.absorb(more);
            }
            (ours, Some(theirs)) => (*ours, is_new) = (Some(theirs.clone()), true),
            (_, None) => {}
        }
        if other.inquiry.is_some_and(|theirs| self.inquiry.is_none_or(|ours| theirs.overrules(ours))) {
            (self.inquiry, is_new) = (other.inquiry, true);
        }
        is_new
    }

    pub(super) fn add_gap(&mut self, gap: Gap) -> bool {
        let is_less = self.gap.is_none_or(|known| gap < known);
        if is_less {
            self.gap = Some(gap);
        }
        is_less
    }

    pub(super) fn departure(&self, rank: usize) -> Option<Departure> {
        Departure::ALL.into_iter().find(|how| self.left[*how as usize].contains(rank))
    }

    /// What changes only a few times in a job's life, and is passed on without delay when it does.
    pub(super) fn headlines(&self) -> (bool, Option<u64>) {
        (self.left[Departure::Died as usize].is_empty(), self.gap.map(|gap| gap.round))
    }
}
