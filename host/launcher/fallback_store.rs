//! What rank 0 serves where no store of PyTorch's runs.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use rustix::event::PollFlags;

use crate::base::error::{Error, Result};
use crate::bootstrap::{Deadline, Quiet};

/// A store with one value. Every rank expects the same two answers, so it gives them unasked.
pub(super) struct FallbackStore {
    listener: Arc<TcpListener>,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl FallbackStore {
    const MAX_CALLERS: usize = 128;

    pub(super) fn start(port: u16, one_host: bool, answers: Vec<u8>) -> std::io::Result<Self> {
        let everywhere: [SocketAddr; 2] = [(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()];
        let listener =
            if one_host { TcpListener::bind((Ipv4Addr::LOCALHOST, port)) } else { TcpListener::bind(&everywhere[..]) };
        let (listener, stop) = (Arc::new(listener?), Arc::new(AtomicBool::new(false)));
        listener.set_nonblocking(true)?;
        // All ranks of a large job call at once.
        rustix::net::listen(&listener, i32::MAX)?;
        let thread = std::thread::Builder::new().name("symlane-store".into()).spawn({
            let (listener, stop) = (listener.clone(), stop.clone());
            move || drop(Self::serve(&listener, &stop, &answers))
        })?;
        Ok(Self { listener, stop, thread: Some(thread) })
    }

    fn serve(listener: &TcpListener, stop: &AtomicBool, answers: &[u8]) -> Result<()> {
        let mut stopped = || if stop.load(Ordering::Relaxed) { Err(Error::internal("stopped")) } else { Ok(()) };
        let mut deadline = Deadline::new(None, &mut stopped);
        // Callers are kept until they hang up, since closing on unread questions would reset the connection.
        let mut callers: Vec<TcpStream> = Vec::new();
        loop {
            deadline.until(listener, PollFlags::IN, "ranks")?;
            callers.retain(|mut caller| !matches!(caller.read(&mut [0; 1024]), Ok(0)));
            callers.drain(..callers.len().saturating_sub(Self::MAX_CALLERS));
            match listener.accept() {
                Ok((caller, _))
                    if caller.set_nonblocking(true).and_then(|()| Quiet(&caller).write_all(answers)).is_ok() =>
                {
                    callers.push(caller);
                }
                _ => deadline.pause("ranks")?,
            }
        }
    }
}

impl Drop for FallbackStore {
    fn drop(&mut self) {
        // The flag publishes nothing, and the thread keeps looking at it.
        self.stop.store(true, Ordering::Relaxed);
        // This wakes the thread.
        let _ = rustix::net::shutdown(&self.listener, rustix::net::Shutdown::Read);
        self.thread.take().map(JoinHandle::join);
    }
}
