//! Compiles the ready-made kernels.

fn main() {}
