//! The `symlane` command, as a user types it.

mod cc;
mod reports;
mod run;
mod selftest;
mod tutorial;
