//! Three ways in which ranks swap peer info before they have links of their own.

use std::any::Any;
use std::time::Duration;

use super::deadline::Deadline;
use super::dialer::{Dialer, wrong_secret};
use super::encryption::process_key;
use super::id::UniqueId;
use super::link::{Link, Received};
use super::mesh::Mesh;
use super::peer_info::process_id;
use super::root::{FromRoot, Join, ToRoot};
use super::secret::Secret;
use super::wire;
use crate::base::error::{Context, Error, Result};
use crate::base::failure::Failure;
use crate::base::settings::Settings;

const MAKER: &str = "the process that made the unique id";

pub(crate) trait RendezvousPoint {
    /// The caller's rank, and the number of ranks.
    fn rank_and_size(&self) -> (usize, usize);

    /// Whether ranks may be on other hosts.
    fn may_span_hosts(&self) -> bool;

    /// Gives this rank's peer info, or why it has none. Returns every rank's, and a secret that only they hold.
    fn swap(&mut self, info: Result<Vec<u8>>, failure: &Failure) -> Result<(Vec<Vec<u8>>, Secret)>;

    /// Fails if another rank is known to have failed since the swap. Never blocks.
    fn check(&mut self) -> Result<()>;

    /// Tells the others, where there is a way, how linking went.
    fn finish(&mut self, outcome: Result<(), &Error>);
}

type Watch = Box<dyn Fn() -> Result<()> + Send>;

/// Meets at the root that a unique id names.
pub(crate) struct RootRendezvous {
    id: UniqueId,
    rank: usize,
    size: usize,
    timeout: Option<Duration>,
    filter: Option<String>,
    link: Option<Link>,
    hosted_by: Option<usize>,
    held: Option<Box<dyn Any + Send>>,
    watch: Option<Watch>,
}

impl RootRendezvous {
    pub(crate) fn new(mut id: UniqueId, rank: usize, size: usize, settings: &Settings) -> Self {
        let (timeout, filter) = (settings.timeout, settings.socket_ifname.clone());
        id.secret = id.secret.with_key(process_key());
        Self { id, rank, size, timeout, filter, link: None, hosted_by: None, held: None, watch: None }
    }

    /// Asks `watch` now and then whether waiting for the other ranks still makes sense.
    pub(super) fn watching(self, watch: impl Fn() -> Result<()> + Send + 'static) -> Self {
        Self { watch: Some(Box::new(watch)), ..self }
    }

    /// Keeps `held` until every rank has come, and no longer.
    pub(crate) fn holding(self, held: Box<dyn Any + Send>) -> Self {
        Self { held: Some(held), ..self }
    }

    /// Fails the rendezvous for all its ranks, and tells whether the root was there to hear it.
    pub(crate) fn give_up(&mut self, error: &Error) -> bool {
        // Telling the others spares them the wait, but is not worth a long one here.
        self.join(Err(error.clone()), &mut Deadline::new(Some(Settings::GIVING_UP), &mut || Ok(()))).is_ok()
    }

    /// Connects to the root ahead of the swap. False if it has closed, as far as that shows.
    pub(crate) fn reach_root(&mut self, deadline: &mut Deadline<'_>) -> Result<bool> {
        // Another root may have taken its port since.
        self.dial_root(deadline).or_else(|error| if error == wrong_secret(MAKER) { Ok(false) } else { Err(error) })
    }

    fn dial_root(&mut self, deadline: &mut Deadline<'_>) -> Result<bool> {
        if self.link.is_none() {
            let mut dialer = Dialer::new(&self.id.secret, self.rank, self.filter.as_deref());
            self.link = dialer.dial(&self.id.root, MAKER, deadline)?;
        }
        Ok(self.link.is_some())
    }

    fn join(&mut self, info: Result<Vec<u8>>, deadline: &mut Deadline<'_>) -> Result<()> {
        self.dial_root(deadline)?;
        let link = self.link.as_ref().ok_or_else(|| {
            Error::remote(
                "the unique id is no longer valid: it has been used (each makes one communicator), its rendezvous \
                 has failed, it lay unused for an hour, or the process that made it has exited",
            )
        })?;
        let join = Join { rank: self.rank, size: self.size, timeout: self.timeout, process: process_id()?, info };
        link.send(wire::frame(&ToRoot::Join(join), false)?, Vec::new())
    }

    fn all_gather(&mut self, info: Result<Vec<u8>>, failure: &Failure) -> Result<Vec<Vec<u8>>> {
        let watch = self.watch.take();
        let mut aborted = || failure.check().and_then(|()| watch.iter().try_for_each(|watch| watch()));
        if let Err(error) = info {
            self.give_up(&error);
            return Err(error);
        }
        self.join(info, &mut Deadline::new(self.timeout, &mut aborted))?;
        // The root knows who is missing, so its deadline should pass before ours.
        let with_slack = |timeout: Duration| timeout + (timeout / 2).clamp(Duration::from_secs(1), Settings::GIVING_UP);
        let mut deadline = Deadline::new(self.timeout.map(with_slack), &mut aborted);
        loop {
            if let Some(infos) = self.receive()? {
                return Ok(infos);
            }
            let mut fds: Vec<_> = self.link.iter().map(Link::poll_fd).collect();
            deadline.slice(&mut fds, format_args!("{} to answer", self.host()))?;
        }
    }

    /// After a failure, ranks that have yet to fetch the id need it, and this process, to hear the cause. The root
    /// closes its listener once all have.
    fn outlast_root(&self, failure: &Failure) {
        let mut aborted = || failure.check();
        let mut deadline = Deadline::new(Some(Settings::GIVING_UP), &mut aborted);
        let mut dialer = Dialer::new(&self.id.secret, self.rank, self.filter.as_deref());
        while matches!(dialer.dial(&self.id.root, "the root", &mut deadline), Ok(Some(_))) {
            if deadline.pause("late ranks").is_err() {
                break;
            }
        }
    }

