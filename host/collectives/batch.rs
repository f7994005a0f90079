//! Holds calls back until their group ends, and launches them.

use std::cell::RefCell;
use std::sync::Arc;

use super::call::Call;
use super::messages::{self, Transfer};
use crate::comm::Comm;
use crate::driver::StreamRef;
use crate::error::Result;
use crate::group;

pub(super) enum Work {
    Collective(Call),
    Transfer(Transfer),
}

/// A communicator's sends and receives, which go into one launch.
struct Transfers {
    comm: Arc<Comm>,
    streams: Vec<StreamRef>,
    list: Vec<Transfer>,
}

/// Collectives go first, in call order, so that ranks may place their sends and receives among them differently.
#[derive(Default)]
struct Batch {
    collectives: Vec<(Arc<Comm>, StreamRef, Call)>,
    transfers: Vec<Transfers>,
}

thread_local! {
    static OPEN: RefCell<Option<Batch>> = const { RefCell::new(None) };
}

/// # Safety
/// The work's buffers, and the stream, must stay valid until the stream has passed it.
pub(super) unsafe fn submit(comm: &Arc<Comm>, stream: StreamRef, work: Work) -> Result<()> {
    if !group::is_open() {
        // SAFETY: the same promise.
        return unsafe { launch_now(comm, stream, [work]) };
    }
    OPEN.with_borrow_mut(|open| {
        let batch = open.get_or_insert_with(|| {
            group::at_end(|| OPEN.take().map_or(Ok(()), Batch::launch));
            Batch::default()
        });
        batch.add(comm, stream, work);
    });
    Ok(())
}

/// Launches the work as a group of its own.
///
/// # Safety
/// As for [`submit`].
pub(super) unsafe fn launch_now(
    comm: &Arc<Comm>,
    stream: StreamRef,
    work: impl IntoIterator<Item = Work>,
) -> Result<()> {
    let mut batch = Batch::default();
    work.into_iter().for_each(|work| batch.add(comm, stream, work));
    batch.launch()
}

impl Batch {
    fn add(&mut self, comm: &Arc<Comm>, stream: StreamRef, work: Work) {
        match work {
            Work::Collective(call) if !call.is_empty() => self.collectives.push((comm.clone(), stream, call)),
            Work::Transfer(transfer) if !transfer.is_empty() => {
                let transfers = self.transfers_of(comm);
                transfers.list.push(transfer);
                if transfers.streams.iter().all(|known| known.raw() != stream.raw()) {
                    transfers.streams.push(stream);
                }
            }
            _ => {}
        }
    }

    fn transfers_of(&mut self, comm: &Arc<Comm>) -> &mut Transfers {
        let index = self.transfers.iter().position(|known| Arc::ptr_eq(&known.comm, comm)).unwrap_or_else(|| {
            self.transfers.push(Transfers { comm: comm.clone(), streams: Vec::new(), list: Vec::new() });
            self.transfers.len() - 1
        });
        &mut self.transfers[index]
    }

    /// Launches never wait, so one thread can make them for any number of ranks.
    fn launch(self) -> Result<()> {
        self.transfers.iter().try_for_each(|it| messages::check_own_messages(it.comm.rank, &it.list))?;
        for (comm, stream, call) in &self.collectives {
            // SAFETY: whoever added the work vouched for the buffers.
            launch_on(comm, |engine| unsafe { call.launch(comm, engine, stream) })?;
        }
        for Transfers { comm, streams, list } in &self.transfers {
            // SAFETY: whoever added the work vouched for the buffers.
            launch_on(comm, |engine| unsafe { messages::launch(comm, engine, streams, list) })?;
        }
        Ok(())
    }
}

fn launch_on(comm: &Comm, launch: impl FnOnce(&mut super::Engine) -> Result<()>) -> Result<()> {
    comm.check()?;
    if comm.lsa_size < comm.size {
        comm.gin.wake();
    }
    comm.collectives.with_engine(launch)
}
