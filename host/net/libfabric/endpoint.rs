//! One reliable, unconnected endpoint.
//!
//! Providers promise little order and several refuse fences, so every operation asks for a completion that means
//! delivery, and the layer above waits for those wherever order matters. Only [signals](super::atomics) do not wait.

use std::ffi::{c_int, c_void};
use std::os::fd::BorrowedFd;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use symlane_sys::libfabric as sys;

use super::atomics::{self, Words};
use super::gpu::{forbid_copying, largest_copied_put};
use super::library::{Owned, Padded, checked, entry, library, meaning};
use super::provider::Offer;
use super::siblings::Siblings;
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::bootstrap::random;
use crate::net::Config;
use crate::net::nearness::Locality;
use crate::net::rdma::nic::{Abilities, Access, Action, Alarm, Local, Nic, NicEvent, Registered, Remote, Work};
use crate::net::rdma::{BATCH_BYTES, PIECE_BYTES, RECEIVE_BUFFERS};
use crate::net::staging::{ENVELOPE_BYTES, Gpu, Vendor};

/// The most operations under way, to all peers together and to one.
const TOTAL_DEPTH: usize = 1024;
const PEER_DEPTH: usize = 64;

/// A signal in a frame has to wait for a write's delivery, so a put this small is quicker in the same message.
const LARGEST_FRAMED_PUT: u64 = 2048;

// bindgen cannot evaluate these two.
const FI_ADDR_UNSPEC: u64 = u64::MAX;
const FI_KEY_NOTAVAIL: u64 = u64::MAX;

const DELIVERED: u64 = sys::FI_COMPLETION | sys::FI_DELIVERY_COMPLETE;

#[derive(Clone, Copy)]
enum Meaning {
    /// With the address at which an atomic's old value belongs.
    Work {
        peer: usize,
        number: u64,
        result: Option<usize>,
    },
    Receive {
        slot: usize,
    },
}

/// An operation's context, whose start belongs to the provider while the operation runs.
#[repr(C)]
struct Context {
    scratch: sys::fi_context2,
    meaning: Meaning,
    /// An operation cannot be stopped, so its result lands here, and is passed on only if it is still wanted.
    words: Words,
}

// SAFETY: only the provider follows the pointers in it, and it ties nothing to a thread.
unsafe impl Send for Context {}

/// A registration. The endpoint can end it too, since one that is bound to the endpoint must end first.
pub(super) type Guard = Arc<Mutex<Option<Owned<sys::fid_mr>>>>;

/// The objects are closed in the order of the fields.
pub(super) struct Endpoint {
    endpoint: Option<Arc<Owned<sys::fid_ep>>>,
    addresses: Arc<Owned<sys::fid_av>>,
    completions: Arc<Owned<sys::fid_cq>>,
    domain: Arc<Owned<sys::fid_domain>>,
    fabric: Arc<Owned<sys::fid_fabric>>,
    _siblings: Option<Siblings>,
    offer: Offer,
    name: Vec<u8>,
    peers: Vec<u64>,
    bound: Vec<Weak<Mutex<Option<Owned<sys::fid_mr>>>>>,
    /// Never resized, and touched only through `as_mut_ptr`, since the provider holds pointers into it.
    contexts: Vec<Context>,
    free_contexts: Vec<usize>,
    wait_descriptor: Option<c_int>,
    abilities: Abilities,
    reaches_gpu: bool,
    send_flags: u64,
}

