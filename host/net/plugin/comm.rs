//! A plug-in's connections, each of which goes one way, and their making.

use std::collections::BTreeMap;
use std::os::fd::AsRawFd;
use std::sync::Arc;

use symlane_device_api::net_plugin::{HANDLE_BYTES, Object, PTR_CUDA, PTR_HOST};

use super::memory::Range;
use super::session::Session;
use super::table::{Handle, Table};
use crate::base::error::{Error, Result};

/// A send, a receive or a flush that is under way.
#[derive(Clone, Copy)]
pub(super) struct Request(Object);

// SAFETY: the interface ties no object to a thread.
unsafe impl Send for Request {}

/// A part of a range.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub range: &'a Range,
    pub address: usize,
    pub len: usize,
}

/// Dropping it ends its requests.
pub(super) struct Comm {
    session: Arc<Session>,
    raw: Object,
    close: unsafe fn(Table, Object) -> Result<()>,
    /// A registration holds for one connection only. These are by the range's key, and are made on first use.
    registrations: BTreeMap<usize, Object>,
    requests: usize,
}

// SAFETY: the interface ties no object to a thread.
unsafe impl Send for Comm {}

fn noted(outcome: Result<()>) {
    if let Err(error) = outcome {
        log!(DEBUG, "network plug-in: {error}");
    }
}

impl Comm {
    fn new(session: &Arc<Session>, raw: Object, close: unsafe fn(Table, Object) -> Result<()>) -> Self {
        Self { session: session.clone(), raw, close, registrations: BTreeMap::new(), requests: 0 }
    }

    fn table(&self) -> Table {
        self.session.context.plugin.table
    }

    /// # Safety
    /// The range must stay mapped until it is deregistered or the connection is dropped.
    pub(super) unsafe fn register(&mut self, range: &Range) -> Result<Object> {
        if let Some(&known) = self.registrations.get(&range.key) {
            return Ok(known);
        }
        let (table, (start, len)) = (self.table(), range.pages());
        // SAFETY: the connection is open, and the pages around a mapped range are mapped.
        let made = unsafe {
            match &range.dma_buf {
                Some((file, offset)) => table.register_dma_buf(self.raw, start as _, len, (file.as_raw_fd(), *offset)),
                None => table.register(self.raw, start as _, len, if range.is_host { PTR_HOST } else { PTR_CUDA }),
            }
        }?;
        Ok(*self.registrations.entry(range.key).or_insert(made))
    }

    /// # Safety
    /// No request may use the range.
    pub(super) unsafe fn deregister(&mut self, key: usize) {
        if let Some(registration) = self.registrations.remove(&key) {
            // SAFETY: it was made on this connection.
            noted(unsafe { self.table().deregister(self.raw, registration) });
        }
    }

    /// Gives no request if it has to be asked again.
    ///
    /// # Safety
    /// As for [`register`](Self::register), and the span is the plug-in's until the request is done.
    pub(super) unsafe fn send(&mut self, span: Span<'_>) -> Result<Option<Request>> {
        // SAFETY: the caller's promise.
        unsafe { self.start(Table::send, span) }
    }

    /// As [`send`](Self::send).
    pub(super) unsafe fn receive(&mut self, span: Span<'_>) -> Result<Option<Request>> {
        // SAFETY: the caller's promise.
        unsafe { self.start(Table::receive, span) }
    }

    /// Gives no request if none is needed.
    ///
    /// # Safety
    /// As for [`send`](Self::send). It must come right after the receive's completion, whose place it takes.
    pub(super) unsafe fn flush(&mut self, span: Span<'_>) -> Result<Option<Request>> {
        // SAFETY: the caller's promise.
        unsafe { self.start(Table::flush, span) }
    }

    unsafe fn start(
        &mut self,
        call: unsafe fn(Table, Object, Object, usize, Object) -> Result<Option<Object>>,
        span: Span<'_>,
    ) -> Result<Option<Request>> {
        if self.requests == self.table().max_requests() {
            return Ok(None);
        }
        // SAFETY: the caller's promise.
        let request = unsafe { call(self.table(), self.raw, span.address as _, span.len, self.register(span.range)?) }?;
        self.requests += usize::from(request.is_some());
        Ok(request.map(Request))
    }

    /// Gives the number of bytes once the request is done.
    ///
    /// # Safety
    /// The request must be of this connection, and not be done. Plug-ins expect those of one kind to be tested in order.
    pub(super) unsafe fn test(&mut self, request: Request) -> Result<Option<usize>> {
        // SAFETY: the caller's promise.
        let len = unsafe { self.table().test(request.0) }?;
        self.requests -= usize::from(len.is_some());
        Ok(len)
    }
}

impl Drop for Comm {
    fn drop(&mut self) {
        // SAFETY: each object is ours. Like NCCL on an abort, we leave requests that are under way to the closing.
        unsafe {
            while let Some((&key, _)) = self.registrations.first_key_value() {
                self.deregister(key);
            }
            noted((self.close)(self.table(), self.raw));
        }
    }
}

/// A connection in each direction.
pub(super) struct Duplex {
    pub send: Comm,
    pub receive: Comm,
}

/// Plug-ins lay their own structs over a handle.
#[repr(align(64))]
struct Aligned(Handle);

/// A [`Duplex`] in the making.
pub(super) struct Dial {
    session: Arc<Session>,
    listener: Option<Comm>,
    theirs: Option<Box<Aligned>>,
    send: Option<Comm>,
    receive: Option<Comm>,
}

impl Dial {
    /// Also returns the handle that the peer needs.
    pub(super) fn listen(session: &Arc<Session>) -> Result<(Self, Handle)> {
        session.count_duplex()?;
        let (context, mut ours) = (&session.context, Aligned([0; HANDLE_BYTES]));
        // SAFETY: the context is open, and the device is one of its own.
        let listener = unsafe { context.plugin.table.listen(context.raw, session.device, &mut ours.0) }?;
        let listener = Some(Comm::new(session, listener, Table::close_listener));
        Ok((Self { session: session.clone(), listener, theirs: None, send: None, receive: None }, ours.0))
    }

    pub(super) fn call(&mut self, handle: &[u8]) -> Result<()> {
        let handle = handle.try_into().map_err(|_| Error::remote("its handle is malformed"))?;
        self.theirs = Some(Box::new(Aligned(handle)));
        Ok(())
    }

    /// Returns whether both connections stand.
    pub(super) fn poll(&mut self) -> Result<bool> {
        let (session, context) = (&self.session, &self.session.context);
        let Some(theirs) = &mut self.theirs else { return Ok(false) };
        if self.send.is_none() {
            // SAFETY: the context is open, and the handle is from a rank that has proved the job's secret.
            let made =
                unsafe { context.plugin.table.connect(context.raw, session.device, context.config(), &mut theirs.0) };
            self.send = made?.map(|raw| Comm::new(session, raw, Table::close_send));
        }
        // SAFETY: the listener is open.
        if let Some(raw) = self.listener.as_ref().map_or(Ok(None), |open| unsafe { open.table().accept(open.raw) })? {
            (self.receive, self.listener) = (Some(Comm::new(session, raw, Table::close_receive)), None);
        }
        Ok(self.send.is_some() && self.receive.is_some())
    }

    pub(super) fn finish(self) -> Duplex {
        let (send, receive) = self.send.zip(self.receive).expect("`poll` has said that both stand");
        Duplex { send, receive }
    }
}
