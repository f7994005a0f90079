//! Where messages arrive. With a shared receive queue the NIC fills the transport's buffers. Without one, as on
//! Pensando's NICs, each pair gets a few buffers of its own, from which messages are copied to the transport's: those
//! are pinned for the GPU, which cannot be done while a kernel runs.

use std::collections::{BTreeMap, VecDeque};
use std::ptr::null_mut;
use std::sync::Arc;

use symlane_sys::verbs as sys;

use super::OFFERED;
use super::adapter::{Adapter, Registration, checked, made};
use crate::base::error::{Error, Result};
use crate::net::rdma::nic::{Access, Local, NicEvent};
use crate::net::rdma::{BATCH_BYTES, RECEIVE_BUFFERS};
use crate::net::staging::{ENVELOPE_BYTES, Pool};

/// As many as a peer has batches under way.
pub(super) const OWN_BUFFERS: usize = 4;
const MESSAGE_BYTES: usize = ENVELOPE_BYTES + BATCH_BYTES;

/// Marks the id of a receive, whose other bits count buffers.
const RECEIVE: u64 = 1 << 63;

struct OwnBuffers {
    pair: *mut sys::ibv_qp,
    registration: Registration,
    memory: Pool,
}

pub(super) struct Inbox {
    adapter: Arc<Adapter>,
    shared: *mut sys::ibv_srq,
    has_own_buffers: bool,
    /// By peer.
    own: BTreeMap<usize, OwnBuffers>,
    /// The own buffers that hold a message, and its length.
    arrived: VecDeque<(usize, usize)>,
    /// The slot and address of the transport's buffers that wait for one.
    empty: Vec<(usize, usize)>,
}

impl Inbox {
    pub(super) fn new(adapter: &Arc<Adapter>, takes_messages: bool) -> Result<Self> {
        let (has_own_buffers, mut shared) = (takes_messages && adapter.context.attributes().max_srq == 0, null_mut());
        if takes_messages && !has_own_buffers {
            let attr = sys::ibv_srq_attr { max_wr: RECEIVE_BUFFERS as u32, max_sge: 1, srq_limit: 0 };
            let mut wanted = sys::ibv_srq_init_attr { attr, ..Default::default() };
            // SAFETY: the domain is alive.
            let queue = unsafe { adapter.functions().ibv_create_srq(adapter.domain(), &mut wanted) };
            shared = made(queue, "ibv_create_srq")?.as_ptr();
        }
        let (adapter, own) = (adapter.clone(), BTreeMap::new());
        Ok(Self { adapter, shared, has_own_buffers, own, arrived: VecDeque::new(), empty: Vec::new() })
    }

    /// The shared queue for a new pair, or else the depth of its own.
    pub(super) fn for_pair(&self) -> (*mut sys::ibv_srq, u32) {
        (self.shared, if self.shared.is_null() { OWN_BUFFERS as u32 } else { 0 })
    }

    /// # Safety
    /// The pair must be ready to receive, and be destroyed right before [`close`](Self::close).
    pub(super) unsafe fn open(&mut self, peer: usize, pair: *mut sys::ibv_qp) -> Result<()> {
        if !self.has_own_buffers {
            return Ok(());
        }
        let memory = Pool::new(None, 1, OWN_BUFFERS * MESSAGE_BYTES)?;
        let (address, len) = memory.extent();
        // SAFETY: the registration is dropped before the memory.
        let registration = unsafe { self.adapter.register(address, len as u64, None, Access::ThisRank) }?;
        self.own.insert(peer, OwnBuffers { pair, registration, memory });
        (0..OWN_BUFFERS).try_for_each(|index| self.post_own(peer * OWN_BUFFERS + index))
    }

    pub(super) fn close(&mut self) {
        self.own.clear();
        self.arrived.clear();
    }

    /// # Safety
    /// The buffer must stay registered and unused until it is back.
    pub(super) unsafe fn offer(&mut self, slot: usize, buffer: Local, len: usize) -> Result<()> {
        if self.shared.is_null() {
            assert!(len >= MESSAGE_BYTES || !self.has_own_buffers);
            self.empty.push((slot, buffer.address));
            return Ok(());
        }
        let mut data = sys::ibv_sge { addr: buffer.address as u64, length: len as u32, lkey: buffer.key as u32 };
        // SAFETY: the caller's promise, and the context is open.
        let code = unsafe {
            let post = (*self.adapter.context.raw()).ops.post_srq_recv.expect(OFFERED);
            post(self.shared, &mut request(slot, &mut data), &mut null_mut())
        };
        checked(code, "ibv_post_srq_recv")
    }

    fn own_address(&self, buffer: usize) -> usize {
        self.own[&(buffer / OWN_BUFFERS)].memory.extent().0 + buffer % OWN_BUFFERS * MESSAGE_BYTES
    }

    fn post_own(&self, buffer: usize) -> Result<()> {
        let OwnBuffers { pair, registration, .. } = &self.own[&(buffer / OWN_BUFFERS)];
        let (addr, lkey) = (self.own_address(buffer) as u64, registration.keys().0);
        let mut data = sys::ibv_sge { addr, length: MESSAGE_BYTES as u32, lkey };
        // SAFETY: the pair is alive, and the buffer stays registered until the pair is gone.
        let code = unsafe {
            let post = (*self.adapter.context.raw()).ops.post_recv.expect(OFFERED);
            post(*pair, &mut request(buffer, &mut data), &mut null_mut())
        };
        checked(code, "ibv_post_recv")
    }

    /// Takes the completion if it is that of a receive, and returns whether it was.
    pub(super) fn claim(&mut self, completion: &sys::ibv_wc, events: &mut Vec<NicEvent>) -> bool {
        let buffer = (completion.wr_id & !RECEIVE) as usize;
        let len = if completion.status == sys::IBV_WC_SUCCESS { completion.byte_len as usize } else { 0 };
        if completion.wr_id & RECEIVE == 0 {
            return false;
        }
        // A receive fails only with its pair, which then needs its own buffers no more.
        if !self.shared.is_null() {
            events.push(NicEvent::Received { slot: buffer, len });
        } else if len > 0 && self.own.contains_key(&(buffer / OWN_BUFFERS)) {
            self.arrived.push_back((buffer, len));
        }
        true
    }

    /// Moves messages from the pairs' own buffers to the transport's.
    pub(super) fn deliver(&mut self, events: &mut Vec<NicEvent>) {
        while let Some(&(buffer, len)) = self.arrived.front()
            && let Some((slot, address)) = self.empty.pop()
        {
            // SAFETY: the NIC has finished with the message, and `offer` was promised a buffer that is as long.
            unsafe { (address as *mut u8).copy_from_nonoverlapping(self.own_address(buffer) as *const u8, len) };
            self.arrived.pop_front();
            events.push(NicEvent::Received { slot, len });
            if let Err(why) = self.post_own(buffer) {
                let peer = buffer / OWN_BUFFERS;
                let why = Error::remote(format!("cannot receive from rank {peer}: {why}"));
                events.push(NicEvent::Failed { peer, why });
            }
        }
    }
}

fn request(buffer: usize, data: &mut sys::ibv_sge) -> sys::ibv_recv_wr {
    sys::ibv_recv_wr { wr_id: RECEIVE | buffer as u64, next: null_mut(), sg_list: data, num_sge: 1 }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        if !self.shared.is_null() {
            // SAFETY: it is ours, and the pairs that used it are gone.
            unsafe { self.adapter.functions().ibv_destroy_srq(self.shared) };
        }
    }
}
