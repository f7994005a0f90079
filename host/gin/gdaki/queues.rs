//! The pairs of one device communicator: making and joining them, and describing them to kernels.

use std::sync::Arc;

use symlane_device_api::declare::DevicePtr;
use symlane_device_api::gdaki::{Nic as NicView, Queue, Slot};

use super::pair::Pair;
use super::poller::{CompletionPoller, Link, Links};
use super::rings::Cursor;
use super::{Nic, upload};
use crate::base::error::{Context, Error, Result};
use crate::base::sync::lock;
use crate::bootstrap::Probe;
use crate::driver::{DeviceBuffer, HostBuffer};
use crate::gin::layout::Layout;
use crate::gin::{Connection, GinRequirements, ResourceWindow};
use crate::topology::Topology;

/// Further contexts share pairs, since each costs pinned memory for every peer.
const MAX_LANES: usize = 4;
const DEFAULT_DEPTH: usize = 256;
/// The provider reserves up to four entries for each request, and a NIC takes 32,768.
const MAX_DEPTH: usize = 8192;
const MAX_PIECE_SHIFT: u32 = 30;

/// Fields drop in this order: the thread, the pairs, and then the memory that kernels used.
pub(in crate::gin) struct Queues {
    _poller: CompletionPoller,
    links: Arc<Links>,
    _tables: [DeviceBuffer; 2],
    pub counters: DeviceBuffer,
    pub view: DeviceBuffer,
}

impl Nic {
    /// Within a collective call.
    pub(in crate::gin) fn queues(
        &self,
        topology: &Topology,
        requirements: &GinRequirements,
        window: &ResourceWindow,
        layout: &Layout,
    ) -> Result<Queues> {
        let lanes = 1 << layout.contexts.min(MAX_LANES).ilog2();
        let depth = layout.queue_depth.min(if requirements.queue_depth != 0 { MAX_DEPTH } else { DEFAULT_DEPTH });
        let links = self.connect(topology, requirements.connection, lanes, depth)?;
        let probed = self.probe(topology, &links, window, layout)?;

        let slots = DeviceBuffer::zeroed(&self.device, links.all.len() * depth * size_of::<Slot>())?;
        let mut queues = vec![Queue::ZERO; topology.size * lanes];
        for (index, link) in links.all.iter().enumerate() {
            let slots = slots.address() + (index * depth * size_of::<Slot>()) as u64;
            queues[link.peer * lanes + index % lanes] = describe(link, slots, depth, index == probed);
        }
        let queues = upload(&self.device, &queues)?;
        let counters =
            DeviceBuffer::zeroed(&self.device, (layout.contexts * requirements.counters).max(1) * size_of::<u64>())?;
        let longest = self.adapter.port.attributes.max_msg_sz.max(1).ilog2().min(MAX_PIECE_SHIFT);
        let view = NicView {
            queues: DevicePtr::new(queues.address()),
            resources: DevicePtr::new(window.view.gin.gdaki.0),
            signals: layout.signals as u64,
            scratch: layout.scratch as u64,
            counters: DevicePtr::new(counters.address()),
            watch: window.view.watch,
            complaint: DevicePtr::new(links.complaint.address()),
            piece_shift: longest,
            rank: topology.rank as u32,
            ranks: topology.size as u32,
            lanes: lanes as u32,
        };
        let (view, links) = (upload(&self.device, &[view])?, Arc::new(links));
        let mut live = lock(&self.live);
        live.retain(|links| links.strong_count() > 0);
        live.push(Arc::downgrade(&links));
        Ok(Queues { _poller: CompletionPoller::start(links.clone())?, links, _tables: [slots, queues], counters, view })
    }

