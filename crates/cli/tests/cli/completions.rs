use conduct_test_support::Sandbox;

use crate::conduct;

#[test]
fn the_script_knows_the_flags() {
    let script = conduct(&Sandbox::new(), &["completions", "bash"]).exits(0);
    assert!(script.stdout.contains("--expected-head-sha"));
}

#[test]
fn each_command_has_a_man_page() {
    let sandbox = Sandbox::new();
    conduct(&sandbox, &["man", "--output", "man"]).exits(0);
    let page = std::fs::read_to_string(sandbox.path("man/conduct-verify.1")).unwrap();
    assert!(page.contains(r"\-\-jwks\-url"));
}
