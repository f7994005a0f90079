//! The host library under valgrind.

use crate::support::{Program, Run, ranks, tool};

#[test]
fn the_samples_are_clean_under_valgrind() {
    // The all-reduce stays within a team; the others then go through the proxy and TCP.
    for (sample, lsa_size) in [("all_reduce", "2"), ("ping_pong", "1"), ("all_to_all", "1")] {
        let mut command = ranks(2, tool("valgrind").get_program());
        command.args([
            "--error-exitcode=9",
            "--leak-check=full",
            "--errors-for-leak-kinds=definite",
            "--fair-sched=yes",
        ]);
        command.arg(Program::new(format!("samples/{sample}.hip")).build()).env("NCCL_LSA_TEAM_SIZE", lsa_size);
        command.run().success().says("PASSED").says("ERROR SUMMARY: 0 errors");
    }
}
