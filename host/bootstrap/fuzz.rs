//! Property tests of what the rendezvous decodes, and a fuzz run over the same.
//!
//! `SYMLANE_TEST_FUZZ_ROUNDS` lengthens the run.

use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use proptest::prelude::*;
use serde::de::DeserializeOwned;
use socket2::{Domain, Socket, Type};

use super::handshake::{Challenge, Verdict};
use super::listener::Address;
use super::overlay::Message;
use super::peer_info::PeerInfo;
use super::root::{FromRoot, Join, ToRoot};
use super::wire::{Bytes, Decoder, decode, encode, frame};
use super::{Secret, UniqueId};
use crate::base::error::Error;
use crate::base::random::Random;
use crate::base::seeded;

fn address(network: Vec<SocketAddr>) -> Address {
    Address { host: [1; 8], name: [2; 8], network }
}

fn addresses() -> impl Strategy<Value = Vec<SocketAddr>> {
    prop::collection::vec(any::<(std::net::IpAddr, u16)>().prop_map(SocketAddr::from), 0..9)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn messages_come_out_whole_however_the_stream_is_cut(
        messages in prop::collection::vec(any::<Vec<u8>>(), 0..8),
        piece in 1..40usize,
    ) {
        let stream: Vec<u8> = messages.iter().flat_map(|message| frame(message, false).unwrap().to_vec()).collect();
        let (mut decoder, mut decoded) = (Decoder::default(), Vec::<Vec<u8>>::new());
        for bytes in stream.chunks(piece) {
            decoder.push(bytes, None);
            decoded.extend(std::iter::from_fn(|| decoder.next().unwrap()).map(|(message, _)| message));
        }
        prop_assert_eq!(decoded, messages);
    }

    #[test]
    fn an_id_keeps_its_best_addresses_and_shows_any_flipped_bit(network in addresses(), bit in 0..1024usize) {
        let id = UniqueId::of(Secret::from_phrase(b"x"), address(network.clone()));
        prop_assert!(network.starts_with(&id.root.network) && id.root.network.len() >= network.len().min(3));
        let mut bytes = id.to_bytes();
        prop_assert_eq!(UniqueId::from_bytes(&bytes), Ok(id));
        prop_assert!(UniqueId::from_bytes(&bytes[..bit / 8]).is_err());
        bytes[bit / 8] ^= 1 << (bit % 8);
        prop_assert!(UniqueId::from_bytes(&bytes).is_err());
    }

    #[test]
    fn no_bytes_pass_the_handshake_without_the_secret(tagged: bool, noise in prop::collection::vec(any::<u8>(), 64..99)) {
        let (mut caller, listener) = Socket::pair(Domain::UNIX, Type::STREAM.nonblocking(), None).unwrap();
        caller.write_all(&[if tagged { &b"symlane1"[..] } else { &[] }, &noise].concat()).unwrap();
        prop_assert_eq!(Challenge::new().unwrap().advance(&listener, &Secret::from_phrase(b"x"), &[2; 8]), Verdict::Refuse);
    }
}

#[test]
fn a_huge_length_is_refused_before_its_bytes_come() {
    let mut decoder = Decoder::default();
    decoder.push(&[0xff, 0xff, 0xff, 0x7f, 0], None);
    assert!(decoder.next::<Message>().unwrap_err().message().contains("the limit is"));
}

/// Whether a frame holds a `T`.
fn accepts<T: DeserializeOwned>(bytes: &[u8]) -> bool {
    let mut decoder = Decoder::default();
    decoder.push(bytes, None);
    decoder.next::<T>().is_ok_and(|message| message.is_some())
}

#[test]
fn spoiled_messages_are_decoded_or_refused() {
    let timeout = Some(Duration::from_secs(300));
    let info = encode(&PeerInfo::new(1, 2, address(vec!["[::1]:80".parse().unwrap()]), timeout).unwrap());
    let join = ToRoot::Join(Join { rank: 1, size: 2, timeout, process: ([3; 8], 4), info: Ok(info.clone()) });
    let samples = [
        frame(&join, false),
        frame(&FromRoot::PeerInfos(vec![info.clone(); 2]), false),
        frame(&Message::Parts(7, Bytes(vec![1; 9])), false),
        frame(&Message::News(Box::default()), false),
        frame(&Message::Failed(Error::timeout("why")), true),
        frame(&decode::<PeerInfo>(&info).unwrap(), false),
    ];
    let rounds = crate::base::settings::number("SYMLANE_TEST_FUZZ_ROUNDS", 1..=u64::MAX).unwrap().unwrap_or(20_000);
    let (mut random, mut accepted) = (Random::new(11), 0);
    for _ in 0..rounds {
        let mut bytes = samples[random.below(samples.len() as u64) as usize].as_ref().unwrap().to_vec();
        for _ in 0..=random.below(4) {
            let at = random.below(bytes.len() as u64) as usize;
            // Runs of 0xff are the largest lengths and counts.
            let end = bytes.len().min(at + 1 + random.below(2) as usize * random.below(10) as usize);
            bytes[at..end].fill([0xff, random.below(256) as u8][random.below(2) as usize]);
        }
        let decoders = [accepts::<ToRoot>, accepts::<FromRoot>, accepts::<Message>, accepts::<PeerInfo>];
        accepted += u64::from(decoders.iter().filter(|accepts| accepts(&bytes)).count() > 0);
    }
    assert!(accepted > rounds / 20 && accepted < rounds * 19 / 20, "{accepted} of {rounds} were accepted");
}
