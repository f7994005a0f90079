//! Calls that all ranks make together.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Mutex;

use super::*;
use crate::base::error::Error;

#[test]
fn values_far_larger_than_a_sockets_buffer_arrive_in_rank_order() {
    let (meshes, _) = job(4);
    let value = |rank: usize| rank.to_string().repeat(1 << 20);
    for gathered in
        in_threads(4, |rank| meshes[rank].collective("a call", || meshes[rank].all_gather("it", &value(rank))))
    {
        assert!(gathered.unwrap() == (0..4).map(value).collect::<Vec<_>>());
    }
}

#[test]
fn descriptors_reach_only_the_ranks_named() {
    let (meshes, _) = job(4);
    let read = in_threads(4, |rank| {
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(&[rank as u8], 0).unwrap();
        let attachment = Attachment { descriptors: vec![Arc::new(file.into())], object: None };
        let team = if rank < 3 { 0..3 } else { 3..4 };
        let attachments =
            meshes[rank].collective("a call", || meshes[rank].all_gather_with("it", &(), &attachment, team));
        let first_byte = |descriptor: &Arc<std::os::fd::OwnedFd>| {
            let mut byte = [0];
            File::from(descriptor.try_clone().unwrap()).read_exact_at(&mut byte, 0).unwrap();
            byte[0]
        };
        attachments
            .unwrap()
            .iter()
            .flat_map(|(_, attachment)| &attachment.descriptors)
            .map(first_byte)
            .collect::<Vec<_>>()
    });
    assert_eq!(read, [&[0, 1, 2][..], &[0, 1, 2], &[0, 1, 2], &[3]]);
}

#[test]
fn a_failure_at_any_point_fails_the_call_everywhere_and_ranks_stay_in_step() {
    let (meshes, failures) = job(4);
    in_threads(4, |rank| {
        let mesh = &meshes[rank];
        for (culprit, point) in (0..4).flat_map(|culprit| (0..4).map(move |point| (culprit, point))) {
            let pass = |here| if (rank, here) == (culprit, point) { Err(Error::system("no luck")) } else { Ok(()) };
            let outcome = mesh.collective("outer", || {
                pass(0)?;
                mesh.all_gather("first", &())?;
                mesh.collective("inner", || {
                    pass(1).and_then(|()| mesh.all_gather("second", &())).and_then(|_| pass(2))
                })?;
                pass(3)
            });
            let expected =
                if rank == culprit { "no luck".to_owned() } else { format!("rank {culprit} failed: no luck") };
            assert_eq!(message_of(outcome), expected);
            assert_eq!(mesh.collective("next", || mesh.all_gather("it", &(rank + point))).unwrap()[3], 3 + point);
        }
    });
    assert!(failures.iter().all(|failure| !failure.has_failed()));
}

#[test]
fn calls_in_another_order_are_named() {
    let (meshes, _) = job(3);
    let step = |rank| if rank == 2 { "this" } else { "that" };
    for outcome in in_threads(3, |rank| meshes[rank].collective("a call", || meshes[rank].all_gather(step(rank), &())))
    {
        assert_eq!(message_of(outcome), "ranks disagree on the order of calls: that on ranks 0, 1; this on rank 2");
    }
}

#[test]
fn notes_pass_between_rounds() {
    let (meshes, _) = job(4);
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    meshes[0].on_notice(Box::new(move |notice| {
        if let Notice::Note { from, text } = notice {
            log.lock().unwrap().push((from, text[0]));
        }
    }));
    (1..4).for_each(|rank| meshes[rank].send_note(0, &[10 * rank as u8]));
    eventually(|| heard.lock().unwrap().len() == 3);
    heard.lock().unwrap().sort_unstable();
    assert_eq!(*heard.lock().unwrap(), [(1, 10), (2, 20), (3, 30)]);
}
