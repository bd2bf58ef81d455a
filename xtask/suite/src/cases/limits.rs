//! Both sides of each limit, as a caller sets it and at its default.

use crate::Limits;
use crate::authoring::*;

const RULES: &str = "ERROR-LIMITS";

pub fn add(area: &mut Area) {
    bytes(area);
    depth(area);
    statements(area);
    defaults(area);
}

fn bytes(area: &mut Area) {
    let limits = Limits {
        max_bytes: Some(500),
        ..Limits::default()
    };
    let padded = |value: &Value, size: usize| format!("{:size$}", canonical(value));
    for (name, [input, keys, lists]) in [
        ("bytes-at-limit", [500, 500, 500]),
        ("bytes-input-over", [501, 500, 500]),
        ("bytes-keys-over", [500, 501, 500]),
        ("bytes-lists-over", [500, 500, 501]),
    ] {
        let description =
            format!("Files of {input}, {keys} and {lists} bytes, with a limit of 500.");
        let case = area.case(name, RULES, &description);
        case.text(padded(&signed(&root()), input))
            .keys_text(padded(&json!({"keys": [jwk(1)]}), keys))
            .lists_text(padded(&json!([]), lists))
            .limits(limits);
        if name == "bytes-at-limit" {
            case.valid().lists_checked(&[]);
        } else {
            case.error();
        }
    }
}

fn defaults(area: &mut Area) {
    const MAX_BYTES: usize = 67_108_864;
    let texts = [signed(&root()), json!({"keys": [jwk(1)]}), json!([])].map(|it| canonical(&it));
    for (file, text) in ["input", "keys", "lists-1"].into_iter().zip(&texts) {
        for (side, size) in [("at", MAX_BYTES), ("over", MAX_BYTES + 1)] {
            let description = format!("`{file}.json` has {size} bytes, most of them spaces.");
            let case = area.case(&format!("default-bytes-{file}-{side}"), RULES, &description);
            case.bare(&root()).lists(&json!([])).strict();
            case.described(
                &format!("{file}.json"),
                &[(text, 1), (" ", size - text.len())],
            );
            if side == "at" {
                case.valid().lists_checked(&[]);
            } else {
                case.error();
            }
        }
    }
    let start = format!(r#"{{"typ":"{BUNDLE}","statements":["#);
    for (side, count) in [("at", 100_000), ("over", 100_001)] {
        let description = format!("A bundle has {count} statements, none of them an object.");
        let case = area.case(&format!("default-statements-{side}"), RULES, &description);
        let pieces = [(&*start, 1), ("null,", count - 1), ("null]}", 1)];
        case.bundle(&[]).described("input.json", &pieces);
        if side == "at" {
            case.each_invalid(count);
        } else {
            case.error();
        }
    }
}

fn nested(levels: usize, innermost: Value) -> Value {
    (1..levels).fold(innermost, |inner, _| json!([inner]))
}

fn depth(area: &mut Area) {
    // The statement itself is level 1.
    let deep = |levels: usize, innermost| root().with("deep", nested(levels - 1, innermost));
    area.case(
        "depth-128",
        RULES,
        "The default allows 128 levels, with a number in the last.",
    )
    .bare(&deep(128, json!([1])))
    .valid();
    for (name, innermost) in [
        ("depth-129-array", json!([])),
        ("depth-129-object", json!({})),
    ] {
        area.case(
            name,
            RULES,
            "Level 129 is past the default, even when it is empty.",
        )
        .bare(&deep(129, innermost))
        .error();
    }
    area.case(
        "depth-10000",
        RULES,
        "Deep nesting is refused without a crash.",
    )
    .text("[".repeat(10_000) + &"]".repeat(10_000))
    .error();
    area.case(
        "depth-in-a-string",
        RULES,
        "Brackets inside a string are no levels.",
    )
    .bare(&root().with("note", format!("\\\"{}", "[{".repeat(100))))
    .valid();

    let limits = Limits {
        max_depth: Some(4),
        ..Limits::default()
    };
    let keys = |levels: usize| json!({"keys": [jwk(1)], "deep": nested(levels - 1, json!([]))});
    area.case(
        "depth-at-limit",
        RULES,
        "The input and the key set reach a limit of 4 levels.",
    )
    .bare(&deep(4, json!({})))
    .keys_text(json_file(&keys(4)))
    .limits(limits)
    .valid();
    area.case(
        "depth-input-over",
        RULES,
        "The input passes a limit of 4 levels.",
    )
    .bare(&deep(5, json!({})))
    .limits(limits)
    .error();
    area.case(
        "depth-keys-over",
        RULES,
        "The key set passes a limit of 4 levels.",
    )
    .bare(&root())
    .keys_text(json_file(&keys(5)))
    .limits(limits)
    .error();
    area.case(
        "depth-lists-over",
        RULES,
        "A lists file passes a limit of 4 levels.",
    )
    .bare(&root())
    .lists(&nested(5, json!([])))
    .limits(limits)
    .error();
}

fn statements(area: &mut Area) {
    let limits = Limits {
        max_statements: Some(2),
        ..Limits::default()
    };
    let [a, b, c] = [1, 2, 3].map(|size| root().with("tree_size", size));
    area.case(
        "statements-at-limit",
        RULES,
        "Two statements, with a limit of two.",
    )
    .bundle(&[&a, &b])
    .limits(limits)
    .valid();
    area.case(
        "statements-over",
        RULES,
        "Three statements, with a limit of two.",
    )
    .bundle(&[&a, &b, &c])
    .limits(limits)
    .error();
    area.case(
        "statements-over-with-bad-head",
        "ERROR-LIMITS INPUT-HEAD",
        "An error comes first.",
    )
    .bundle(&[&a, &b, &c])
    .expected_head("x")
    .limits(limits)
    .error();
    area.case(
        "statements-of-a-bare-statement",
        RULES,
        "Only a bundle's statements are counted.",
    )
    .bare(&root().with("statements", [1, 2, 3]))
    .limits(limits)
    .valid();
}
