//! A connection's bytes, with its untidy endings put in a form that loses no answer.

use std::io::{self, ErrorKind, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::connect::Socket;

pub struct Wire {
    pub socket: Box<dyn Socket>,
    pub reset: Option<ResetWhile>,
}

/// What we were doing when the server reset the connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResetWhile {
    Writing,
    Reading,
}

pub fn is_reset(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted | ErrorKind::BrokenPipe
    )
}

impl Wire {
    /// A server may answer and close in mid-upload. hyper would give up at the failed write, so
    /// that write never ends, and reading finds the answer or the end of the connection.
    fn write<T>(
        &mut self,
        write: impl FnOnce(Pin<&mut dyn Socket>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if self.reset == Some(ResetWhile::Writing) {
            return Poll::Pending;
        }
        match write(Pin::new(&mut *self.socket)) {
            Poll::Ready(Err(error)) if is_reset(&error) => {
                self.reset = Some(ResetWhile::Writing);
                Poll::Pending
            }
            outcome => outcome,
        }
    }
}

impl AsyncRead for Wire {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Poll::Ready(
            match ready!(Pin::new(&mut self.socket).poll_read(cx, buffer)) {
                // Many servers close without TLS's last message. HTTP still finds a body cut short,
                // if it has a length or chunks.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(()),
                Err(error) if is_reset(&error) => {
                    self.reset.get_or_insert(ResetWhile::Reading);
                    Err(error)
                }
                outcome => outcome,
            },
        )
    }
}

impl AsyncWrite for Wire {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.write(|socket| socket.poll_write(cx, bytes))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.write(|socket| socket.poll_write_vectored(cx, pieces))
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.write(|socket| socket.poll_flush(cx))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}
