//! Flags' writes and waits as CUDA's stream memory operations, which no multiprocessor runs.

use symlane_device_api::flags::FlagOp;

use super::sys;

/// A write has a memory barrier before it unless it asks for none. A wait compares the signed difference.
pub(super) fn memory_operation(op: &FlagOp) -> sys::CUstreamBatchMemOpParams {
    let mut parameters = sys::CUstreamBatchMemOpParams::default();
    if op.waits == 0 {
        parameters.writeValue.operation = sys::CU_STREAM_MEM_OP_WRITE_VALUE_32;
        parameters.writeValue.address = op.flag.0;
        parameters.writeValue.__bindgen_anon_1.value = op.value;
        parameters.writeValue.flags = sys::CU_STREAM_WRITE_VALUE_DEFAULT;
    } else {
        parameters.waitValue.operation = sys::CU_STREAM_MEM_OP_WAIT_VALUE_64;
        parameters.waitValue.address = op.flag.0;
        parameters.waitValue.__bindgen_anon_1.value64 = op.value.into();
        parameters.waitValue.flags = sys::CU_STREAM_WAIT_VALUE_GEQ;
    }
    parameters
}
