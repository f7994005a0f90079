//! For the project's tests, the CPU platform can stand in for NVIDIA's: the library then keeps off device memory, and
//! a blocking copy or a free holds a lock that the library's own copies and launches need.

use std::sync::{Mutex, MutexGuard};

use crate::base::faults::knob;
use crate::base::sync::lock;

pub(crate) fn stands_in() -> bool {
    knob("gpu_stand_in") == Some(true)
}

pub(crate) fn lock_driver() -> Option<MutexGuard<'static, ()>> {
    static DRIVER: Mutex<()> = Mutex::new(());
    stands_in().then(|| lock(&DRIVER))
}