    /// Every rank's peer info, if it has come.
    fn receive(&mut self) -> Result<Option<Vec<Vec<u8>>>> {
        let Some(link) = &self.link else { return Ok(None) };
        loop {
            link.flush()?;
            match link.receive()? {
                Received::Nothing => return Ok(None),
                Received::Message(FromRoot::HostedBy(rank), _) => self.hosted_by = Some(rank),
                Received::Message(FromRoot::PeerInfos(infos), _) => return Ok(Some(infos)),
                Received::Message(FromRoot::Failed(error), _) => return Err(error),
                Received::Closed => return Err(Error::remote(format!("{} exited or was killed", self.host()))),
            }
        }
    }

    fn host(&self) -> String {
        match self.hosted_by {
            Some(rank) => format!("rank {rank}, which made the unique id,"),
            None => MAKER.to_owned(),
        }
    }
}

impl RendezvousPoint for RootRendezvous {
    fn rank_and_size(&self) -> (usize, usize) {
        (self.rank, self.size)
    }

    fn may_span_hosts(&self) -> bool {
        !self.id.root.network.is_empty()
    }

    fn swap(&mut self, info: Result<Vec<u8>>, failure: &Failure) -> Result<(Vec<Vec<u8>>, Secret)> {
        let held = self.held.take();
        let infos = self.all_gather(info, failure);
        if infos.is_err() && held.is_some() {
            self.outlast_root(failure);
        }
        Ok((infos?, self.id.secret.clone()))
    }

    fn check(&mut self) -> Result<()> {
        self.receive().map(drop)
    }

    fn finish(&mut self, outcome: Result<(), &Error>) {
        let message = outcome.map_or_else(|error| ToRoot::GiveUp(error.clone()), |()| ToRoot::Linked);
        if let (Some(link), Ok(frame)) = (self.link.take(), wire::frame(&message, false)) {
            let _ = link.send(frame, Vec::new());
        }
    }
}

/// Takes this rank's bytes, and fills the second argument with every rank's.
pub(crate) type AllGather<'a> = dyn FnMut(&[u8], &mut [u8]) -> Result<()> + 'a;

/// Meets through one call of the caller's all-gather. That carries the secret too, so it must be private to the job.
pub(crate) struct CallerRendezvous<'a> {
    pub rank: usize,
    pub size: usize,
    pub all_gather: &'a mut AllGather<'a>,
}

impl CallerRendezvous<'_> {
    /// What each rank contributes. Peer info with the longest name and the most addresses takes under 400.
    const BYTES: usize = 1024;
}

impl RendezvousPoint for CallerRendezvous<'_> {
    fn rank_and_size(&self) -> (usize, usize) {
        (self.rank, self.size)
    }

    fn may_span_hosts(&self) -> bool {
        true
    }

    fn swap(&mut self, info: Result<Vec<u8>>, _: &Failure) -> Result<(Vec<Vec<u8>>, Secret)> {
        let offer = info.and_then(|info| Ok((info, Secret::random()?)));
        let mut mine = wire::encode(&offer);
        if mine.len() > Self::BYTES {
            mine = wire::encode(&Err::<(), _>(Error::system("it could not start; see its own error")));
        }
        mine.resize(Self::BYTES, 0);
        // No offer starts with this byte, so a part that the caller leaves unfilled shows.
        let mut all = vec![0xff; Self::BYTES * self.size];
        (self.all_gather)(&mine, &mut all).context("the caller's all-gather failed")?;
        offer?;
        let mut offers = Vec::new();
        for (rank, part) in all.chunks(Self::BYTES).enumerate() {
            let offer: Result<(Vec<u8>, Secret)> = wire::decode(part).map_err(|_| {
                Error::invalid_usage(format!("the caller's all-gather did not deliver the bytes of rank {rank}"))
            })?;
            offers.push(offer.map_err(|error| error.on_rank(rank))?);
        }
        let secret = offers[0].1.clone();
        Ok((offers.into_iter().map(|(info, _)| info).collect(), secret))
    }

    fn check(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, _: Result<(), &Error>) {}
}

/// Meets through a round of the parent communicator, inside a [`Mesh::collective`] that carries any failure.
pub(crate) struct SplitRendezvous<'a> {
    pub parent: &'a Mesh,
    /// The parent's ranks that form the child, in the child's order. The caller is one of them.
    pub members: Vec<usize>,
}

impl SplitRendezvous<'_> {
    const STEP: &'static str = "the rendezvous of a split";

    /// Takes the part of a rank that joins no child.
    pub(crate) fn stand_by(parent: &Mesh) -> Result<()> {
        parent.all_gather(Self::STEP, &Vec::<u8>::new()).map(drop)
    }
}

impl RendezvousPoint for SplitRendezvous<'_> {
    fn rank_and_size(&self) -> (usize, usize) {
        (self.members.iter().take_while(|member| **member != self.parent.rank()).count(), self.members.len())
    }

    fn may_span_hosts(&self) -> bool {
        !self.members.iter().all(|member| self.parent.same_host(*member))
    }

    fn swap(&mut self, info: Result<Vec<u8>>, _: &Failure) -> Result<(Vec<Vec<u8>>, Secret)> {
        let mut infos = self.parent.all_gather(Self::STEP, &info?)?;
        let infos = self.members.iter().map(|member| std::mem::take(&mut infos[*member])).collect();
        Ok((infos, self.parent.secret().clone()))
    }

    fn check(&mut self) -> Result<()> {
        self.parent.check_next_round()
    }

    fn finish(&mut self, _: Result<(), &Error>) {}
}
