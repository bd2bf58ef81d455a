//! What a maintainer runs: `cargo xtask --help`.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod agents;
mod bindings;
mod cargo;
mod conformance;
mod coverage;
mod dist;
mod generated;
mod html;
mod mutants;
mod packages;
mod portable;
mod prices;
mod rules;
mod schemas;
mod tools;

use std::process::{Command, ExitCode};

use anyhow::Result;
use clap::Parser;
use conduct_test_support::repository;

/// What a maintainer runs. Exit status 1 means that a check failed, and 2 that it could not run.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run everything that a change must pass
    Ci,
    /// Run the benchmarks, each beside its peer and its floor
    Bench {
        /// One benchmark, by its file's name, or `bindings`
        name: Option<String>,
    },
    /// Install the four coding agents, and run the tests that play them
    Agents(agents::Args),
    /// Compare a million generated documents, and as many numbers, with Node's JSON.stringify
    CompareNode,
    /// Package every crate, then install and use the packages outside the checkout
    Packages,
    /// Build the npm package, the wheel and verify.html into target/dist
    Bindings,
    /// Write the release archives and the specification's page to target/dist
    Dist(dist::Args),
    /// Write the built-in price table from the newest genai-prices on PyPI
    Prices(prices::Args),
    /// Write the JSON Schemas in spec/schemas
    Schemas(generated::Args),
    /// Write the conformance cases in conformance/cases
    Vectors(generated::Args),
    /// Write the list of rules in spec/rules.json
    Rules(generated::Args),
    /// Check that each rule, reason, flag and warning has a case
    Coverage,
    /// Run conformance/run.py, on our own implementation unless a command follows `--`
    #[command(disable_help_flag = true)]
    Conformance(conformance::Args),
    /// Answer conformance requests, from standard input, with our own implementation
    Answer,
    /// Check with cargo-mutants that the conformance cases notice any change to the verifier
    Mutants(mutants::Args),
}

impl Task {
    /// Gives whether the task's checks passed.
    fn run(self) -> Result<bool> {
        match self {
            Self::Ci => Ok(Command::new("bash")
                .arg(repository(".ci/run"))
                .status()?
                .success()),
            Self::Bench { name } => match name.as_deref() {
                Some("bindings") => bindings::bench(),
                Some(name) => cargo::bench(Some(name)),
                None => Ok(cargo::bench(None)? & bindings::bench()?),
            },
            Self::Bindings => bindings::run().map(|()| true),
            Self::Agents(args) => agents::run(&args),
            Self::CompareNode => cargo::compare_node(),
            Self::Packages => packages::run().map(|()| true),
            Self::Dist(args) => dist::run(&args).map(|()| true),
            Self::Prices(args) => prices::run(&args).map(|()| true),
            Self::Schemas(args) => args.apply("spec/schemas", &schemas::generate()?),
            Self::Vectors(args) => args.apply(conformance::CASES, &conduct_suite::generate()?),
            Self::Rules(args) => {
                let list = rules::list(&rules::load()?, &conformance::cases()?);
                args.apply_to_file("spec/rules.json", &list)
            }
            Self::Coverage => coverage::run(),
            Self::Conformance(_) => conformance::run(),
            Self::Answer => conformance::answer().map(|()| true),
            Self::Mutants(args) => mutants::run(&args),
        }
    }
}

fn main() -> ExitCode {
    match Task::parse().run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
