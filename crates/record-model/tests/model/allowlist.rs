use conduct_record_model::ConductRecordV1;
use conduct_record_model::allowlist::{Purpose, check};
use conduct_record_model::json::Document;
use conduct_test_support::records;
use serde_json::{Value, json};

/// The errors when writing, reading and looking for content, after `edit`.
fn errors(edit: impl FnOnce(&mut Value)) -> [Option<String>; 3] {
    let mut record = records::conduct_record(1, 2, None);
    edit(&mut record);
    let text = record.to_string();
    let document = Document::parse(&text).unwrap();
    [Purpose::Write, Purpose::Read, Purpose::FindContent].map(|purpose| {
        let result = check::<ConductRecordV1>(document.root(), purpose);
        result.err().map(|error| error.to_string())
    })
}

fn fails(edit: impl FnOnce(&mut Value)) -> [bool; 3] {
    errors(edit).map(|error| error.is_some())
}

#[test]
fn each_purpose_is_as_strict_as_it_says() {
    assert_eq!(fails(|_| {}), [false; 3]);
    assert_eq!(
        fails(|r| r["runner"] = json!({"kind": "hosted"})),
        [true, false, false]
    );
    assert_eq!(
        fails(|r| r["goal"]["wakes"] = 3.into()),
        [true, false, false]
    );
    assert_eq!(
        fails(|r| r["goal"]["on_goal"] = 9.into()),
        [true, false, false]
    );
    assert_eq!(
        fails(|r| drop(r.as_object_mut().unwrap().remove("org_id"))),
        [true, true, false]
    );
    assert_eq!(
        fails(|r| drop(r["checkpoints"][0]["combined_commitment"].take())),
        [true, true, false]
    );
    assert_eq!(
        fails(|r| r["lines"][0]["text"] = "all is well".into()),
        [true; 3]
    );
    assert_eq!(fails(|r| r["runner"] = json!({"prompt": null})), [true; 3]);
}

#[test]
fn an_error_gives_the_path_and_neither_a_value_nor_a_name_that_could_be_content() {
    let first = |edit: fn(&mut Value)| errors(edit)[0].clone().unwrap();
    assert_eq!(
        first(|r| r["checkpoints"][1]["card_hash"] = "my secret".into()),
        "`checkpoints[1].card_hash` must be 64 lower-case hex digits"
    );
    assert_eq!(
        first(|r| r["people"]["email"] = "my secret".into()),
        "`people.email` is not a member that the format allows there"
    );
    assert_eq!(
        first(|r| r["people"]["my secret"] = 1.into()),
        "`people.<name withheld>` is not a member that the format allows there"
    );
}
