//! The queues of the verbs transport.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use symlane_sys::verbs as sys;

use super::OFFERED;
use super::adapter::{Adapter, Registration, checked, made};
use super::completions::Completions;
use super::inbox::{Inbox, OWN_BUFFERS};
use crate::base::error::{Error, Result};
use crate::net::Gpu;
use crate::net::library::text;
use crate::net::nearness::Locality;
use crate::net::rdma::nic::{Abilities, Access, Action, Alarm, Local, Nic, NicEvent, Registered, Remote, Work};
use crate::net::rdma::{BATCH_BYTES, PIECE_BYTES};
use crate::net::sparse::Sparse;

const DEPTH: usize = 256;

/// What we ask for. Some devices allow less, or none.
const INLINE_BYTES: [u32; 3] = [128, 32, 0];

/// The last request of a chain asks for a completion, and so does one in this many, which frees the queue in steps.
/// So does each large one, to show that data is moving.
const COMPLETION_SPACING: u64 = 64;

/// The device's own events are looked at once in this many polls.
const DEVICE_EVENT_POLLS: u32 = 4096;

struct Pair {
    raw: *mut sys::ibv_qp,
    /// The number of its latest request.
    latest: u64,
    is_abandoned: bool,
}

/// The fields are dropped in this order, after the pairs.
pub(super) struct Queues {
    inbox: Inbox,
    completions: Completions,
    adapter: Arc<Adapter>,
    ops: sys::ibv_context_ops,
    pairs: Sparse<Option<Pair>>,
    abilities: Abilities,
    inline_bytes: u32,
    requests: Vec<(sys::ibv_send_wr, sys::ibv_sge)>,
    found: Vec<sys::ibv_wc>,
    polls: u32,
}

// SAFETY: no verbs object is tied to a thread.
unsafe impl Send for Queues {}

impl Queues {
    pub(super) fn new(adapter: Arc<Adapter>, ranks: usize, takes_messages: bool) -> Result<Self> {
        let (functions, depth) = (adapter.functions(), DEPTH.min(adapter.context.attributes().max_qp_wr as usize));
        let longest = u64::from(adapter.port.attributes.max_msg_sz).min(PIECE_BYTES);
        let mut queues = Self {
            inbox: Inbox::new(&adapter, takes_messages)?,
            // A failed pair completes every request, so the completion queue must hold them all.
            completions: Completions::new(&adapter, depth + OWN_BUFFERS)?,
            // SAFETY: the context is open.
            ops: unsafe { (*adapter.context.raw()).ops },
            pairs: Sparse::new(ranks),
            abilities: Abilities {
                in_order: true,
                batch_bytes: BATCH_BYTES,
                one_sided: true,
                values: false,
                reads: true,
                signals: false,
                framed_from_host: 0,
                framed_from_gpu: 0,
                longest,
                depth,
            },
            inline_bytes: 0,
            requests: Vec::new(),
            found: Vec::new(),
            polls: 0,
            adapter,
        };
        let completions = queues.completions.reserve()?;
        // Only making a pair shows how much inline data the device takes.
        let mut probe = Err(Error::internal("no size was tried"));
        for bytes in INLINE_BYTES {
            queues.inline_bytes = bytes;
            probe = queues.make_pair(completions);
            if probe.is_ok() {
                break;
            }
        }
        // SAFETY: the pair was just made.
        unsafe { functions.ibv_destroy_qp(probe?) };
        queues.abilities.values = queues.inline_bytes >= 8;
        // A responder carries out a pair's writes and atomics in the order in which they arrive.
        queues.abilities.signals = queues.abilities.values && queues.adapter.has_atomics();
        Ok(queues)
    }

    fn make_pair(&self, completions: *mut sys::ibv_cq) -> Result<*mut sys::ibv_qp> {
        let (max_send_wr, max_inline_data) = (self.abilities.depth as u32, self.inline_bytes);
        let (srq, max_recv_wr) = self.inbox.for_pair();
        let mut attributes = sys::ibv_qp_init_attr {
            send_cq: completions,
            recv_cq: completions,
            srq,
            cap: sys::ibv_qp_cap { max_send_wr, max_recv_wr, max_send_sge: 1, max_recv_sge: 1, max_inline_data },
            qp_type: sys::IBV_QPT_RC,
            ..sys::ibv_qp_init_attr::default()
        };
        // SAFETY: the domain and the queues are alive.
        let pair = unsafe { self.adapter.functions().ibv_create_qp(self.adapter.domain(), &mut attributes) };
        Ok(made(pair, "ibv_create_qp")?.as_ptr())
    }

