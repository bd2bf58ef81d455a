//! Signing statements that someone else wrote, with any key.

use conduct_signer::{Ed25519Signature, SignError, Signer, signature};
use serde_json::{Value, json};

use crate::sample::{build, commit, facts, key, lists, unsigned};

#[test]
fn it_sets_the_key_id_and_gives_what_the_builder_does() {
    let record = build(&facts(0), lists(3, 3), None);
    let mut statement = unsigned(&record);
    let sign = |statement: &Value| key(1).signer().sign(&format!("{statement:#}")).unwrap();
    statement["signing_key_id"] = "someone-else".into();
    assert_eq!(sign(&statement), record);
    statement.as_object_mut().unwrap().remove("signing_key_id");
    assert_eq!(sign(&statement), record);
}

#[test]
fn it_refuses_what_would_warn_or_fail_and_names_the_place() {
    let v1 = build(&facts(0), lists(3, 3), None);
    let v2 = build(&facts(0), lists(2_001, 3), None);
    let pr = key(1)
        .signer()
        .pr_record([&v1], vec![commit('a', true)], None)
        .unwrap();
    for (record, pointer, new, place) in [
        (
            &v1,
            "/lines/0/text",
            json!("model cost 1 mmu"),
            "`lines[0]`",
        ),
        (&v1, "/lines/0/class", json!("verdict"), "`lines[0].class`"),
        (&v1, "/previous_digest", json!("abc"), "`previous_digest`"),
        (&v1, "/typ", json!("AAP-RecordBundle/v1"), "`typ`"),
        (&v1, "/typ", json!("AAP-Outcome/v1"), "`typ`"),
        (&v1, "/typ", json!("AAP-ShareCard/v1"), "`typ`"),
        (&v1, "/typ", json!("AAP-TransparencyRoot/v1"), "`typ`"),
        (
            &v2,
            "/protection/acts_total",
            json!(4),
            "`protection.acts_total`",
        ),
        (
            &v2,
            "/checkpoints/tail/0/checkpoint_id",
            json!("x"),
            "`checkpoints.digest`",
        ),
        (&pr, "/head_sha", json!("b".repeat(40)), "head_sha"),
    ] {
        let mut statement = unsigned(record);
        *statement.pointer_mut(pointer).unwrap() = new;
        let error = key(1).signer().sign(&statement.to_string()).unwrap_err();
        assert!(error.to_string().contains(place), "{pointer}: {error}");
    }
}

#[test]
fn it_refuses_a_signed_statement_and_text_with_two_readings() {
    let (signer, record) = (key(1).signer(), build(&facts(0), lists(0, 0), None));
    assert!(matches!(
        signer.sign(record.json()),
        Err(SignError::AlreadySigned)
    ));

    let text = unsigned(&record).to_string();
    for twice in [
        r#""turns":5,"turns":5"#,
        r#""turns":5.00000000000000000001"#,
    ] {
        let ambiguous = text.replace(r#""turns":5"#, twice);
        assert!(matches!(signer.sign(&ambiguous), Err(SignError::Json(_))));
    }
}

/// A key that is held elsewhere, if it is there at all.
struct Remote(Option<ed25519_dalek::SigningKey>);

impl signature::Signer<Ed25519Signature> for Remote {
    fn try_sign(&self, message: &[u8]) -> Result<Ed25519Signature, signature::Error> {
        self.0
            .as_ref()
            .ok_or_else(signature::Error::new)?
            .try_sign(message)
    }
}

#[test]
fn any_key_can_stand_in_and_a_missing_one_is_a_refusal() {
    let record = build(&facts(0), lists(3, 3), None);
    let text = unsigned(&record).to_string();
    let sign = |remote| Signer::new(key(1).public_key().clone(), Remote(remote)).sign(&text);
    assert_eq!(sign(Some([1; 32].into())).unwrap(), record);
    assert!(matches!(sign(None), Err(SignError::Key(_))));
    let by_another_key = sign(Some([2; 32].into()));
    assert!(matches!(by_another_key, Err(SignError::WrongSignature)));
}

#[test]
fn a_prepared_statement_takes_only_its_own_signature() {
    let preparer = conduct_signer::Preparer::new(key(1).public_key().clone());
    let build_at = |minute| preparer.conduct_record(&facts(minute), lists(3, 3), None.into());
    let [ours, other] = [0, 1].map(|minute| build_at(minute).unwrap().unwrap());
    let remote = Remote(Some([1; 32].into()));
    let sign = |message| signature::Signer::sign(&remote, message);

    for wrong in [
        Ed25519Signature::from_bytes(&[0; 64]),
        sign(other.message()),
    ] {
        let finished = ours.clone().finish(&wrong);
        assert!(matches!(finished, Err(SignError::WrongSignature)));
    }
    let finished = ours.clone().finish(&sign(ours.message()));
    assert_eq!(finished.unwrap(), build(&facts(0), lists(3, 3), None));
}
