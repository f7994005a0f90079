//! Keeps a communicator's calls in the order of their launches, whatever their streams, since they share its channels.
//!
//! One event marks the end of the latest launch. A plain call waits for it and records it. A graph does the same each
//! time it is launched, through one node before its first call and one after its last.

use std::collections::{HashMap, VecDeque};

use symlane_device_api::collectives::{MAX_ORIGIN, ORIGIN_CAPTURED};

use super::messages::Direction;
use crate::base::error::Result;
use crate::driver::{Device, Event, RecordNode, StreamRef};

/// Nothing tells us that a capture has ended, so only the latest are remembered.
const MAX_CAPTURES: usize = 64;

pub(super) struct Order {
    launched: Event,
    /// The handle of the latest plain call's stream.
    launched_on: usize,
    /// The oldest first.
    captures: VecDeque<Capture>,
    /// How many collectives have been captured, and how many messages each way with each peer.
    captured: HashMap<Option<(usize, Direction)>, u32>,
    /// Off if the program orders its graphs itself, as it must where a graph can hold no event nodes.
    orders_graphs: bool,
}

struct Capture {
    id: u64,
    /// The end of its latest call. Within a capture an event is only an edge.
    latest: Event,
    record: RecordNode,
}

/// A stream, and the capture that it is part of.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub stream: StreamRef,
    pub capture: Option<u64>,
}

impl Order {
    pub(super) fn new(device: &Device, orders_graphs: bool) -> Result<Self> {
        Ok(Self {
            launched: Event::new(device)?,
            launched_on: 0,
            captures: VecDeque::new(),
            captured: HashMap::new(),
            orders_graphs,
        })
    }

    /// The origin in the signature of the next message on `link`, or else of the next collective.
    pub(super) fn next_origin(&mut self, target: &Target, link: Option<(usize, Direction)>) -> u32 {
        if target.capture.is_none() || !self.orders_graphs {
            return self.captured.get(&link).copied().unwrap_or(0);
        }
        let count = self.captured.entry(link).or_default();
        *count = MAX_ORIGIN.min(*count + 1);
        ORIGIN_CAPTURED | *count
    }

    /// Runs `launch`, which queues work on the target, as the next launch of each of `orders`.
    pub(super) fn queue(orders: &mut [&mut Self], target: &Target, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        let needs_lock = target.capture.is_none() && orders[0].may_need_queue(&target.stream)?;
        let _guard = if needs_lock { target.stream.device().lock_launches() } else { None };
        orders.iter_mut().try_for_each(|order| order.begin(target))?;
        let launched = launch();
        orders.iter_mut().map(|order| order.end(target)).fold(launched, Result::and)
    }

    fn begin(&mut self, Target { stream, capture }: &Target) -> Result<()> {
        let Some(id) = *capture else { return stream.wait(&self.launched) };
        if let Some(known) = self.captures.iter().rfind(|known| known.id == id) {
            return stream.wait(&known.latest);
        }
        if self.orders_graphs {
            stream.wait_in_graph(&self.launched)?;
        }
        if self.captures.len() == MAX_CAPTURES {
            self.captures.pop_front();
        }
        self.captures.push_back(Capture { id, latest: Event::new(stream.device())?, record: RecordNode::default() });
        Ok(())
    }

    fn end(&mut self, Target { stream, capture }: &Target) -> Result<()> {
        let Some(known) = self.captures.iter_mut().rfind(|known| Some(known.id) == *capture) else {
            self.launched_on = stream.raw().addr();
            return stream.record(&self.launched);
        };
        stream.record(&known.latest)?;
        if self.orders_graphs { stream.record_in_graph(&self.launched, &mut known.record) } else { Ok(()) }
    }

    /// A stream keeps its hardware queue while our last launch is in it. Launches that run far ahead of the GPU thus
    /// take no launch lock, which matters because they block.
    fn may_need_queue(&self, stream: &StreamRef) -> Result<bool> {
        Ok(stream.device().has_launch_lock() && (stream.raw().addr() != self.launched_on || self.launched.is_done()?))
    }

    pub(super) fn finish(&self) -> Result<()> {
        self.launched.synchronize()
    }
}

/// Holds each of the targets, which share a device and a capture, until all have done what they have been given.
pub(super) fn join(targets: &[Target]) -> Result<()> {
    let [Target { stream: first, capture }, others @ ..] = targets else { return Ok(()) };
    if others.is_empty() {
        return Ok(());
    }
    let _guard = if capture.is_none() { first.device().lock_launches() } else { None };
    let event = Event::new(first.device())?;
    for other in others {
        other.stream.record(&event)?;
        first.wait(&event)?;
    }
    first.record(&event)?;
    others.iter().try_for_each(|other| other.stream.wait(&event))
}
