//! Making a communicator from a parent: by a split, with fewer ranks, or with more.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::{Duration, Instant};

use symlane_device_api::host_api::MAX_RANKS;

use super::{Comm, Options};
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::settings::Settings;
use crate::base::sync::lock;
use crate::bootstrap::{self, Fields, Mesh, Reach, RootRendezvous, SplitRendezvous, UniqueId, agree, open_once};
use crate::topology::Topology;

impl Comm {
    /// The communicator of the ranks that gave the same colour, ordered by key and then by rank.
    pub(crate) fn split(
        &self,
        choice: Result<(Option<u32>, i32, Options)>,
        failure: Arc<Failure>,
    ) -> Result<Option<Arc<Self>>> {
        let Topology { size, device, failure: own_failure, .. } = &*self.topology;
        let parent = &if own_failure.is_revoked() { self.link_anew(&failure)? } else { self.topology.mesh.clone() };
        let mut has_begun = false;
        let child = parent.collective("a split", || {
            let (color, key, options) = choice?;
            let settings = Settings::from_env()?;
            let choices = parent.all_gather("a split", &(color, key))?;
            has_begun = true;
            if color.is_none() {
                return SplitRendezvous::stand_by(parent).map(|()| None);
            }
            let mut members: Vec<usize> = (0..*size).filter(|rank| choices[*rank].0 == color).collect();
            members.sort_by_key(|rank| choices[*rank].1);
            let mesh = bootstrap::connect(&mut SplitRendezvous { parent, members }, &settings, &failure)?;
            Ok(Some((mesh, settings, options)))
        });
        let finish = |(mesh, settings, options)| {
            self.bequeath(options, failure, |options, failure| {
                Self::from_mesh(mesh, *device, settings, options, failure)
            })
        };
        // The child's links may show a death before ours do. Going on now, the caller would abort this communicator,
        // and its peers would hear of that instead of the death.
        child.and_then(|child| child.map(finish).transpose()).map_err(|error: Error| {
            let may_be_death = has_begun && error.is_remote() && !own_failure.is_revoked();
            may_be_death.then(|| await_death(own_failure)).flatten().unwrap_or(error)
        })
    }

    /// Links of the same ranks that have not failed. A rank that has not revoked the old ones is told at once.
    fn link_anew(&self, interrupt: &Failure) -> Result<Arc<Mesh>> {
        self.topology.failure.confirm_abort();
        let settings = Settings::from_env()?;
        let mut rendezvous =
            self.topology.mesh.rendezvous_of((0..self.topology.size).collect(), &settings, interrupt)?;
        bootstrap::connect(&mut rendezvous, &settings, &Arc::default())
    }

    /// The ranks that stay when `excluded` go.
    pub(crate) fn survivors<N: TryInto<usize> + Copy + Debug>(&self, excluded: &[N]) -> Result<Vec<usize>> {
        let Topology { rank: own, size, .. } = *self.topology;
        let check = |&rank: &N| match rank.try_into() {
            Ok(rank) if rank == own => {
                Err(format!("rank {own} is among those to exclude; only the others make this call"))
            }
            Ok(rank) if rank < size => Ok(rank),
            _ => Err(format!("rank {rank:?} cannot be excluded: the ranks are 0 to {}", size - 1)),
        };
        let excluded: BTreeSet<_> =
            excluded.iter().map(check).collect::<Result<_, _>>().map_err(Error::invalid_argument)?;
        Ok((0..size).filter(|rank| !excluded.contains(rank)).collect())
    }

    /// The communicator of the [`survivors`](Self::survivors). It needs nothing of the other ranks.
    pub(crate) fn shrink(
        &self,
        members: Vec<usize>,
        options: Result<Options>,
        failure: Arc<Failure>,
    ) -> Result<Arc<Self>> {
        let settings = Settings::from_env();
        let usable = settings.clone().unwrap_or_else(|_| Settings::for_giving_up());
        let rendezvous = &mut self.topology.mesh.rendezvous_of(members, &usable, &failure)?;
        let device = options.as_ref().map(|_| self.topology.device).map_err(Error::clone);
        self.bequeath(options.unwrap_or_default(), failure, |options, failure| {
            Self::from_rendezvous(rendezvous, device, settings, options, failure)
        })
    }

