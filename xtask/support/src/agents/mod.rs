//! The real coding agents, played by a scripted provider with no network but loopback.
//!
//! A test that uses them goes in a module named `real_agents`, which `cargo xtask agents` runs.
//!
//! ```no_run
//! use conduct_test_support::agents::{Agent, Driver, Step, offline};
//! use conduct_test_support::{Repo, Sandbox};
//!
//! offline(|| {
//!     let sandbox = Sandbox::new();
//!     let repo = Repo::init(&sandbox, "repo");
//!     let driver = Driver::new(Agent::Codex, &sandbox);
//!     driver.turn(repo.dir(), [Step::write("a.txt", "a\n"), Step::shell("git add .")]);
//!     assert_eq!(driver.served().len(), 3);
//! });
//! ```

mod agent;
mod answers;
mod driver;
mod offline;
mod script;
mod step;

pub use agent::{Agent, INSTALLED};
pub use answers::{Purpose, Served};
pub use driver::{Driver, Turn};
pub use offline::offline;
pub use step::Step;