impl Endpoint {
    pub(super) fn new(offer: Offer, config: &Config) -> Result<Self> {
        let (library, info, none) = (library()?, offer.raw(), null_mut());
        let (ranks, context_count) = (config.ranks, RECEIVE_BUFFERS + TOTAL_DEPTH);
        // SAFETY: each object is made from open ones. On failure the locals, and later the fields, close in reverse.
        unsafe {
            let longest = ((*(*info).ep_attr).max_msg_size as u64).min(PIECE_BYTES);
            if longest < (ENVELOPE_BYTES + BATCH_BYTES) as u64 {
                return Err(Error::system(format!("{} takes messages of only {longest} bytes", offer.provider())));
            }
            let fabric = Owned::open("fi_fabric", |out| library.fi_fabric((*info).fabric_attr, out, none))?;
            let domain =
                Owned::open("fi_domain", |out| entry((*(*fabric.raw()).ops).domain)(fabric.raw(), info, out, none))?;
            let ops = (*domain.raw()).ops;
            let open_queue = |wait_obj| {
                let mut wanted = sys::fi_cq_attr {
                    size: context_count,
                    format: sys::FI_CQ_FORMAT_MSG,
                    wait_obj,
                    ..Default::default()
                };
                Owned::open("fi_cq_open", |out| entry((*ops).cq_open)(domain.raw(), &mut wanted, out, none))
            };
            let mut descriptor: c_int = -1;
            let completions = open_queue(sys::FI_WAIT_FD)
                .and_then(|queue| queue.control(sys::FI_GETWAIT, (&raw mut descriptor).cast()).map(|()| queue))
                .or_else(|_| open_queue(sys::FI_WAIT_NONE))?;
            let mut wanted = sys::fi_av_attr { type_: offer.domain().av_type, count: ranks, ..Default::default() };
            let addresses =
                Owned::open("fi_av_open", |out| entry((*ops).av_open)(domain.raw(), &mut wanted, out, none))?;
            let endpoint = Owned::open("fi_endpoint", |out| entry((*ops).endpoint)(domain.raw(), info, out, none))?;
            endpoint.bind(&completions, sys::FI_SEND | sys::FI_RECV)?;
            endpoint.bind(&addresses, 0)?;
            let (provider, version) = (offer.provider(), (*(*info).fabric_attr).api_version);
            let set = |option, value: &[u8]| {
                let (set, level) = (entry((*(*endpoint.raw()).ops).setopt), sys::FI_OPT_ENDPOINT as c_int);
                set(endpoint.fid(), level, option, value.as_ptr().cast(), value.len())
            };
            let gpu = config.gpu.as_ref().filter(|_| (*info).caps & sys::FI_HMEM != 0 && !offer.is_software());
            let reaches_gpu = gpu.is_some_and(|gpu| forbid_copying(&provider, version, gpu.vendor(), set));
            endpoint.control(sys::FI_ENABLE, none)?;
            let signals = atomics::are_usable(&offer, &endpoint);
            let (mut name, mut len) = (vec![0u8; 512], 512);
            checked(
                entry((*(*endpoint.raw()).cm).getname)(endpoint.fid(), name.as_mut_ptr().cast(), &mut len),
                "fi_getname",
            )?;
            name.truncate(len);
            let idle = |_| Context {
                scratch: sys::fi_context2::default(),
                meaning: Meaning::Receive { slot: 0 },
                words: Words::default(),
            };
            let objects =
                (Arc::new(endpoint), Arc::new(addresses), Arc::new(completions), Arc::new(domain), Arc::new(fabric));
            let siblings =
                offer.is_shared_memory().then(|| Siblings::keep_open(&config.secret, Box::new(objects.clone())));
            let (endpoint, addresses, completions, domain, fabric) = objects;
            // The shm provider takes answers strictly in order, and gets none from a rank that has left or for a key
            // that is gone. So it is given only what needs no answer: messages that it copies to the peer at once.
            let (one_sided, batch_bytes, send_flags) = match offer.is_shared_memory() {
                true => (false, (*(*info).tx_attr).inject_size - ENVELOPE_BYTES, sys::FI_COMPLETION),
                false => (true, BATCH_BYTES, DELIVERED),
            };
            Ok(Self {
                _siblings: siblings,
                endpoint: Some(endpoint),
                addresses,
                completions,
                domain,
                fabric,
                offer,
                name,
                peers: vec![FI_ADDR_UNSPEC; ranks],
                bound: Vec::new(),
                contexts: (0..context_count).map(idle).collect(),
                // The first contexts are those of the receive buffers.
                free_contexts: (RECEIVE_BUFFERS..context_count).collect(),
                wait_descriptor: (descriptor >= 0).then_some(descriptor),
                abilities: Abilities {
                    in_order: false,
                    batch_bytes,
                    one_sided,
                    values: signals,
                    reads: true,
                    signals,
                    framed_from_host: LARGEST_FRAMED_PUT,
                    framed_from_gpu: largest_copied_put(&provider),
                    longest,
                    depth: PEER_DEPTH,
                },
                reaches_gpu,
                send_flags,
            })
        }
    }

