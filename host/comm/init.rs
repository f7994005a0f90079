//! Making a communicator, from a meeting or from a parent.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use symlane_device_api::host_api::MAX_RANKS;

use super::{Comm, Failure, teams};
use crate::bootstrap::{self, Fields, Limit, Meeting, Mesh, SplitMeeting, UniqueId, agree};
use crate::driver::{Device, DeviceInfo, Platform};
use crate::error::{Error, Result};
use crate::launcher::{Placement, rendezvous_at};
use crate::settings::{Net, Settings};
use crate::{collectives, faults, gin, watch};

/// What the program chose for a communicator. Settings in the environment win over these.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub max_ctas: Option<u32>,
    pub net: Option<Net>,
    pub traffic_class: Option<u8>,
    pub name: Option<String>,
    /// The limit on waits for peers, zero for none. This one wins over `SYMLANE_TIMEOUT`.
    pub timeout: Option<Duration>,
}

impl Comm {
    /// Checks a caller's rank and size.
    pub(crate) fn seat<N: TryInto<usize> + Copy + Debug>(rank: N, size: N) -> Result<(usize, usize)> {
        let Some(ranks) = size.try_into().ok().filter(|size| (1..=MAX_RANKS).contains(size)) else {
            return Err(Error::invalid_argument(format!("a communicator has 1 to {MAX_RANKS} ranks, not {size:?}")));
        };
        match rank.try_into() {
            Ok(rank) if rank < ranks => Ok((rank, ranks)),
            _ => Err(Error::invalid_argument(format!(
                "rank {rank:?} is not among the {ranks} ranks, 0 to {}",
                ranks - 1
            ))),
        }
    }

    pub(crate) fn from_id(
        device: Result<Device>,
        id: UniqueId,
        (rank, size): (usize, usize),
        options: Options,
        failure: Arc<Failure>,
    ) -> Result<Arc<Self>> {
        let settings = Settings::from_env();
        let meeting = match &settings {
            Ok(settings) => rendezvous_at(id, (rank, size), settings, &failure),
            Err(error) => rendezvous_at(id, (rank, size), &Settings::for_giving_up(), &failure).or(Err(error.clone())),
        };
        Self::from_meeting(&mut meeting?, device, settings, options, failure)
    }

    /// Takes the device that goes with the local rank, and makes it current.
    pub(crate) fn from_env(platform: Platform, options: Options, failure: Arc<Failure>) -> Result<Arc<Self>> {
        let settings = Settings::from_env();
        let placement = Placement::from_env()?;
        let device = platform.device_count().and_then(|count| platform.device(placement.local_rank % count));
        let device = device.and_then(|device| device.make_current().map(|()| device));
        let meeting = match &settings {
            Ok(settings) => placement.meeting(settings, &failure),
            Err(error) => placement.meeting(&Settings::for_giving_up(), &failure).map_err(|_| error.clone()),
        };
        Self::from_meeting(&mut meeting?, device, settings, options, failure)
    }

    /// A rank with no device or with bad settings still goes to the meeting, to spare the others the wait.
    pub(crate) fn from_meeting(
        meeting: &mut dyn Meeting,
        device: Result<Device>,
        settings: Result<Settings>,
        options: Options,
        failure: Arc<Failure>,
    ) -> Result<Arc<Self>> {
        let ready = settings.and_then(|settings| Ok((settings, device?)));
        let (settings, device) = ready.inspect_err(|error| drop(meeting.swap(Err(error.clone()), &failure)))?;
        let mesh = bootstrap::connect(meeting, &settings, &failure)?;
        Self::from_mesh(mesh, device, settings, options, failure)
    }

    /// The communicator of the ranks that gave the same colour, ordered by key and then by rank.
    pub(crate) fn split(
        &self,
        choice: Result<(Option<u32>, i32, Options)>,
        failure: Arc<Failure>,
    ) -> Result<Option<Arc<Self>>> {
        let mut have_met = false;
        let child = self.mesh.collective("a split", || {
            let (color, key, options) = choice?;
            let settings = Settings::from_env()?;
            let choices = self.mesh.all_gather("a split", &(color, key))?;
            have_met = true;
            if color.is_none() {
                return SplitMeeting::stand_by(&self.mesh).map(|()| None);
            }
            let mut members: Vec<usize> = (0..self.size).filter(|rank| choices[*rank].0 == color).collect();
            members.sort_by_key(|rank| choices[*rank].1);
            let mesh = bootstrap::connect(&mut SplitMeeting { parent: &self.mesh, members }, &settings, &failure)?;
            Ok(Some((mesh, settings, options)))
        });
        failure.set_asks_afterwards(self.failure.asks_afterwards());
        let finish = |(mesh, settings, options): (_, _, Options)| {
            let inherits_limit = options.timeout.is_none();
            let child = Self::from_mesh(mesh, self.device, settings, options, failure)?;
            if inherits_limit {
                child.mesh.set_wait_limit(self.mesh.wait_limit());
            }
            Ok(child)
        };
        // The child's links may show a death before ours do. Going on now, the caller would abort this communicator,
        // and its peers would hear of that instead of the death.
        child.and_then(|child| child.map(finish).transpose()).map_err(|error: Error| {
            (have_met && error.is_remote()).then(|| self.await_death()).flatten().unwrap_or(error)
        })
    }

