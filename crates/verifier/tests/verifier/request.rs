use conduct_test_support::records::{HEAD, jwks, pr_bundle};
use conduct_verifier::{Error, Request, RequestFile};

use crate::reasons;

fn request() -> Request {
    Request::new(pr_bundle(1, [2]).to_string(), jwks())
}

#[test]
fn files_are_read_as_people_save_them_and_the_report_outlives_them() {
    let marked = format!("\u{feff}{:#}", pr_bundle(1, [2]));
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut request = Request::new(utf16, format!("\u{feff}{}", jwks()));
    request.expected_head = Some(HEAD.replace('0', "f"));
    let checked = std::thread::spawn(|| request.verify()).join().unwrap();
    assert_eq!(reasons(&checked.unwrap()), ["head_mismatch"]);
}

#[test]
fn an_error_names_its_file() {
    let (mut large, mut swapped, mut listed) = (request(), request(), request());
    large.limits.max_bytes = large.input.len() - 1;
    std::mem::swap(&mut swapped.input, &mut swapped.keys);
    listed.lists = vec![b"[]".into(), b"[".into()];

    let [large, swapped, listed] = [large, swapped, listed].map(|one| one.verify().unwrap_err());
    assert!(large.file == RequestFile::Input && matches!(large.cause, Error::TooLarge(_)));
    assert_eq!(swapped.file, RequestFile::Keys);
    assert!(listed.to_string().starts_with("cannot use lists file 2: "));
}
