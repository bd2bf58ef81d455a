//! The real agents, against a scripted provider.

/// Makes a test of a `fn(Agent)` for each agent, or for those that are named.
macro_rules! with_agents {
    ($test:ident) => {
        with_agents!($test: claude_code ClaudeCode, codex Codex, gemini Gemini, opencode Opencode);
    };
    ($test:ident: $($name:ident $agent:ident),+) => {
        mod $test {
            use conduct_test_support::agents::{Agent, offline};
            $(
                #[test]
                #[ignore = "needs the agents"]
                fn $name() {
                    offline(|| super::$test(Agent::$agent));
                }
            )+
        }
    };
}

#[cfg(unix)]
mod binding;
mod everyday;
mod hooks;
mod incident;
mod recording;
mod scene;
mod steps;
