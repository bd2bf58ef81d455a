//! Names that mean the same, or nearly.

use strsim::osa_distance;

/// A model's name without what differs between the places that serve it, and its date if it has one.
///
/// `us.anthropic.claude-sonnet-4-5-20250929-v1:0` is `claude-sonnet-4-5` of `20250929`.
pub(crate) fn model(name: &str) -> (String, Option<String>) {
    let name = name.to_ascii_lowercase();
    let name = name.rsplit('/').next().unwrap_or_default();
    let name = name.rsplit("anthropic.").next().unwrap_or_default();
    let name = name.split('[').next().unwrap_or_default();
    let mut words: Vec<_> = name.split(['-', '.', '@']).collect();
    words.pop_if(|word| *word == "latest" || (word.starts_with('v') && word.contains(':')));
    let is_digits =
        |word: &str, length| word.len() == length && word.bytes().all(|b| b.is_ascii_digit());
    let dated = match words[..] {
        [_, .., date] if is_digits(date, 8) => 1,
        [_, .., year, month, day]
            if is_digits(year, 4) && is_digits(month, 2) && is_digits(day, 2) =>
        {
            3
        }
        _ => 0,
    };
    let (base, date) = words.split_at(words.len() - dated);
    (base.join("-"), (dated > 0).then(|| date.concat()))
}

/// How far `typed` is from `recorded`, if it may be a slip for it, a part of it or its words in
/// another order.
pub(crate) fn nearness(typed: &str, recorded: &str) -> Option<usize> {
    let (typed, recorded) = (typed.to_ascii_lowercase(), recorded.to_ascii_lowercase());
    let shorter = typed.len().min(recorded.len());
    let is_part = shorter >= 3 && (recorded.contains(&typed) || typed.contains(&recorded));
    let [typed_words, recorded_words] = [&typed, &recorded].map(|name| {
        let mut words: Vec<_> = name.split(['-', '_']).collect();
        words.sort_unstable();
        words
    });
    let distance = osa_distance(&typed, &recorded);
    (is_part || typed_words == recorded_words || distance <= shorter.div_ceil(4).min(3))
        .then_some(distance)
}

#[cfg(test)]
mod tests {
    use super::model;

    #[test]
    fn a_model_is_known_wherever_it_is_served() {
        for (name, base, date) in [
            ("Claude-Sonnet-4-5", "claude-sonnet-4-5", None),
            ("anthropic/claude-sonnet-4.5", "claude-sonnet-4-5", None),
            ("claude-sonnet-4-5[1m]", "claude-sonnet-4-5", None),
            ("claude-3-5-haiku-latest", "claude-3-5-haiku", None),
            (
                "claude-sonnet-4-5@20250929",
                "claude-sonnet-4-5",
                Some("20250929"),
            ),
            (
                "us.anthropic.claude-opus-4-20250514-v1:0",
                "claude-opus-4",
                Some("20250514"),
            ),
            ("gpt-4o-2024-08-06", "gpt-4o", Some("20240806")),
            ("llama3.1:8b", "llama3-1:8b", None),
        ] {
            assert_eq!(model(name), (base.into(), date.map(String::from)));
        }
    }
}
