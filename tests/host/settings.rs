//! NCCL's settings as job scripts and sites give them, and where the log goes.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::scenes;
use crate::support::{Outcome, Run, files_under, ranks, scratch, symlane};

fn join(variables: &[(&str, &str)]) -> Outcome {
    ranks(2, scenes()).arg("join").envs(variables.iter().copied()).run()
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn what_nccl_takes_is_taken_without_a_word() {
    for variables in [
        [("NCCL_DEBUG", "WARNING"), ("NCCL_IB_TC", "-1"), ("NCCL_IB_SL", "-1"), ("NCCL_IB_TIMEOUT", "50")],
        [("NCCL_DEBUG", "VERSION"), ("NCCL_IB_TC", "0x68"), ("NCCL_IB_GID_INDEX", "-2"), ("NCCL_MAX_CTAS", "0")],
        [("NCCL_SOCKET_IFNAME", "lo:1,"), ("NCCL_IB_DISABLE", "2"), ("NCCL_NET", "Socket"), ("NCCL_P2P_DISABLE", "0")],
    ] {
        assert_eq!(join(&variables).success().says("LSA teams of 2").stderr, "");
    }
}

#[test]
fn what_nccl_would_pass_over_is_named_once() {
    let variables =
        [("NCCL_NET_GDR_LEVEL", "near"), ("NCCL_IB_SL", "16"), ("NCCL_IB_PKEY", "default"), ("NCCL_DEBUG", "INFO.")];
    let outcome = Command::new(scenes()).arg("join").envs(variables).run().success();
    for (name, value) in variables {
        assert_eq!(outcome.stderr.matches(&format!("{name} is ignored: {value:?} is not")).count(), 1, "{outcome}");
    }
}

#[test]
fn without_p2p_each_rank_is_a_team() {
    join(&[("NCCL_P2P_DISABLE", "1"), ("NCCL_LSA_TEAM_SIZE", "2")]).success().says("LSA teams of 1");
}

#[test]
fn nccl_net_chooses_the_transport_unless_ours_does() {
    let wants_ib = [("NCCL_NET", "IB"), ("NCCL_IB_HCA", "=absent:1:0"), ("NCCL_LSA_TEAM_SIZE", "1")];
    join(&wants_ib).failure().says("NCCL_NET=IB cannot be used");
    join(&[&wants_ib[..], &[("SYMLANE_NET", "tcp")]].concat()).success();
}

#[test]
fn the_environment_wins_over_the_named_file_and_that_replaces_the_one_at_home() {
    let home = scratch();
    let named = home.path().join("job.conf");
    fs::write(home.path().join(".nccl.conf"), "NCCL_DEBUG=INFO\nNCCL_P2P_DISABLE=1\n").unwrap();
    fs::write(&named, "# one rank in a team\r\nNCCL_LSA_TEAM_SIZE=0x1\r\nNCCL_IB_TC 106\r\n").unwrap();
    let (home, named) = (("HOME", text(home.path())), ("NCCL_CONF_FILE", text(&named)));
    let run = |variables: &[_]| join(variables).success();
    run(&[home]).says("INFO").says("LSA teams of 1");
    run(&[home, named]).says("LSA teams of 1").says("job.conf:3 is ignored").never_says("INFO");
    run(&[home, named, ("NCCL_LSA_TEAM_SIZE", "")]).says("LSA teams of 2");
    run(&[("NCCL_CONF_FILE", "/no/such.conf")]).says("cannot read NCCL's settings in /no/such.conf");
}

#[cfg(feature = "toolchain-tests")]
#[test]
fn the_sites_file_comes_last() {
    let folder = scratch();
    fs::write(folder.path().join("nccl.conf"), "NCCL_DEBUG=INFO\nNCCL_LSA_TEAM_SIZE=1\n").unwrap();
    fs::write(folder.path().join(".nccl.conf"), "NCCL_LSA_TEAM_SIZE=2\n").unwrap();
    let script = "mount -t overlay -o lowerdir=\"$HOME\":/etc overlay /etc; exec \"$@\"";
    let (job, mut command) = (ranks(2, scenes()), crate::support::tool("unshare"));
    command.args(["--mount", "sh", "-ec", script, "sh"]).arg(job.get_program()).args(job.get_args()).arg("join");
    command.env("HOME", folder.path()).run().success().says("INFO").says("LSA teams of 2");
}

#[test]
fn the_log_goes_to_the_debug_file_once_a_level_is_set() {
    let folder = scratch();
    let pattern = folder.path().join("%h.%p.%%p.log");
    let run =
        |level| join(&[("NCCL_DEBUG", level), ("NCCL_DEBUG_FILE", text(&pattern)), ("NCCL_IB_SL", "x")]).success();
    run("").says("NCCL_IB_SL is ignored");
    assert_eq!(run("OFF").stderr, "");
    assert!(files_under(folder.path()).is_empty());

    assert_eq!(run("INFO").stderr, "");
    let host = rustix::system::uname().nodename().to_str().unwrap().split('.').next().unwrap().to_owned();
    let logs = files_under(folder.path());
    assert_eq!(logs.len(), 2);
    for log in logs {
        let pid = log.file_name().unwrap().to_str().unwrap().strip_prefix(&format!("{host}.")).unwrap();
        pid.strip_suffix(".%p.log").unwrap().parse::<u32>().unwrap();
        assert_eq!(fs::read_to_string(log).unwrap().matches("INFO communicator").count(), 2);
    }
    join(&[("NCCL_DEBUG", "INFO"), ("NCCL_DEBUG_FILE", "/no/such/folder/log")]).success().says("INFO communicator");
}

#[test]
fn a_random_chaos_seed_is_told() {
    join(&[("SYMLANE_CHAOS", "Random")]).success().says("chaos seed ");
}

#[test]
fn doctor_lists_what_is_set_and_unused() {
    let folder = scratch();
    fs::write(folder.path().join("site"), "NCCL_IB_TC=106\nNCCL_BUFFSIZE=1\n").unwrap();
    let mut doctor = symlane();
    doctor.current_dir(&folder).args(["doctor", "--platform", "cpu"]);
    let running = doctor.env("NCCL_CONF_FILE", "site").env("NCCL_ALGO", "Ring").start();
    // The self-test that follows has a test of its own.
    running.wait_for("NCCL_IB_TC=106 (site)");
    running.wait_for("unused     NCCL_ALGO, NCCL_BUFFSIZE (site)");
    running.signal(rustix::process::Signal::INT);
    running.finish();
}

/// The test runs itself, since only another process can see its standard error.
#[test]
fn a_scoped_subscriber_silences_nothing_outside_its_scope() {
    if std::env::var_os("SYMLANE_TEST_IN_CHILD").is_some() {
        drop(tracing::subscriber::set_default(tracing::subscriber::NoSubscriber::new()));
        symlane::Communicator::from_env(symlane::Platform::Cpu).unwrap();
        return;
    }
    let mut test = Command::new(std::env::current_exe().unwrap());
    test.arg("a_scoped_subscriber_silences_nothing").env("SYMLANE_TEST_IN_CHILD", "1").env("SYMLANE_LOG", "info");
    test.run().success().says("rank 0 of 1 on CPU");
}

#[test]
fn windows_outnumber_the_soft_limit_on_descriptors() {
    ranks(2, scenes()).arg("many_windows").run().success().says("PASSED");
}
