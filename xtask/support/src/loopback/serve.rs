//! `conduct serve` as a child process.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use super::provider::upstreams;
use crate::run;

/// A running gateway, killed on drop.
#[derive(Debug)]
pub struct Serve {
    /// Its process.
    pub child: Child,
    /// Where it listens.
    pub address: SocketAddr,
    log: PathBuf,
}

impl Serve {
    /// Makes a sandbox's `conduct` into `conduct serve`, with every provider's calls going to `url`.
    pub fn command(mut conduct: Command, url: &str) -> Command {
        conduct
            .arg("serve")
            .args(upstreams(url).map(|upstream| format!("--upstream={upstream}")));
        conduct
    }

    /// Starts it on a free port, and waits until it listens.
    pub fn start(serve: &mut Command) -> Self {
        let log = serve
            .get_current_dir()
            .expect("a sandbox's command")
            .join("serve.log");
        let stderr = File::options()
            .create(true)
            .append(true)
            .open(&log)
            .expect("a log file");
        let serve = serve
            .arg("--listen=127.0.0.1:0")
            .stdout(Stdio::piped())
            .stderr(stderr);
        let mut child = serve.spawn().expect("conduct starts");
        let mut line = String::new();
        let mut stdout = BufReader::new(child.stdout.as_mut().expect("a pipe"));
        stdout.read_line(&mut line).expect("a line");
        let address = line.trim().strip_prefix("listening on http://");
        assert!(address.is_some(), "{:?}", fs::read_to_string(&log));
        let address = address.unwrap_or_default().parse().expect("an address");
        Self {
            child,
            address,
            log,
        }
    }

    /// What it has written to standard error.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).expect("the log file")
    }

    /// Sends it SIGTERM.
    pub fn terminate(&self) {
        run(Command::new("sh")
            .arg("-c")
            .arg(format!("kill -TERM {}", self.child.id())))
        .exits(0);
    }
}

impl Drop for Serve {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
