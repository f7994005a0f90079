//! The types and operators of reductions in the Rust API.

use symlane_device_api::host_api::{DataType, RedOp};

use super::{Buffer, Element};
use crate::base::error::{Error, Result};
use crate::collectives::Combine;

/// An element type that collectives can reduce. For 16-bit floats those are the [`half`] crate's types, or their bits.
///
/// ```
/// use symlane::half::bf16;
/// use symlane::{Buffer, Communicator, Op, Platform, Stream};
///
/// let comm = Communicator::from_env(Platform::Cpu)?;
/// let (values, stream) = (Buffer::from_slice(&comm.device(), &[bf16::from_f32(3.0)])?, Stream::new(&comm.device())?);
/// comm.all_reduce(&values, &values, Op::PreMulSum(bf16::from_f32(0.5)), &stream)?;
/// stream.synchronize()?;
/// assert_eq!(values.read()?[0].to_f32(), 1.5);
/// # Ok::<(), symlane::Error>(())
/// ```
pub trait Number: Element + sealed::Typed {}

pub(super) mod sealed {
    pub trait Typed {
        const DATA_TYPE: super::DataType;
    }
}

macro_rules! numbers {
    ($($number:ty: $data_type:ident),*) => { $(
        impl Number for $number {}

        impl sealed::Typed for $number {
            const DATA_TYPE: DataType = DataType::$data_type;
        }
    )* };
}
numbers!(i8: INT8, u8: UINT8, i32: INT32, u32: UINT32, i64: INT64, u64: UINT64, f32: FLOAT32, f64: FLOAT64);
numbers!(half::f16: FLOAT16, half::bf16: BFLOAT16);
numbers!(F16: FLOAT16, Bf16: BFLOAT16, F8E4m3: FLOAT8_E4M3, F8E5m2: FLOAT8_E5M2);

macro_rules! narrow_floats {
    ($($(#[doc = $doc:literal])* $name:ident($bits:ty);)*) => { $(
        $(#[doc = $doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub $bits);

        // SAFETY: it is an integer.
        unsafe impl Element for $name {}
    )* };
}

narrow_floats! {
    /// The bits of an IEEE half-precision float.
    F16(u16);
    /// The bits of a bfloat16: the upper half of an `f32`.
    Bf16(u16);
    /// The bits of an 8-bit float with four exponent bits: FNUZ on AMD GPUs other than gfx950 and gfx12, else OCP.
    F8E4m3(u8);
    /// The bits of an 8-bit float with five exponent bits, in the same family of formats as [`F8E4m3`].
    F8E5m2(u8);
}

macro_rules! convertible {
    ($($bits:ident: $float:ty),*) => { $(
        impl From<$float> for $bits {
            fn from(float: $float) -> Self {
                Self(float.to_bits())
            }
        }

        impl From<$bits> for $float {
            fn from(bits: $bits) -> Self {
                Self::from_bits(bits.0)
            }
        }
    )* };
}
convertible!(F16: half::f16, Bf16: half::bf16);

/// How a reduction combines the ranks' elements. Floats narrower than `f32` are combined in `f32`.
///
/// ```
/// use symlane::{Buffer, Communicator, Op, Platform, Stream};
///
/// let comm = Communicator::from_env(Platform::Cpu)?;
/// let (values, stream) = (Buffer::from_slice(&comm.device(), &[1.0f32, 2.0])?, Stream::new(&comm.device())?);
/// comm.all_reduce(&values, &values, Op::PreMulSum(0.5), &stream)?;
/// stream.synchronize()?;
/// assert_eq!(values.read()?, [0.5, 1.0]);
/// # Ok::<(), symlane::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Op<'a, T> {
    /// Integers wrap.
    Sum,
    /// Integers wrap.
    Product,
    /// A NaN loses to a number.
    Max,
    /// A NaN loses to a number.
    Min,
    /// The sum divided by the number of ranks. Integers round towards zero.
    Average,
    /// The sum after each rank has multiplied its input by its own scalar.
    PreMulSum(T),
    /// The same with the one element of a buffer, which is read when the collective runs.
    PreMulSumBy(&'a Buffer<T>),
}

impl<T: Number> Op<'_, T> {
    pub(super) fn combine(&self) -> Result<Combine> {
        Ok(match self {
            Self::Sum => Combine::BuiltIn(RedOp::SUM),
            Self::Product => Combine::BuiltIn(RedOp::PROD),
            Self::Max => Combine::BuiltIn(RedOp::MAX),
            Self::Min => Combine::BuiltIn(RedOp::MIN),
            Self::Average => Combine::BuiltIn(RedOp::AVG),
            Self::PreMulSum(scalar) => {
                // SAFETY: a number is one element of its data type.
                unsafe { Combine::with_scalar(std::ptr::from_ref(scalar).cast(), T::DATA_TYPE) }?
            }
            Self::PreMulSumBy(scalar) if scalar.len() == 1 => Combine::PreMulSumAt(scalar.address()),
            Self::PreMulSumBy(scalar) => {
                return Err(Error::invalid_argument(format!(
                    "the scalar's buffer has {} elements, not 1",
                    scalar.len()
                )));
            }
        })
    }
}
