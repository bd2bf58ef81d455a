use std::fs;

use conduct_substrate::Sdk;
use conduct_test_support::test_data;

#[test]
#[ignore = "needs CONDUCT_TEST_DATA"]
fn every_user_agent_gives_its_sdk_and_package_or_none() {
    let table = fs::read_to_string(test_data("clients/user-agents.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table
        .lines()
        .skip(1)
        .map(|row| row.split('\t').collect())
        .collect();
    assert!(rows.len() >= 36);
    for row in rows {
        let [user_agent, name, version, registry, package, ..] = row[..] else {
            panic!("a short row: {row:?}");
        };
        let sdk = Sdk::from_user_agent(user_agent);
        let found = sdk.as_ref().map(|sdk| {
            let package = sdk.package().unwrap();
            [
                sdk.name(),
                sdk.version().unwrap(),
                package.registry.as_str(),
                package.name,
            ]
        });
        let expected = (!name.is_empty()).then_some([name, version, registry, package]);
        assert_eq!(found, expected, "{user_agent}");
    }
}
