//! Running any implementation through the conformance cases.

mod process;
mod report;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use conduct_suite::{Profile, Stored};
use conduct_test_support::repository;
use rayon::prelude::*;

use self::process::Implementation;
use self::report::Graded;
use crate::rules;

pub const CASES: &str = "conformance/cases";

#[derive(clap::Args)]
pub struct Args {
    /// Only the cases of these profiles
    #[arg(long, value_delimiter = ',', value_name = "P,Q")]
    profile: Vec<Profile>,
    /// Only the cases whose name contains this
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    filter: String,
    /// A file of cases that are known to fail, one a line. It is an error if one passes
    #[arg(long, value_name = "FILE")]
    expected_failures: Option<PathBuf>,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// The time limit for one case
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    timeout: u32,
    /// The implementation's command; by default, ours
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<bool> {
    let mut cases = conduct_suite::load(&repository(CASES))?;
    let known_to_fail = match &args.expected_failures {
        Some(path) => expected_failures(path, &cases)?,
        None => BTreeSet::new(),
    };
    cases.retain(|stored| {
        let is_wanted = args.profile.is_empty() || args.profile.contains(&stored.case.profile);
        is_wanted && stored.name.contains(&args.filter)
    });
    ensure!(!cases.is_empty(), "no case has that profile and name");

    let timeout = Duration::from_secs(args.timeout.into());
    let implementation = match args.command.split_first() {
        Some((program, arguments)) => Implementation::new(program, arguments, timeout),
        None => Implementation::new(env::current_exe()?, &["answer".into()], timeout),
    };
    let (rules, progress) = (rules::load()?, Progress::of(cases.len()));
    let graded = cases.par_iter().map(|stored| {
        let reply = implementation.ask(&stored.question())?;
        progress.advance();
        Ok(Graded::new(
            stored,
            &reply,
            known_to_fail.contains(&stored.name),
            &rules,
        ))
    });
    let graded: Vec<_> = graded.collect::<Result<_>>()?;

    if let Some(path) = &args.junit {
        report::write_junit(&graded, path)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    report::print(&graded, &mut io::stdout().lock())?;
    Ok(!graded.iter().any(Graded::is_wrong))
}

/// Our own side of the protocol.
pub fn answer() -> Result<()> {
    let question = serde_json::from_reader(io::stdin().lock())?;
    println!("{}", conduct_adapter::answer(&question)?);
    Ok(())
}

fn expected_failures(path: &Path, cases: &[Stored]) -> Result<BTreeSet<String>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut names = BTreeSet::new();
    for (line, number) in text.lines().zip(1..) {
        let name = line.split('#').next().unwrap_or_default().trim();
        ensure!(
            name.is_empty() || cases.iter().any(|stored| stored.name == name),
            "{}:{number}: there is no case {}",
            path.display(),
            conduct_render::escape::terminal(name),
        );
        names.insert(name.to_owned());
    }
    Ok(names)
}

/// A count of finished cases, shown on a terminal.
struct Progress {
    done: AtomicUsize,
    total: usize,
}

impl Progress {
    fn of(total: usize) -> Self {
        let done = AtomicUsize::new(0);
        Self { done, total }
    }

    fn advance(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if io::stderr().is_terminal() {
            let end = if done == self.total { "\n" } else { "" };
            eprint!("\r{done} of {} cases{end}", self.total);
        }
    }
}
