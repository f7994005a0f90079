//! GDAKI: the refusal without its hardware, and the GIN suite against a model of the NIC.

#[cfg(feature = "toolchain-tests")]
mod on_the_model;

use crate::support::{Program, Run, ranks};

#[test]
fn without_the_hardware_the_error_says_what_is_missing() {
    let mut job = ranks(2, Program::new("samples/all_reduce.hip").build());
    job.env("SYMLANE_GIN", " GDAKI ").env("NCCL_IB_HCA", "=absent");
    job.run().failure().says("SYMLANE_GIN=gdaki cannot be used").says("SYMLANE_GIN=proxy");
}
