//! Names as they are stored: never a path or an address, and one client's day apart from another's.

use std::net::{Ipv4Addr, Ipv6Addr};

use conduct_events::{AgentName, ConversationId};
use conduct_record_model::{Digest, Id};
use conduct_substrate::{Model, Sdk};

/// Folders that a path starts with, once something has taken its first slash.
const ROOTS: [&str; 13] = [
    "mnt",
    "media",
    "Volumes",
    "tmp",
    "var",
    "opt",
    "srv",
    "usr",
    "etc",
    "root",
    "data",
    "scratch",
    "workspace",
];
/// Public hosts that models are named after.
const MODEL_HOSTS: [&str; 8] = [
    "hf.co",
    "huggingface.co",
    "modelscope.cn",
    "ollama.com",
    "registry.ollama.ai",
    "docker.io",
    "x.ai",
    "z.ai",
];
/// What the ids of clouds and routers have in them, which are as deep as paths.
const ROUTES: [&str; 6] = [
    "accounts",
    "projects",
    "publishers",
    "bedrock",
    "huggingface",
    "openrouter",
];
/// Endings that tell a host from any other name with a dot.
const DOMAINS: [&str; 7] = ["internal", "local", "lan", "corp", "com", "net", "org"];

/// A conversation's id, or its lineage key if the id looks like a path or an address.
pub fn conversation(conversation: &ConversationId) -> String {
    let id = conversation.as_str();
    if id.contains(['/', '@']) || id.split(':').any(ends_in_an_extension) || is_an_address(id) {
        return conversation.lineage_key().to_string();
    }
    id.into()
}

/// Whether it has the form `<agent>:<day>`.
pub fn reads_as_a_day(conversation: &ConversationId) -> bool {
    let day = conversation.as_str().rsplit_once(':').map(|it| it.1);
    day.is_some_and(|day| day.len() == 10 && day.parse::<jiff::civil::Date>().is_ok())
}

/// The key of one client's conversation with this lineage key.
pub fn scoped(key: &Id, client: &str) -> Id {
    ConversationId::new(&format!("{key} of {client}")).lineage_key()
}

/// The name that a ledger stores a model under: its own, or a hash if that looks like a path or an
/// address. Local servers name a model by its file.
pub fn stored_model(model: &Model) -> Model {
    let name = model.as_str();
    // A model's backslashes have become underscores.
    let is_windows_path = name.starts_with('_')
        || matches!(name.as_bytes(), [_, b':', b'_', ..])
        || name.split('_').any(is_a_home);
    let is_private = is_windows_path || is_a_path(name) || is_an_address(name);
    withheld_if(is_private, name, "").unwrap_or_else(|| model.clone())
}

/// The name that a ledger stores an SDK under: its own, or a hash and its version.
pub fn stored_sdk(sdk: &Sdk) -> Sdk {
    // An audit has to know an npm package by its name, which may end as a file's does.
    let is_scoped = |it: &str| it.starts_with('@') && it.split('/').count() == 2;
    let is_private = |it| (is_a_path(it) && !is_scoped(it)) || is_an_address(it);
    // A version may have four numbers, as an IP address does.
    let is_version = |it: &&str| !it.contains(['/', '\\']) && !is_a_domain(it);
    let (name, version) = match sdk.version().filter(is_version) {
        Some(_) => sdk.as_str().split_at(sdk.name().len()),
        None => (sdk.as_str(), ""),
    };
    withheld_if(is_private(name), name, version).unwrap_or_else(|| sdk.clone())
}

pub fn agent(agent: &AgentName) -> AgentName {
    let name = agent.as_str();
    withheld_if(is_a_path(name) || is_an_address(name), name, "").unwrap_or_else(|| agent.clone())
}

fn withheld_if<T: std::str::FromStr>(is_private: bool, name: &str, ending: &str) -> Option<T> {
    let hash = format!("withheld-{:.12}", is_private.then(|| Digest::of(name))?);
    // With the ending, it may be too long.
    format!("{hash}{ending}")
        .parse()
        .or_else(|_| hash.parse())
        .ok()
}

fn is_a_path(name: &str) -> bool {
    let parts = || name.split('/');
    let depth = parts().count();
    let (first, last) = (
        parts().next().unwrap_or(name),
        parts().next_back().unwrap_or(name),
    );
    let is_openrouter_alias = depth == 2 && first != "~" && last.ends_with("-latest");
    name.starts_with(['/', '.'])
        || (name.starts_with('~') && !is_openrouter_alias)
        || name.contains("@/")
        || name.contains('\\')
        || name.contains(":/")
        || (depth > 1
            && (parts().any(is_a_home)
                || ends_in_an_extension(name)
                || last.starts_with("checkpoint-")))
        || (depth > 2 && ROOTS.contains(&first))
        || (depth > 3 && !parts().any(|it| ROUTES.contains(&it) || MODEL_HOSTS.contains(&it)))
}

fn is_a_home(part: &str) -> bool {
    part == "home" || part == "Users"
}

fn is_an_address(name: &str) -> bool {
    let is_port = |it: &str| it.parse::<u16>().is_ok_and(|port| port >= 80);
    let is_a_server = |part: &str| {
        let (host, port) = part.split_once(':').unwrap_or((part, ""));
        let ending = host.rsplit_once('.').map(|it| it.1);
        host == "localhost"
            || (ends_in_an_extension(host) && is_port(port))
            || (ending.is_some_and(|it| DOMAINS.contains(&it)) && !MODEL_HOSTS.contains(&host))
    };
    // What comes before a slash needs less to be taken for a host.
    let starts_with_a_host = name.split_once('/').is_some_and(|(first, _)| {
        (ends_in_an_extension(first) && !MODEL_HOSTS.contains(&first))
            || first.rsplit_once(':').is_some_and(|it| is_port(it.1))
    });
    let mut after_at_signs = name
        .split('@')
        .skip(1)
        .filter_map(|it| it.split([':', '/', ' ', '>']).next());
    starts_with_a_host
        || name.split(['/', '@', ' ']).any(is_a_server)
        || name.split(':').any(|it| it == "localhost")
        || after_at_signs.any(is_a_domain)
        || holds_an_ip_address(name)
}

/// As against a version such as `1.0.dev`.
fn is_a_domain(name: &str) -> bool {
    let is_numbered = |label: &str| {
        label
            .trim_start_matches('v')
            .starts_with(|it: char| it.is_ascii_digit())
    };
    ends_in_an_extension(name) && !name.split('.').take(2).all(is_numbered)
}

/// As a file's name or a host's does.
fn ends_in_an_extension(name: &str) -> bool {
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    !ending.is_empty() && ending.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn holds_an_ip_address(name: &str) -> bool {
    let mut numbers = name.split(|it: char| it != '.' && !it.is_ascii_digit());
    let mut words = name.split(|it: char| it != ':' && !it.is_ascii_alphanumeric());
    let ends_in_version_6 = |word: &str| {
        let mut starts = word.match_indices(':').map(|it| it.0 + 1).chain([0]);
        starts.any(|start| &word[start..] != "::" && word[start..].parse::<Ipv6Addr>().is_ok())
    };
    numbers.any(|it| it.parse::<Ipv4Addr>().is_ok()) || words.any(ends_in_version_6)
}
