//! How some of a communicator's ranks get to a new rendezvous, whatever has become of the others.
//!
//! The lowest of them opens a root, and sends each of the rest its id over a link of their own. So nothing passes
//! through a rank that may be dead or stopped, and the communicator may have failed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::deadline::{Deadline, SLICE};
use super::hub::{Hub, Input, State};
use super::link::Link;
use super::overlay::Message;
use super::{Mesh, Reach, RootRendezvous, UniqueId, open_once, wire};
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::settings::Settings;

/// A rank may give up a list of members, and try another, when it hears of a further death. That takes less than this.
const TIME_TO_AGREE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Invitation {
    /// A digest of the sender's list.
    members: [u8; 32],
    /// Sealed with the communicator's secret.
    id: Vec<u8>,
}

/// Some ranks of a communicator, in rising order, this one among them.
struct Party {
    mesh: Arc<Mesh>,
    members: Vec<usize>,
    digest: [u8; 32],
}

/// Withdraws the invitations when the rendezvous is over.
struct Invited(Arc<Party>);

impl Mesh {
    /// The rendezvous of `members`, which are in rising order and hold this rank. `failure` is the new communicator's.
    pub(crate) fn rendezvous_of(
        self: &Arc<Self>,
        members: Vec<usize>,
        settings: &Settings,
        failure: &Failure,
    ) -> Result<RootRendezvous> {
        let digest = self.secret().sign(&[b"members", &wire::encode(&members)]);
        let party = Arc::new(Party { mesh: self.clone(), members, digest });
        let mut interrupt = || failure.check().and_then(|()| party.check(settings));
        let deadline = &mut Deadline::new(settings.timeout, &mut interrupt);
        let place = party.members.partition_point(|member| *member < self.rank());
        let rendezvous = |id| RootRendezvous::new(id, place, party.members.len(), settings);
        let (id, invited) = if place == 0 {
            let is_local = party.members.iter().all(|member| self.same_host(*member));
            let id = open_once(if is_local { Reach::ThisHost } else { Reach::Network }, settings)?;
            let invited = Invited(party.clone());
            party.invite(&id, deadline).inspect_err(|error| _ = rendezvous(id.clone()).give_up(error))?;
            (id, Some(invited))
        } else {
            (party.await_invitation(deadline)?, None)
        };
        let (watched, settings) = (party.clone(), settings.clone());
        Ok(rendezvous(id).watching(move || {
            let _held = &invited;
            watched.check(&settings)
        }))
    }
}

impl Party {
    fn invite(&self, id: &UniqueId, deadline: &mut Deadline<'_>) -> Result<()> {
        let Mesh { hub, service, .. } = &*self.mesh;
        let invitation = Invitation { members: self.digest, id: self.mesh.secret().seal(&id.to_string())? };
        for &peer in &self.members[1..] {
            if hub.shape.has_relays() && !self.mesh.same_process(peer) && self.link_to(peer).is_none() {
                // If it no longer listens, the rendezvous hears why.
                service.shared.call(peer, deadline)?.into_iter().for_each(|link| hub.add_socket(peer, link));
            }
            self.send(peer, Some(invitation.clone()))?;
        }
        Ok(())
    }

    /// The newest, since an older one may have been reset.
    fn link_to(&self, peer: usize) -> Option<Arc<Link>> {
        self.mesh.hub.state().sockets().filter(|(other, _)| *other == peer).last().map(|(_, link)| link.clone())
    }

    fn send(&self, peer: usize, invitation: Option<Invitation>) -> Result<()> {
        if self.mesh.same_process(peer) {
            let theirs = Hub::find(&self.mesh.peer(peer).listener.name);
            theirs.inspect(|hub| hub.deliver(Input::Invitation(self.mesh.rank(), invitation)));
        } else if let Some(link) = self.link_to(peer) {
            self.mesh.hub.write(&link, wire::frame(&Message::Invitation(invitation), false)?, Vec::new())?;
        }
        Ok(())
    }

    fn await_invitation(&self, deadline: &mut Deadline<'_>) -> Result<UniqueId> {
        let host = self.members[0];
        let take = |state: &mut State| {
            let is_ours = state.invitations.get(&host).is_some_and(|(invitation, _)| invitation.members == self.digest);
            is_ours.then(|| state.invitations.remove(&host)).flatten()
        };
        loop {
            deadline.check(format_args!("rank {host} to open the new rendezvous"))?;
            if let Some((invitation, _)) = self.mesh.hub.wait_for(Some(SLICE), take) {
                return self.open(&invitation);
            }
        }
    }

    fn open(&self, invitation: &Invitation) -> Result<UniqueId> {
        let id: Option<String> = self.mesh.secret().open(&invitation.id);
        id.ok_or_else(|| Error::remote("an invitation to a new rendezvous is damaged"))?.parse()
    }

    /// Fails if a member will never come.
    fn check(&self, settings: &Settings) -> Result<()> {
        let (hub, is_member) = (&self.mesh.hub, |rank: &usize| self.members.binary_search(rank).is_ok());
        let mut state = hub.state();
        if let Some((&rank, (how, _))) = state.left.iter().find(|(rank, _)| is_member(rank)) {
            return Err(Error::remote(format!("{} {how}, and is not among the ranks to exclude", hub.describe(rank))));
        }
        let needs_link = |rank: &&usize| !hub.shape.has_relays() && [**rank, hub.shape.rank].contains(&self.members[0]);
        if let Some(&rank) = self.members.iter().filter(needs_link).find(|rank| state.node.has_given_up_on(**rank)) {
            let peer = hub.describe(rank);
            return Err(Error::remote(format!(
                "the link to {peer} is lost; exclude it, or start from a new unique id"
            )));
        }
        let differs = |(rank, (invitation, since)): (&usize, &(Invitation, Instant))| {
            (is_member(rank) && invitation.members != self.digest && since.elapsed() >= TIME_TO_AGREE).then_some(*rank)
        };
        let Some(rank) = state.invitations.iter().find_map(differs) else { return Ok(()) };
        let (theirs, _) = state.invitations.remove(&rank).expect("it was just found");
        drop(state);
        let error =
            Error::invalid_usage(format!("ranks {rank} and {} disagree on the ranks to exclude", self.mesh.rank()));
        RootRendezvous::new(self.open(&theirs)?, self.mesh.rank(), self.mesh.size(), settings).give_up(&error);
        Err(error)
    }
}

impl Drop for Invited {
    fn drop(&mut self) {
        self.0.members[1..].iter().for_each(|&peer| drop(self.0.send(peer, None)));
    }
}
