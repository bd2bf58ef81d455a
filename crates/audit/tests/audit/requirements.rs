use conduct_audit::lockfile::{Error, Lockfile, LockfileFormat};

use crate::listing;

#[test]
fn only_an_exact_specifier_pins() {
    for (line, expected) in [
        ("a==1.0", "a@1.0"),
        ("  A.b [x,y] == 1.0 ; python_version < '3' # why", "A.b@1.0"),
        ("a (==1.0)", "a@1.0"),
        ("a===1.0-odd", "a@1.0-odd"),
        ("a>=0.5,==1.0", "a@1.0"),
        (
            "a==1.0 \\\n  --hash=sha256:00 \\\n  --hash=sha256:11",
            "a@1.0",
        ),
        ("a\\\n==1.0", "a@1.0"),
        ("# a comment \\\na==1.0", "a@1.0"),
        ("# a comment\ra==1.0", "a@1.0"),
        ("# a comment\x0ca==1.0", "a@1.0"),
        ("a==2013b-odd_one", "a@2013b-odd_one"),
        ("a>=1.0.*", "a"),
        ("a=1.0", "a"),
        ("a", "a"),
        ("a>=1.0; sys_platform=='linux'", "a"),
        ("a~=1.0", "a"),
        ("a==1.*", "a"),
        ("a==${VERSION}", "a"),
        ("a@https://host.example/a-1.0.zip", "a"),
        ("-e git+https://git.example/a@v1#egg=a&subdirectory=b", "a"),
    ] {
        let lockfile = Lockfile::parse(LockfileFormat::Requirements, line).expect(line);
        assert_eq!(listing(&lockfile), [expected], "{line}");
        assert_eq!(lockfile.opaque_line, None, "{line}");
    }
}

#[test]
fn a_line_that_installs_without_naming_is_reported() {
    for (line, opaque) in [
        ("-r https://host.example/base.txt", true),
        ("b 1.0", true),
        ("b==1 c==2", true),
        ("--pre -r base.txt", true),
        ("git+https://git.example/b", true),
        ("https://host.example/b-1.0.tar.gz", true),
        ("b-1.0-py3-none-any.whl", true),
        ("./vendor/b-1.0.tar.gz", true),
        ("${EXTRA}", true),
        ("--no-index -e git+https://git.example/b#egg=b", true),
        ("git+https://git.example/b#egg=${NAME}", true),
        ("git+https://git.example/b#egg=b${SUFFIX}", true),
        ("-e .", false),
        ("./packages/b", false),
        ("-c constraints.txt", false),
        ("--index-url https://registry.example/simple", false),
    ] {
        let lockfile = Lockfile::parse(LockfileFormat::Requirements, &format!("a==1\n{line}\n"));
        let lockfile = lockfile.expect(line);
        assert_eq!(lockfile.opaque_line, opaque.then_some(2), "{line}");
        assert_eq!(listing(&lockfile), ["a@1"], "{line}");
    }
}

#[test]
fn a_folder_in_a_file_that_pins_nothing_installs_without_naming() {
    let lockfile = Lockfile::parse(LockfileFormat::Requirements, "pytest\n-e .[dev]\n").unwrap();
    assert_eq!(lockfile.opaque_line, Some(2));
}

#[test]
fn a_file_of_lines_that_pip_would_refuse_is_an_error() {
    for line in ["a 1.0", "a[x==1.0", "==1.0"] {
        let error =
            Lockfile::parse(LockfileFormat::Requirements, &format!("\n{line}")).unwrap_err();
        assert_eq!(error, Error::Line(2), "{line}");
    }
}

#[test]
fn an_included_file_is_named() {
    for line in ["-r base.txt", "-rbase.txt", "--requirement=base.txt"] {
        let lockfile =
            Lockfile::parse(LockfileFormat::Requirements, &format!("a==1\n{line}")).unwrap();
        let include = &lockfile.includes[0];
        assert_eq!((include.line, include.path.as_str()), (2, "base.txt"));
    }
}