    fn endpoint(&self) -> Result<&Owned<sys::fid_ep>> {
        self.endpoint.as_deref().ok_or_else(|| Error::system("the libfabric endpoint is closed"))
    }

    fn prepare(&mut self, index: usize, meaning: Meaning) -> *mut c_void {
        assert!(index < self.contexts.len());
        // SAFETY: the context is in range and no operation has it.
        unsafe {
            let context = self.contexts.as_mut_ptr().add(index);
            (*context).meaning = meaning;
            context.cast()
        }
    }

    /// Takes a context back. Providers also report failures of their own, with none of ours.
    fn conclude(&mut self, context: *mut c_void) -> Option<Meaning> {
        let offset = (context as usize).wrapping_sub(self.contexts.as_mut_ptr() as usize);
        let index = Some(offset / size_of::<Context>()).filter(|&index| index < self.contexts.len())?;
        self.free_contexts.extend(Some(index).filter(|&index| index >= RECEIVE_BUFFERS));
        // SAFETY: the context is in range.
        Some(unsafe { (*self.contexts.as_mut_ptr().add(index)).meaning })
    }

    /// # Safety
    /// As for [`Nic::post`]. The context must come from [`prepare`](Self::prepare).
    unsafe fn start(&self, addr: u64, work: &Work, context: *mut c_void) -> Result<isize> {
        let (endpoint, mut key) = (self.endpoint()?.raw(), work.local.key as *mut c_void);
        let mut data = work.local.address as *mut c_void;
        if let Action::WriteValue(_, bytes) = &work.action {
            (data, key) = (bytes.as_ptr().cast_mut().cast(), null_mut());
        }
        let (msg_iov, desc) = (&libc::iovec { iov_base: data, iov_len: work.len }, &raw mut key);
        let rma = |call: unsafe extern "C" fn(_, *const sys::fi_msg_rma, _) -> isize, remote: Remote, flags| {
            let rma_iov = &sys::fi_rma_iov { addr: remote.address, len: work.len, key: remote.key };
            let message =
                sys::fi_msg_rma { msg_iov, desc, iov_count: 1, addr, rma_iov, rma_iov_count: 1, context, data: 0 };
            // SAFETY: the caller's promise; the descriptions are read during the call.
            unsafe { call(endpoint, &message, flags) }
        };
        // SAFETY: the same, and the endpoint is open.
        unsafe {
            let words = &raw mut (*context.cast::<Context>()).words;
            if let Some(code) = atomics::start(endpoint, addr, work, words, context, DELIVERED) {
                return Ok(code);
            }
            Ok(match work.action {
                Action::Send => {
                    let message = sys::fi_msg { msg_iov, desc, iov_count: 1, addr, context, data: 0 };
                    entry((*(*endpoint).msg).sendmsg)(endpoint, &message, self.send_flags)
                }
                Action::Write(remote) => rma(entry((*(*endpoint).rma).writemsg), remote, DELIVERED),
                Action::Read(remote) => rma(entry((*(*endpoint).rma).readmsg), remote, sys::FI_COMPLETION),
                Action::WriteValue(remote, _) => {
                    rma(entry((*(*endpoint).rma).writemsg), remote, DELIVERED | sys::FI_INJECT)
                }
                Action::Add(..) | Action::FetchAdd(..) | Action::CompareAndSwap { .. } => {
                    unreachable!("it has started")
                }
            })
        }
    }

    fn take_failure(&mut self) -> Result<Option<NicEvent>> {
        let (queue, mut failure) = (self.completions.raw(), Padded::<sys::fi_cq_err_entry>::default());
        // SAFETY: the queue is open.
        let count = unsafe { entry((*(*queue).ops).readerr)(queue, failure.as_mut_ptr(), 0) };
        if !was_taken(count, "fi_cq_readerr")? {
            return Ok(None);
        }
        let failure = failure.0;
        let cause = format!("{} (provider code {})", meaning(failure.err), failure.prov_errno);
        Ok(match self.conclude(failure.op_context) {
            Some(Meaning::Work { peer, .. }) => {
                let why = format!("a transfer with rank {peer} failed on {}: {cause}", self.describe());
                Some(NicEvent::Failed { peer, why: Error::remote(why) })
            }
            Some(Meaning::Receive { slot }) => Some(NicEvent::Received { slot, len: 0 }),
            None => {
                log!(DEBUG, "{}: {cause}", self.describe());
                None
            }
        })
    }
}

