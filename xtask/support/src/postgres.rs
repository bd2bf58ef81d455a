//! A PostgreSQL server of a test's own, on loopback.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, fs};

use tempfile::TempDir;

use crate::run;

/// The server refuses to run as root, so root runs it as this user.
const NOBODY: u32 = 65_534;

/// A running server in a temporary folder. Dropping it stops and removes it.
#[derive(Debug)]
pub struct Postgres {
    programs: PathBuf,
    folder: TempDir,
    is_root: bool,
    port: u16,
    databases: AtomicU32,
}

impl Postgres {
    /// The password of the user `conduct`.
    pub const PASSWORD: &str = "not-a-real-secret";

    /// Starts a server with the default settings.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Starts a server after adding text to files in its data folder, such as `postgresql.conf`.
    pub fn start_with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let server = Self {
            programs: programs(),
            is_root: folder.path().metadata().expect("its owner").uid() == 0,
            port: listener.local_addr().expect("its address").port(),
            databases: AtomicU32::new(0),
            folder,
        };
        server.hand_over(server.folder.path());
        server.append("password", Self::PASSWORD);
        let options = "-D data -U conduct -A scram-sha-256 --pwfile password -E UTF8 --no-sync";
        run(server.command("initdb").args(options.split(' '))).exits(0);
        let port = server.port;
        let settings = format!(
            "listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = ''\n"
        );
        for (name, text) in [("postgresql.conf", &*settings)].iter().chain(files) {
            server.append(&format!("data/{name}"), text);
        }
        drop(listener);
        server.resume();
        server
    }

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The URL of its first database.
    pub fn url(&self) -> String {
        self.url_of("postgres")
    }

    /// The URL of a new, empty database.
    pub fn database(&self) -> String {
        let name = format!("test_{}", self.databases.fetch_add(1, Ordering::Relaxed));
        self.sql(&self.url(), &format!("CREATE DATABASE {name}"));
        self.url_of(&name)
    }

    /// Runs SQL in the database at `url`, and gives the rows as lines.
    pub fn sql(&self, url: &str, sql: &str) -> String {
        let mut psql = self.command("psql");
        run(psql.args(["-XAt", url, "-c", sql])).exits(0).stdout
    }

    /// Stops it as a crash would, with no checkpoint.
    pub fn stop(&self) {
        run(&mut self.stopping()).exits(0);
    }

    /// Starts it again, and waits until it answers.
    pub fn resume(&self) {
        let mut start = self.command("pg_ctl");
        run(start.args(["start", "-D", "data", "-l", "log"])).exits(0);
    }

    fn stopping(&self) -> Command {
        let mut stop = self.command("pg_ctl");
        stop.args(["stop", "-D", "data", "-m", "immediate"]);
        stop
    }

    fn url_of(&self, database: &str) -> String {
        let (password, port) = (Self::PASSWORD, self.port);
        format!("postgres://conduct:{password}@127.0.0.1:{port}/{database}")
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        let folder = self.folder.path();
        command.current_dir(folder).env_clear().env("HOME", folder);
        if self.is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn append(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        let before = fs::read_to_string(&path).unwrap_or_default();
        fs::write(&path, before + text).expect("a writable file");
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
        fs::set_permissions(&path, private).expect("a file of ours");
        self.hand_over(&path);
    }

    fn hand_over(&self, path: &Path) {
        if self.is_root {
            chown(path, Some(NOBODY), Some(NOBODY)).expect("root gives files away");
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // It may have been stopped already.
        let _ = self.stopping().output();
    }
}

/// The folder with the server's programs. Debian keeps them off the `PATH`.
fn programs() -> PathBuf {
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten();
    let debian = debian.flatten().map(|version| version.path().join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = debian.chain(env::split_paths(&path));
    let initdb = candidates.find_map(|dir| dir.join("initdb").canonicalize().ok());
    let initdb = initdb.expect("PostgreSQL's server is installed");
    initdb.parent().expect("a folder").into()
}