    fn connect(&self, topology: &Topology, connection: Connection, lanes: usize, depth: usize) -> Result<Links> {
        // Signals take the NIC even within the LSA team, as its adds are not atomic against a kernel's.
        let on_rail = |peer: usize| peer % topology.lsa_size == topology.rank % topology.lsa_size;
        let in_team = |peer: usize| peer / topology.lsa_size == topology.rank / topology.lsa_size;
        let peers = (0..topology.size).filter(|&peer| connection != Connection::Rail || on_rail(peer) || in_team(peer));
        let (mut all, mut ends) = (Vec::new(), vec![Vec::new(); topology.size]);
        for peer in peers.flat_map(|peer| std::iter::repeat_n(peer, lanes)) {
            let pair = Pair::new(&self.adapter, &self.device, depth as u32)?;
            ends[peer].push(pair.end());
            // SAFETY: the provider keeps the page mapped while a pair uses it, and a link drops this before its pair.
            let doorbell_page = unsafe { self.doorbells.map(&self.device, page_of(&pair)) };
            all.push(Link { peer, doorbell_page, pair });
        }
        let theirs = topology.mesh.all_gather("GDAKI queue pairs", &ends)?;
        for (index, link) in all.iter().enumerate() {
            let end = theirs[link.peer].get(topology.rank).and_then(|ends| ends.get(index % lanes));
            link.pair
                .join(end.ok_or_else(|| Error::remote(format!("rank {} made too few queue pairs", link.peer)))?)?;
        }
        // Nobody sends before every pair can receive.
        topology.mesh.all_gather("GDAKI joined", &())?;
        let ringer = if all.iter().all(|link| link.doorbell_page.is_some()) { "kernels" } else { "a host thread" };
        log!(INFO, "rank {}: GIN reaches other teams by GDAKI on {}, rung by {ringer}", topology.rank, self.adapter);
        let complaint = HostBuffer::new(&self.device, size_of::<u64>())?;
        Ok(Links {
            all,
            complaint,
            rank: topology.rank,
            port: self.adapter.port.to_string(),
            failure: topology.failure.clone(),
        })
    }

    /// Writes once to the next rank on the rail, so that a dead path fails here. Returns the link that it used.
    fn probe(&self, topology: &Topology, links: &Links, window: &ResourceWindow, layout: &Layout) -> Result<usize> {
        let peer = topology.next_on_rail();
        let index = links.all.iter().position(|link| link.peer == peer).expect("the rail is always connected");
        let (link, region, mut cursor) = (&links.all[index], self.region(window, peer)?, Cursor::default());
        // SAFETY: kernels learn of the pair later, and the scratch word is the NIC's to overwrite.
        unsafe { link.pair.probe(region.address + layout.scratch as u64, region.remote_key) };
        let probe =
            Probe { rank: links.rank, path: links.port.clone(), remedy: "Check NCCL_IB_HCA and NCCL_IB_GID_INDEX" };
        probe.await_answer(peer, topology.settings.timeout, || {
            topology.failure.check()?;
            links.advance(link, &mut cursor).context("the data path is dead")?;
            Ok(cursor.completed != 0)
        })?;
        Ok(index)
    }
}

fn page_of(pair: &Pair) -> usize {
    pair.send.bf.reg as usize / rustix::param::page_size() * rustix::param::page_size()
}

fn describe(link: &Link, slots: u64, depth: usize, was_probed: bool) -> Queue {
    let Link { pair, doorbell_page, .. } = link;
    let doorbell =
        doorbell_page.as_ref().map(|page| page.address() + (pair.send.bf.reg as usize - page_of(pair)) as u64);
    // The probe's completion is left for kernels to read like any other.
    let posted = u64::from(was_probed);
    Queue {
        entries: DevicePtr::new(pair.send.sq.buf as u64),
        entry_record: DevicePtr::new(pair.entry_record_address()),
        completions: DevicePtr::new(pair.completions.buf as u64),
        completion_record: DevicePtr::new(pair.completions.dbrec as u64),
        doorbell: DevicePtr::new(doorbell.unwrap_or(0)),
        slots: DevicePtr::new(slots),
        pair_number: pair.number(),
        entry_mask: pair.send.sq.wqe_cnt - 1,
        completion_shift: pair.completions.cqe_cnt.ilog2(),
        slot_mask: depth as u32 - 1,
        tail: posted,
        rung: posted,
        ..Queue::ZERO
    }
}

impl Drop for Queues {
    fn drop(&mut self) {
        // A kernel may end without a flush, and its last signal must still leave.
        self.links.drain();
    }
}