/// Whether a call went through, or must be made again after some progress.
fn was_taken(code: isize, call: &str) -> Result<bool> {
    if code == -sys::FI_EAGAIN as isize { Ok(false) } else { checked(code.min(0) as c_int, call).map(|()| true) }
}

impl Nic for Endpoint {
    type Guard = Guard;

    fn kind(&self) -> String {
        format!("libfabric {}", self.offer.provider())
    }

    fn describe(&self) -> String {
        format!("{} on {}", self.kind(), self.offer.domain_name())
    }

    fn abilities(&self) -> Abilities {
        self.abilities
    }

    fn locality(&self) -> Locality {
        self.offer.locality()
    }

    unsafe fn register(
        &mut self,
        address: usize,
        len: u64,
        gpu: Option<&dyn Gpu>,
        access: Access,
    ) -> Result<Registered<Guard>> {
        if gpu.is_some() && !self.reaches_gpu {
            return Err(Error::system(format!("{} does not reach GPU memory", self.kind())));
        }
        let (mode, key_bits) = (self.offer.domain().mr_mode, 8 * self.offer.domain().mr_key_size.clamp(1, 8));
        let for_peers = if access != Access::ThisRank { sys::FI_REMOTE_READ | sys::FI_REMOTE_WRITE } else { 0 };
        let range = libc::iovec { iov_base: address as *mut c_void, iov_len: len as usize };
        let mut padded = Padded::<sys::fi_mr_attr>::default();
        let wanted = &mut padded.0;
        (wanted.mr_iov, wanted.iov_count) = (&range, 1);
        wanted.access = sys::FI_SEND | sys::FI_RECV | sys::FI_READ | sys::FI_WRITE | for_peers;
        // Where we choose the key, it is all that keeps a stranger out.
        wanted.requested_key = u64::from_ne_bytes(random()?) >> (65 - key_bits);
        if let Some(gpu) = gpu {
            wanted.iface = if gpu.vendor() == Vendor::Nvidia { sys::FI_HMEM_CUDA } else { sys::FI_HMEM_ROCR };
            wanted.device.reserved = gpu.ordinal() as u64;
        }
        // SAFETY: the caller's promise. `close` ends a bound registration before the endpoint.
        let (region, sys::fid_mr { mem_desc, key, .. }) = unsafe {
            let register = entry((*(*self.domain.raw()).mr).regattr);
            let region = Owned::open("fi_mr_regattr", |out| register(self.domain.fid(), padded.as_mut_ptr(), 0, out))?;
            if mode & sys::FI_MR_ENDPOINT != 0 {
                region.bind(self.endpoint()?, 0)?;
                region.control(sys::FI_ENABLE, null_mut())?;
            }
            let fields = *region.raw();
            (Arc::new(Mutex::new(Some(region))), fields)
        };
        if access != Access::ThisRank && key == FI_KEY_NOTAVAIL {
            return Err(Error::system(format!("{} gave no key for the memory", self.kind())));
        }
        if mode & sys::FI_MR_ENDPOINT != 0 {
            self.bound.retain(|region| region.strong_count() > 0);
            self.bound.push(Arc::downgrade(&region));
        }
        let remote = Remote { address: if mode & sys::FI_MR_VIRT_ADDR != 0 { address as u64 } else { 0 }, key };
        Ok(Registered {
            local: Local { address, key: mem_desc as usize, is_host: gpu.is_none() },
            remote,
            _guard: region,
        })
    }

    fn open(&mut self, _: usize) -> Result<Vec<u8>> {
        Ok(self.name.clone())
    }

    fn join(&mut self, peer: usize, theirs: &[u8]) -> Result<()> {
        // The provider reads a whole address of its format, which may be a string, whatever the peer sent.
        let (table, padded) = (self.addresses.raw(), [theirs, &[0; 512]].concat());
        // SAFETY: the table is open.
        let count = unsafe {
            entry((*(*table).ops).insert)(table, padded.as_ptr().cast(), 1, &mut self.peers[peer], 0, null_mut())
        };
        checked(if count == 0 { -libc::EADDRNOTAVAIL } else { count }, "fi_av_insert")
    }

