//! Communicators and their teams.

use std::fmt;
use std::sync::Arc;

use symlane_device_api::comm as device_api;

use super::device::driver_platform;
use super::{Device, Element, Error, Options, Owner, Platform, Result, UniqueId, named};
use crate::base::group::side_by_side;
use crate::base::settings::Settings;
use crate::bootstrap::{CallerRendezvous, Reach, open_once};
use crate::comm::Comm;

/// One rank's end of a job.
///
/// Calls that make something *together* wait until every rank has made the same call, and succeed on all or on none.
/// Dropping never waits for a peer, and the rank stays in the job until its windows and device communicators are gone.
///
/// ```
/// use symlane::{Communicator, Device, Platform, UniqueId};
///
/// let (device, id) = (Device::new(Platform::Cpu, 0)?, UniqueId::new()?);
/// std::thread::scope(|scope| {
///     let other = scope.spawn(|| Communicator::new(&device, &id, 1, 2));
///     let comm = Communicator::new(&device, &id, 0, 2)?;
///     assert_eq!((comm.rank(), comm.size()), (0, 2));
///     other.join().unwrap().map(drop)
/// })?;
/// # Ok::<(), symlane::Error>(())
/// ```
pub struct Communicator {
    pub(crate) inner: Arc<Comm>,
    pub(crate) owner: Arc<Owner>,
}

impl Communicator {
    pub(super) fn wrap(inner: Arc<Comm>) -> Self {
        // `Stream::synchronize` asks for the program.
        inner.topology.failure.set_asks_afterwards(true);
        Self { owner: Owner::new((), Some(&inner)), inner }
    }

    /// Joins, as `rank` of `size`, the ranks that hold the same `id`.
    pub fn new(device: &Device, id: &UniqueId, rank: usize, size: usize) -> Result<Self> {
        Self::new_with(device, id, rank, size, &Options::new())
    }

    /// [`new`](Self::new) with options.
    pub fn new_with(device: &Device, id: &UniqueId, rank: usize, size: usize, options: &Options) -> Result<Self> {
        Self::from_ids(device, std::slice::from_ref(id), rank, size, options)
    }

    /// The same through several rendezvous, each of which serves a run of ranks, so that none holds a connection to
    /// all. Every rank gives the ids in one order.
    pub fn from_ids(device: &Device, ids: &[UniqueId], rank: usize, size: usize, options: &Options) -> Result<Self> {
        named("Communicator::new", || {
            let (rank_and_size, device) = (Comm::check_rank(rank, size)?, options.check().map(|()| device.inner));
            Comm::from_ids(device, ids.to_vec(), rank_and_size, options.for_comm(), Arc::default()).map(Self::wrap)
        })
    }

    /// Joins the job that `symlane run`, `mpirun`, `srun` or `torchrun` started, on the device that goes with this
    /// process's local rank. A program started by itself is a job of one rank.
    ///
    /// ```
    /// let comm = symlane::Communicator::from_env(symlane::Platform::Cpu)?;
    /// println!("rank {} of {} on {}", comm.rank(), comm.size(), comm.device());
    /// # Ok::<(), symlane::Error>(())
    /// ```
    pub fn from_env(platform: Platform) -> Result<Self> {
        Self::from_env_with(platform, &Options::new())
    }

    /// [`from_env`](Self::from_env) with options.
    pub fn from_env_with(platform: Platform, options: &Options) -> Result<Self> {
        named("Communicator::from_env", || {
            options.check()?;
            Comm::from_env(driver_platform(platform), options.for_comm(), Arc::default()).map(Self::wrap)
        })
    }

    /// Joins through an all-gather of your own, which is called once. It gets this rank's bytes and fills its second
    /// argument with every rank's, in rank order. The job's secret is among them.
    ///
    /// ```
    /// # use symlane::{Communicator, Device, Platform};
    /// let alone = |mine: &[u8], all: &mut [u8]| Ok::<_, String>(all.copy_from_slice(mine));
    /// let comm = Communicator::from_all_gather(&Device::new(Platform::Cpu, 0)?, 0, 1, alone)?;
    /// # Ok::<(), symlane::Error>(())
    /// ```
    pub fn from_all_gather<E: fmt::Display>(
        device: &Device,
        rank: usize,
        size: usize,
        all_gather: impl FnMut(&[u8], &mut [u8]) -> Result<(), E>,
    ) -> Result<Self> {
        Self::from_all_gather_with(device, rank, size, &Options::new(), all_gather)
    }

    /// [`from_all_gather`](Self::from_all_gather) with options.
    pub fn from_all_gather_with<E: fmt::Display>(
        device: &Device,
        rank: usize,
        size: usize,
        options: &Options,
        mut all_gather: impl FnMut(&[u8], &mut [u8]) -> Result<(), E>,
    ) -> Result<Self> {
        named("Communicator::from_all_gather", || {
            let (rank, size) = Comm::check_rank(rank, size)?;
            let mut all_gather = |mine: &[u8], all: &mut [u8]| all_gather(mine, all).map_err(Error::system);
            let rendezvous = &mut CallerRendezvous { rank, size, all_gather: &mut all_gather };
            let device = options.check().map(|()| device.inner);
            Comm::from_rendezvous(rendezvous, device, Settings::from_env(), options.for_comm(), Arc::default())
                .map(Self::wrap)
        })
    }

    /// Makes every rank of a job in this process, one for each entry of `devices`. Give each its own thread.
    pub fn all(devices: &[Device]) -> Result<Vec<Self>> {
        Self::all_with(devices, &Options::new())
    }