    /// The failure, if there is one soon. A peer's death counts as one.
    fn await_death(&self) -> Option<Error> {
        let started = Instant::now();
        while !self.failure.has_failed() && started.elapsed() < Failure::GRACE {
            std::thread::sleep(Duration::from_millis(1));
            self.failure.confirm_death(Duration::ZERO);
        }
        self.failure.check().err()
    }

    fn from_mesh(
        mesh: Arc<Mesh>,
        device: Device,
        mut settings: Settings,
        options: Options,
        failure: Arc<Failure>,
    ) -> Result<Arc<Self>> {
        settings.max_ctas = settings.max_ctas.or(options.max_ctas);
        settings.traffic_class = settings.traffic_class.or(options.traffic_class);
        // As NCCL does.
        settings.service_level = settings.service_level.or(options.traffic_class.filter(|&class| class <= 15));
        settings.net = settings.net.or(options.net);
        mesh.set_wait_limit(options.timeout.map_or(settings.wait_limit.map(Limit::Setting), Limit::own));
        // Kept out here, so that a half-made communicator leaves only after the peers have been told why.
        let mut kept = None;
        let comm = mesh.collective("communicator set-up", || {
            let comm = kept.insert(Arc::new(Self::assemble(&mesh, device, settings, options, failure)?));
            collectives::init(comm)?;
            Ok(comm.clone())
        })?;
        comm.leave_at_exit();
        comm.report();
        Ok(comm)
    }

    fn assemble(
        mesh: &Arc<Mesh>,
        device: Device,
        settings: Settings,
        options: Options,
        failure: Arc<Failure>,
    ) -> Result<Self> {
        let profiles =
            mesh.all_gather("communicator set-up", &(shared_choices(&device, &settings), device.info().clone()))?;
        agree(profiles.iter().map(|(choices, _)| choices))?;
        let devices: Vec<DeviceInfo> = profiles.into_iter().map(|(_, info)| info).collect();
        let reach = mesh.all_gather("the forming of teams", &reach(mesh, &device, &devices)?)?;
        let lsa_size = teams::lsa_size(&reach, settings.lsa_team_size);
        let distinct =
            |team: &[DeviceInfo]| (1..team.len()).all(|at| team[..at].iter().all(|info| info.uuid != team[at].uuid));
        let has_multicast =
            lsa_size > 1 && devices.iter().all(|info| info.multicast) && devices.chunks(lsa_size).all(distinct);

        faults::step("communicator")?;
        Ok(Self {
            rank: mesh.rank(),
            size: mesh.size(),
            lsa_size,
            device,
            devices,
            has_multicast,
            collectives: collectives::CommState::default(),
            watch: watch::Watchdog::start(mesh, &failure, &device, &settings, lsa_size)?,
            gin: gin::CommGin::new(mesh, &failure, &device, &settings, lsa_size)?,
            registry: Default::default(),
            settings,
            options,
            failure,
            mesh: mesh.clone(),
        })
    }

    fn report(&self) {
        let name = self.options.name.clone().unwrap_or_else(|| format!("{:016x}", self.mesh.job_id()));
        let multimem = if self.has_multicast { "hardware" } else { "software" };
        let Self { rank, size, lsa_size, device, .. } = self;
        log!(
            INFO,
            "communicator {name}: rank {rank} of {size} on {device}, LSA teams of {lsa_size}, {multimem} multimem"
        );
    }
}

/// What must be the same on every rank.
fn shared_choices(device: &Device, settings: &Settings) -> Fields {
    fn shown(choice: Option<impl Debug>) -> String {
        choice.map_or("unset".to_owned(), |choice| format!("{choice:?}").to_lowercase())
    }

    Fields::new()
        .with("the platform", device.platform())
        .with("NCCL_LSA_TEAM_SIZE (or NCCL_P2P_DISABLE)", shown(settings.lsa_team_size))
        .with("SYMLANE_NET (or NCCL_NET, netName)", shown(settings.net))
        .with("SYMLANE_GIN", shown(settings.gin))
        .with("NCCL_MAX_CTAS (or maxCTAs)", shown(settings.max_ctas))
}

/// The unbroken run of ranks around this one whose memory it can map.
fn reach(mesh: &Mesh, device: &Device, devices: &[DeviceInfo]) -> Result<Range<usize>> {
    let reaches = |peer: usize| {
        let alike = mesh.same_host(peer) && devices[peer].granularity == device.granularity();
        if alike { device.can_access(&devices[peer]) } else { Ok(false) }
    };
    let mut run = mesh.rank()..mesh.rank() + 1;
    while run.start > 0 && reaches(run.start - 1)? {
        run.start -= 1;
    }
    while run.end < mesh.size() && reaches(run.end)? {
        run.end += 1;
    }
    Ok(run)
}