    fn abandon(&mut self, peer: usize) -> bool {
        self.peers[peer] = FI_ADDR_UNSPEC;
        self.endpoint.is_none()
    }

    fn close(&mut self) {
        for region in self.bound.drain(..).filter_map(|region| region.upgrade()) {
            lock(&region).take();
        }
        self.endpoint = None;
    }

    unsafe fn post(&mut self, peer: usize, work: &[Work]) -> Result<usize> {
        for (taken, work) in work.iter().enumerate() {
            let Some(&index) = self.free_contexts.last() else { return Ok(taken) };
            let fetches = matches!(work.action, Action::FetchAdd(..) | Action::CompareAndSwap { .. });
            let result = fetches.then_some(work.local.address);
            let context = self.prepare(index, Meaning::Work { peer, number: work.number, result });
            // SAFETY: the caller's promise.
            match was_taken(unsafe { self.start(self.peers[peer], work, context) }?, "libfabric refused it") {
                Ok(true) => drop(self.free_contexts.pop()),
                // What has started is counted first; the refusal comes again at the next call.
                Err(error) if taken == 0 => return Err(error),
                _ => return Ok(taken),
            }
        }
        Ok(work.len())
    }

    unsafe fn receive(&mut self, slot: usize, buffer: Local, len: usize) -> Result<bool> {
        let Ok(endpoint) = self.endpoint().map(Owned::raw) else { return Ok(false) };
        let (context, key) = (self.prepare(slot, Meaning::Receive { slot }), buffer.key as *mut c_void);
        // SAFETY: the caller's promise.
        let code = unsafe {
            entry((*(*endpoint).msg).recv)(endpoint, buffer.address as *mut c_void, len, key, FI_ADDR_UNSPEC, context)
        };
        was_taken(code, "fi_recv")
    }

    fn poll(&mut self, events: &mut Vec<NicEvent>) -> Result<()> {
        if self.endpoint.is_none() {
            return Ok(());
        }
        let (queue, mut found) = (self.completions.raw(), [sys::fi_cq_msg_entry::default(); 32]);
        // SAFETY: there is room for that many. Reading also drives a provider that needs it.
        let count = unsafe { entry((*(*queue).ops).read)(queue, found.as_mut_ptr().cast(), found.len()) };
        if count == -(sys::FI_EAVAIL as isize) {
            events.extend(self.take_failure()?);
        } else if was_taken(count, "fi_cq_read")? {
            events.extend(found[..count as usize].iter().filter_map(|entry| {
                Some(match self.conclude(entry.op_context)? {
                    Meaning::Work { peer, number, result } => {
                        if let Some(result) = result.filter(|_| self.peers[peer] != FI_ADDR_UNSPEC) {
                            // SAFETY: the context is ours, and `post`'s caller keeps the word until the work has ended.
                            unsafe { *(result as *mut u64) = (*entry.op_context.cast::<Context>()).words.old };
                        }
                        NicEvent::Done { peer, number }
                    }
                    Meaning::Receive { slot } => NicEvent::Received { slot, len: entry.len },
                })
            }));
        }
        Ok(())
    }

    fn arm(&mut self) -> bool {
        let (fabric, has_descriptor) = (self.fabric.raw(), self.alarm().descriptor.is_some());
        // SAFETY: both objects are open.
        !has_descriptor
            || unsafe { entry((*(*fabric).ops).trywait)(fabric, &mut self.completions.fid(), 1) } != -libc::EAGAIN
    }

    fn alarm(&self) -> Alarm<'_> {
        // SAFETY: the descriptor belongs to the completion queue.
        let descriptor =
            self.wait_descriptor.filter(|_| self.endpoint.is_some()).map(|raw| unsafe { BorrowedFd::borrow_raw(raw) });
        // Not all that a provider does for peers shows on its descriptor.
        Alarm { descriptor, limit: Duration::from_millis(if descriptor.is_some() { 10 } else { 1 }) }
    }
}
