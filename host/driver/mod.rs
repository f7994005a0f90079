//! The vendors' drivers behind one narrow trait, and the owning types through which the library uses them.
//!
//! Every call works from any thread, whatever device is current there, and leaves stream captures intact. Dropping
//! never waits for a running kernel, which may itself be waiting for the caller. The exceptions are a
//! [`HostRegistration`], and on HIP a [`Reservation`].

mod backend;
mod buffer;
mod cpu;
mod cuda;
mod device;
mod flags;
mod graph;
mod hip;
mod hsa;
mod launch_lock;
mod library;
mod memory;
mod module;
mod multicast;
pub(crate) mod racy;
pub(crate) mod shown;
mod stream;

pub(crate) use buffer::{DeviceBuffer, HostBuffer, HostKind, HostRegistration};
pub(crate) use device::{Device, DeviceInfo, Platform};
pub(crate) use flags::Flags;
pub(crate) use graph::{Capture, Graph};
pub(crate) use hsa::{Copying, Direct, EngineWait};
pub(crate) use launch_lock::LaunchGuard;
pub(crate) use memory::{Memory, Reservation};
pub(crate) use module::{Aligned, Function, Launch, Module, launch_exported};
pub(crate) use multicast::{Multicast, MulticastBinding};
pub(crate) use stream::{CopyOp, Event, Priority, RecordNode, Stream, StreamRef, Write};
