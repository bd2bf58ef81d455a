//! A price file is refused, or prices any name without a panic.
#![no_main]

use conduct_events::{Prices, Usage};
use conduct_substrate::{Fingerprint, Model};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (name, json) = input.split_once('\n').unwrap_or((input, "[]"));
    let (Some(model), Ok(prices)) = (Model::shaped(name), Prices::with_file(json)) else {
        return;
    };
    let ran_on = Fingerprint::new("openai".parse().unwrap(), model);
    let at = "2027-01-01T00:00:00Z".parse().unwrap();
    if prices
        .of(&ran_on, None, at, &Usage::from_counts([u32::MAX; 5]))
        .is_ok()
    {
        assert!(
            prices
                .quote(Some(&ran_on.provider), &ran_on.model, at)
                .is_some()
        );
    }
});
