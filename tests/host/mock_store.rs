//! PyTorch's key-value store, as far as ranks use it.

use std::collections::HashMap;
use std::io::{Read, Result, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};

#[derive(Default)]
pub(super) struct MockStore {
    pub values: Mutex<HashMap<Vec<u8>, Vec<u8>>>,
    /// How many callers have asked to wait.
    pub waits: Mutex<usize>,
    was_set: Condvar,
}

impl MockStore {
    /// The store, which serves until the process ends, and its port.
    pub(super) fn start() -> (Arc<Self>, String) {
        let (store, listener) = (Arc::new(Self::default()), TcpListener::bind("127.0.0.1:0").unwrap());
        let (served, port) = (store.clone(), listener.local_addr().unwrap().port());
        std::thread::spawn(move || {
            for (caller, store) in listener.incoming().flatten().zip(std::iter::repeat(served)) {
                std::thread::spawn(move || store.serve(&caller));
            }
        });
        (store, port.to_string())
    }

    fn serve(&self, mut caller: &TcpStream) -> Result<()> {
        let take = move |len| {
            let (mut caller, mut bytes) = (caller, vec![0; len]);
            caller.read_exact(&mut bytes).map(|()| bytes)
        };
        let text = || take(usize::from_ne_bytes(take(8)?.try_into().unwrap()));
        let counted = |value: &[u8]| [&value.len().to_ne_bytes(), value].concat();
        let values = || self.values.lock().unwrap();
        assert_eq!(take(5)?, [0, 0xce, 0xf7, 0x85, 0x3c]);
        loop {
            let answer = match take(1)?[0] {
                // SET
                1 => {
                    let (key, value) = (text()?, text()?);
                    values().insert(key, value);
                    self.was_set.notify_all();
                    vec![]
                }
                // COMPARE_SET, which wakes nobody in the store that is built without libuv.
                2 => {
                    let (key, expected, new, mut values) = (text()?, text()?, text()?, values());
                    if values.get(&key).map_or(expected.is_empty(), |held| *held == expected) {
                        values.insert(key.clone(), new);
                    }
                    counted(values.get(&key).unwrap_or(&expected))
                }
                // GET
                3 => text().map(|key| counted(&values()[&key]))?,
                // CHECK
                5 => take(8).and_then(|_| text()).map(|key| vec![u8::from(!values().contains_key(&key))])?,
                // WAIT
                6 => {
                    let (key, values) = (take(8).and_then(|_| text())?, values());
                    *self.waits.lock().unwrap() += 1;
                    drop(self.was_set.wait_while(values, |values| !values.contains_key(&key)));
                    vec![0]
                }
                // DELETE_KEY
                8 => text().map(|key| u64::from(values().remove(&key).is_some()).to_ne_bytes().into())?,
                other => panic!("request {other} is unknown"),
            };
            caller.write_all(&answer)?;
        }
    }
}
