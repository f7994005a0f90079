//! The C++ headers and the kernel builder.
