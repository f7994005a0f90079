//! `symlaneCommInitFromEnv` under each launcher: the real one, or its variables where a test must upset them.

use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};

use super::mock_store::MockStore;
use super::{scenes, start_each};
use crate::support::{Run, Running, files_under, ranks, scratch, wait_until};

fn all_join(ranks: Vec<Running>, team: usize) {
    let count = ranks.len();
    for (rank, running) in ranks.into_iter().enumerate() {
        running.finish().success().says(&format!("rank {rank} of {count} ")).says(&format!("LSA teams of {team}"));
    }
}

/// Below the ports that the system hands out, so that no other test gets it in the meantime.
pub(super) fn free_port() -> String {
    static TAKEN: AtomicU16 = AtomicU16::new(0);

    let first = 10_000 + std::process::id() as u16 % 200 * 100 + TAKEN.fetch_add(5, Ordering::Relaxed);
    (first..).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap().to_string()
}

/// Two tasks on each node, which `NCCL_HOSTID` makes a host of its own.
fn as_slurm_task(command: &mut Command, rank: usize, nodes: usize) {
    let variables = [
        ("SLURM_JOB_ID", 4711),
        ("SLURM_STEP_ID", 0),
        ("SLURM_PROCID", rank),
        ("SLURM_LOCALID", rank % 2),
        ("SLURM_STEP_NUM_TASKS", 2 * nodes),
        ("SLURM_STEP_NUM_NODES", nodes),
        ("NCCL_HOSTID", rank / 2),
    ];
    command.envs(variables.map(|(name, value)| (name, value.to_string())));
}

fn as_torch_worker(command: &mut Command, rank: usize, size: usize, port: &str) {
    command.envs(
        [("RANK", rank), ("WORLD_SIZE", size), ("LOCAL_WORLD_SIZE", size)].map(|(name, n)| (name, n.to_string())),
    );
    command.env("MASTER_ADDR", "localhost").env("MASTER_PORT", port);
}

#[test]
fn a_program_started_by_itself_is_one_rank() {
    Command::new(scenes()).arg("join").run().success().says("rank 0 of 1 ");
}

#[test]
fn symlane_run_serves_one_communicator_after_another() {
    let outcome = ranks(3, scenes()).arg("join").env("SYMLANE_DEVICES", "2").run().success();
    assert_eq!(outcome.stdout.matches("rank 1 of 3 on device 1").count(), 2);
    outcome.says("rank 2 of 3 on device 0");
}

#[test]
fn slurm_tasks_meet_through_a_file_that_is_then_gone() {
    for (nodes, folder) in [(1, "TMPDIR"), (2, "HOME"), (2, "SYMLANE_JOB_DIR")] {
        let shared = scratch();
        let task = |command: &mut Command, rank| as_slurm_task(command.env(folder, shared.path()), rank, nodes);
        all_join(start_each(2 * nodes, "join", task), 2);
        assert_eq!(files_under(shared.path()), [] as [std::path::PathBuf; 0]);
    }
}

#[test]
fn tasks_that_come_after_rank_0_has_failed_hear_why() {
    let shared = scratch();
    let task = |rank| {
        let mut command = Command::new(scenes());
        as_slurm_task(command.arg("join").env("TMPDIR", shared.path()).env("SYMLANE_TIMEOUT", "60"), rank, 1);
        command
    };
    let (mut first, mut second) = (task(0), task(1));
    let first = first.env("SYMLANE_NET", "pigeon").start();
    std::thread::sleep(std::time::Duration::from_millis(300));
    second.run().failure().says("rank 0 failed: SYMLANE_NET is \"pigeon\"");
    first.finish().failure();
    assert_eq!(files_under(shared.path()), [] as [std::path::PathBuf; 0]);
}

#[test]
fn a_task_that_never_sees_the_file_says_which_folder_to_share() {
    let mut task = Command::new(scenes());
    let home = scratch();
    as_slurm_task(task.arg("join").env("HOME", home.path()).env("SYMLANE_TIMEOUT", "0.2"), 1, 2);
    task.run().failure().says("waiting for rank 0 to write").says("SYMLANE_JOB_DIR");
}

