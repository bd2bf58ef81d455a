//! The GitHub client against an imitation that pages, limits and fails.
#![allow(clippy::unwrap_used)]

use std::cell::RefCell;
use std::rc::Rc;

use conduct_git::ObjectId;
use conduct_mock_github::{DESCRIPTION, GitHub, Reply, Request, Token};
use conduct_pull_request::Conclusion;
use conduct_pull_request::github::{Client, Error, Forbidden, Post};
use jiff::Timestamp;
use serde_json::json;

const MARKER: &str = "<!-- conduct:record -->\n";

type Mistake = fn(&mut Request);

/// A server, and a client that notes its waits instead of sitting them out.
struct Setup {
    github: GitHub,
    client: Client,
    waits: Rc<RefCell<Vec<u64>>>,
}

impl Setup {
    fn new(faults: impl IntoIterator<Item = Option<Reply>>) -> Self {
        let github = GitHub::start();
        github.state().faults.extend(faults);
        let waits = Rc::<RefCell<Vec<_>>>::default();
        let noted = waits.clone();
        let client = Client::new(&(github.url() + "/"), GitHub::REPOSITORY, GitHub::TOKEN).unwrap();
        let client = client.with_sleep(move |wait| noted.borrow_mut().push(wait.as_secs()));
        Self {
            github,
            client,
            waits,
        }
    }

    fn post(&self, comment: &str) -> Result<Forbidden, Error> {
        let post = Post {
            name: "Check".into(),
            commit: ObjectId::parse(&"a".repeat(40)).unwrap(),
            conclusion: Conclusion::Success,
            title: "Title".into(),
            summary: "Summary".into(),
            comment: comment.into(),
        };
        self.client.post_record(&post, 7)
    }

    fn count(&self, method: &str) -> usize {
        let requests = &self.github.state().requests;
        requests.iter().filter(|it| it.method == method).count()
    }
}

// Rules: PR-COMMENT
#[test]
fn its_own_comment_is_found_on_any_page_and_no_other_is_edited() {
    for token in [Token::Actions, Token::App("team"), Token::Person("someone")] {
        let setup = Setup::new([]);
        let mut state = setup.github.state();
        state.token = token;
        state.add_comment("stranger", MARKER);
        state.add_comment("another[bot]", MARKER);
        for login in ["github-actions[bot]", "team[bot]", "someone"].repeat(70) {
            state.add_comment(login, &format!("> {MARKER}"));
        }
        let others = state.comments.clone();
        drop(state);

        for text in ["first", "second", "second"] {
            assert!(!setup.post(text).unwrap().comment);
        }
        assert_eq!(setup.count("PATCH"), 1);
        let mut comments = setup.github.state().comments.clone();
        assert_eq!(comments.pop().unwrap()["body"], format!("{MARKER}second"));
        assert_eq!(comments, others);
    }
}

#[test]
fn a_plain_403_is_reported_and_not_retried() {
    let setup = Setup::new([]);
    setup.github.state().token = Token::ReadOnly;
    let forbidden = setup.post("text").unwrap();
    assert!(forbidden.check && forbidden.comment);
    assert_eq!(setup.count("POST"), 2);
}

#[test]
fn rate_limits_are_waited_out_as_github_asks() {
    let reset = (Timestamp::now().as_second() + 200).to_string();
    let spent = |status| {
        let reply = Reply::error(status, "Slow down").header("x-ratelimit-remaining", "0");
        reply.header("x-ratelimit-reset", &reset)
    };
    let secondary = Reply::error(403, "You have exceeded a secondary rate limit")
        .header("x-ratelimit-remaining", "12")
        .header("x-ratelimit-reset", &reset);
    for (fault, seconds) in [
        (spent(403).header("retry-after", "3"), 3..=3),
        (spent(429).header("retry-after", "3"), 3..=3),
        (spent(403), 100..=200),
        (secondary, 60..=60),
    ] {
        let setup = Setup::new([Some(fault)]);
        assert_eq!(setup.post("text").unwrap(), Forbidden::default());
        assert!(matches!(setup.waits.borrow()[..], [wait] if seconds.contains(&wait)));
    }
}

