use conduct_audit::Ecosystem::{Cargo, Npm, PyPi};
use conduct_audit::{Certainty, Ecosystem, PackageQuery, QueryError, Watchlist};

fn check(query: &str, ecosystem: Ecosystem, name: &str, version: Option<&str>) -> Vec<Certainty> {
    let mut watchlist = Watchlist::default();
    watchlist.add_package(query.parse().expect(query));
    let hits = watchlist.check(ecosystem, name, version);
    hits.into_iter().map(|(certainty, _)| certainty).collect()
}

#[test]
fn every_spelling_of_a_release_matches_it() {
    for (query, ecosystem, name, version) in [
        ("npm:chalk@5.6.1", Npm, "chalk", "5.6.1"),
        (" NPM: Chalk@v5.6.1 ", Npm, "chalk", "5.6.1"),
        ("npm:@a/b@1.0.0-rc.1", Npm, "@a/b", "1.0.0-rc.1"),
        ("npm:@a/b", Npm, "@a/b", "9.9.9"),
        ("pkg:npm/%40a/b@1.0.0?x=y#z", Npm, "@a/b", "1.0.0"),
        ("pkg:npm/@a/b", Npm, "@a/b", "1.0.0"),
        ("PyPI:Zope.Event@5", PyPi, "zope_event", "5.0.0"),
        ("pypi:py@0.8.0a2", PyPi, "py", "0.8.0-alpha2"),
        ("pkg:pypi/torch@2.1.0", PyPi, "torch", "2.1.0+cpu"),
        ("crates.io:lazy-static@1.4.0", Cargo, "lazy_static", "1.4.0"),
        ("pkg:cargo/wasi@0.11.0", Cargo, "wasi", "0.11.0+preview1"),
    ] {
        let found = check(query, ecosystem, name, Some(version));
        assert_eq!(found, [Certainty::Match], "{query}");
    }
}

#[test]
fn a_neighbour_does_not_match() {
    for (query, ecosystem, name, version) in [
        ("npm:chalk@5.6.1", Npm, "chalk", "5.6.10"),
        ("npm:chalk@5.6.1", Npm, "chalk", "5.6.1-0"),
        ("npm:chalk", PyPi, "chalk", "5.6.1"),
        ("npm:a-b", Npm, "a_b", "1.0.0"),
        ("npm:b", Npm, "@a/b", "1.0.0"),
        ("pypi:a@1.0", PyPi, "a", "1.0.post1"),
    ] {
        assert_eq!(check(query, ecosystem, name, Some(version)), [], "{query}");
    }
}

#[test]
fn an_inexact_version_may_be_the_release_and_is_the_package() {
    for version in [None, Some("latest"), Some("5.6")] {
        let release = check("npm:chalk@5.6.1", Npm, "chalk", version);
        assert_eq!(release, [Certainty::InexactVersion]);
        assert_eq!(
            check("npm:chalk", Npm, "chalk", version),
            [Certainty::Match]
        );
    }
}

#[test]
fn a_query_that_could_match_nothing_is_refused() {
    for (query, error) in [
        ("chalk@5.6.1", QueryError::Malformed),
        ("pkg:npm", QueryError::Malformed),
        ("gem:rails", QueryError::Ecosystem),
        ("pkg:gem/rails", QueryError::Ecosystem),
        ("npm:", QueryError::Name(Npm)),
        ("npm:@scope/*", QueryError::Name(Npm)),
        ("npm:@scope", QueryError::Name(Npm)),
        ("npm:chalk,debug", QueryError::Several),
        ("pypi:requests==2.31.0", QueryError::Name(PyPi)),
        ("npm:chalk@", QueryError::Version(Npm)),
        ("npm:chalk@^5.0.0", QueryError::Version(Npm)),
        ("npm:chalk@5.6", QueryError::Version(Npm)),
        ("npm:chalk@5.6.1+a,npm:b@1.0.0", QueryError::Several),
        ("pypi:requests@>=2,<3", QueryError::Version(PyPi)),
        ("pypi:requests@2.*", QueryError::Version(PyPi)),
    ] {
        assert_eq!(query.parse::<PackageQuery>().unwrap_err(), error, "{query}");
    }
}
