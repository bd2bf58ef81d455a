//! JSON Schemas of what producers write, made from the allowlist's own tables.

use schemars::{Schema, SchemaGenerator, json_schema};

use crate::Count;
use crate::shape::{Member, Presence, Shape, Table};
use crate::statement_type::SIGNATURE;

pub(crate) fn of(shape: &Shape, generator: &mut SchemaGenerator) -> Schema {
    match shape {
        Shape::Object(table) => object(table, generator),
        other => inner(other, generator),
    }
}

fn inner(shape: &Shape, generator: &mut SchemaGenerator) -> Schema {
    match shape {
        Shape::Text(pattern) => {
            json_schema!({"type": "string", "pattern": format!("^({})$", (pattern.regex)())})
        }
        Shape::OneOf([only]) => json_schema!({"const": only}),
        Shape::OneOf(allowed) => json_schema!({"enum": allowed}),
        Shape::Count => json_schema!({"type": "integer", "minimum": 0, "maximum": Count::MAX}),
        Shape::Bool => json_schema!({"type": "boolean"}),
        Shape::Null => json_schema!({"type": "null"}),
        Shape::Nullable(shape) => inner_of_any(&[shape, &Shape::Null], generator),
        Shape::Either(shapes) => inner_of_any(shapes, generator),
        Shape::Array(item) => json_schema!({"type": "array", "items": inner(item, generator)}),
        Shape::Object(table) => {
            let definition = object(table, generator).to_value();
            (generator.definitions_mut()).insert(table.name.into(), definition);
            let definitions = generator
                .settings()
                .definitions_path
                .trim_matches(['#', '/']);
            Schema::new_ref(format!("#/{definitions}/{}", table.name))
        }
        Shape::LooseBlock(_) | Shape::Any => json_schema!(true),
    }
}

fn inner_of_any(shapes: &[&Shape], generator: &mut SchemaGenerator) -> Schema {
    let schemas: Vec<_> = shapes.iter().map(|shape| inner(shape, generator)).collect();
    json_schema!({"anyOf": schemas})
}

fn object(table: &Table, generator: &mut SchemaGenerator) -> Schema {
    let mut properties = json_schema!({});
    let mut required = Vec::new();
    for member in (table.members.iter()).filter(|member| member.presence != Presence::ReadOnly) {
        properties.insert(member.name.into(), property(member, generator).to_value());
        // The tables also serve before signing. A schema describes what is handed out.
        if member.presence == Presence::Required || member.name == SIGNATURE {
            required.push(member.name);
        }
    }
    json_schema!({
        "description": table.description.trim(),
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

fn property(member: &Member, generator: &mut SchemaGenerator) -> Schema {
    let mut schema = inner(member.written, generator);
    if !member.description.is_empty() {
        schema.insert("description".into(), member.description.trim().into());
    }
    if let Some(min) = member.min {
        schema.insert("minimum".into(), min.into());
    }
    if let Some(max) = member.max {
        schema.insert("maxItems".into(), max.into());
    }
    schema
}