#[test]
fn waiting_has_an_end() {
    let setup = Setup::new(vec![Some(Reply::error(429, "Slow down")); 9]);
    assert!(matches!(setup.post("text"), Err(Error::RateLimited { .. })));
    assert_eq!(*setup.waits.borrow(), [60, 120, 240]);

    let setup = Setup::new([Some(Reply::error(403, "").header("retry-after", "3600"))]);
    assert!(setup.post("").unwrap_err().to_string().contains("3600 s"));
    assert!(setup.waits.borrow().is_empty());
}

#[test]
fn server_errors_are_retried_a_few_times() {
    let faults = [500, 502, 503].map(|status| Some(Reply::error(status, "Oops")));
    let setup = Setup::new(faults);
    setup.post("text").unwrap();
    assert_eq!(*setup.waits.borrow(), [1, 2, 4]);

    let failing = vec![Some(Reply::error(500, "Oops")); 99];
    let setup = Setup::new([None].into_iter().chain(failing));
    assert!(matches!(setup.post("text"), Err(Error::KeptFailing(_))));
    assert_eq!(setup.count("GET"), 4);
}

#[test]
fn a_comment_that_went_through_despite_an_error_is_not_repeated() {
    let timeout = Reply::error(504, "Timed out").after_taking_effect();
    let setup = Setup::new([None, None, Some(timeout)]);
    setup.post("text").unwrap();
    assert_eq!(setup.github.state().comments.len(), 1);
}

#[test]
fn a_422_or_a_redirect_ends_it_at_once() {
    for status in [422, 307] {
        let setup = Setup::new([]);
        let elsewhere = setup.github.url() + "/elsewhere";
        let fault = Reply::error(status, "Because").header("location", elsewhere);
        setup.github.state().faults.push_back(Some(fault));
        let message = setup.post("text").unwrap_err().to_string();
        let request = "POST /repos/example/project/check-runs";
        assert_eq!(
            message,
            format!("GitHub answered {status} to {request}: Because")
        );
        assert_eq!(setup.github.state().requests.len(), 1);
    }
}

#[test]
fn recent_merges_are_read_only_as_far_as_needed() {
    let setup = Setup::new([]);
    let pull = |number: i64| {
        let at = Timestamp::from_second(number).unwrap().to_string();
        let end = json!({ "ref": "main", "sha": "" });
        json!({ "number": number, "base": end, "head": end, "merged_at": at, "updated_at": at })
    };
    setup.github.state().pulls = (1..=400).rev().map(pull).collect();
    let since = Timestamp::from_second(251).unwrap();
    assert_eq!(setup.client.pulls_merged_since(since).unwrap().len(), 150);
    assert_eq!(setup.count("GET"), 2);
}

/// Making a client sends nothing.
#[test]
fn settings_that_would_misdirect_the_token_are_refused() {
    let refusal = |url, repository, token| Client::new(url, repository, token).unwrap_err();
    let local = "http://127.0.0.1:1";
    for url in ["http://github.invalid", "github.invalid", ""] {
        assert!(matches!(refusal(url, "a/b", "t"), Error::BadApiUrl));
    }
    for name in ["", "a", "a/b/c", "a/..", "a/b?c"] {
        assert!(matches!(refusal(local, name, "t"), Error::BadRepository));
    }
    assert!(matches!(refusal(local, "a/b", "t\nx: y"), Error::BadToken));
    let client = Client::new(local, "a/b", "secret").unwrap();
    assert!(!format!("{client:?}").contains("secret"));
}

#[test]
#[ignore = "needs GitHub's API description in GITHUB_OPENAPI"]
fn the_description_is_in_force_and_catches_mistakes() {
    let description = DESCRIPTION.as_ref().expect("GITHUB_OPENAPI is set");
    let setup = Setup::new([]);
    setup.post("text").unwrap();
    let requests = setup.github.state().requests.clone();
    let mistakes: [(usize, Mistake); 6] = [
        (0, |it| it.path += "s"),
        (0, |it| it.body["conclusion"] = "fine".into()),
        (0, |it| it.body["output"]["sumary"] = "".into()),
        (0, |it| it.body = json!({ "name": "No head" })),
        (1, |it| it.query = [("pages".into(), "1".into())].into()),
        (1, |it| it.path = it.path.replace('7', "seven")),
    ];
    for (index, mistake) in mistakes {
        let mut request = requests[index].clone();
        description.check_request(&request).unwrap();
        mistake(&mut request);
        assert!(description.check_request(&request).is_err(), "{request:?}");
    }
    let reply = json!({ "application": null });
    assert!(description.check_reply(&requests[0], 201, &reply).is_err());
}
