//! Jobs over network plug-ins, and the choice among them. The plug-in is the strict one in `plugin/`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::conformance::{GIN_CASES, Job, suite};
use crate::support::{Program, Run, repo, symlane};

pub(super) fn build(library: &Path, macros: &[&str]) {
    let flags = macros.iter().map(|one| format!("-DSTRICT_{one}"));
    Command::new(repo("tests/networks/plugin/build")).arg(library).args(flags).run().success();
}

/// A folder of plug-ins. The defaults are in folders below it.
pub(super) fn folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("net-plugins");
        let plugins: [(_, &[_]); 6] = [
            ("libnccl-net-first.so", &["NAME=First"]),
            ("libnccl-net-second.so", &["NAME=Libfabric", "VERSION=9"]),
            ("libnccl-net-empty.so", &["NAME=Empty", "DEVICES=0"]),
            ("libnccl-net-down.so", &["NAME=Down", "DEVICES=-1"]),
            ("nccl/libnccl-net.so", &["NAME=Default", "VERSION=11"]),
            ("rccl/librccl-net.so", &["NAME=ForAmd", "VERSION=10"]),
        ];
        plugins.iter().for_each(|(file, macros)| build(&folder.join(file), macros));
        folder
    });
    &FOLDER
}

/// Values of `NCCL_NET_PLUGIN`, and the plug-in that each leads to with `libnccl-net.so` on the path.
pub(super) fn choices() -> [(String, Option<&'static str>); 10] {
    let path = folder().join("libnccl-net-first.so").display().to_string();
    [
        ("first", Some("First")),
        ("libnccl-net-second.so", Some("Libfabric")),
        (&path, Some("First")),
        ("second,first", Some("Libfabric")),
        ("absent,down,,empty,libm.so.6,first", Some("First")),
        ("libnccl-net.so", Some("Default")),
        ("libfirst.so", None),
        ("absent", None),
        ("NoNe", None),
        ("", None),
    ]
    .map(|(value, name)| (value.to_owned(), name))
}

pub(super) fn library_path() -> String {
    format!("{0}:{0}/nccl", folder().display())
}

/// All traffic between ranks takes the network.
pub(super) fn among_plugins(job: Job) -> Job {
    job.env("LD_LIBRARY_PATH", library_path()).env("SYMLANE_LOG", "info").lsa_size(1).slow()
}

pub(super) fn one_case() -> Job {
    among_plugins(suite()).cases(&["gin.all_to_all"])
}

#[test]
fn gin_conforms_over_a_plug_in() {
    let job = among_plugins(suite()).env("NCCL_NET_PLUGIN", "first").cases(GIN_CASES).processes(3);
    let outcome = job.pass().says("reaches its peers by plug-in First (version 12)").never_says("by tcp");
    outcome.says("INFO network plug-in: First is up: 1 2 3 4.5");
}

#[test]
fn collectives_run_over_a_plug_in() {
    let job = among_plugins(crate::collectives::cases()).env("NCCL_NET_PLUGIN", "second").env("STRICT_SEED", "7");
    job.threads(&[4])
        .lsa_size(2)
        .pass()
        .says("reaches its peers by plug-in Libfabric (version 9)")
        .never_says("by tcp");
}

#[test]
fn the_list_is_read_as_nccl_reads_it() {
    for (value, name) in choices() {
        let network = name.map_or("tcp".into(), |name| format!("plug-in {name} "));
        one_case().env("NCCL_NET_PLUGIN", value).pass().says(&format!("rank 1 reaches its peers by {network}"));
    }
}

#[test]
fn a_program_may_destroy_its_communicators_before_or_after_the_plug_ins_exit_handler() {
    let mut program = Command::new(Program::new("tests/networks/plugin/all_reduce.cu").build());
    program.envs([("NCCL_P2P_DISABLE", "1"), ("NCCL_NET", "Default"), ("NCCL_DEBUG", "INFO")]);
    program.env("LD_LIBRARY_PATH", library_path()).run().success().says("by plug-in Default").says("PASSED");
    program.arg("at-exit").run().success().says("PASSED");
}

#[test]
fn one_host_does_not_load_the_default() {
    one_case().pass().says("reaches its peers by tcp").never_says("network plug-in");
}

#[cfg(feature = "toolchain-tests")]
#[test]
fn between_hosts_the_default_is_taken_with_nothing_set() {
    // The plug-in's sockets do not leave a network namespace, so it is loaded and probed, and then gives way.
    let (hosts, job) =
        (crate::conformance::hosts::Hosts::new(2), one_case().env("LD_LIBRARY_PATH", folder().join("rccl")));
    let outcome = hosts.pass(&job, &[0, 1]).says("loaded the network plug-in ForAmd");
    outcome.says("INFO the default plug-in is passed over").says("reaches its peers by tcp");
}

#[test]
fn a_plug_in_that_was_named_and_is_not_used_gets_a_warning_with_the_cause() {
    let outcome = one_case().env("NCCL_NET_PLUGIN", "absent,down,empty,libm.so.6").env("SYMLANE_LOG", "warn").pass();
    assert_eq!(outcome.stderr.matches("WARN").count(), 1, "{outcome}");
    let outcome = outcome.says("libnccl-net-absent.so: cannot open").says("exports none of ncclNetPlugin_v6");
    outcome.says("down.so: init failed with NCCL's error 2: the fabric is down").says("empty.so: it has no device");
}

#[test]
fn nccl_net_chooses_by_name_and_is_never_replaced() {
    let job = |name| one_case().env("NCCL_NET_PLUGIN", "first,second,down").env("NCCL_NET", name);
    job("libFABRIC").pass().says("reaches its peers by plug-in Libfabric").never_says("First is up");
    job("Socket").pass().says("reaches its peers by tcp");
    job("Down").command().run().failure().says("NCCL_NET=Down cannot be used").says("the fabric is down");
    job("UCX").command().run().failure().says("no working network plug-in called UCX").says("is called First");
}

#[test]
fn doctor_lists_the_plug_in_and_its_devices() {
    let mut doctor = symlane();
    doctor.arg("doctor").env("LD_LIBRARY_PATH", library_path());
    doctor.run().success().says("Default (version 11) from").says("strict1 (400 Gb/s)");
}
