//! Addresses as the bytes that ranks exchange. Each starts with its transport's name.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};

pub(super) fn encode(transport: &str, address: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(&(transport, address)).expect("an address is plain data")
}

/// Decodes every rank's address, which must all be of this transport.
pub(super) fn decode_all<T: DeserializeOwned>(transport: &str, addresses: &[Vec<u8>]) -> Result<Vec<T>> {
    let decode = |(rank, bytes): (usize, &Vec<u8>)| {
        let malformed = |error| Error::remote(format!("the network address of rank {rank} is malformed: {error}"));
        let (theirs, rest): (&str, _) = postcard::take_from_bytes(bytes).map_err(malformed)?;
        if theirs != transport {
            return Err(Error::invalid_usage(format!(
                "rank {rank} uses {theirs} and this rank uses {transport}; set SYMLANE_NET and FI_PROVIDER alike on all ranks"
            )));
        }
        postcard::from_bytes(rest).map_err(malformed)
    };
    addresses.iter().enumerate().map(decode).collect()
}