#[test]
fn without_a_store_rank_0_serves_one_and_the_secret_must_match() {
    let port = free_port();
    let mut workers = start_each(4, "join", |command, index| {
        let is_impostor = index == 3;
        as_torch_worker(command, index, 4, &port);
        command.env("SYMLANE_SECRET", if is_impostor { "a guess" } else { "open sesame" });
    });
    workers.pop().unwrap().finish().failure().says("SYMLANE_SECRET or TORCHELASTIC_RUN_ID differs");
    workers.extend(start_each(1, "join", |command, _| {
        as_torch_worker(command.env("SYMLANE_SECRET", "open sesame"), 3, 4, &port)
    }));
    all_join(workers, 4);
}

fn torch_worker(rank: usize, size: usize, port: &str, variables: &[(&str, &str)]) -> Running {
    let mut command = Command::new(scenes());
    as_torch_worker(command.arg("join").env("NCCL_SOCKET_IFNAME", "lo"), rank, size, port);
    command.envs(variables.iter().copied()).start()
}

/// Rank 0 of two, once it serves its id.
fn serving_rank_0(port: &str, variables: &[(&str, &str)]) -> Running {
    let rank = torch_worker(0, 2, port, variables);
    wait_until("rank 0 listens", || rank.has_ended() || TcpStream::connect(format!("127.0.0.1:{port}")).is_ok());
    rank
}

#[test]
fn a_second_rank_0_on_a_port_fails_both_jobs() {
    let port = free_port();
    let first = serving_rank_0(&port, &[]);
    torch_worker(0, 2, &port, &[]).finish().failure().says("two ranks 0");
    // Either may be that of the other job. They hear the cause if they come while the first rank 0 lingers.
    let late = [(); 2].map(|()| torch_worker(1, 2, &port, &[("SYMLANE_TIMEOUT", "5")]));
    first.finish().failure().says("two ranks 0").never_says("LSA teams");
    late.into_iter().for_each(|rank| drop(rank.finish().failure().never_says("LSA teams")));
}

#[test]
fn pytorchs_store_wakes_early_ranks_and_holds_one_live_rank_0() {
    let (store, port) = MockStore::start();
    let worker = |rank| torch_worker(rank, 2, &port, &[("SYMLANE_TIMEOUT", "60")]);
    let stored = || store.values.lock().unwrap().values().next().cloned();
    let rank_0 = || {
        let (before, rank) = (stored(), worker(0));
        wait_until("the id is stored", || rank.has_ended() || stored() != before);
        rank
    };
    let early = worker(1);
    wait_until("rank 1 waits", || *store.waits.lock().unwrap() == 1);
    all_join(vec![worker(0), early], 2);
    assert_eq!(stored(), None);

    // One that was killed leaves its id behind.
    drop(rank_0());
    all_join(vec![rank_0(), worker(1)], 2);

    let first = rank_0();
    worker(0).finish().failure().says("two ranks 0");
    first.finish().failure().says("two ranks 0");
}

#[test]
fn after_a_restart_nodes_need_not_agree_on_its_number_and_a_stale_id_is_fetched_again() {
    for host in ["0", "1"] {
        let (store, port) = MockStore::start();
        let worker = |rank, restarts, host| {
            let variables =
                [("TORCHELASTIC_RESTART_COUNT", restarts), ("NCCL_HOSTID", host), ("LOCAL_WORLD_SIZE", "1")];
            torch_worker(rank, 2, &port, &[&variables[..], &[("SYMLANE_SECRET", "x")]].concat())
        };
        let killed = worker(0, "0", "0");
        wait_until("the id is stored", || !store.values.lock().unwrap().is_empty());
        drop(killed);
        let early = worker(1, "0", host);
        wait_until("rank 1 has fetched the stale id twice", || early.has_ended() || *store.waits.lock().unwrap() >= 2);
        all_join(vec![worker(0, "1", "0"), early], if host == "0" { 2 } else { 1 });
    }
}

