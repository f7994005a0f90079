//! A rendezvous through several roots, so that none holds a connection to every rank.
//!
//! Each id serves a *share*, a run of ranks, which gathers its peer info at that root. The first root also takes the
//! first rank of every other share, and so gets the whole table. Each of those passes it on through a root of its own.

use std::ops::Range;

use super::secret::Secret;
use super::wire::{self, Bytes};
use super::{RendezvousPoint, RootRendezvous, UniqueId};
use crate::base::error::{Context, Error, Result};
use crate::base::failure::Failure;
use crate::base::settings::Settings;

pub(crate) struct SharedRendezvous {
    ids: Vec<UniqueId>,
    rank: usize,
    size: usize,
    settings: Settings,
    open_root: fn() -> Result<UniqueId>,
    /// The roots that still tell this rank of a failure.
    joined: Vec<RootRendezvous>,
}

impl SharedRendezvous {
    /// There are 1 to `size` ids.
    pub(crate) fn new(
        ids: Vec<UniqueId>,
        (rank, size): (usize, usize),
        settings: &Settings,
        open_root: fn() -> Result<UniqueId>,
    ) -> Self {
        Self { ids, rank, size, settings: settings.clone(), open_root, joined: Vec::new() }
    }

    /// The earlier shares are the larger, as with NCCL, whose users make each id on the first rank of its share.
    fn share(&self, index: usize) -> Range<usize> {
        let start = |index: usize| index * (self.size / self.ids.len()) + index.min(self.size % self.ids.len());
        start(index)..start(index + 1)
    }

    /// Every member's part, one after another.
    fn gather(
        &mut self,
        id: &UniqueId,
        place: (usize, usize),
        part: Result<Vec<Bytes>>,
        failure: &Failure,
    ) -> Result<Vec<Bytes>> {
        self.joined.push(RootRendezvous::new(id.clone(), place.0, place.1, &self.settings));
        let root = self.joined.last_mut().expect("it was just added");
        let (parts, _) = root.swap(part.map(|part| wire::encode(&part)), failure)?;
        Ok(parts.iter().map(|part| wire::decode(part)).collect::<Result<Vec<Vec<Bytes>>>>()?.concat())
    }

    fn gather_at_first(&mut self, place: usize, part: Result<Vec<Bytes>>, failure: &Failure) -> Result<Vec<Bytes>> {
        let (own, others) = (self.share(0).len(), self.ids.len() - 1);
        self.gather(&self.ids[0].clone(), (place, own + others), part, failure).with_context(|| {
            format!("at the first unique id, which counts the first ranks of the other ids from {own} on")
        })
    }

    fn gather_in_share(&mut self, index: usize, info: Result<Bytes>, failure: &Failure) -> Result<Vec<Bytes>> {
        let (share, secret) = (self.share(index), self.ids[0].secret.clone());
        let (place, first_free) = ((self.rank - share.start, share.len()), self.share(0).len());
        let within = || format!("at unique id {index}, which counts ranks from {} on as 0", share.start);
        let relay = (place.0 == 0).then(self.open_root).transpose();
        let part = relay.clone().and_then(|relay| {
            let sealed = relay.map(|relay| secret.seal(&relay.to_string())).transpose()?;
            Ok(sealed.map(Bytes).into_iter().chain([info?]).collect())
        });
        let gathered = self.gather(&self.ids[index].clone(), place, part, failure).with_context(within);
        let (relay, table) = if place.0 == 0 {
            let infos = gathered.map(|mut parts| parts.split_off(1));
            let table = self.gather_at_first(first_free + index - 1, infos, failure);
            (relay?.expect("the first rank has opened one"), table)
        } else {
            let differ = || Error::invalid_usage("the ranks disagree on the first unique id");
            (secret.open::<String>(&gathered?[0].0).ok_or_else(differ)?.parse()?, Ok(Vec::new()))
        };
        self.gather(&relay, place, table, failure).with_context(within)
    }
}

impl RendezvousPoint for SharedRendezvous {
    fn rank_and_size(&self) -> (usize, usize) {
        (self.rank, self.size)
    }

    fn may_span_hosts(&self) -> bool {
        !self.ids[0].root.network.is_empty()
    }

    fn swap(&mut self, info: Result<Vec<u8>>, failure: &Failure) -> Result<(Vec<Vec<u8>>, Secret)> {
        let table = match (0..self.ids.len()).find(|index| self.share(*index).contains(&self.rank)) {
            Some(index @ 1..) => self.gather_in_share(index, info.map(Bytes), failure),
            _ => self.gather_at_first(self.rank, info.map(|info| vec![Bytes(info)]), failure),
        };
        Ok((table?.into_iter().map(|info| info.0).collect(), self.ids[0].secret.clone()))
    }

    fn check(&mut self) -> Result<()> {
        self.joined.iter_mut().try_for_each(RootRendezvous::check)
    }

    fn finish(&mut self, outcome: Result<(), &Error>) {
        self.joined.iter_mut().for_each(|root| root.finish(outcome));
    }
}
