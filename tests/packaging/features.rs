//! What cargo gives to a user of the crate. `cargo_packages` also builds and inspects it.

use std::process::Command;

use crate::support::{Run, repo};

/// Each crate in a build that is not a test's, with its features.
fn crates(options: &[&str]) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repo("")).args(["tree", "--frozen", "--edges=no-dev", "--prefix=none", "--format={p} {f}"]);
    cargo.args(options).run().success().stdout
}

#[test]
fn a_library_does_without_the_dependencies_of_the_command() {
    let (with, without) = (crates(&[]), crates(&["--no-default-features"]));
    for name in ["clap", "clap_complete", "indicatif", "signal-hook", "symlane-embed"] {
        let is_in = |list: &str| list.lines().any(|line| line.split(' ').next() == Some(name));
        assert!(is_in(&with) && !is_in(&without), "{name} in\n{without}");
    }
}

#[test]
fn only_tests_get_fault_injection() {
    assert!(!crates(&["--workspace"]).contains("fault-injection"));
    assert!(crates(&["--features=fault-injection"]).contains("fault-injection"));
}
