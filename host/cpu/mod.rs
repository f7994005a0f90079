//! The CPU platform's runtime: devices, streams, events, graphs, memory, and the scheduler that runs kernels.
//!
//! A block is an OS thread from [`pool`]. Its lanes are fibers: [`block`] decides which one runs, and [`lanes`]
//! switches to it. Rust and C++ share streams through their handles.

mod block;
mod capi;
mod crash;
mod device;
mod event;
mod failure;
mod fiber;
mod flags;
mod graph;
mod grid;
mod handles;
mod idle;
mod lanes;
mod memory;
mod order;
mod pool;
mod preempt;
mod shared_memory;
mod stacks;
mod stand_in;
mod stream;
mod valgrind;
mod variables;
mod wave;

use crate::base::sync::lock;

pub(crate) use device::{current_device, device_count, set_device, synchronize_device};
pub(crate) use event::Event;
pub(crate) use failure::Failure;
pub(crate) use flags::stop_device;
pub(crate) use graph::Replay;
pub(crate) use memory::{DeviceRange, Place, allocate, free};
pub(crate) use stand_in::{lock_driver, stands_in};
pub(crate) use stream::Stream;
pub(crate) use symlane_device_api::cpu_runtime::{MULTIPROCESSORS, RESIDENT_BLOCKS};

type Result<T> = std::result::Result<T, Failure>;
