//! The host library under valgrind.

use crate::support::{Program, Run, files_under, ranks, repo, tool};

#[test]
fn the_samples_are_clean_under_valgrind() {
    let samples = files_under(&repo("samples"));
    let ours = ["all_reduce.hip", "ping_pong.hip", "all_to_all.hip"];
    let samples: Vec<_> = samples.iter().filter(|file| ours.iter().any(|name| file.ends_with(name))).collect();
    assert_eq!(samples.len(), ours.len());
    for sample in samples {
        // The all-reduce stays within a team; the others then go through the proxy and TCP.
        let lsa_size = if sample.ends_with(ours[0]) { "2" } else { "1" };
        let mut command = ranks(2, tool("valgrind").get_program());
        command.args([
            "--error-exitcode=9",
            "--leak-check=full",
            "--errors-for-leak-kinds=definite",
            "--fair-sched=yes",
        ]);
        command.arg(Program::new(sample).build()).env("NCCL_LSA_TEAM_SIZE", lsa_size);
        command.run().success().says("PASSED").says("ERROR SUMMARY: 0 errors");
    }
}