    /// A request's id holds its peer above the low bits of its number.
    fn request(&self, peer: usize, work: &Work, is_last: bool) -> (sys::ibv_send_wr, sys::ibv_sge) {
        let mut request = sys::ibv_send_wr {
            wr_id: (peer as u64) << 32 | u64::from(work.number as u32),
            num_sge: 1,
            ..sys::ibv_send_wr::default()
        };
        let mut data =
            sys::ibv_sge { addr: work.local.address as u64, length: work.len as u32, lkey: work.local.key as u32 };
        if let Action::Write(remote) | Action::WriteValue(remote, _) | Action::Read(remote) = &work.action {
            (request.wr.rdma.remote_addr, request.wr.rdma.rkey) = (remote.address, remote.key as u32);
        }
        let mut aim_atomic = |word: &Remote, compare_add, swap| {
            (request.wr.atomic.remote_addr, request.wr.atomic.rkey) = (word.address, word.key as u32);
            (request.wr.atomic.compare_add, request.wr.atomic.swap) = (compare_add, swap);
        };
        // The CPU copies inline data, so it must be able to read it.
        let fits_inline = work.local.is_host && work.len <= self.inline_bytes as usize;
        let is_inline;
        (request.opcode, is_inline) = match &work.action {
            Action::Send => (sys::IBV_WR_SEND, fits_inline),
            Action::Write(_) => (sys::IBV_WR_RDMA_WRITE, fits_inline),
            Action::WriteValue(_, bytes) => {
                data.addr = bytes.as_ptr() as u64;
                (sys::IBV_WR_RDMA_WRITE, true)
            }
            Action::Read(_) => (sys::IBV_WR_RDMA_READ, false),
            Action::Add(word, value) | Action::FetchAdd(word, value) => {
                aim_atomic(word, *value, 0);
                (sys::IBV_WR_ATOMIC_FETCH_AND_ADD, false)
            }
            Action::CompareAndSwap { word, expected, value } => {
                aim_atomic(word, *expected, *value);
                (sys::IBV_WR_ATOMIC_CMP_AND_SWP, false)
            }
        };
        let is_signalled = is_last || work.len > BATCH_BYTES || work.number.is_multiple_of(COMPLETION_SPACING);
        request.send_flags =
            (u32::from(is_inline) * sys::IBV_SEND_INLINE) | (u32::from(is_signalled) * sys::IBV_SEND_SIGNALED);
        (request, data)
    }

    fn event(&self, completion: &sys::ibv_wc) -> Option<NicEvent> {
        let (peer, low_bits, succeeded) =
            (completion.wr_id >> 32, completion.wr_id as u32, completion.status == sys::IBV_WC_SUCCESS);
        let peer = peer as usize;
        let latest = self.pairs.get(peer)?.as_ref().filter(|pair| !pair.is_abandoned)?.latest;
        if succeeded {
            return Some(NicEvent::Done { peer, number: latest - u64::from((latest as u32).wrapping_sub(low_bits)) });
        }
        let meaning = match completion.status {
            sys::IBV_WC_RETRY_EXC_ERR => {
                "; it has died, or no path leads there (see NCCL_IB_HCA and NCCL_IB_GID_INDEX)"
            }
            sys::IBV_WC_REM_ACCESS_ERR => "; it may have deregistered the window",
            sys::IBV_WC_LOC_PROT_ERR | sys::IBV_WC_REM_OP_ERR => {
                "; if a NIC cannot reach GPU memory, NCCL_NET_GDR_LEVEL=0 stages through the host"
            }
            _ => "",
        };
        // SAFETY: the function returns a constant string.
        let status = unsafe { text(self.adapter.functions().ibv_wc_status_str(completion.status)) };
        let (port, code) = (&self.adapter.port, completion.vendor_err);
        let why = format!("a transfer with rank {peer} failed on {port}: {status} (vendor code {code:#x}){meaning}");
        Some(NicEvent::Failed { peer, why: Error::remote(why) })
    }

    /// Some failures bring no completion, only an event of the device.
    fn check_device(&self) -> Result<()> {
        let (functions, mut event) = (self.adapter.functions(), sys::ibv_async_event::default());
        // SAFETY: the context is open and does not block, and each event is acknowledged once.
        unsafe {
            while functions.ibv_get_async_event(self.adapter.context.raw(), &mut event) == 0 {
                let (kind, name) = (event.event_type, text(functions.ibv_event_type_str(event.event_type)));
                functions.ibv_ack_async_event(&mut event);
                if matches!(kind, sys::IBV_EVENT_CQ_ERR | sys::IBV_EVENT_DEVICE_FATAL | sys::IBV_EVENT_SRQ_ERR) {
                    return Err(Error::system(format!("{} has failed: {name}", self.adapter.port)));
                }
                log!(DEBUG, "{}: {name}", self.adapter.port);
            }
        }
        Ok(())
    }
}

