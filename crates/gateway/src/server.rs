//! Accepting connections, and letting them finish.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_io_timeout::TimeoutStream;

use crate::config::{Config, StartError};
use crate::failure::Failure;
use crate::limits::{CONNECTION_BYTES, MAX_HEAD_BYTES};
use crate::routes::Routes;

/// Room for a fleet that connects all at once.
const BACKLOG: u32 = 4096;
/// The pause after a failure to accept, which is mostly a lack of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(500);
const TIDY_INTERVAL: Duration = Duration::from_secs(5);

/// A gateway that is listening.
#[derive(Debug)]
pub struct Gateway {
    listener: TcpListener,
    address: SocketAddr,
    routes: Arc<Routes>,
}

impl Gateway {
    /// Checks the configuration and starts to listen.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn bind(config: Config) -> Result<Self, StartError> {
        config.check()?;
        let listen = || {
            let socket = if config.listen.is_ipv4() {
                TcpSocket::new_v4()
            } else {
                TcpSocket::new_v6()
            }?;
            // On Windows this would let another program take the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(config.listen)?;
            Ok((socket.local_addr()?, socket.listen(BACKLOG)?))
        };
        let (address, listener) =
            listen().map_err(|cause| StartError::Listen(config.listen, cause))?;
        let routes = Arc::new(Routes::new(config)?);
        Ok(Self {
            listener,
            address,
            routes,
        })
    }

    /// Where it listens, with the port that the system chose if it was given port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` is ready, then stops listening and waits for the open calls.
    ///
    /// Dropping the runtime instead cuts those calls off. They are still recorded.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let (connections, mut stop) = (GracefulShutdown::new(), pin!(stop));
        let mut tidying = tokio::time::interval(TIDY_INTERVAL);
        loop {
            let accepted = tokio::select! {
                accepted = self.listener.accept() => accepted,
                _ = tidying.tick() => {
                    self.routes.proxy.close_idle_connections();
                    continue;
                }
                () = &mut stop => break,
            };
            match accepted {
                Ok((stream, _)) => {
                    tokio::spawn(converse(stream, self.routes.clone(), connections.watcher()));
                }
                Err(error) => {
                    self.routes
                        .monitor
                        .log("cannot accept a connection", &error);
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
        drop(self.listener);
        connections.shutdown().await;
    }
}

async fn converse(stream: TcpStream, routes: Arc<Routes>, watcher: Watcher) {
    let Ok(_lease) = routes.budget.lease(CONNECTION_BYTES) else {
        return routes.monitor.failed(&Failure::Overloaded);
    };
    // Without it a small event can wait for the client's delayed acknowledgement, but no worse.
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(routes.client_timeout));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(routes.client_timeout)
        .max_header_size(MAX_HEAD_BYTES)
        // A connection keeps its largest buffer, so this bounds what an open stream costs.
        .max_buf_size(MAX_HEAD_BYTES);
    let service = service_fn(move |request| {
        let routes = routes.clone();
        async move { Ok::<_, Infallible>(routes.answer(request).await) }
    });
    let connection = http.serve_connection(TokioIo::new(Box::pin(stream)), service);
    // A client that leaves, idles or speaks no HTTP is nothing for the operator to mend.
    let _ = watcher.watch(connection).await;
}
