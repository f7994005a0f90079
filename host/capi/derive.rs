//! The calls that make a communicator from a parent.

use std::sync::Arc;

use symlane_device_api::host_api::{self, CommHandle, Config, SHRINK_ABORT, SHRINK_DEFAULT, SPLIT_NOCOLOR, Status};

use super::config::{self, Choices};
use super::init::{cleared, read_id, settle};
use super::slot::Slot;
use super::{Out, array, count, deferrable_entry, entry, export};
use crate::base::error::{Error, Result};
use crate::base::group::Progress;
use crate::comm::{Comm, Options};

/// The handle of a communicator that a job of its parent will make. Programs poll either of the two.
struct Child {
    slot: Arc<Slot>,
    out: Out<CommHandle>,
}

impl Child {
    fn open(parent: &Slot, out: Out<CommHandle>, choices: Option<&Choices>) -> Self {
        let slot = parent.open_child(choices.map(|choices| choices.blocking));
        slot.begin();
        out.set(slot.handle());
        Self { slot, out }
    }

    fn settle(self, made: Result<Arc<Comm>>, parent: &Slot) -> Result<()> {
        let outcome = settle(&self.slot, &self.out, made, parent.blocking);
        self.slot.end(outcome.clone());
        outcome
    }
}

fn options(choices: Option<Choices>, parent: &Comm) -> Options {
    choices.map_or_else(|| parent.options.clone(), |choices| choices.options)
}

unsafe fn split(
    parent: CommHandle,
    color: i32,
    key: i32,
    child: *mut CommHandle,
    config: *mut Config,
) -> Result<Progress> {
    // SAFETY: the C API's contract.
    let (out, choices) = unsafe { (cleared(child, "newcomm"), config::read(config)) };
    let parent = Slot::find(parent)?;
    let color = if color == SPLIT_NOCOLOR { Ok(None) } else { count(color, "color").map(|color| Some(color as u32)) };
    let (request, child) = match out.and_then(|out| Ok((out, color?, choices?))) {
        Ok((out, color, choices)) => {
            let child = color.map(|_| Child::open(&parent, out, choices.as_ref()));
            (Ok((color, choices)), child)
        }
        Err(error) => (Err(error), None),
    };
    parent.submit("ncclCommSplit", move |parent| {
        let made = parent.comm_as_parent().and_then(|comm| {
            let failure = child.as_ref().map(|child| child.slot.failure.clone()).unwrap_or_default();
            comm.split(request.map(|(color, choices)| (color, key, options(choices, &comm))), failure)
        });
        let Some(child) = child else { return made.map(drop) };
        child.settle(
            made.and_then(|made| made.ok_or_else(|| Error::internal("a split left a coloured rank out"))),
            parent,
        )
    })
}

unsafe fn shrink(
    parent: CommHandle,
    excluded: Result<&[i32]>,
    child: *mut CommHandle,
    config: *mut Config,
    flags: i32,
) -> Result<Progress> {
    // SAFETY: the C API's contract.
    let (out, choices) = unsafe { (cleared(child, "newcomm")?, config::read(config)) };
    let parent = Slot::find(parent)?;
    let members = parent.comm_as_parent()?.survivors(excluded?)?;
    match flags {
        SHRINK_DEFAULT => {}
        SHRINK_ABORT => parent.revoke()?,
        _ => {
            return Err(Error::invalid_argument(format!(
                "shrinkFlags is {flags}; it must be NCCL_SHRINK_DEFAULT or _ABORT"
            )));
        }
    }
    let child = Child::open(&parent, out, choices.as_ref().ok().and_then(Option::as_ref));
    parent.submit("ncclCommShrink", move |parent| {
        let quiet = if flags == SHRINK_ABORT { parent.quiesce() } else { Ok(()) };
        let made = quiet.and_then(|()| parent.comm_as_parent()).and_then(|comm| {
            comm.shrink(members, choices.map(|choices| options(choices, &comm)), child.slot.failure.clone())
        });
        child.settle(made, parent)
    })
}

/// For a rank that is in the parent. It is the child's job, so that a program can abort a wait for the new ranks.
pub(super) unsafe fn grow(
    parent: CommHandle,
    (rank, size): (i32, i32),
    id: Option<&host_api::UniqueId>,
    child: *mut CommHandle,
    config: *mut Config,
) -> Result<Progress> {
    // SAFETY: the C API's contract.
    let (out, choices) = unsafe { (cleared(child, "newcomm")?, config::read(config)) };
    let parent = Slot::find(parent)?;
    let comm = parent.comm_for_work()?;
    let child = parent.open_child(choices.as_ref().ok().and_then(Option::as_ref).map(|choices| choices.blocking));
    let request = choices.and_then(|choices| {
        if rank != -1 && rank != comm.topology.rank as i32 {
            return Err(Error::invalid_argument(format!(
                "rank is {rank}; a rank of the parent keeps its number, and gives -1"
            )));
        }
        Ok((size.into(), id.map(read_id).transpose()?, options(choices, &comm)))
    });
    out.set(child.handle());
    child.submit("ncclCommGrow", move |child| {
        settle(child, &out, comm.grow(request, child.failure.clone()), child.blocking)
    })
}

export! {
    fn ncclCommSplit(comm: CommHandle, color: i32, key: i32, child: *mut CommHandle, config: *mut Config) -> Status {
        // SAFETY: the C API's contract.
        deferrable_entry("ncclCommSplit", || unsafe { split(comm, color, key, child, config) })
    }

    fn ncclCommShrink(
        comm: CommHandle, excluded: *mut i32, len: i32, child: *mut CommHandle, config: *mut Config, flags: i32,
    ) -> Status {
        // SAFETY: the C API's contract.
        deferrable_entry("ncclCommShrink", || unsafe {
            let excluded = count(len, "excludeRanksCount").and_then(|len| array(excluded, len, "excludeRanksList"));
            shrink(comm, excluded, child, config, flags)
        })
    }

    fn ncclCommGetUniqueId(comm: CommHandle, unique_id: *mut host_api::UniqueId) -> Status {
        entry("ncclCommGetUniqueId", || {
            // SAFETY: the C API's contract, and an id is its bytes.
            let out = unsafe { Out::new(unique_id.cast(), "uniqueId") }?;
            out.set(Slot::find(comm)?.comm_for_work()?.open_growth()?.to_bytes());
            Ok(())
        })
    }
}