#[test]
fn an_unused_id_gives_up_its_thread_and_its_listeners() {
    let mut command = Command::new(scenes());
    command.arg("unused_ids").env("NCCL_SOCKET_IFNAME", "lo").env("SYMLANE_TIMEOUT", "0.2");
    command.env("SYMLANE_TEST_FAULTS", "id_life_ms=1").run().success().says("PASSED");
}

#[test]
fn a_second_rank_0_in_a_job_step_fails_both_programs() {
    let shared = scratch();
    let programs = start_each(2, "join", |command, _| as_slurm_task(command.env("TMPDIR", shared.path()), 0, 1));
    programs.into_iter().for_each(|rank| drop(rank.finish().failure().says("each process")));
}

#[test]
fn the_file_of_a_rank_0_that_was_killed_is_replaced() {
    let shared = scratch();
    let task = |rank| start_each(1, "join", |command, _| as_slurm_task(command.env("TMPDIR", shared.path()), rank, 1));
    let published = || {
        let file = files_under(shared.path()).into_iter().find(|file| file.file_name().unwrap().len() > 30)?;
        std::fs::read(file).ok()
    };
    let killed = task(0);
    wait_until("the file is there", || published().is_some());
    let stale = published();
    drop(killed);
    let mut tasks = task(0);
    wait_until("the file is new", || tasks[0].has_ended() || published() != stale);
    tasks.extend(task(1));
    all_join(tasks, 2);
}

#[test]
fn ranks_of_another_scheduler_job_are_refused_and_do_no_harm() {
    let (port, ours) = (free_port(), [("SLURM_JOB_ID", "7")]);
    let first = serving_rank_0(&port, &ours);
    for rank in [0, 1] {
        let other = torch_worker(rank, 2, &port, &[("SLURM_JOB_ID", "8")]).finish().failure();
        other.says("another job is using the store").says("its SLURM_JOB_ID is 7 and this rank's is 8");
    }
    all_join(vec![first, torch_worker(1, 2, &port, &ours)], 2);
}

#[test]
fn nccl_comm_id_brings_ranks_with_ids_of_their_own_together() {
    for host in ["127.0.0.1", "localhost", "[::1]"] {
        let address = format!("{host}:{}", free_port());
        let prepare = |command: &mut Command, rank: usize| {
            command.env("NCCL_COMM_ID", &address).env("PLACE", rank.to_string());
        };
        all_join(start_each(3, "own_id", prepare), 3);
    }
    Command::new(scenes()).arg("own_id").env("NCCL_COMM_ID", "node0").run().failure().says("it must be HOST:PORT");
}

#[test]
fn variables_left_over_under_a_launcher_are_refused_and_real_nesting_is_not() {
    let under_mpirun = |variables: &[(&str, &str)]| {
        let mut command = Command::new(scenes());
        command.arg("join").env("OMPI_COMM_WORLD_RANK", "1").env("OMPI_COMM_WORLD_SIZE", "2");
        command.envs(variables.iter().copied()).run()
    };
    let alone = [("RANK", "0"), ("WORLD_SIZE", "1"), ("TORCHELASTIC_RUN_ID", "none")];
    (under_mpirun(&alone[..2]).failure())
        .says("RANK=0 WORLD_SIZE=1 contradicts OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 from Open MPI");
    under_mpirun(&[("RANK", "0"), ("WORLD_SIZE", "2")]).failure().says("contradicts");
    under_mpirun(&[("SYMLANE_RANK", "0"), ("SYMLANE_NRANKS", "1")]).failure().says("contradicts");
    under_mpirun(&alone).success().says("rank 0 of 1 ");

    // A script repeats the two tasks' own places, or makes more ranks of them.
    for size in [2, 3] {
        let port = free_port();
        let prepare = |command: &mut Command, rank| {
            as_slurm_task(command, rank % 2, 1);
            as_torch_worker(command, rank, size, &port);
        };
        all_join(start_each(size, "join", prepare), size);
    }
}

