//! Reads the instructions that the headers compile to. No AMD GPU and no multicast switch has run them, and ranks that
//! share one GPU would get by with weaker scopes, so this is what holds the code that separate GPUs need.
#![cfg(feature = "toolchain-tests")]

mod amd;
mod nvidia;
mod write_backs;

pub use write_backs::assert_write_backs_are_awaited;

use crate::support::{Platform, Program};

fn kernels(platform: Platform) -> Program {
    Program::new("tests/machine_code/kernels.hip").platform(platform)
}

/// One kernel's instructions, in the order in which they are laid out.
#[derive(Debug)]
struct Code(Vec<String>);

impl Code {
    /// A pattern is a mnemonic, or its start and a `*`, and then modifiers that the instruction must have.
    fn matches(instruction: &str, pattern: &str) -> bool {
        let (mut wanted, mut words) = (pattern.split(' '), instruction.split([' ', '\t', ',']));
        let (mnemonic, first) = (wanted.next().unwrap(), words.next().unwrap_or_default());
        let named = mnemonic.strip_suffix('*').map_or(first == mnemonic, |start| first.starts_with(start));
        named && wanted.all(|modifier| words.clone().any(|word| word == modifier))
    }

    fn count(&self, pattern: &str) -> usize {
        self.0.iter().filter(|instruction| Self::matches(instruction, pattern)).count()
    }

    fn has_in_order(&self, patterns: &[&str]) -> bool {
        let mut rest = self.0.iter();
        patterns.iter().all(|pattern| rest.any(|instruction| Self::matches(instruction, pattern)))
    }

    #[track_caller]
    fn assert_in_order(&self, patterns: &[&str]) {
        assert!(self.has_in_order(patterns), "wanted {patterns:?} in {self:#?}");
    }
}
