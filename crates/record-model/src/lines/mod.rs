//! Whether a parsed record's lines say what its fields do.
//!
//! The fields give each key its possible texts, as templates. A member that is there fills its hole
//! and rules out the rows of the claim table that want another value; an absent one does neither.

mod fields;
mod texts;

use conduct_canonical_json::{Object, Value};

use self::fields::{Fields, is_among};
use self::texts::act_texts;
use crate::claims::ClaimKey;
use crate::{Problem, ShapeError};

/// Fails at a line that the claim table, in current or older wording, cannot give for the record's
/// fields, whatever the missing members of either might have been. A missing line is no failure.
pub fn check(record: Object<'_>) -> Result<(), ShapeError> {
    let Some(lines) = record.get("lines").and_then(Value::as_array) else {
        return Ok(());
    };
    let fields = Fields::of(record);
    let contradiction = |index| {
        let error = ShapeError::from(Problem::ContradictsFields);
        Err(error.at(index).under("lines"))
    };

    let mut about_acts = Vec::new();
    for (index, line) in lines.enumerate() {
        let Some(line) = line.as_object() else {
            return contradiction(index);
        };
        let [key, class, text] = line.pick(["key", "class", "text"]);
        let class_fits =
            |key: &ClaimKey| class.is_none_or(|c| c.as_str() == Some(key.class().as_str()));
        let agrees = match key.map(|key| key.as_str().and_then(ClaimKey::parse).filter(class_fits))
        {
            None => fields.some_key_gives(text, class_fits),
            Some(Some(ClaimKey::Topic(topic))) => fields.topic_gives(topic, text),
            Some(Some(key @ (ClaimKey::Act(act) | ClaimKey::Group(act))))
                if key == fields.act_key(act) =>
            {
                about_acts.push((act, index, text));
                true
            }
            Some(_) => false,
        };
        if !agrees {
            return contradiction(index);
        }
    }

    // Fields are read once however many lines speak of them, which keeps this linear.
    about_acts.sort_unstable_by_key(|&(act, index, _)| (act, index));
    let mut acts = (0..).zip(fields.listed_acts());
    for lines in about_acts.chunk_by(|a, b| a.0 == b.0) {
        let texts = match acts.find(|(position, _)| *position == lines[0].0) {
            Some((_, act)) => act_texts(act),
            None => fields.unlisted_act_texts().collect(),
        };
        let mut lines = lines.iter();
        if let Some(line) = lines.find(|line| !is_among(line.2, &texts, |text| text)) {
            return contradiction(line.1);
        }
    }
    Ok(())
}
