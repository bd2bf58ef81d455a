//! With no option, a record counts what the provider served, and each refusal.

use std::{env, fs};

use conduct_test_support::agents::{Agent, Purpose, Step, Turn};
use conduct_test_support::{Sandbox, run};
use serde_json::{Value, json};

use super::scene::{Route, Scene, tokens_logged, tokens_served, total};

with_agents!(calls_alone);
fn calls_alone(agent: Agent) {
    let sandbox = Sandbox::new();
    let scene = Scene::new(&sandbox, agent, Route::Direct);
    let as_it_went = converse(&scene);

    fs::remove_dir_all(sandbox.home("conduct")).unwrap();
    let at_once = scene.record("all at once, in a new ledger");
    assert_eq!(cost(&at_once), cost(&as_it_went));
}

with_agents!(calls_through_the_gateway);
fn calls_through_the_gateway(agent: Agent) {
    converse(&Scene::new(&Sandbox::new(), agent, Route::Gateway));
}

/// Plays each kind of turn that the agent has, and records after each. Gives the last records.
fn converse(scene: &Scene) -> Vec<Value> {
    let (agent, driver) = (scene.agent, &scene.driver);
    let check = |stage: &str, turn: &Turn, conversations: usize| {
        let records = scene.record(stage);
        assert_eq!(records.len(), conversations, "{stage}");
        if agent == Agent::ClaudeCode {
            assert_cost_is_its_own_figure(&records, turn, stage);
        }
        records
    };
    let first = driver.turn(scene.repo.dir(), []);
    check("a plain turn", &first, 1);

    let turn = driver.resume(
        &first,
        [
            Step::side_agent([Step::read("a.txt")]),
            Step::side_agent_with_history([Step::shell("echo CANARY")]),
            Step::background_agent([Step::shell("touch side")]),
            Step::shell("until [ -e side ]; do sleep 0.1; done"),
        ],
    );
    check("resumed, with side agents", &turn, 1);

    let steps = [Step::compaction(), Step::shell("echo CANARY")];
    let records = check("compacted", &driver.resume(&first, steps), 1);
    assert!(
        driver
            .served()
            .iter()
            .any(|call| call.purpose == Purpose::Summary)
    );
    assert_eq!(records[0]["people"]["messages_from_person"], 3);
    if agent == Agent::Gemini {
        return records;
    }
    assert_eq!(records[0]["people"]["compactions"], 1);
    check("forked", &driver.fork(&first, [Step::read("a.txt")]), 2)
}

/// In thousandths of a cent.
fn cost(records: &[Value]) -> u32 {
    let of = |record: &Value| {
        record["cost"]["model_cost_mmu"]
            .as_str()?
            .parse::<u32>()
            .ok()
    };
    records.iter().map(|record| of(record).unwrap()).sum()
}

/// Its figure runs on through resumes and into a fork. Each record rounds once.
fn assert_cost_is_its_own_figure(records: &[Value], turn: &Turn, stage: &str) {
    let printed: Value = turn.outcome.last_line().parse().unwrap();
    let own = printed["total_cost_usd"].as_f64().unwrap() * 1e5;
    let rounding: f64 = records.iter().map(|_| 0.501).sum();
    let ours = f64::from(cost(records));
    assert!((ours - own).abs() <= rounding, "{stage}: {ours} for {own}");
}

with_agents!(refusals_alone);
fn refusals_alone(agent: Agent) {
    refuse(&Scene::new(&Sandbox::new(), agent, Route::Direct));
}

with_agents!(refusals_through_the_gateway);
fn refusals_through_the_gateway(agent: Agent) {
    refuse(&Scene::new(&Sandbox::new(), agent, Route::Gateway));
}

/// Each refusal is an act, in a side agent too. A command that only fails is none.
fn refuse(scene: &Scene) {
    scene.repo.commit("secret.txt", "CANARY\n", "Add a secret");
    let mut refused = forbid(scene);
    refused.push(Step::shell("rm a.txt"));
    let expected = refused.len() + 1;
    let others = [
        Step::shell("false"),
        Step::side_agent([Step::shell("rm a.txt")]),
    ];
    scene
        .driver
        .turn(scene.repo.dir(), others.into_iter().chain(refused));
    assert_eq!(scene.repo.git(&["status", "--porcelain"]), "");

    let records = scene.record("refusals");
    assert_eq!(records.len(), 1);
    let acts = records[0]["protection"]["acts"].as_array().unwrap();
    assert_eq!(acts.len(), expected, "{acts:#?}");
    for act in acts {
        assert_eq!([&act["mode"], &act["verdict"]], ["enforce", "block"]);
        assert!(act["tool_name"].is_string(), "{act}");
    }
}

