//! Names as they are stored: never a path or an address, and one client's day apart from another's.

use std::net::{IpAddr, SocketAddr};

use conduct_events::ConversationId;
use conduct_record_model::{Digest, Id};
use conduct_substrate::Model;

/// A conversation's id, or its lineage key if the id looks like a path or an address.
pub fn conversation(conversation: &ConversationId) -> String {
    let id = conversation.as_str();
    let is_dotted_name = id.split(':').any(ends_in_an_extension);
    if id.contains(['/', '@']) || is_dotted_name || holds_an_ip_address(id) {
        return conversation.lineage_key().to_string();
    }
    id.into()
}

/// The key of one client's conversation with this lineage key.
pub fn scoped(key: &Id, client: &str) -> Id {
    ConversationId::new(&format!("{key} of {client}")).lineage_key()
}

/// A model's name, or a hash in its place if it looks like a path or an address. Local servers name
/// a model by its file.
pub fn model(model: &Model) -> Model {
    let name = model.as_str();
    let is_absolute = name.starts_with(['/', '~', '.', '_'])
        || matches!(name.as_bytes(), [_, b':', b'/' | b'_', ..])
        || name.contains(":/");
    let is_under_a_home = ["home", "Users"]
        .iter()
        .any(|home| name.split(['/', '_']).any(|part| part == *home));
    let is_file_or_mailbox = name.contains(['/', '@']) && ends_in_an_extension(name);
    let is_server = name.rsplit_once(':').is_some_and(|(host, port)| {
        ends_in_an_extension(host) && port.parse::<u16>().is_ok_and(|port| port >= 80)
    });
    if !(is_absolute
        || is_under_a_home
        || is_file_or_mailbox
        || is_server
        || holds_an_ip_address(name))
    {
        return model.clone();
    }
    Model::shaped(&format!("withheld-{:.12}", Digest::of(name))).unwrap_or_else(|| model.clone())
}

/// As a file's name or a host's does.
fn ends_in_an_extension(name: &str) -> bool {
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    !ending.is_empty() && ending.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn holds_an_ip_address(name: &str) -> bool {
    let is_address = |it: &str| it.parse::<IpAddr>().is_ok() || it.parse::<SocketAddr>().is_ok();
    let mut numbers = name.split(|it: char| it != '.' && !it.is_ascii_digit());
    name.split('/').any(is_address) || numbers.any(is_address)
}
