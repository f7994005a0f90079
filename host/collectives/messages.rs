//! Sends and receives: their checks, and how those of one group are packed into launches.

use std::collections::HashMap;

use symlane_device_api::collectives::{CollectivesHandle, LAUNCH_MESSAGES, LAUNCH_THREADS, Message, MessageLaunch};
use symlane_device_api::declare::DevicePtr;
use symlane_device_api::host_api::DataType;

use super::call::{check_buffer, check_rank};
use super::kernels::Grid;
use super::{Engine, Shape};
use crate::comm::Comm;
use crate::driver::StreamRef;
use crate::error::{Error, Result};

/// A message gets one more stripe for each of these.
const STRIPE_BYTES: u64 = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Direction {
    Send,
    Receive,
}

/// A send or receive that has passed its checks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Transfer {
    direction: Direction,
    peer: usize,
    address: u64,
    bytes: u64,
}

impl Transfer {
    pub(super) fn new(
        comm: &Comm,
        direction: Direction,
        address: u64,
        count: usize,
        data_type: DataType,
        peer: i64,
    ) -> Result<Self> {
        let peer = check_rank(comm, "peer", peer)?;
        let name = if direction == Direction::Send { "sendbuff" } else { "recvbuff" };
        let range = check_buffer(name, address, count, 1, data_type)?;
        Ok(Self { direction, peer, address, bytes: range.end - range.start })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bytes == 0
    }
}

/// Nothing outside its own group could complete a rank's message to itself.
pub(super) fn check_own_messages(rank: usize, transfers: &[Transfer]) -> Result<()> {
    let sizes = |direction| -> Vec<u64> {
        transfers.iter().filter(|it| it.peer == rank && it.direction == direction).map(|it| it.bytes).collect()
    };
    let (sent, received) = (sizes(Direction::Send), sizes(Direction::Receive));
    if sent == received {
        return Ok(());
    }
    Err(Error::invalid_usage(format!(
        "rank {rank} sends itself messages of {sent:?} bytes and receives from itself {received:?}; \
         they must match, and be in one group"
    )))
}

/// Launches a group's transfers so that they count as part of all of `streams`.
///
/// # Safety
/// Their buffers must stay valid until the streams have passed them.
pub(super) unsafe fn launch(
    comm: &Comm,
    engine: &mut Engine,
    streams: &[StreamRef],
    transfers: &[Transfer],
) -> Result<()> {
    let (stream, others) = streams.split_first().expect("each transfer has a stream");
    let kernels = engine.kernels.as_ref().map_err(Clone::clone)?;
    let threads = if Shape::of(comm).on_cpu { 1 } else { LAUNCH_THREADS };
    engine.order.queue(stream, others, || {
        for batch in schedule(comm.rank, comm.size, transfers) {
            let mut argument =
                MessageLaunch { comm: engine.dev_comm.view, handle: engine.handle, ..MessageLaunch::ZERO };
            let blocks = pack(&batch, &engine.handle, &mut argument);
            // SAFETY: the caller vouches for the buffers, and shutdown keeps the resources until the launch has ended.
            unsafe { kernels.messages(stream, Grid { blocks, threads }, &argument) }?;
        }
        Ok(())
    })
}

/// Cuts a group into launches. Within one, all transfers make progress together. Between launches, the order is by a
/// step that both ends of a message compute alike: its place on its link, then how far round the ring of ranks it goes.
/// A step has at most one send and one receive, and is never cut. So the lowest unfinished step can always complete.
fn schedule(rank: usize, ranks: usize, transfers: &[Transfer]) -> Vec<Vec<Transfer>> {
    let mut earlier: HashMap<(usize, Direction), usize> = HashMap::new();
    let mut step_of = |transfer: &Transfer| {
        let (from, to) =
            if transfer.direction == Direction::Send { (rank, transfer.peer) } else { (transfer.peer, rank) };
        let place = earlier.entry((transfer.peer, transfer.direction)).and_modify(|count| *count += 1).or_default();
        (*place, (to + ranks - from) % ranks)
    };
    let mut steps: Vec<_> = transfers.iter().map(|transfer| (step_of(transfer), *transfer)).collect();
    steps.sort_by_key(|&(step, _)| step);

    let mut batches: Vec<Vec<Transfer>> = Vec::new();
    for step in steps.chunk_by(|one, other| one.0 == other.0) {
        let step = step.iter().map(|&(_, transfer)| transfer);
        match batches.last_mut() {
            Some(batch) if batch.len() + step.len() <= LAUNCH_MESSAGES => batch.extend(step),
            _ => batches.push(step.collect()),
        }
    }
    batches
}

/// Fills in the messages and returns the number of blocks. All that goes one way on one link is in the same row.
fn pack(batch: &[Transfer], handle: &CollectivesHandle, argument: &mut MessageLaunch) -> u32 {
    let stripes = |transfer: &Transfer| (transfer.bytes / STRIPE_BYTES).clamp(1, handle.n_link_channels.into()) as u32;
    argument.row_blocks = batch.iter().map(stripes).max().unwrap_or(1);
    argument.n_messages = batch.len() as u32;
    let most_rows = handle.n_channels / argument.row_blocks;
    let mut links = HashMap::new();
    for (transfer, message) in batch.iter().zip(&mut argument.messages) {
        let next_row = links.len() as u32 % most_rows;
        *message = Message {
            data: DevicePtr::new(transfer.address),
            bytes: transfer.bytes,
            peer: transfer.peer as i32,
            row: *links.entry((transfer.peer, transfer.direction)).or_insert(next_row) as u16,
            stripes: stripes(transfer) as u8,
            is_send: transfer.direction == Direction::Send,
        };
    }
    most_rows.min(links.len() as u32) * argument.row_blocks
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each rank's launches for these pairs of sender and receiver. A transfer's address is its message's number.
    fn launches(ranks: usize, messages: &[(usize, usize)]) -> Vec<Vec<Vec<Transfer>>> {
        let of_rank = |rank| {
            let ends = (0..).zip(messages).flat_map(|(address, &(from, to))| {
                let end = |direction, peer| Transfer { direction, peer, address, bytes: 1 };
                [(from == rank).then(|| end(Direction::Send, to)), (to == rank).then(|| end(Direction::Receive, from))]
            });
            let mut transfers: Vec<_> = ends.flatten().collect();
            // All sends first is the order that would deadlock if it were kept.
            transfers.sort_by_key(|transfer| transfer.direction == Direction::Receive);
            schedule(rank, ranks, &transfers)
        };
        (0..ranks).map(of_rank).collect()
    }

    proptest! {
        #![proptest_config(crate::net::testing::seeded(24))]

        #[test]
        fn long_groups_finish_without_any_buffering(messages in prop::collection::vec((0..3_usize, 0..3_usize), 400..700)) {
            let mut launches = launches(3, &messages);
            while launches.iter().any(|rank| !rank.is_empty()) {
                let running = launches.iter().filter_map(|rank| rank.first()).flatten();
                let mut ends = HashMap::<u64, u32>::new();
                running.for_each(|transfer| *ends.entry(transfer.address).or_default() += 1);
                prop_assert!(ends.values().any(|&count| count == 2), "no message has both ends running");
                for rank in launches.iter_mut().filter(|rank| !rank.is_empty()) {
                    prop_assert!(rank[0].len() <= LAUNCH_MESSAGES);
                    rank[0].retain(|transfer| ends[&transfer.address] < 2);
                    rank.retain(|batch| !batch.is_empty());
                }
            }
        }
    }
}
