use conduct_test_support::Sandbox;

use crate::conduct;

#[test]
fn the_script_knows_the_flags() {
    let script = conduct(&Sandbox::new(), &["completions", "bash"]).exits(0);
    assert!(script.stdout.contains("--expected-head-sha"));
}
