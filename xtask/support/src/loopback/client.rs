//! One request on one connection.

use std::fmt::Write as _;
use std::io::{self, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use serde_json::Value;

use super::wire::{Framing, Head};

/// A request to be sent.
#[derive(Clone, Debug)]
pub struct Call {
    line: String,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Call {
    /// A request with any method. The target goes out as it is.
    pub fn new(method: &str, target: &str, body: impl Into<Vec<u8>>) -> Self {
        let (line, body) = (format!("{method} {target} HTTP/1.1"), body.into());
        let length = body.len().to_string();
        let call = Self {
            line,
            headers: Vec::new(),
            body,
        };
        call.header("host", "gateway.test")
            .header("content-length", &length)
    }

    /// A `GET`.
    pub fn get(target: &str) -> Self {
        Self::new("GET", target, "")
    }

    /// A `POST` of JSON.
    pub fn post(target: &str, body: &Value) -> Self {
        Self::new("POST", target, body.to_string()).header("content-type", "application/json")
    }

    /// Sets a header, in place of any of that name.
    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers
            .retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Sends the request, and gives the connection with nothing read from it.
    pub fn start(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let mut head = format!("{}\r\n", self.line);
        for (name, value) in &self.headers {
            let _ = write!(head, "{name}: {value}\r\n");
        }
        let mut stream = TcpStream::connect(address)?;
        // A test that would hang fails.
        stream.set_read_timeout(Some(Duration::from_mins(2)))?;
        stream.write_all(&[head.as_bytes(), b"\r\n", &self.body].concat())?;
        Ok(stream)
    }

    /// Sends the request, and waits for the response's headers.
    pub fn try_send(&self, address: SocketAddr) -> io::Result<Reply> {
        let mut source = BufReader::new(self.start(address)?);
        let head = Head::read(&mut source)?;
        Ok(Reply {
            status: head.second_word().parse().expect("a status"),
            framing: head.framing(),
            head,
            source,
        })
    }

    /// As [`try_send`](Self::try_send), where a response must come.
    #[track_caller]
    pub fn send(&self, address: SocketAddr) -> Reply {
        self.try_send(address).expect("a response")
    }
}

/// A response whose body is still to be read. Dropping it closes the connection.
#[derive(Debug)]
pub struct Reply {
    /// Its status.
    pub status: u16,
    /// Its headers.
    pub head: Head,
    framing: Framing,
    source: BufReader<TcpStream>,
}

impl Reply {
    /// The next chunk, or none at the body's end. A body that is cut off is an error.
    pub fn chunk(&mut self) -> io::Result<Option<Vec<u8>>> {
        self.framing.chunk(&mut self.source)
    }

    /// The rest of the body.
    pub fn rest(&mut self) -> io::Result<Vec<u8>> {
        self.framing.rest(&mut self.source)
    }

    /// The body, which must be whole and come with this status.
    #[track_caller]
    pub fn text(mut self, status: u16) -> String {
        let body = String::from_utf8(self.rest().expect("a whole body")).expect("UTF-8");
        assert_eq!(self.status, status, "{body}");
        body
    }

    /// As [`text`](Self::text), parsed.
    #[track_caller]
    pub fn json(self, status: u16) -> Value {
        serde_json::from_str(&self.text(status)).expect("JSON")
    }
}