impl Nic for Queues {
    type Guard = Registration;

    fn kind(&self) -> String {
        "verbs".into()
    }

    fn describe(&self) -> String {
        format!("verbs on {}", self.adapter)
    }

    fn abilities(&self) -> Abilities {
        self.abilities
    }

    fn locality(&self) -> Locality {
        self.adapter.port.locality.clone()
    }

    unsafe fn register(
        &mut self,
        address: usize,
        len: u64,
        gpu: Option<&dyn Gpu>,
        access: Access,
    ) -> Result<Registered<Registration>> {
        // SAFETY: the caller's promise.
        let guard = unsafe { self.adapter.register(address, len, gpu, access) }?;
        let (ours, theirs) = guard.keys();
        let local = Local { address, key: ours as usize, is_host: gpu.is_none() };
        Ok(Registered { local, remote: Remote { address: address as u64, key: theirs.into() }, _guard: guard })
    }

    fn open(&mut self, peer: usize) -> Result<Vec<u8>> {
        let completions = self.completions.reserve()?;
        let raw = self.make_pair(completions)?;
        self.pairs[peer] = Some(Pair { raw, latest: 0, is_abandoned: false });
        // SAFETY: the pair was just made.
        Ok(postcard::to_stdvec(&self.adapter.end(unsafe { (*raw).qp_num })).expect("an end is plain data"))
    }

    fn join(&mut self, peer: usize, theirs: &[u8]) -> Result<()> {
        let theirs =
            postcard::from_bytes(theirs).map_err(|_| Error::remote("its queue pair's address is malformed"))?;
        let pair = self.pairs[peer].as_ref().expect("our end is opened first");
        // SAFETY: the pair lives until `close`. The peer sends only once it has heard that we have joined.
        unsafe { self.adapter.join(pair.raw, &theirs).and_then(|()| self.inbox.open(peer, pair.raw)) }
    }

    fn abandon(&mut self, peer: usize) -> bool {
        // Destroying the pair would also drop the completions that return shared receive buffers.
        self.pairs[peer].as_mut().is_none_or(|pair| {
            pair.is_abandoned = true;
            let mut attributes = sys::ibv_qp_attr { qp_state: sys::IBV_QPS_ERR, ..Default::default() };
            // SAFETY: the pair lives until `close`.
            unsafe {
                self.adapter.functions().ibv_modify_qp(pair.raw, &mut attributes, sys::IBV_QP_STATE as c_int) == 0
            }
        })
    }

    fn close(&mut self) {
        for pair in (0..self.pairs.len()).filter_map(|peer| self.pairs.used_mut(peer)?.take()) {
            // SAFETY: this was its only owner.
            unsafe { self.adapter.functions().ibv_destroy_qp(pair.raw) };
        }
        self.inbox.close();
    }

    unsafe fn post(&mut self, peer: usize, work: &[Work]) -> Result<usize> {
        let mut requests = std::mem::take(&mut self.requests);
        requests.clear();
        requests.extend(work.iter().enumerate().map(|(index, one)| self.request(peer, one, index + 1 == work.len())));
        let mut first = null_mut();
        for (request, data) in requests.iter_mut().rev() {
            (request.next, request.sg_list) = (first, data);
            first = request;
        }
        let pair = self.pairs[peer].as_mut().expect("work starts only on a joined connection");
        pair.latest = work.last().map_or(pair.latest, |last| last.number);
        // SAFETY: the chain and its inline data are read during the call; the rest is the caller's promise.
        let code = unsafe { self.ops.post_send.expect(OFFERED)(pair.raw, first, &mut null_mut()) };
        self.requests = requests;
        checked(code, "ibv_post_send").map(|()| work.len())
    }

    unsafe fn receive(&mut self, slot: usize, buffer: Local, len: usize) -> Result<bool> {
        // SAFETY: the caller's promise.
        unsafe { self.inbox.offer(slot, buffer, len) }.map(|()| true)
    }

    fn poll(&mut self, events: &mut Vec<NicEvent>) -> Result<()> {
        self.found.clear();
        self.completions.poll(&mut self.found)?;
        for completion in &self.found {
            if !self.inbox.claim(completion, events) {
                events.extend(self.event(completion));
            }
        }
        self.inbox.deliver(events);
        self.polls = (self.polls + 1) % DEVICE_EVENT_POLLS;
        if self.polls == 0 { self.check_device() } else { Ok(()) }
    }

    fn arm(&mut self) -> bool {
        self.completions.arm()
    }

    fn alarm(&self) -> Alarm<'_> {
        Alarm { descriptor: Some(self.completions.descriptor()), limit: Duration::MAX }
    }
}

impl Drop for Queues {
    fn drop(&mut self) {
        self.close();
    }
}
