//! Every conformance case, as a test of its own name.

use std::process::ExitCode;

use conduct_suite::Stored;
use conduct_test_support::repository;
use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> anyhow::Result<ExitCode> {
    let cases = conduct_suite::load(&repository("conformance/cases"))?;
    let trial = |stored: Stored| Trial::test(stored.name.clone(), move || run(&stored));
    let trials = cases.into_iter().map(trial).collect();
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn run(stored: &Stored) -> Result<(), Failed> {
    let answer = stored.ask(conduct_adapter::answer)?;
    let case = &stored.case;
    case.grade(&answer).map_err(|mismatch| {
        let (rules, message) = (case.rules.join(", "), &answer["message"]);
        format!(
            "{} ({rules})\n{mismatch}message: {message}",
            case.description
        )
        .into()
    })
}
