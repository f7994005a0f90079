//! Dynamic shared memory. A block has its OS thread to itself, so each thread has one buffer.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;

use symlane_device_api::cpu::MAX_SHARED_BYTES;

#[repr(C, align(1024))]
struct Buffer(UnsafeCell<[u8; MAX_SHARED_BYTES]>);

thread_local! {
    static BUFFER: Box<MaybeUninit<Buffer>> = Box::new_uninit();
}

/// Translated `extern __shared__` declarations keep this address for as long as the thread lives. Those at file scope
/// ask for it on host threads too, along with the file's other thread-local variables.
pub(super) fn of_this_thread() -> *mut u8 {
    BUFFER.try_with(|buffer| buffer.as_ptr().cast_mut().cast()).unwrap_or(std::ptr::null_mut())
}
