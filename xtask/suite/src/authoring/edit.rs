//! Putting one fault into a JSON value.

use serde::Serialize;
use serde_json::{Value, json};

/// Changed copies of a value. A path is names and array indexes, joined by dots.
pub trait Edit {
    /// Sets a member or an entry, and makes any object on the way that is missing.
    fn with(&self, path: &str, value: impl Serialize) -> Value;
    /// Removes a member, which has to be there.
    fn without(&self, path: &str) -> Value;
    /// Appends to an array.
    fn and(&self, path: &str, entry: impl Serialize) -> Value;
}

impl Edit for Value {
    fn with(&self, path: &str, value: impl Serialize) -> Value {
        let mut copy = self.clone();
        *at(&mut copy, path) = json!(value);
        copy
    }

    fn without(&self, path: &str) -> Value {
        let mut copy = self.clone();
        let (parent, name) = match path.rsplit_once('.') {
            Some((parent, name)) => (at(&mut copy, parent), name),
            None => (&mut copy, path),
        };
        let removed = parent.as_object_mut().and_then(|it| it.remove(name));
        assert!(removed.is_some(), "there is no {path}");
        copy
    }

    fn and(&self, path: &str, entry: impl Serialize) -> Value {
        let mut copy = self.clone();
        let array = at(&mut copy, path).as_array_mut();
        array.expect("an array").push(json!(entry));
        copy
    }
}

fn at<'a>(value: &'a mut Value, path: &str) -> &'a mut Value {
    let step = |value: &'a mut Value, name: &str| match name.parse::<usize>() {
        Ok(index) => &mut value[index],
        Err(_) => &mut value[name],
    };
    path.split('.').fold(value, step)
}

/// The description of a case that is one edit away from a usual `subject`.
pub fn changed(subject: &str, path: &str, value: &Value) -> String {
    let text = super::canonical(value);
    let value = match value {
        _ if text.len() <= 80 => format!("`{text}`"),
        Value::String(text) => format!("a string of {} characters", text.chars().count()),
        _ => "as in the file".to_owned(),
    };
    format!("{subject} whose `{path}` is {value}.")
}

/// The same value in a spelling that shares as little as it can with the canonical one.
pub fn respelled(value: &Value) -> String {
    let escaped = |text: &str| {
        let units: Vec<_> = text
            .encode_utf16()
            .map(|it| format!("\\u{it:04X}"))
            .collect();
        format!("\"{}\"", units.concat())
    };
    match value {
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(name, _)| std::cmp::Reverse(*name));
            let member = |(name, inner): (&String, _)| escaped(name) + " :\t" + &respelled(inner);
            let members: Vec<_> = members.into_iter().map(member).collect();
            format!("{{\r\n{}\r\n}}", members.join(",\r\n"))
        }
        Value::Array(entries) => {
            let entries: Vec<_> = entries.iter().map(respelled).collect();
            format!("[ {} ]", entries.join(" , "))
        }
        Value::String(text) => escaped(text),
        Value::Number(number) if *value == 0 => format!("-{number}.0"),
        Value::Number(number) if number.is_u64() => format!("{number}0E-1"),
        _ => value.to_string(),
    }
}
