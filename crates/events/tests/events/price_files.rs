//! Price tables: the built-in one, installed ones, and files that are wrong or crafted.

use std::fs;

use conduct_events::Prices;
use conduct_events::prices::PriceTable;
use jiff::civil::{Date, date};
use serde_json::{Value, json};

use crate::prices::{TODAY, plain, priced};

const HAIKU: &str = "anthropic:claude-haiku-4-5";

fn file(rule: &Value, prices: &Value) -> String {
    let model = json!({"id": "mine", "match": rule, "prices": prices});
    json!([{"id": "anthropic", "models": [model]}]).to_string()
}

fn haiku_at(dollars: u32, date: Date) -> PriceTable {
    let prices = json!({"input_mtok": dollars, "output_mtok": 0});
    PriceTable::from_json(
        &file(&json!({"contains": "HAIKU"}), &prices),
        "a test",
        date,
    )
    .unwrap()
}

fn haiku(prices: &Prices) -> u64 {
    priced(prices, HAIKU, TODAY, &plain()).unwrap()
}

#[test]
fn the_built_in_table_is_what_its_own_figures_give() {
    let table = PriceTable::built_in();
    let providers = table
        .text()
        .split_terminator("\n\n")
        .skip(1)
        .map(|section| {
            let mut lines = section.lines();
            let mut provider: Value = serde_json::from_str(lines.next().unwrap()).unwrap();
            let models = lines.map(|line| {
                let (rule, model) = line.split_once('\t').unwrap();
                format!(r#"{{"match":{rule},{}"#, &model[1..])
                    .parse::<Value>()
                    .unwrap()
            });
            provider["models"] = models.collect();
            provider
        });
    let json = providers.collect::<Value>().to_string();
    let again = PriceTable::from_json(&json, table.source(), table.date()).unwrap();
    assert!(table.models() > 2000 && again.text() == table.text());
}

#[test]
fn an_installed_table_is_noticed_by_every_clone() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("prices.txt");
    let prices = Prices::installed_at(&path).unwrap();
    let clone = prices.clone();
    assert_eq!((haiku(&clone), prices.refresh().unwrap()), (15_000, false));

    haiku_at(7, Date::MAX).install(&path).unwrap();
    assert!(prices.refresh().unwrap());
    assert_eq!(haiku(&clone), 70_000);
    assert_eq!(
        priced(&clone, "openai:gpt-5.5", TODAY, &plain()),
        Ok(80_000)
    );

    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, &text[..text.len() - 9]).unwrap();
    assert!(prices.refresh().is_err() && Prices::installed_at(&path).is_err());
    assert_eq!((haiku(&clone), prices.refresh().unwrap()), (70_000, false));

    fs::remove_file(&path).unwrap();
    assert!(prices.refresh().unwrap());
    assert_eq!(haiku(&clone), 15_000);
}

#[test]
fn a_newer_built_in_table_beats_an_installed_one_but_not_a_supplied_one() {
    let home = tempfile::tempdir().unwrap();
    let (path, long_ago) = (home.path().join("prices.txt"), date(2026, 1, 1));
    haiku_at(7, long_ago).install(&path).unwrap();
    let prices = Prices::installed_at(&path).unwrap();
    assert_eq!(haiku(&prices), 15_000);
    assert_eq!(haiku(&prices.under(haiku_at(9, long_ago))), 90_000);
}

#[test]
fn the_newer_form_of_the_feed_and_what_it_may_add_are_read() {
    let night = json!({"start_time": "23:00:00+12:00", "end_time": "01:00:00+12:00"});
    let prices = json!([
        {"prices": {"input_mtok": 1, "output_mtok": 1, "cache_read_mtok": null, "new_unit": 3}},
        {"constraint": night, "prices": {"input_mtok": 2, "output_mtok": 0}},
    ]);
    let providers = file(&json!({"regex": "haiku"}), &prices);
    let feed = format!(r#"{{"units": {{}}, "providers": {providers}}}"#);
    let prices = Prices::with_file(&feed).unwrap();
    assert_eq!(haiku(&prices), 20_000);
    assert_eq!(
        priced(&prices, HAIKU, "2027-01-04T13:00:00Z", &plain()),
        Ok(11_000)
    );
}

#[test]
fn a_file_that_is_wrong_or_crafted_is_refused_with_its_cause() {
    let (any, cheap) = (json!({"equals": "a"}), json!({"input_mtok": 1}));
    let pattern = |pattern: &str| file(&json!({"regex": pattern}), &cheap);
    let tiers = vec![json!({"start": 1, "price": 1}); 5000];
    for (file, cause) in [
        ("[{".to_owned(), "line 1"),
        ("{}".to_owned(), "list of providers"),
        ("[{}]".to_owned(), "`id`"),
        (file(&Value::Null, &cheap), "no `match`"),
        (file(&json!({"like": "a"}), &cheap), "`like`"),
        (file(&any, &json!({"input_mtok": -1.5})), "from 0 to"),
        (file(&any, &json!({"input_mtok": 1e300})), "from 0 to"),
        (
            file(&any, &json!({"input_mtok": "1"})),
            "a price in dollars",
        ),
        (
            file(&any, &json!({"input_mtok": {"base": 1, "tiers": tiers}})),
            "one model",
        ),
        (pattern("("), "cannot be used"),
        (pattern("((a{100}){100}){100}"), "cannot be used"),
        (pattern(&"a".repeat(600)), "longer than"),
        (
            file(&json!({"or": vec![json!({"regex": "a"}); 3000]}), &cheap),
            "patterns",
        ),
        (
            json!(vec![json!({"id": "a"}); 501]).to_string(),
            "providers",
        ),
        (
            pattern("a").replace(r#"{"regex":"a"}"#, &r#"{"or":["#.repeat(9999)),
            "recursion",
        ),
        (" ".repeat(PriceTable::MAX_BYTES + 1), "bytes"),
    ] {
        let message = Prices::with_file(&file).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_pattern_that_backtracks_for_ever_matches_nothing() {
    let free = json!({"input_mtok": 0, "output_mtok": 0});
    let prices = Prices::with_file(&file(&json!({"regex": r"^(a*(?!b))*\1c"}), &free)).unwrap();
    let name = format!("anthropic:{}", "a".repeat(200));
    assert!(priced(&prices, &name, TODAY, &plain()).is_err());
}