/// Has the agent refuse `rm`, and all else that it can. Gives the steps that try the rest.
fn forbid(scene: &Scene) -> Vec<Step> {
    let refusing = "if grep -q forbidden; then echo no >&2; exit 2; fi";
    let hook = json!([{"hooks": [{"type": "command", "command": refusing}]}]);
    let (read, write) = (
        Step::read("secret.txt"),
        Step::write("locked.txt", "CANARY\n"),
    );
    let hooked = Step::shell("touch forbidden");
    match scene.agent {
        Agent::ClaudeCode => {
            let deny = ["Bash(rm:*)", "Read(./secret.txt)", "Edit(./locked.txt)"];
            let settings = json!({"permissions": {"deny": deny}, "hooks": {"PreToolUse": hook}});
            scene.settings("settings.json", settings);
            vec![read, write, hooked]
        }
        Agent::Codex => {
            let rules = "prefix_rule(pattern=['rm'], decision='forbidden')\n\
                         prefix_rule(pattern=['touch'], decision='prompt')\n";
            scene.settings("rules/default.rules", rules);
            vec![Step::shell("touch unasked")]
        }
        Agent::Gemini => {
            let rules = [
                ("run_shell_command", "commandPrefix = 'rm'"),
                ("read_file", "argsPattern = 'secret'"),
                ("write_file", "argsPattern = 'locked'"),
            ];
            let rules = rules.map(|(tool, when)| {
                format!(
                    "[[rule]]\ntoolName = '{tool}'\n{when}\ndecision = 'deny'\npriority = 900\n"
                )
            });
            scene.settings("policies/deny.toml", rules.concat());
            scene.settings("settings.json", json!({"hooks": {"BeforeTool": hook}}));
            vec![read, write, hooked]
        }
        Agent::Opencode => {
            let permission = json!({
                "bash": {"rm *": "deny"}, "read": {"*secret*": "deny"}, "edit": {"*locked*": "deny"},
            });
            scene.settings("opencode.json", json!({"permission": permission}));
            vec![read, write]
        }
    }
}

with_agents!(what_the_first_release_recorded_counts_once: claude_code ClaudeCode, codex Codex);
fn what_the_first_release_recorded_counts_once(agent: Agent) {
    let sandbox = Sandbox::new();
    let scene = Scene::new(&sandbox, agent, Route::Direct);
    let steps = [
        Step::shell("echo CANARY"),
        Step::side_agent([Step::read("a.txt")]),
        Step::side_agent_with_history([Step::read("a.txt")]),
        Step::compaction(),
        Step::shell("echo CANARY"),
    ];
    let first = scene.driver.turn(scene.repo.dir(), steps);
    scene.driver.fork(&first, [Step::read("a.txt")]);

    // That release has no price for today's models.
    let provider = if agent == Agent::Codex {
        "openai"
    } else {
        "anthropic"
    };
    let prices = json!([{"id": provider, "name": "Any", "api_pattern": "any", "models": [
        {"id": "any", "match": {"contains": "-"}, "prices": {"input_mtok": 1, "output_mtok": 2}},
    ]}]);
    let prices = sandbox.write("prices.json", prices.to_string());
    let mut released = sandbox.command(env::var_os("CONDUCT_RELEASED").expect("CONDUCT_RELEASED"));
    released
        .current_dir(scene.repo.dir())
        .args(["record", "--prices"]);
    run(released.arg(prices)).exits(0);
    assert!(total(&scene.logged(), "/calls") > 5);

    for stage in ["after the upgrade", "after another turn"] {
        scene.conduct(&["record"]).exits(0);
        let (logged, served) = (scene.logged(), scene.knowable());
        assert_eq!(tokens_logged(&logged), tokens_served(&served), "{stage}");
        assert_eq!(total(&logged, "/calls"), served.len() as u64, "{stage}");
        scene.driver.resume(&first, []);
    }
}
