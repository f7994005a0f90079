//! Holds calls back until their group ends, and launches them.

use std::cell::RefCell;
use std::sync::Arc;

use super::call::Call;
use super::messages::{self, Transfer};
use crate::comm::Comm;
use crate::driver::StreamRef;
use crate::error::Result;
use crate::group::{self, Progress};
use crate::window::Window;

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
/// The work's buffers, their windows and the stream must stay valid until the stream has passed it.
pub(super) unsafe fn submit(comm: &Arc<Comm>, stream: StreamRef, work: Work) -> Result<Progress> {
    if !group::is_open() {
        // SAFETY: the same promise.
        return unsafe { launch_now(comm, stream, [work], &mut Vec::new()) }.map(|()| Progress::Done);
    }
    OPEN.with_borrow_mut(|open| {
        let batch = open.get_or_insert_with(|| {
            group::at_end(|| OPEN.take().map_or(Ok(()), |batch| batch.launch(&mut Vec::new())));
            Batch::default()
        });
        batch.add(comm, stream, work);
    });
    Ok(Progress::Done)
}

/// Launches the work as a group of its own, and adds to `windows` those through which its kernels reach the buffers.
///
/// # Safety
/// As for [`submit`].
pub(super) unsafe fn launch_now(
    comm: &Arc<Comm>,
    stream: StreamRef,
    work: impl IntoIterator<Item = Work>,
    windows: &mut Vec<Arc<Window>>,
) -> Result<()> {
    let mut batch = Batch::default();
    work.into_iter().for_each(|work| batch.add(comm, stream, work));
    batch.launch(windows)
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

    /// Launches never wait, so one thread can make them for any number of ranks. One that fails holds no other back,
    /// since peers wait for those.
    fn launch(self, windows: &mut Vec<Arc<Window>>) -> Result<()> {
        let mut outcome = Ok(());
        for (comm, stream, call) in &self.collectives {
            // SAFETY: whoever added the work vouched for the buffers.
            outcome = outcome.and(launch_on(comm, |engine| unsafe { call.launch(comm, engine, stream, windows) }));
        }
        for Transfers { comm, streams, list } in &self.transfers {
            let launched = messages::check_own_messages(comm.rank, list).and_then(|()| {
                // SAFETY: whoever added the work vouched for the buffers.
                launch_on(comm, |engine| unsafe { messages::launch(comm, engine, streams, list) })
            });
            outcome = outcome.and(launched);
        }
        outcome
    }
}

fn launch_on(comm: &Comm, launch: impl FnOnce(&mut super::Engine) -> Result<()>) -> Result<()> {
    comm.check()?;
    if comm.lsa_size < comm.size {
        comm.gin.wake();
    }
    comm.collectives.with_engine(launch)
}
