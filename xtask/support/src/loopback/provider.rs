//! A server that answers as a test tells it to.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::models::model_chunks;
use super::wire::Head;

/// A request as the provider got it.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its first line and headers.
    pub head: Head,
    /// Its body.
    pub body: Vec<u8>,
}

impl Request {
    /// Reads one from a connection.
    pub fn read(source: &mut impl BufRead) -> io::Result<Self> {
        let head = Head::read(source)?;
        let body = head.framing().rest(source)?;
        Ok(Self { head, body })
    }

    /// Its path and query.
    pub fn target(&self) -> &str {
        self.head.second_word()
    }
}

/// A provider on a free loopback port, with a thread for each connection.
#[derive(Debug)]
pub struct Provider {
    address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
struct Shared {
    requests: Mutex<Vec<Request>>,
    stopped: AtomicBool,
}

impl Provider {
    /// Answers each request with `respond`. An error closes the connection.
    pub fn start(
        respond: impl Fn(&Request, &mut Responder) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let address = listener.local_addr().expect("its address");
        let (shared, respond) = (Arc::new(Shared::default()), Arc::new(respond));
        let provider = Self {
            address,
            shared: shared.clone(),
        };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if shared.stopped.load(Ordering::SeqCst) {
                    return;
                }
                let (shared, respond) = (shared.clone(), respond.clone());
                thread::spawn(move || -> io::Result<()> {
                    stream.set_nodelay(true)?;
                    let mut source = BufReader::new(&stream);
                    loop {
                        let request = Request::read(&mut source)?;
                        shared
                            .requests
                            .lock()
                            .expect("no panic")
                            .push(request.clone());
                        respond(
                            &request,
                            &mut Responder {
                                stream: &stream,
                                gzip: None,
                            },
                        )?;
                    }
                });
            }
        });
        provider
    }

    /// Answers as the model APIs do, with gzip where it is asked for.
    pub fn of_models() -> Self {
        Self::start(|request, out| out.answer(request))
    }

    /// Its base URL.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// `PROVIDER=URL` for all three providers, so that no call can go anywhere else.
    pub fn upstreams(&self) -> [String; 3] {
        upstreams(&self.url())
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().expect("no panic").clone()
    }
}

pub(super) fn upstreams(url: &str) -> [String; 3] {
    ["anthropic", "openai", "gemini"].map(|name| format!("{name}={url}"))
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener.
        let _ = TcpStream::connect(self.address);
    }
}

/// Writes one response.
#[derive(Debug)]
pub struct Responder<'a> {
    stream: &'a TcpStream,
    gzip: Option<GzEncoder<Vec<u8>>>,
}

impl Responder<'_> {
    /// Sends what a model would answer to `request`.
    pub fn answer(&mut self, request: &Request) -> io::Result<()> {
        for chunk in self.begin_answer(request)? {
            self.chunk(chunk)?;
        }
        self.end()
    }

    /// Sends the headers of a model's answer, and gives the chunks that should follow.
    pub fn begin_answer(&mut self, request: &Request) -> io::Result<Vec<String>> {
        let (content_type, chunks) = model_chunks(request.target(), &request.body);
        let mut headers = vec![("content-type", content_type)];
        if request
            .head
            .header("accept-encoding")
            .is_some_and(|accepted| accepted.contains("gzip"))
        {
            self.gzip = Some(GzEncoder::new(Vec::new(), Compression::fast()));
            headers.push(("content-encoding", "gzip"));
        }
        self.begin(200, &headers).map(|()| chunks)
    }

    /// Sends a whole response with a `Content-Length`.
    pub fn whole(
        &mut self,
        status: u16,
        headers: &[(&str, &str)],
        body: impl AsRef<[u8]>,
    ) -> io::Result<()> {
        let length = body.as_ref().len().to_string();
        self.head(status, &[headers, &[("content-length", &length)]].concat())?;
        self.stream.write_all(body.as_ref())
    }

    /// Sends the headers of a chunked response.
    pub fn begin(&mut self, status: u16, headers: &[(&str, &str)]) -> io::Result<()> {
        self.head(
            status,
            &[headers, &[("transfer-encoding", "chunked")]].concat(),
        )
    }

    /// Sends one chunk.
    pub fn chunk(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        let Some(gzip) = &mut self.gzip else {
            return self.frame(bytes.as_ref());
        };
        gzip.write_all(bytes.as_ref())?;
        gzip.flush()?;
        let compressed = std::mem::take(gzip.get_mut());
        self.frame(&compressed)
    }

    /// Ends a chunked response.
    pub fn end(&mut self) -> io::Result<()> {
        if let Some(gzip) = self.gzip.take() {
            self.frame(&gzip.finish()?)?;
        }
        self.frame(b"")
    }

    /// Closes the connection, wherever the response has got to.
    pub fn die(&mut self) -> io::Result<()> {
        self.stream.shutdown(Shutdown::Both)
    }

    /// Says nothing more until the other side closes the connection.
    pub fn stall(&mut self) -> io::Result<()> {
        io::copy(&mut self.stream, &mut io::sink()).map(drop)
    }

    fn head(&mut self, status: u16, headers: &[(&str, &str)]) -> io::Result<()> {
        let mut head = format!("HTTP/1.1 {status} Loopback\r\n").into_bytes();
        for (name, value) in headers {
            write!(head, "{name}: {value}\r\n")?;
        }
        head.extend(b"\r\n");
        self.stream.write_all(&head)
    }

    fn frame(&mut self, bytes: &[u8]) -> io::Result<()> {
        let size = format!("{:x}\r\n", bytes.len());
        self.stream
            .write_all(&[size.as_bytes(), bytes, b"\r\n"].concat())
    }
}
