//! Editing the `hooks` of a JSON settings file, and no other byte of it.
//!
//! Claude Code, Codex and Gemini CLI share the shape
//! `{"hooks": {EVENT: [{"hooks": [{"type": "command", "command": COMMAND}]}]}}`.

use jsonc_parser::cst::{CstArray, CstObject, CstObjectProp, CstRootNode, CstStringLit};
use jsonc_parser::{ParseOptions, json};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A parsed settings file. Errors are a sentence about it.
#[derive(Debug)]
pub struct SettingsFile {
    has_byte_order_mark: bool,
    root: CstRootNode,
    top: CstObject,
}

/// One command that the settings run, with what holds it.
struct Hook {
    event: CstObjectProp,
    group: CstObject,
    entry: CstObject,
    literal: CstStringLit,
    command: String,
}

impl SettingsFile {
    pub fn parse(text: &str) -> Result<Self, String> {
        let json = text.trim_start_matches(BYTE_ORDER_MARK);
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let root = CstRootNode::parse(json, &options)
            .map_err(|error| format!("it is not JSON: {error}"))?;
        Ok(Self {
            has_byte_order_mark: json.len() < text.len(),
            top: root.object_value_or_create().ok_or("it is not an object")?,
            root,
        })
    }

    pub fn text(&self) -> String {
        let mark = if self.has_byte_order_mark {
            BYTE_ORDER_MARK
        } else {
            ""
        };
        format!("{mark}{}", self.root)
    }

    /// The setting that turns all of the agent's hooks off, if it is set so.
    pub fn hooks_turned_off_by(&self) -> Option<&'static str> {
        let flag = |object: &CstObject, name| {
            Some(member(object, name)?.value()?.as_boolean_lit()?.value())
        };
        if flag(&self.top, "disableAllHooks") == Some(true) {
            return Some("disableAllHooks");
        }
        let gemini = member(&self.top, "hooksConfig")?.object_value()?;
        (flag(&gemini, "enabled") == Some(false)).then_some("hooksConfig.enabled")
    }

    /// Makes each event run `command`: in place of an earlier command of ours, else last.
    pub fn add(
        &self,
        events: &[&str],
        command: &str,
        is_ours: impl Fn(&str) -> bool,
    ) -> Result<(), String> {
        let hooks =
            member(&self.top, "hooks").unwrap_or_else(|| self.top.append("hooks", json!({})));
        let hooks = hooks.object_value().ok_or("its `hooks` is not an object")?;
        for &name in events {
            let event = member(&hooks, name).unwrap_or_else(|| hooks.append(name, json!([])));
            let groups = event.array_value();
            let groups = groups.ok_or_else(|| format!("its `hooks.{name}` is not a list"))?;
            match hooks_of(&event).find(|hook| is_ours(&hook.command)) {
                Some(hook) if hook.command == command => {}
                Some(hook) => drop(hook.literal.replace_with(command.into())),
                None => drop(groups.append(json!({
                    "hooks": [{"type": "command", "command": command}]
                }))),
            }
        }
        Ok(())
    }

    /// Takes our commands out, with whatever that leaves empty. Gives whether there were any.
    pub fn remove(&self, is_ours: impl Fn(&str) -> bool) -> bool {
        let Some(hooks) = member(&self.top, "hooks") else {
            return false;
        };
        let events = || {
            hooks
                .object_value()
                .map(|it| it.properties())
                .unwrap_or_default()
        };
        let all: Vec<_> = events().iter().flat_map(hooks_of).collect();
        let ours: Vec<_> = all
            .into_iter()
            .filter(|hook| is_ours(&hook.command))
            .collect();
        let had_any = !ours.is_empty();
        let is_empty = |list: Option<CstArray>| list.is_some_and(|it| it.elements().is_empty());
        for hook in ours {
            hook.entry.remove();
            if is_empty(hook.group.array_value("hooks")) {
                hook.group.remove();
            }
            if is_empty(hook.event.array_value()) {
                hook.event.remove();
            }
        }
        if had_any && events().is_empty() {
            hooks.remove();
        }
        had_any
    }
}

/// Of two members with one name, the agents read the last.
fn member(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    let mut members = object.properties().into_iter();
    members.rfind(|member| member.decoded_name().as_deref() == Some(name))
}

fn objects(list: Option<CstArray>) -> impl Iterator<Item = CstObject> {
    let elements = list.into_iter().flat_map(|list| list.elements());
    elements.filter_map(|element| element.as_object())
}

fn hooks_of(event: &CstObjectProp) -> impl Iterator<Item = Hook> {
    objects(event.array_value()).flat_map(move |group| {
        objects(group.array_value("hooks")).filter_map(move |entry| {
            let literal = member(&entry, "command")?.value()?.as_string_lit()?;
            Some(Hook {
                event: event.clone(),
                group: group.clone(),
                entry,
                command: literal.decoded_value().ok()?,
                literal,
            })
        })
    })
}
