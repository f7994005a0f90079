//! The C++ headers and the kernel builder.

mod emit;

#[doc(hidden)]
pub use emit::generated_headers;