    /// Opens the rendezvous of the next [`Self::grow`].
    pub(crate) fn open_growth(&self) -> Result<UniqueId> {
        let spans_hosts = (0..self.topology.size).any(|rank| !self.topology.mesh.same_host(rank));
        let id = open_once(if spans_hosts { Reach::Network } else { Reach::Unknown }, &Settings::from_env()?)?;
        Ok(lock(&self.growth_id).insert(id).clone())
    }

    /// The communicator of `size` ranks in which these keep their numbers. The new ranks join by the id.
    pub(crate) fn grow(
        &self,
        request: Result<(i64, Option<UniqueId>, Options)>,
        failure: Arc<Failure>,
    ) -> Result<Arc<Self>> {
        let Topology { rank, size: before, device, mesh, settings, .. } = &*self.topology;
        let opened = lock(&self.growth_id).take();
        let agreed = mesh.collective("growing", || {
            let (size, given, options) = request?;
            let refuse = || {
                Error::invalid_argument(format!("nRanks is {size}; it must be above {before}, and at most {MAX_RANKS}"))
            };
            let size =
                usize::try_from(size).ok().filter(|size| (before + 1..=MAX_RANKS).contains(size)).ok_or_else(refuse)?;
            let sealed = mesh.secret().seal(&[&given, &opened].map(|id| id.as_ref().map(UniqueId::to_string)))?;
            let offers =
                mesh.all_gather("growing", &(Fields::new().with("the new number of ranks (nRanks)", size), sealed))?;
            agree(offers.iter().map(|(fields, _)| fields))?;
            let ids: Vec<[Option<String>; 2]> =
                offers.iter().filter_map(|(_, sealed)| mesh.secret().open(sealed)).collect();
            Ok((size, the_one_id(&ids)?, options))
        });
        // The new ranks may be waiting there already.
        let tell =
            |error: &Error| opened.clone().map(|id| RootRendezvous::new(id, *rank, *before, settings).give_up(error));
        let (size, id, options) = agreed.inspect_err(|error| _ = tell(error))?;
        self.bequeath(options, failure, |options, failure| {
            Self::from_id(Ok(*device), id, (*rank, size), options, failure)
        })
    }

    /// Gives the child that `make` returns this communicator's failure policy, and its limit unless it has its own.
    fn bequeath(
        &self,
        options: Options,
        failure: Arc<Failure>,
        make: impl FnOnce(Options, Arc<Failure>) -> Result<Arc<Self>>,
    ) -> Result<Arc<Self>> {
        failure.set_asks_afterwards(self.topology.failure.asks_afterwards());
        let inherits_limit = options.timeout.is_none();
        let child = make(options, failure)?;
        if inherits_limit {
            child.topology.mesh.set_wait_limit(self.topology.mesh.wait_limit());
        }
        Ok(child)
    }
}

/// Of the id that each rank was given and the one that it has opened, those given count if there are any.
fn the_one_id(ids: &[[Option<String>; 2]]) -> Result<UniqueId> {
    let distinct = |kind: usize| BTreeSet::from_iter(ids.iter().filter_map(|ids| ids[kind].as_ref()));
    let found = Some(distinct(0)).filter(|given| !given.is_empty()).unwrap_or_else(|| distinct(1));
    match found.first() {
        Some(id) if found.len() == 1 => id.parse(),
        _ => Err(Error::invalid_usage(format!(
            "the ranks have {} unique ids for growing; exactly one of them calls ncclCommGetUniqueId first",
            found.len()
        ))),
    }
}

/// The failure, if there is one soon. A peer's death counts as one.
fn await_death(failure: &Failure) -> Option<Error> {
    let started = Instant::now();
    while !failure.has_failed() && started.elapsed() < Failure::GRACE {
        std::thread::sleep(Duration::from_millis(1));
        failure.confirm_death(Duration::ZERO);
    }
    failure.check().err()
}
