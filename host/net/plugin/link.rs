//! All that a rank keeps for one peer that it uses: a control and a data connection in each direction.

use std::sync::Arc;

use symlane_device_api::net_plugin::HANDLE_BYTES;

use super::comm::{Dial, Duplex};
use super::control::Control;
use super::incoming::{Incoming, Slot};
use super::memory::Ranges;
use super::outgoing::Outgoing;
use super::session::Session;
use crate::base::error::Result;
use crate::net::rdma::nic::{NicEvent, Work};

/// What all links share.
#[derive(Default)]
pub(super) struct Shared {
    pub ranges: Ranges,
    pub slots: Vec<Slot>,
}

#[derive(Default)]
pub(super) struct Link {
    dials: Option<[Dial; 2]>,
    control: Option<Control>,
    /// Gone once the link has stopped.
    data: Option<Duplex>,
    outgoing: Outgoing,
    incoming: Incoming,
}

impl Link {
    /// Also returns what the peer needs to join it.
    pub(super) fn open(session: &Arc<Session>) -> Result<(Self, Vec<u8>)> {
        let ((control, first), (data, second)) = (Dial::listen(session)?, Dial::listen(session)?);
        Ok((Self { dials: Some([control, data]), ..Self::default() }, [first, second].concat()))
    }

    pub(super) fn join(&mut self, theirs: &[u8]) -> Result<()> {
        let (first, second) = theirs.split_at(HANDLE_BYTES.min(theirs.len()));
        self.dials.iter_mut().flatten().zip([first, second]).try_for_each(|(dial, handle)| dial.call(handle))
    }

    pub(super) fn post(&mut self, work: &[Work]) {
        self.outgoing.unannounced.extend(work);
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.dials.is_none() && self.data.is_none()
    }

    /// Whether the peer has been told of all its work that has landed.
    pub(super) fn is_idle(&self) -> bool {
        self.data.is_none() || self.control.as_ref().is_none_or(|control| control.has_told(self.incoming.finished))
    }

    /// Returns whether anything moved. After an error the link must be [stopped](Self::stop).
    pub(super) fn poll(&mut self, peer: usize, shared: &mut Shared, events: &mut Vec<NicEvent>) -> Result<bool> {
        if let Some([control, data]) = &mut self.dials
            && control.poll()? & data.poll()?
            && let Some([control, data]) = self.dials.take()
        {
            self.control = Some(Control::new(control.finish(), shared.ranges.new_key())?);
            self.data = Some(data.finish());
        }
        let Self { control: Some(control), data: Some(data), outgoing, incoming, .. } = self else { return Ok(false) };
        let heard = control.read(|bytes| incoming.hear(bytes, &mut shared.slots, &shared.ranges));
        // What the peer confirmed before it went still counts.
        events.extend(outgoing.done(control.finished)?.map(|number| NicEvent::Done { peer, number }));
        let mut moved = incoming.receive(&mut data.receive, &mut shared.ranges, events)?;
        heard?;
        match control.has_heard_goodbye() {
            true => control.say_goodbye(incoming.finished)?,
            false => control.write(incoming.finished, |body| outgoing.announce(body))?,
        }
        moved |= outgoing.send(&mut data.send, &shared.ranges)?;
        Ok(std::mem::take(&mut control.moved) || moved)
    }

    /// Makes sure that the link touches no memory but its own any more. Control connections that still have requests
    /// stay open, since closing them might harm other links.
    pub(super) fn stop(&mut self, shared: &mut Shared) {
        (self.dials, self.data, self.outgoing) = (None, None, Outgoing::default());
        shared.slots.extend(self.incoming.abandon());
        self.control.take_if(|control| control.has_ended());
    }

    /// Whether the range is being written, so that only stopping can free it.
    pub(super) fn uses(&self, key: usize) -> bool {
        self.incoming.uses(key)
    }

    /// # Safety
    /// No transfer may use the range.
    pub(super) unsafe fn deregister(&mut self, key: usize) {
        for comm in self.data.iter_mut().flat_map(|data| [&mut data.send, &mut data.receive]) {
            // SAFETY: the caller's promise.
            unsafe { comm.deregister(key) };
        }
    }

    /// Whether the peer can be expected to answer a goodbye.
    pub(super) fn is_answered(&self) -> bool {
        self.control.as_ref().is_some_and(|control| self.data.is_some() || control.has_heard_goodbye())
    }

    /// Moves the goodbyes of a stopped link along, and returns whether there is more to do.
    pub(super) fn take_leave(&mut self) -> bool {
        self.control.as_mut().is_some_and(|control| {
            let outcome =
                control.read(|bytes| Ok(bytes.len())).and_then(|()| control.say_goodbye(self.incoming.finished));
            outcome.is_ok() && !control.has_ended()
        })
    }
}
