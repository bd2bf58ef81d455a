//! Which server and database, from a URL and the `PG*` variables, as libpq reads them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt, fs};

use percent_encoding::percent_decode_str;
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, Config, NoTls};

use super::tls::{self, Check};
use super::waiting::Waiter;
use crate::error::{Error, Result};

/// Each parameter that a URL may have, and the variable that stands in for it.
const PARAMETERS: [(&str, &str); 16] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Why a URL names no database. It never repeats any of the URL, which may hold a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidUrl {
    /// It has another scheme, or none.
    #[error(
        "a ledger is a URL that starts with postgres://, or a file's path; start a path that has `:`, `=` or `@` with ./"
    )]
    Scheme,
    /// A part of it is misplaced, often by a password that is not percent-encoded.
    #[error(
        "the URL is not postgres://USER:PASSWORD@HOST:PORT/DATABASE, with each part percent-encoded"
    )]
    Shape,
    /// It has a parameter that is not supported.
    #[error("the URL has a parameter other than {}", PARAMETERS.map(|it| it.0).join(", "))]
    Parameter,
}

/// The parameters of a connection, by libpq's names.
#[derive(Clone, PartialEq, Eq)]
pub struct Settings(BTreeMap<&'static str, String>);

impl Settings {
    pub fn new(url: &str) -> Result<Self, InvalidUrl> {
        let (scheme, rest) = url.split_once("://").ok_or(InvalidUrl::Scheme)?;
        if !["postgres", "postgresql"].contains(&&*scheme.to_ascii_lowercase()) {
            return Err(InvalidUrl::Scheme);
        }
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        if names_a_password(rest) {
            return Err(InvalidUrl::Shape);
        }
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (servers, dbname) = rest.split_once('/').unwrap_or((rest, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
        // Messages show these parts, so none may have run into the next.
        let has_run_on =
            |part: &str| part.contains(['&', ';', '=']) || part.contains(char::is_whitespace);
        if !ports.concat().bytes().all(|byte| byte.is_ascii_digit())
            || [user, servers, dbname].into_iter().any(has_run_on)
            || dbname.contains(':')
        {
            return Err(InvalidUrl::Shape);
        }

        let mut settings = Self(BTreeMap::new());
        for (name, variable) in PARAMETERS {
            settings.set(name, env::var(variable).unwrap_or_default());
        }
        let (hosts, ports) = (hosts.join(","), ports.join(","));
        let in_url = [
            ("user", user),
            ("password", password),
            ("host", &hosts),
            ("port", &ports),
            ("dbname", dbname),
        ];
        let pairs = query.split('&').filter(|pair| !pair.is_empty());
        let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        for (name, value) in in_url.into_iter().chain(pairs) {
            let known = PARAMETERS.iter().find(|(known, _)| *known == name);
            let value = percent_decode_str(value).decode_utf8();
            let value = value.map_err(|_| InvalidUrl::Shape)?;
            if name != "password" && names_a_password(&value) {
                return Err(InvalidUrl::Shape);
            }
            settings.set(known.ok_or(InvalidUrl::Parameter)?.0, value.into());
        }
        Ok(settings)
    }

    fn set(&mut self, name: &'static str, value: String) {
        if !value.is_empty() {
            self.0.insert(name, value);
        }
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    fn host(&self) -> &str {
        let host = self.get("host").or(self.get("hostaddr"));
        host.unwrap_or("localhost")
    }

    fn port(&self) -> &str {
        self.get("port").unwrap_or("5432")
    }

    /// The file that a parameter names, or libpq's default one if that exists.
    fn file(&self, name: &str, default: &str) -> Option<PathBuf> {
        let default = || Some(env::home_dir()?.join(default)).filter(|path| path.is_file());
        self.get(name).map(PathBuf::from).or_else(default)
    }

    pub fn connect(&self, lock_timeout: Duration) -> Result<(Client, Waiter)> {
        let is_read_here = |name: &str| name.starts_with("ssl") || name == "passfile";
        let others = self.0.iter().filter(|(name, _)| !is_read_here(name));
        let quoted = |value: &str| value.replace('\\', r"\\").replace('\'', r"\'");
        let pairs = others.map(|(name, value)| format!("{name}='{}'", quoted(value)));
        let mut config: Config = pairs.collect::<Vec<_>>().join(" ").parse()?;
        if config.get_hosts().is_empty() {
            config.host(self.host());
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(lock_timeout.clamp(Duration::from_secs(1), CONNECT_TIMEOUT));
        }
        if config.get_password().is_none()
            && let Some(password) = self.password_on_file()
        {
            config.password(password);
        }
        config.application_name(self.get("application_name").unwrap_or("conduct"));
        // A server that vanishes is noticed within a minute.
        config.keepalives_idle(Duration::from_secs(15));
        config.keepalives_interval(Duration::from_secs(5));
        config.tcp_user_timeout(Duration::from_secs(30));

        let roots = self.file("sslrootcert", ".postgresql/root.crt");
        let is_system = roots.as_deref() == Some(Path::new("system"));
        let default = if is_system { "verify-full" } else { "prefer" };
        let (mode, check) = match self.get("sslmode").unwrap_or(default) {
            "disable" => {
                return Waiter::connect(config.ssl_mode(SslMode::Disable), NoTls, lock_timeout);
            }
            "allow" | "prefer" => (SslMode::Prefer, Check::Nothing),
            "require" if roots.is_none() => (SslMode::Require, Check::Nothing),
            "require" | "verify-ca" if !is_system => (SslMode::Require, Check::Issuer),
            "require" | "verify-ca" | "verify-full" => (SslMode::Require, Check::IssuerAndName),
            _ => {
                let modes = "sslmode is disable, allow, prefer, require, verify-ca or verify-full";
                return Err(Error::Database(modes.into()));
            }
        };
        let certificate = self.file("sslcert", ".postgresql/postgresql.crt");
        let own = certificate.zip(self.file("sslkey", ".postgresql/postgresql.key"));
        let tls = tls::connector(check, roots.filter(|_| !is_system), own);
        Waiter::connect(
            config.ssl_mode(mode),
            tls.map_err(Error::Database)?,
            lock_timeout,
        )
    }

    /// From the first line of the password file that fits: `host:port:database:user:password`.
    fn password_on_file(&self) -> Option<String> {
        let text = fs::read_to_string(self.file("passfile", ".pgpass")?).ok()?;
        let user = self.get("user").map(String::from);
        let user = user.or_else(|| env::var("USER").ok()).unwrap_or_default();
        let database = self.get("dbname").unwrap_or(&user);
        let wanted = [self.host(), self.port(), database, &user];
        text.lines().map(fields).find_map(|fields| {
            let fits = |(field, wanted): (&String, &str)| field == "*" || field == wanted;
            let password = fields.get(4)?;
            fields
                .iter()
                .zip(wanted)
                .all(fits)
                .then(|| password.clone())
        })
    }
}

/// Whether `text` sets a password, as any kind of connection string does.
pub fn names_a_password(text: &str) -> bool {
    let text = text.to_ascii_lowercase().replace(char::is_whitespace, "");
    text.contains("password=") || text.contains("pwd=")
}

fn host_and_port(server: &str) -> (&str, &str) {
    let (host, port) = match server.strip_prefix('[') {
        Some(address) => address.split_once(']').unwrap_or((address, "")),
        None => server.split_once(':').unwrap_or((server, "")),
    };
    (host, port.trim_start_matches(':'))
}

/// A line's fields, in which a backslash escapes the next character.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut characters) = (Vec::new(), String::new(), line.chars());
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.extend(characters.next()),
            _ => field.push(character),
        }
    }
    fields.push(field);
    fields
}

/// Only the server and the database.
impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let database = self.get("dbname").unwrap_or_default();
        write!(f, "postgres://{}:{}/{database}", self.host(), self.port())
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
