use std::io::{Cursor, Write};

use conduct_audit::{Advisory, AdvisoryError, ArchiveError};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const ADVISORY: &str =
    r#"{"id": "A-1", "affected": [{"package": {"ecosystem": "npm", "name": "a"}}]}"#;

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let deflated =
        SimpleFileOptions::default().compression_method(zip::CompressionMethod::Deflated);
    for (name, text) in files {
        zip.start_file(*name, deflated).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn read(files: &[(&str, &str)]) -> Result<Vec<Advisory>, ArchiveError> {
    Advisory::read_zip(Cursor::new(zipped(files)))
}

#[test]
fn every_json_file_of_an_archive_is_read() {
    let marked = format!("\u{feff}{ADVISORY}");
    let advisories = read(&[
        ("A-1.json", ADVISORY),
        ("npm/A-2.JSON", &marked),
        ("README.md", "About"),
        ("__MACOSX/._A-1.json", "\0\x05"),
    ]);
    assert_eq!(advisories.unwrap().len(), 2);
}

#[test]
fn an_archive_that_cannot_be_read_whole_is_refused() {
    let padded = ADVISORY.to_owned() + &" ".repeat(5 << 20);
    for (name, text, message) in [
        ("B.json", "{", "cannot read B.json in it"),
        (
            "B.yaml",
            "id: B\naffected:\n",
            "B.yaml in it is not OSV JSON",
        ),
        ("npm.zip", "", "npm.zip in it is not OSV JSON"),
        ("B.json", &padded, "100 times its own size"),
    ] {
        let error = read(&[("A.json", ADVISORY), (name, text)]).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    assert!(matches!(read(&[("a.txt", "")]), Err(ArchiveError::Empty)));
    let whole = zipped(&[("A.json", ADVISORY)]);
    let cut = Advisory::read_zip(Cursor::new(&whole[..whole.len() / 2]));
    assert!(matches!(cut, Err(ArchiveError::Zip(_))));
}

#[test]
fn an_answer_that_only_lists_ids_is_refused() {
    let listed = r#"{"vulns": [{"id": "A-1", "modified": "2026-01-01T00:00:00Z"}]}"#;
    assert!(matches!(
        Advisory::parse(listed),
        Err(AdvisoryError::OnlyId(_))
    ));
}
