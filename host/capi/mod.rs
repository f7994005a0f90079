//! The C API. Each call checks what C cannot, runs the same code as the Rust API, and lets no panic out.
//!
//! All calls share one safety contract: a pointer is null or valid for its type, and an output of a deferred call stays
//! valid until the group has ended or the communicator is no longer in progress.
#![allow(non_snake_case)]

mod collectives;
mod communicator;
mod config;
mod dev_comm;
mod errors;
mod init;
mod requirements;
mod signals;
mod slot;
mod window;
mod wrappers;

use std::ptr::NonNull;

use symlane_device_api::host_api::{CommHandle, Status};

use self::slot::Slot;
use crate::base::error::{Error, Result};
use crate::base::group::{self, Progress, catch_panic};

/// Defines exported functions, and checks each against its prototype in the header, which the caller has as `calls`.
macro_rules! export {
    ($(fn $name:ident($($parameter:ident: $ty:ty),* $(,)?) -> $result:ty $body:block)*) => { $(
        #[unsafe(export_name = concat!("symlane_", stringify!($name)))]
        unsafe extern "C" fn $name($($parameter: $ty),*) -> $result $body

        const _: calls::$name = $name;
    )* };
}
use export;

/// Runs the body of a call, and turns its outcome into a result code and the last error.
fn entry(call: &'static str, body: impl FnOnce() -> Result<()>) -> Status {
    result_code(catch_panic(body).map(|()| Progress::Done).map_err(|error| error.in_call(call)))
}

/// The same for a call that gives something back. In a forked child there is nothing to give back.
fn clean_up_entry(call: &'static str, comm: CommHandle, body: impl FnOnce() -> Result<()>) -> Status {
    if Slot::is_inherited(comm) { Status::SUCCESS } else { entry(call, body) }
}

/// The same for a call that a group holds back. Its refusal is also the result of the group.
fn deferrable_entry(call: &'static str, body: impl FnOnce() -> Result<Progress>) -> Status {
    result_code(catch_panic(body).map_err(|error| error.in_call(call)).inspect_err(group::note_refusal))
}

fn result_code(outcome: Result<Progress>) -> Status {
    match outcome {
        Ok(Progress::Done) => Status::SUCCESS,
        Ok(Progress::Background) => Status::IN_PROGRESS,
        Err(error) => errors::report(error),
    }
}

/// Where the caller wants a result.
struct Out<T>(NonNull<T>);

// SAFETY: the caller leaves the place alone until the call is over, whichever thread finishes it.
unsafe impl<T> Send for Out<T> {}

impl<T> Out<T> {
    /// # Safety
    /// `place` is null, or valid for writing for as long as the result is kept.
    unsafe fn new(place: *mut T, name: &str) -> Result<Self> {
        NonNull::new(place).map(Self).ok_or_else(|| null_argument(name))
    }

    /// # Safety
    /// As for [`Self::new`].
    unsafe fn optional(place: *mut T) -> Option<Self> {
        NonNull::new(place).map(Self)
    }

    fn set(&self, value: T) {
        // SAFETY: promised when this was made.
        unsafe { self.0.write(value) }
    }
}

fn null_argument(name: &str) -> Error {
    Error::invalid_argument(format!("{name} is null"))
}

/// A count that C gives as an `int`.
fn count(value: i32, name: &str) -> Result<usize> {
    value.try_into().map_err(|_| Error::invalid_argument(format!("{name} is {value}; it cannot be negative")))
}