    /// [`all`](Self::all) with options.
    pub fn all_with(devices: &[Device], options: &Options) -> Result<Vec<Self>> {
        named("Communicator::all", || {
            let (_, size) = Comm::check_rank(0, devices.len())?;
            let id = &open_once(Reach::ThisHost, &Settings::from_env()?)?;
            let join = |(rank, device)| move || Self::new_with(device, id, rank, size, options);
            side_by_side(devices.iter().enumerate().map(join))
        })
    }

    /// Together with every rank, makes a communicator for each `color`, whose ranks are ordered by `key` and then as
    /// here. A rank with no colour joins none. The new communicator has the options of this one.
    ///
    /// ```
    /// let world = symlane::Communicator::from_env(symlane::Platform::Cpu)?;
    /// let pair = world.split(Some(world.rank() as u32 / 2), 0)?.unwrap();
    /// assert_eq!(pair.rank(), world.rank() % 2);
    /// # Ok::<(), symlane::Error>(())
    /// ```
    pub fn split(&self, color: Option<u32>, key: i32) -> Result<Option<Self>> {
        self.split_with(color, key, &self.options())
    }

    /// [`split`](Self::split) with other options. To change only some, start from [`options`](Self::options).
    pub fn split_with(&self, color: Option<u32>, key: i32, options: &Options) -> Result<Option<Self>> {
        let choice = options.check().map(|()| (color, key, options.for_comm()));
        named("Communicator::split", || Ok(self.inner.split(choice, Arc::default())?.map(Self::wrap)))
    }

    /// The options that it was made with.
    pub fn options(&self) -> Options {
        Options(self.inner.options.clone())
    }

    /// The name among those options.
    pub fn name(&self) -> Option<&str> {
        self.inner.options.name.as_deref()
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.inner.topology.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.inner.topology.size
    }

    /// This rank's device.
    pub fn device(&self) -> Device {
        Device { inner: self.inner.topology.device }
    }

    /// All ranks.
    pub fn world_team(&self) -> Team {
        Team(self.inner.topology.world_team())
    }

    /// The ranks whose windows this rank's kernels can load from and store to.
    pub fn lsa_team(&self) -> Team {
        Team(self.inner.topology.lsa_team())
    }

    /// The ranks that have this rank's place in their LSA team.
    pub fn rail_team(&self) -> Team {
        Team(self.inner.topology.rail_team())
    }

    /// Whether multimem uses hardware multicast. Without it, it works in software.
    pub fn has_hardware_multimem(&self) -> bool {
        self.inner.topology.has_multicast
    }

    /// Fails if the communicator has: a peer died or aborted, a wait timed out, or a checked kernel broke a rule.
    /// A failure is final. It is cheap enough to poll.
    pub fn check(&self) -> Result<()> {
        named("Communicator::check", || self.inner.ask())
    }

    /// Fails the communicator on every rank, which ends all its waits, on the host and in kernels.
    pub fn abort(&self) {
        self.inner.abort();
    }
}

impl UniqueId {
    /// Opens a rendezvous in this process for one communicator, and returns its id.
    ///
    /// The process must live until the rendezvous is over. It listens on the network only if a launcher says that the
    /// job has several hosts, or if nothing says so and ranks are still missing after half a second.
    pub fn new() -> Result<Self> {
        named("UniqueId::new", crate::launcher::new_id)
    }
}

/// Encrypts the TCP connections of this process's later unique ids and communicators, or with `None` ends that. Every
/// process of a job gives the same key, of at least 32 bytes.
pub fn set_encryption(key: Option<&[u8]>) -> Result<()> {
    named("set_encryption", || crate::bootstrap::set_process_key(key))
}

impl fmt::Debug for Communicator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Communicator(rank {} of {} on {})", self.rank(), self.size(), self.device())
    }
}

/// Ranks an equal distance apart, this rank among them. A kernel takes one as an `ncclTeam`.
///
/// ```
/// # use symlane::{Communicator, Device, Platform};
/// let comms = Communicator::all(&[Device::new(Platform::Cpu, 0)?; 4])?;
/// let (pair, across) = comms[3].world_team().factor(2).unwrap();
/// assert_eq!((pair.size(), pair.rank(), pair.stride()), (2, 1, 1));
/// assert_eq!((across.size(), across.rank(), across.stride()), (2, 1, 2));
/// # Ok::<(), symlane::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Team(pub(super) device_api::Team);

// SAFETY: it is three `i32`s.
unsafe impl Element for Team {}

impl PartialEq for Team {
    fn eq(&self, other: &Self) -> bool {
        (self.size(), self.rank(), self.stride()) == (other.size(), other.rank(), other.stride())
    }
}

impl Eq for Team {}

impl Team {
    /// The number of members.
    pub fn size(&self) -> usize {
        self.0.n_ranks as usize
    }

    /// This rank's place among them.
    pub fn rank(&self) -> usize {
        self.0.rank as usize
    }

    /// The distance in world ranks from one member to the next.
    pub fn stride(&self) -> usize {
        self.0.stride as usize
    }

    /// Cuts the team into runs of `inner_size`. Gives this rank's run, and the team of those with its place in theirs.
    /// `None` unless `inner_size` divides the size.
    pub fn factor(&self, inner_size: usize) -> Option<(Self, Self)> {
        let device_api::Team { n_ranks, rank, stride } = self.0;
        let inner = i32::try_from(inner_size).ok().filter(|inner| n_ranks.checked_rem(*inner) == Some(0))?;
        let team = |n_ranks, rank, stride| Self(device_api::Team { n_ranks, rank, stride });
        Some((team(inner, rank % inner, stride), team(n_ranks / inner, rank / inner, stride * inner)))
    }
}