#[test]
fn half_a_launchers_variables_are_refused() {
    let run = |variables: &[(&str, &str)]| Command::new(scenes()).arg("join").envs(variables.iter().copied()).run();
    run(&[("RANK", "0"), ("WORLD_SIZE", "2")]).failure().says("under torchrun: MASTER_ADDR is not set");
    run(&[("RANK", "2"), ("WORLD_SIZE", "2")]).failure().says("RANK is \"2\"; it must be a whole number from 0 to 1");
    run(&[("SYMLANE_RANK", "0"), ("SYMLANE_NRANKS", "2")]).failure().says("SYMLANE_ID is not set");
    run(&[("PMIX_RANK", "1")]).failure().says("not the size of the job");
}

#[cfg(feature = "toolchain-tests")]
mod real {
    use std::path::{Path, PathBuf};

    use super::*;
    use crate::support::{Outcome, Program, repo, tool};

    /// Two that start at once with the same temporary folder race to make their session folder in it.
    fn run_open_mpi(program: &Path, arguments: &[&str]) -> Outcome {
        let (mut command, folder) = (tool("mpirun"), scratch());
        command.args(["--allow-run-as-root", "--oversubscribe", "-n", "3"]);
        command.args(["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]).arg(program);
        command.args(arguments).env("NCCL_SOCKET_IFNAME", "lo").env("TMPDIR", folder.path()).run()
    }

    fn mpich(program: &Path) -> Command {
        let mut command = Command::new(mpich_prefix().join("bin/mpiexec"));
        command.args(["-launcher", "fork", "-iface", "lo", "-n", "3"]).arg(program).env("NCCL_SOCKET_IFNAME", "lo");
        command.env("UCX_TLS", "self,sm").env("FI_PROVIDER", "tcp").env("FI_TCP_IFACE", "lo");
        command
    }

    fn mpich_prefix() -> PathBuf {
        std::env::var_os("SYMLANE_TEST_MPICH").expect("SYMLANE_TEST_MPICH must name a folder; see .ci/env").into()
    }

    fn with_mpi(flags: impl IntoIterator<Item = String>) -> PathBuf {
        Program::new("tests/host/scenes.cpp").flags(["-DWITH_MPI", "-DOMPI_SKIP_MPICXX"]).flags(flags).build()
    }

    fn each_joined(outcome: Outcome, times: usize) {
        let outcome = outcome.success();
        for rank in 0..3 {
            assert_eq!(outcome.stdout.matches(&format!("rank {rank} of 3 ")).count(), times, "{}", outcome.stdout);
        }
    }

    #[test]
    fn hosts_with_several_interfaces_find_the_one_that_works() {
        let run = |interfaces: &str, timeout: &str| {
            let mut command = tool("unshare");
            command.args(["--net", "--mount"]).arg(repo("tests/host/awkward_hosts.sh")).arg(scenes()).arg("join");
            command.env("NCCL_SOCKET_IFNAME", interfaces).env("SYMLANE_TIMEOUT", timeout);
            command.env("SYMLANE_JOB_DIR", "/run").run()
        };
        for interfaces in ["", "^ib"] {
            assert_eq!(run(interfaces, "60").success().stdout.matches("LSA teams of 2").count(), 8);
        }
        run("ib", "8").failure().says("NCCL_SOCKET_IFNAME chooses the network").never_says("PASSED");
    }

    /// The namespace has no network, so only its own hosts file can answer.
    #[test]
    fn a_master_whose_name_appears_late_is_waited_for() {
        let folder = scratch();
        let hosts = folder.path().join("hosts");
        std::fs::write(&hosts, "").unwrap();
        let script = "ip link set lo up; mount --bind \"$0\" /etc/hosts; RANK=0 $1 join & RANK=1 $1 join; wait $!";
        let mut command = tool("unshare");
        command.args(["--net", "--mount", "sh", "-ec", script]).arg(&hosts).arg(scenes());
        command.env("WORLD_SIZE", "2").env("MASTER_ADDR", "late.invalid").env("MASTER_PORT", "29500");
        let job = command.env("NCCL_SOCKET_IFNAME", "lo").start();
        job.wait_for("cannot look up MASTER_ADDR");
        std::fs::write(&hosts, "127.0.0.1 late.invalid\n").unwrap();
        job.finish().success().says("rank 0 of 2").says("rank 1 of 2");
    }

    /// The namespace has no network, so the port is open to nobody.
    #[test]
    fn an_open_port_without_a_secret_gets_a_warning() {
        let run = |name, value| {
            let mut command = tool("unshare");
            let script = "ip link set lo up; RANK=0 $0 join & RANK=1 $0 join; wait $!";
            command.args(["--net", "sh", "-ec", script]).arg(scenes()).env(name, value);
            command.env("WORLD_SIZE", "2").env("MASTER_ADDR", "127.0.0.1").env("MASTER_PORT", "29500");
            command.run().success().stderr.matches("can join this job").count()
        };
        assert_eq!(run("TORCHELASTIC_RUN_ID", "none"), 1);
        assert_eq!([run("SYMLANE_SECRET", "x"), run("TORCHELASTIC_RUN_ID", "x"), run("LOCAL_WORLD_SIZE", "2")], [0; 3]);
    }

    /// The namespace has no network, so the root's port is open to nobody else.
    #[test]
    fn an_id_made_under_a_one_host_launcher_admits_a_rank_from_another_host() {
        let trainer = "RANK=0 WORLD_SIZE=4 LOCAL_WORLD_SIZE=4 PLACE=0 $0 sent_id";
        let script = format!("ip link set lo up; {trainer} & NCCL_HOSTID=server PLACE=1 $0 sent_id; wait $!");
        let (mut command, folder) = (tool("unshare"), scratch());
        command.args(["--net", "sh", "-ec", &script]).arg(scenes()).env("ID_FILE", folder.path().join("id"));
        assert_eq!(command.run().success().stdout.matches("of 2 on device 0, LSA teams of 1").count(), 2);
    }

    #[test]
    fn a_rank_of_another_user_is_refused_and_does_no_harm() {
        let port = free_port();
        let first = serving_rank_0(&port, &[]);
        // In a user namespace it has another number, and can still read the program.
        let mut other = tool("unshare");
        as_torch_worker(other.arg("--map-user=4711").arg(scenes()).arg("join"), 1, 2, &port);
        other.run().failure().says("another job is using the store").says("this rank as user 4711");
        all_join(vec![first, torch_worker(1, 2, &port, &[])], 2);
    }

    #[test]
    fn the_sample_runs_under_mpirun() {
        let outcome = run_open_mpi(&Program::new("samples/all_reduce.hip").build(), &[]).success();
        assert_eq!(outcome.stdout.matches("over 3 ranks are right: PASSED").count(), 3);
    }

    #[test]
    fn the_sample_runs_under_srun_on_two_nodes() {
        let (mut cluster, home) = (Command::new(repo("scripts/slurm-cluster")), scratch());
        cluster.args(["srun", "--nodes", "2", "--ntasks-per-node", "2"]).env("HOME", home.path());
        let outcome = cluster.arg(Program::new("samples/all_to_all.hip").build()).run().success();
        assert_eq!(outcome.stdout.matches("of 4, in teams of 2: 0 wrong words: PASSED").count(), 4, "{outcome}");
    }

    #[test]
    fn open_mpi_in_the_same_program_is_undisturbed() {
        let flags = tool("mpicc").arg("--showme").run().success().stdout;
        let program = with_mpi(flags.split_whitespace().skip(1).map(str::to_owned));
        each_joined(run_open_mpi(&program, &["beside_mpi"]), 3);
    }

    #[test]
    fn mpich_starts_programs_with_and_without_mpi() {
        each_joined(mpich(scenes()).arg("join").run(), 2);
        each_joined(mpich(scenes()).arg("join_around_a_child").run(), 2);
        let prefix = mpich_prefix().display().to_string();
        let flags =
            [format!("-I{prefix}/include"), format!("{prefix}/lib/libmpi.so"), format!("-Wl,-rpath,{prefix}/lib")];
        each_joined(mpich(&with_mpi(flags)).arg("beside_mpi").run(), 3);
    }
}
