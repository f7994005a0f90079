//! The `symlane` command.

fn main() {}
