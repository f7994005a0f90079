//! Calls that compile and look right: one made by a part of its group, and one with a memory order for its bits.

use std::fs;
use std::process::Command;

use super::program;
use crate::support::{Outcome, Run, scratch, symlane};

const CALLS: &str = "ncclGin::put ncclGin::putValue ncclGin::get ncclGin::signal ncclGin::flush ncclGin::flushAsync \
    ncclGin::wait ncclGin::waitSignal ncclGin::waitCounter ncclGin::waitSignalMeetShadow \
    ncclGin::waitSignalFollowShadow symlane::waitAnySignal ncclLsaBarrierSession ncclLsaBarrierSession::arrive \
    ncclLsaBarrierSession::wait ncclLsaBarrierSession::sync ncclGinBarrierSession ncclGinBarrierSession::sync \
    ncclBarrierSession ncclBarrierSession::sync ncclLLA2ASession ncclLLA2ASession::endEpoch ncclLsaCopy";

#[derive(Clone, Copy)]
enum Others {
    InAnotherCall,
    AtABarrier,
    Gone,
}

fn call_alone(group: &str, call: usize, others: Others) -> Outcome {
    Command::new(program("violations")).args([group, &call.to_string(), &(others as u8).to_string()]).run().success()
}

#[test]
fn each_call_by_one_thread_of_a_block_is_named() {
    let others = [Others::InAnotherCall, Others::AtABarrier, Others::Gone].into_iter().cycle();
    for ((call, name), others) in CALLS.split_whitespace().enumerate().zip(others) {
        call_alone("block", call, others).says(&format!(": {name} was called by only a part of its group"));
    }
}

#[test]
fn so_is_one_by_a_thread_of_a_smaller_group() {
    for (group, others) in [("lanes", Others::InAnotherCall), ("lanes", Others::Gone), ("span", Others::AtABarrier)] {
        call_alone(group, 0, others).says("ncclGin::put was called by only a part of its group");
    }
    call_alone("span", 0, Others::Gone).says("waiting for the rest of their group to call ncclGin::put");
}

#[test]
fn a_memory_order_in_the_place_of_bits_does_not_compile() {
    let calls = [
        "readSignal(0, ORDER)",
        "readSignal(window, 0, ORDER)",
        "readCounter(0, ORDER)",
        "waitSignal(coop, 0, 1, ORDER)",
        "waitSignal(coop, window, 0, 1, ORDER)",
        "waitCounter(coop, 0, 1, ORDER)",
        "waitSignalMeetShadow(coop, 0, ORDER)",
        "waitSignalFollowShadow(coop, 0, word, &word, &word, ORDER)",
    ];
    let folder = scratch();
    let start = "#include <nccl_device.h>\n\
                 __device__ void use(ncclGin gin, ncclWindow_t window, ncclCoopCta coop, unsigned word) {\n";
    let lines = calls.map(|call| format!("gin.{call};\n")).concat();
    let right = lines.replace("ORDER", "word, cuda::memory_order_acquire");
    let wrong = lines.replace("ORDER", "cuda::memory_order_acquire");
    fs::write(folder.path().join("bits.hip"), format!("{start}{wrong}{right}}}")).unwrap();
    let outcome = symlane().current_dir(&folder).args("cc --platform cpu -fsyntax-only bits.hip".split(' ')).run();
    for line in 0..2 * calls.len() {
        let is_named = outcome.stderr.contains(&format!("bits.hip:{}:", 3 + line));
        assert_eq!(is_named, line < calls.len(), "{}: {outcome}", calls[line % calls.len()]);
    }
    outcome.failure().says("a memory order is in the place of `bits`");
}
