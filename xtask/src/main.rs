//! What a maintainer runs: `cargo xtask --help`.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod conformance;
mod coverage;
mod generated;
mod mutants;
mod rules;
mod schemas;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// What a maintainer runs. Exit status 1 means that a check failed, and 2 that it could not run.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the JSON Schemas in spec/schemas
    Schemas(generated::Args),
    /// Write the conformance cases in conformance/cases
    Vectors(generated::Args),
    /// Check that each rule, reason, flag and warning has a case
    Coverage,
    /// Run an implementation through the conformance cases
    Conformance(conformance::Args),
    /// Answer one conformance request, from standard input, with our own implementation
    Answer,
    /// Check with cargo-mutants that the conformance cases notice any change to the verifier
    Mutants(mutants::Args),
}

impl Task {
    /// Gives whether the task's checks passed.
    fn run(self) -> Result<bool> {
        match self {
            Self::Schemas(args) => args.apply("spec/schemas", &schemas::generate()?),
            Self::Vectors(args) => args.apply(conformance::CASES, &conduct_suite::generate()?),
            Self::Coverage => coverage::run(),
            Self::Conformance(args) => conformance::run(&args),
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
