//! How each case went, for a person and as JUnit XML.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use conduct_render::escape;
use conduct_suite::Stored;
use junit_report::{Report, TestCase, TestSuite};

use super::process::Reply;
use crate::rules::Rules;

/// The most lines shown of a diff, or of an implementation's standard error.
const MAX_LINES: usize = 40;

pub struct Graded<'a> {
    name: &'a str,
    elapsed: Duration,
    status: Status,
}

enum Status {
    Passed,
    FailedAsExpected,
    /// It failed, or passed although it was expected to fail. These lines say why.
    Wrong(Vec<String>),
}

impl<'a> Graded<'a> {
    pub fn new(stored: &'a Stored, reply: &Reply, is_known_to_fail: bool, rules: &Rules) -> Self {
        let problem = match &reply.answer {
            Ok(answer) => stored
                .case
                .expect
                .grade(answer)
                .err()
                .map(|it| it.to_string()),
            Err(crash) => Some(crash.clone()),
        };
        let status = match (problem, is_known_to_fail) {
            (None, false) => Status::Passed,
            (Some(_), true) => Status::FailedAsExpected,
            (None, true) => {
                Status::Wrong(vec!["passed, but is among the expected failures".into()])
            }
            (Some(problem), false) => Status::Wrong(explain(stored, reply, &problem, rules)),
        };
        Self {
            name: &stored.name,
            elapsed: reply.elapsed,
            status,
        }
    }

    pub fn is_wrong(&self) -> bool {
        matches!(self.status, Status::Wrong(_))
    }
}

fn explain(stored: &Stored, reply: &Reply, problem: &str, rules: &Rules) -> Vec<String> {
    let mut lines: Vec<_> = problem.lines().take(MAX_LINES).map(str::to_owned).collect();
    let answer = reply.answer.as_ref().ok();
    let message = answer.and_then(|answer| answer["message"].as_str());
    lines.extend(message.map(|message| format!("message: {message}")));
    // A stack trace ends with its cause.
    let skipped = reply.stderr.lines().count().saturating_sub(MAX_LINES);
    lines.extend(
        reply
            .stderr
            .lines()
            .skip(skipped)
            .map(|line| format!("stderr: {line}")),
    );

    lines.push(format!("case: {}", stored.case.description));
    for id in &stored.case.rules {
        lines.extend(
            rules
                .get(id)
                .map(|rule| format!("{id} ({}): {}", rule.page, rule.text)),
        );
    }
    lines
        .iter()
        .map(|line| escape::message(line).to_string())
        .collect()
}

pub fn print(graded: &[Graded<'_>], out: &mut impl Write) -> io::Result<()> {
    let (mut passed, mut expected, mut failed) = (0, 0, 0);
    for case in graded {
        match &case.status {
            Status::Passed => passed += 1,
            Status::FailedAsExpected => expected += 1,
            Status::Wrong(lines) => {
                failed += 1;
                writeln!(out, "FAIL {}\n    {}\n", case.name, lines.join("\n    "))?;
            }
        }
    }
    writeln!(
        out,
        "{passed} passed, {failed} failed, {expected} failed as expected"
    )
}

pub fn write_junit(graded: &[Graded<'_>], path: &Path) -> Result<()> {
    let mut suite = TestSuite::new("conduct conformance");
    for case in graded {
        let elapsed = case.elapsed.try_into()?;
        suite.add_testcase(match &case.status {
            Status::Passed => TestCase::success(case.name, elapsed),
            Status::FailedAsExpected => TestCase::skipped(case.name),
            Status::Wrong(lines) => {
                TestCase::failure(case.name, elapsed, "wrong", &lines.join("\n"))
            }
        });
    }
    let mut report = Report::new();
    report.add_testsuite(suite);
    let mut file = BufWriter::new(File::create(path)?);
    report.write_xml(&mut file)?;
    Ok(file.flush()?)
}
