use conduct_substrate::headers::{ClientStack, ERROR, LOCKFILE_HASH, SDK_VERSION};
use conduct_substrate::{InvalidLockfileHash, LockfileHash, Sdk};
use http::{HeaderMap, HeaderValue};

#[test]
fn a_server_reads_what_a_client_sends() {
    let sdks = [None, Sdk::from_header("@scope/agent/2.0.0")];
    for (sdk, lockfile_hash) in sdks
        .iter()
        .flat_map(|sdk| [(sdk, None), (sdk, Some(LockfileHash::of("x")))])
    {
        let sent = ClientStack {
            sdk: sdk.clone(),
            lockfile_hash,
        };
        assert_eq!(ClientStack::from_headers(&sent.to_headers()), Ok(sent));
    }
}

#[test]
fn bytes_that_are_not_text_shape_an_sdk_and_spoil_a_hash() {
    let value = HeaderValue::from_bytes(b"caf\xe9/1.0").unwrap();
    let stack = ClientStack::from_headers(&HeaderMap::from_iter([(SDK_VERSION, value.clone())]));
    assert_eq!(stack.unwrap().sdk.unwrap().as_str(), "caf_@1.0");
    let stack = ClientStack::from_headers(&HeaderMap::from_iter([(LOCKFILE_HASH, value)]));
    assert_eq!(stack, Err(InvalidLockfileHash));
}

#[test]
fn the_refusal_is_a_400_that_names_its_cause() {
    let response = InvalidLockfileHash.response(());
    assert_eq!(response.status(), 400);
    assert_eq!(response.headers()[ERROR], "invalid-lockfile-hash");
}
