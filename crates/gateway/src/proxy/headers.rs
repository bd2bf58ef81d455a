//! Which headers cross the gateway.

use http::header::{
    ACCEPT_ENCODING, CONNECTION, EXPECT, HOST, HeaderMap, HeaderName, HeaderValue, UPGRADE,
};

/// Headers about one connection (RFC 9110, section 7.6.1), or addressed to a proxy.
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

const OUR_PREFIXES: [&str; 2] = ["x-mnemom-", "x-aip-"];

/// Leaves what the provider may see of a request's headers.
pub fn for_provider(headers: &mut HeaderMap) {
    remove_hop_by_hop_and(headers, |name| {
        let is_ours = OUR_PREFIXES
            .iter()
            .any(|prefix| name.as_str().starts_with(prefix));
        is_ours || name == HOST || name == EXPECT
    });
}

/// Leaves what the client may see of a response's headers.
pub fn for_client(headers: &mut HeaderMap) {
    remove_hop_by_hop_and(headers, |_| false);
}

/// Asks for an encoding that both the client and the gateway can read.
pub fn narrow_accept_encoding(headers: &mut HeaderMap, gzip_will_do: bool) {
    let accepts_gzip = items(headers, ACCEPT_ENCODING).any(|item| {
        let (coding, weight) = item.split_once(';').unwrap_or((item, "q=1"));
        let is_refused = weight
            .split_once('=')
            .is_some_and(|(_, q)| q.trim().parse() == Ok(0.0));
        coding.trim().eq_ignore_ascii_case("gzip") && !is_refused
    });
    let coding = if accepts_gzip && gzip_will_do {
        "gzip"
    } else {
        "identity"
    };
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static(coding));
}

pub fn ask_for_websocket(headers: &HeaderMap) -> bool {
    items(headers, UPGRADE).any(|protocol| protocol.eq_ignore_ascii_case("websocket"))
}

fn remove_hop_by_hop_and(headers: &mut HeaderMap, is_unwanted: impl Fn(&HeaderName) -> bool) {
    let unwanted = headers
        .keys()
        .filter(|name| HOP_BY_HOP.contains(&name.as_str()) || is_unwanted(name));
    let named = items(headers, CONNECTION).filter_map(|name| name.parse().ok());
    for name in unwanted.cloned().chain(named).collect::<Vec<HeaderName>>() {
        headers.remove(name);
    }
}

/// The items of a comma-separated header.
fn items(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let values = headers.get_all(name).into_iter();
    values
        .filter_map(|value| value.to_str().ok())
        .flat_map(|value| value.split(','))
        .map(str::trim)
}
