//! `symlane bench`, `symlane doctor`, help and completions.

use std::fs;

use serde_json::Value;

use crate::support::{Run, scratch, symlane};

#[test]
fn bench_reports_every_primitive_as_json_and_as_a_plot() {
    let folder = scratch();
    let arguments = "bench --platform cpu -n 3 --max-size 100 --json --svg plot.svg".split(' ');
    let outcome = symlane().current_dir(&folder).args(arguments).run().success();
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let plot = fs::read_to_string(folder.path().join("plot.svg")).unwrap();
    let rows = report["rows"].as_array().unwrap();
    assert_eq!((&report["ranks"], &report["platform"], rows.len()), (&3.into(), &"cpu".into(), 2 + 5 * 3));
    for row in rows {
        let figure = |name: &str| row[name].as_f64().unwrap();
        assert!((figure("microseconds") * figure("operations_per_second") - 1e6).abs() < 1.0, "{row}");
        assert!(plot.contains(&format!(">{}</text>", row["primitive"].as_str().unwrap())), "{row}");
    }
    assert_eq!(plot.matches("<polyline").count(), 2 * 5);
    assert!(!plot.contains("NaN") && !plot.contains("inf"), "{plot}");
}

#[test]
fn bench_takes_every_device_and_names_the_teams_that_formed() {
    let mut bench = symlane();
    bench.args("bench --platform cpu --only barrier".split(' ')).env("SYMLANE_DEVICES", "3");
    bench.env("NCCL_P2P_DISABLE", "1").run().success().says("3 ranks in LSA teams of 1 on 3 × ");
}

#[test]
fn doctor_says_what_is_off_and_tests_what_is_on() {
    let outcome = symlane().arg("doctor").env("SYMLANE_PLATFORM", "cpu").run().success();
    outcome.says("hip").says("cuda").says("verbs").says("libfabric").says("gdaki").says("Self-test passed");
}

#[test]
fn doctor_fails_on_a_setting_that_would_fail_a_job() {
    symlane().arg("doctor").env("SYMLANE_NET", "pigeon").run().failure().says("SYMLANE_NET is \"pigeon\"");
}

#[test]
fn every_command_has_help_with_an_example_and_completes() {
    let help = symlane().arg("--help").run().success().stdout;
    let listed = help.split_once("Commands:\n").unwrap().1.lines().map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|&name| name != "help").collect();
    assert!(commands.contains(&"cc") && commands.contains(&"doctor"), "{help}");
    let completions = symlane().args(["completions", "bash"]).run().success().stdout;
    for name in commands {
        symlane().args([name, "--help"]).run().success().says("Example");
        assert!(completions.contains(&format!("symlane,{name})")), "{name}");
    }
}

#[test]
fn bench_reads_primitives_as_typed_and_completes_them() {
    let only = |names| symlane().args(["bench", "--only", names, "--max-size", "nonsense"]).run().failure();
    only("Barrier , ll-a2a").says("--max-size").never_says("--only");
    only("barrier, pigeon").says("pigeon").says("put-round-trip");
    symlane().args(["completions", "bash"]).run().success().says("put-round-trip");
}
