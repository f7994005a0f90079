//! Shows on standard error how far a long command has come: a bar on a terminal, and else a line for each step.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::failure::Result;

pub struct Progress {
    bar: ProgressBar,
    prints_lines: bool,
}

impl Progress {
    pub fn new(is_shown: bool) -> Result<Self> {
        if !is_shown || !io::stderr().is_terminal() {
            return Ok(Self { bar: ProgressBar::hidden(), prints_lines: is_shown });
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed} [{bar:20}] {pos}/{len} {prefix}{wide_msg}")?;
        let bar =
            ProgressBar::no_length().with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        // Some terminals, such as an editor's, cannot show a bar.
        Ok(Self { prints_lines: bar.is_hidden(), bar })
    }

    pub fn expect(&self, cases: usize) {
        self.bar.set_length(cases as u64);
    }

    pub fn pass_over(&self, cases: usize) {
        self.bar.dec_length(cases as u64);
    }

    /// A step that is no case.
    pub fn announce(&self, step: &str) {
        self.bar.set_message(step.to_owned());
        self.line(step);
    }

    /// How many commands of the current step have yet to end.
    pub fn show_left(&self, commands: usize) {
        self.bar.set_prefix(if commands > 1 { format!("({commands} left) ") } else { String::new() });
    }

    pub fn begin(&self, case: &str) {
        self.bar.inc(1);
        self.bar.set_message(case.to_owned());
        self.line(&format!("{}/{} {case}", self.bar.position(), self.bar.length().unwrap_or(0)));
    }

    /// A line that stays.
    pub fn warn(&self, text: &str) {
        self.bar.println(text);
        self.line(text);
    }

    fn line(&self, text: &str) {
        if self.prints_lines {
            // The work goes on without a reader.
            let _ = io::stderr().write_all(format!("symlane: {text}\n").as_bytes());
        }
    }
}
