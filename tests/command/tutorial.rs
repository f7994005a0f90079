//! Follows docs/tutorial.md: saves each listing under the name in its first line, and types each command.

use std::fs;

use crate::support::{Run, repo, scratch, symlane};

/// Whether `line` is `pattern`, in which `...` stands for any text.
fn matches(pattern: &str, line: &str) -> bool {
    match pattern.split_once("...") {
        None => pattern == line,
        Some((start, rest)) => line.strip_prefix(start).is_some_and(|line| {
            (0..=line.len()).filter_map(|skipped| line.get(skipped..)).any(|tail| matches(rest, tail))
        }),
    }
}

#[test]
fn every_command_prints_what_the_page_shows() {
    let page = fs::read_to_string(repo("docs/tutorial.md")).unwrap();
    let folder = scratch();
    let mut commands = 0;
    for block in page.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if language == "cpp" {
            let name = text.lines().next().unwrap().strip_prefix("// ").expect("a listing starts with its name");
            fs::write(folder.path().join(name), text).unwrap();
            continue;
        }
        for session in text.split("$ symlane ").skip(1) {
            let (arguments, shown) = session.split_once('\n').unwrap();
            let outcome = symlane().current_dir(&folder).args(arguments.split(' ')).run();
            assert_eq!(outcome.status.success(), !shown.contains("exited with status"), "{outcome}");
            for pattern in shown.lines() {
                let mut printed = outcome.stdout.lines().chain(outcome.stderr.lines());
                assert!(printed.any(|line| matches(pattern, line)), "no line is {pattern:?}: {outcome}");
            }
            commands += 1;
        }
    }
    assert_eq!(commands, page.matches("\n$ ").count());
}
