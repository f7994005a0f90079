//! Element types, and the operators that `ncclRedOpCreatePreMulSum` makes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};

use symlane_device_api::host_api::{DataType, RedOp};

use crate::base::error::{Error, Result};

pub(crate) fn element_bytes(data_type: DataType) -> Result<usize> {
    match data_type {
        DataType::INT8 | DataType::UINT8 | DataType::FLOAT8_E4M3 | DataType::FLOAT8_E5M2 => Ok(1),
        DataType::FLOAT16 | DataType::BFLOAT16 => Ok(2),
        DataType::INT32 | DataType::UINT32 | DataType::FLOAT32 => Ok(4),
        DataType::INT64 | DataType::UINT64 | DataType::FLOAT64 => Ok(8),
        DataType(other) => Err(Error::invalid_argument(format!("datatype {} is not an ncclDataType_t", other as i32))),
    }
}

/// How a call combines elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Combine {
    BuiltIn(RedOp),
    /// The scalar is an element, in the first bytes.
    PreMulSum(u64),
    /// The scalar is read from this device address when the kernel runs.
    PreMulSumAt(u64),
}

impl Combine {
    /// # Safety
    /// `scalar` must point to an element of `data_type` in host memory.
    pub(crate) unsafe fn with_scalar(scalar: *const u8, data_type: DataType) -> Result<Self> {
        let mut bytes = [0; 8];
        // SAFETY: the caller gives one element, and none is larger than the array.
        unsafe { scalar.copy_to(bytes.as_mut_ptr(), element_bytes(data_type)?) };
        Ok(Self::PreMulSum(u64::from_ne_bytes(bytes)))
    }
}

/// A communicator's own operators.
#[derive(Default)]
pub(crate) struct Operators(HashMap<RedOp, (DataType, Combine)>);

impl Operators {
    pub(crate) fn create(&mut self, data_type: DataType, combine: Combine) -> RedOp {
        // Numbers are not shared or soon reused, so that a destroyed operator or another communicator's is refused.
        static MADE: AtomicU32 = AtomicU32::new(0);

        loop {
            let op = RedOp(MADE.fetch_add(1, Ordering::Relaxed) & RedOp::LAST.0);
            if op.0 > RedOp::COUNT.0 && !self.0.contains_key(&op) {
                self.0.insert(op, (data_type, combine));
                return op;
            }
        }
    }

    pub(crate) fn destroy(&mut self, op: RedOp) -> Result<()> {
        if op.0 < RedOp::COUNT.0 {
            return Err(Error::invalid_argument("a built-in operator cannot be destroyed"));
        }
        self.0.remove(&op).map(drop).ok_or_else(|| unknown(op))
    }

    pub(crate) fn find(&self, op: RedOp, data_type: DataType) -> Result<Combine> {
        match self.0.get(&op) {
            None if op.0 < RedOp::COUNT.0 => Ok(Combine::BuiltIn(op)),
            None => Err(unknown(op)),
            Some(&(made_for, combine)) if made_for == data_type => Ok(combine),
            Some((made_for, _)) => Err(Error::invalid_argument(format!(
                "the operator was made for datatype {}, and this call has datatype {}",
                made_for.0, data_type.0
            ))),
        }
    }
}

fn unknown(op: RedOp) -> Error {
    Error::invalid_argument(format!("op {} is neither built in nor a live operator of this communicator", op.0 as i32))
}
