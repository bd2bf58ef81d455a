//! Timing contenders side by side, and printing the ratios against their targets.
#![allow(clippy::print_stdout)]

use std::env;
use std::hint::black_box;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};

use crate::run;

/// The release binary, which cargo builds for each benchmark of `conduct-cli`.
pub fn conduct_binary() -> PathBuf {
    let this_benchmark = env::current_exe().expect("the benchmark's path");
    let release = this_benchmark.ancestors().nth(2).expect("target/release");
    release.join("conduct")
}

/// The median time of `work` over criterion's samples.
pub fn time<T>(name: &str, mut work: impl FnMut() -> T) -> Duration {
    const SAMPLES: usize = 20;
    let mut samples = Vec::new();
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .sample_size(SAMPLES)
        .nresamples(2000);
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    group.bench_function("time", |bencher| {
        bencher.iter_custom(|iterations| {
            let elapsed = time_once(|| (0..iterations).for_each(|_| drop(black_box(work()))));
            samples.push(elapsed / u32::try_from(iterations).expect("a sane iteration count"));
            elapsed
        });
    });
    group.finish();
    // The samples before these were the warm-up.
    median(samples.split_off(samples.len() - SAMPLES))
}

/// The time of one call, for work too slow for [`time`].
pub fn time_once<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

/// Runs a command to its end under GNU time, without its output. Gives its exit status, its time
/// and its peak memory in bytes.
///
/// The kernel's own count for a child would include what this process held when it started it.
pub fn time_and_memory(command: &Command) -> (i32, Duration, u64) {
    let mut timed = Command::new("time");
    timed
        .args(["--quiet", "--format=\n%M"])
        .arg(command.get_program())
        .args(command.get_args());
    timed.env_clear().envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    timed
        .current_dir(command.get_current_dir().expect("a sandbox's command"))
        .stdout(Stdio::null());
    let start = Instant::now();
    let outcome = run(&mut timed);
    let elapsed = start.elapsed();
    let kibibytes = outcome
        .stderr
        .lines()
        .last()
        .and_then(|line| line.parse::<u64>().ok());
    (
        outcome.code,
        elapsed,
        kibibytes.expect("GNU time's report") << 10,
    )
}

/// The middle sample.
pub fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort_unstable();
    samples[samples.len() / 2]
}

/// `a` as a multiple of `b`.
pub fn ratio(a: Duration, b: Duration) -> f64 {
    a.div_duration_f64(b)
}

/// What a figure is held to.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// This or more.
    AtLeast(f64),
    /// This or less.
    AtMost(f64),
    /// The figure is only reported.
    None,
}

/// Figures and their targets, printed as Markdown.
#[derive(Debug, Default)]
pub struct Table {
    rows: Vec<String>,
}

impl Table {
    /// Adds `figure`, in `unit`, with the raw measurements behind it.
    pub fn row(&mut self, work: &str, measured: &str, figure: f64, unit: &str, target: Target) {
        let verdict = |met| if met { "met" } else { "MISSED" };
        let target = match target {
            Target::AtLeast(bound) => format!("≥ {bound}, {}", verdict(figure >= bound)),
            Target::AtMost(bound) => format!("≤ {bound}, {}", verdict(figure <= bound)),
            Target::None => String::new(),
        };
        let row = format!("| {work} | {measured} | {figure:.2}{unit} | {target} |");
        self.rows.push(row);
    }

    /// Adds how many times faster than the peer we are.
    pub fn against_peer(&mut self, work: &str, ours: Duration, peer: Duration, target: Target) {
        let measured = format!("ours {ours:.1?}, peer {peer:.1?}");
        self.row(work, &measured, ratio(peer, ours), "× as fast", target);
    }

    /// Adds our time as a multiple of the floor's.
    pub fn against_floor(&mut self, work: &str, ours: Duration, floor: Duration, target: Target) {
        let measured = format!("ours {ours:.1?}, floor {floor:.1?}");
        self.row(work, &measured, ratio(ours, floor), "× the floor", target);
    }

    /// Prints the table.
    pub fn print(&self) {
        println!("\n| Work | Measured | Result | Target |\n|---|---|---|---|");
        println!("{}\n", self.rows.join("\n"));
    }
}
