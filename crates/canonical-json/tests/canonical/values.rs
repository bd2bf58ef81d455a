use std::collections::BTreeMap;

use conduct_canonical_json::{ErrorKind, SerializeError, to_string};
use serde::Serialize;
use serde_json::json;

#[test]
fn an_integer_that_a_double_cannot_hold_is_refused() {
    assert_eq!(to_string(&(1_u64 << 53)).unwrap(), "9007199254740992");
    assert_eq!(to_string(&i64::MIN).unwrap(), "-9223372036854776000");
    let inexact = Err(SerializeError::InexactInteger);
    assert_eq!(to_string(&((1_u64 << 53) + 1)), inexact);
    assert_eq!(to_string(&i128::MAX), inexact);
    assert_eq!(to_string(&json!({"n": u64::MAX})), inexact);
}

#[test]
fn a_number_that_is_not_finite_is_refused() {
    assert_eq!(to_string(&[f64::NAN]), Err(SerializeError::NotFinite));
    assert_eq!(to_string(&f32::INFINITY), Err(SerializeError::NotFinite));
}

#[test]
fn enums_maps_and_raw_json_are_laid_out_as_serde_json_does() {
    #[derive(Serialize)]
    enum Shape {
        Unit,
        Newtype(u8),
        Tuple(u8, char),
        Struct { z: (), a: Option<bool> },
    }
    let shapes = [
        Shape::Unit,
        Shape::Newtype(1),
        Shape::Tuple(2, '\n'),
        Shape::Struct {
            z: (),
            a: Some(true),
        },
    ];
    let expected = r#"["Unit",{"Newtype":1},{"Tuple":[2,"\n"]},{"Struct":{"a":true,"z":null}}]"#;
    assert_eq!(to_string(&shapes).unwrap(), expected);
    assert_eq!(
        to_string(&BTreeMap::from([(9, 0), (10, 0)])).unwrap(),
        r#"{"10":0,"9":0}"#
    );
    assert_eq!(
        to_string(&BTreeMap::from([([1], 0)])),
        Err(SerializeError::KeyNotAString)
    );
    let raw: &serde_json::value::RawValue = serde_json::from_str(r#"{"b": 1.0, "a": 2}"#).unwrap();
    assert_eq!(to_string(&[raw]).unwrap(), r#"[{"a":2,"b":1}]"#);
}

#[test]
fn a_name_written_twice_is_refused() {
    #[derive(Serialize)]
    struct Twice {
        a: u8,
        #[serde(flatten)]
        rest: BTreeMap<&'static str, u8>,
    }
    let twice = Twice {
        a: 1,
        rest: [("a", 2)].into(),
    };
    assert_eq!(
        to_string(&twice),
        Err(SerializeError::Json(ErrorKind::DuplicateKey))
    );
}

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    let nested = |levels| (0..levels).fold(json!(0), |inner, _| json!([inner]));
    assert!(to_string(&nested(128)).is_ok());
    assert_eq!(
        to_string(&nested(129)),
        Err(SerializeError::Json(ErrorKind::TooDeep(128)))
    );
}

#[test]
fn the_differences_from_serde_jcs_are_those_in_the_readme() {
    #[derive(serde::Serialize)]
    struct Twice {
        a: u8,
        #[serde(flatten)]
        more: serde_json::Value,
    }
    fn only_the_peer_writes(value: &impl serde::Serialize) -> String {
        let mut written = Vec::new();
        let error = conduct_canonical_json::to_writer(&mut written, value).unwrap_err();
        assert_eq!(error.kind(), std::io::ErrorKind::InvalidData);
        assert!(written.is_empty());
        serde_jcs::to_string(value).unwrap()
    }

    assert_eq!(
        only_the_peer_writes(&((1_u64 << 53) + 1)),
        "9007199254740992"
    );
    let more = serde_json::json!({"a": 2});
    assert_eq!(only_the_peer_writes(&Twice { a: 1, more }), r#"{"a":2}"#);
    let deep = (0..129).fold(serde_json::Value::Null, |inner, _| vec![inner].into());
    assert_eq!(only_the_peer_writes(&deep).len(), 2 * 129 + 4);

    let (value, mut written) = (serde_json::json!({"b": 1.50, "a": "é"}), Vec::new());
    conduct_canonical_json::to_writer(&mut written, &value).unwrap();
    assert_eq!(written, serde_jcs::to_vec(&value).unwrap());
}
