//! Holding requests, and our imitation of the replies, to GitHub's own API description.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

use boon::{Compiler, Draft, SchemaIndex, Schemas};
use serde_json::{Value, json};

use super::Request;

/// `api.github.com.json` of the npm package `@octokit/openapi`, if `GITHUB_OPENAPI` names it.
pub static DESCRIPTION: LazyLock<Option<Description>> = LazyLock::new(|| {
    let text = fs::read(env::var_os("GITHUB_OPENAPI")?).expect("the API description");
    Some(Description {
        root: serde_json::from_slice(&text).expect("JSON"),
        compiled: Mutex::default(),
    })
});

/// An OpenAPI 3.0 document.
#[allow(missing_debug_implementations)]
pub struct Description {
    root: Value,
    compiled: Mutex<HashMap<String, (Schemas, SchemaIndex)>>,
}

impl Description {
    /// Fails unless the operation exists and takes these parameters and this body.
    pub fn check_request(&self, request: &Request) -> Result<(), String> {
        let (operation, mut values) = self.operation(request)?;
        values.extend(
            request
                .query
                .iter()
                .map(|(name, value)| (&**name, &**value)),
        );
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        let parameters: Vec<_> = parameters.map(|it| self.follow(it)).collect();
        for (name, text) in values {
            let parameter = parameters.iter().find(|it| it["name"] == name);
            let schema = &parameter.ok_or(format!("no parameter {name}"))?["schema"];
            let number = text.parse::<u64>().ok();
            let number = number.filter(|_| self.follow(schema)["type"] == "integer");
            self.validate(schema, &number.map_or(json!(text), Value::from), true)?;
        }
        match (body_schema(&operation["requestBody"]), &request.body) {
            (Value::Null, Value::Null) => Ok(()),
            (Value::Null, _) => Err("the operation takes no body".into()),
            (schema, body) => self.validate(schema, body, true),
        }
    }

    /// Fails unless the operation can give this status, and each member of this partial body.
    pub fn check_reply(&self, request: &Request, status: u16, body: &Value) -> Result<(), String> {
        let reply = &self.operation(request)?.0["responses"][status.to_string()];
        match body_schema(self.follow(reply)) {
            Value::Null => Err(format!("the operation gives no {status}")),
            schema => self.validate(schema, body, false),
        }
    }

    /// The operation whose template fits with the fewest parameters, and their values.
    fn operation<'a>(&'a self, request: &'a Request) -> Result<(&'a Value, Values<'a>), String> {
        let paths = self.root["paths"].as_object().expect("paths");
        let fitting = paths.iter().filter_map(|(template, operations)| {
            let operation = operations.get(request.method.to_lowercase())?;
            Some((operation, path_values(template, &request.path)?))
        });
        let best = fitting.min_by_key(|(_, values)| values.len());
        best.ok_or("no such operation".into())
    }

    fn follow<'a>(&'a self, value: &'a Value) -> &'a Value {
        let pointer = value["$ref"].as_str().map(|link| &link[1..]);
        pointer.map_or(value, |at| self.root.pointer(at).expect("a sound $ref"))
    }

    fn validate(&self, schema: &Value, value: &Value, is_whole: bool) -> Result<(), String> {
        let mut cache = self.compiled.lock().expect("no earlier panic");
        let key = format!("{is_whole} {schema}");
        let (schemas, index) = cache.entry(key).or_insert_with(|| {
            let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
            compiler.set_default_draft(Draft::V7);
            let schema = self.json_schema(schema, is_whole);
            compiler.add_resource("urn:it", schema).expect("a schema");
            let index = compiler.compile("urn:it", &mut schemas).expect("a schema");
            (schemas, index)
        });
        let result = schemas.validate(value, *index);
        result.map_err(|error| format!("{error:#}"))
    }

    /// An OpenAPI schema as a JSON Schema that allows no member but those described.
    fn json_schema(&self, schema: &Value, is_whole: bool) -> Value {
        let mut schema = self.follow(schema).clone();
        let object = schema.as_object_mut().expect("a schema");
        let convert = |inner: &mut Value| *inner = self.json_schema(inner, is_whole);
        for (keyword, inner) in &mut *object {
            match (keyword.as_str(), inner) {
                ("properties", Value::Object(members)) => members.values_mut().for_each(convert),
                ("allOf" | "anyOf" | "oneOf", Value::Array(all)) => {
                    all.iter_mut().for_each(convert);
                }
                ("items", inner) => convert(inner),
                _ => {}
            }
        }
        object.remove("examples");
        if !is_whole {
            object.remove("required");
            // Part of a value may fit several alternatives.
            if let Some(alternatives) = object.remove("oneOf") {
                object.insert("anyOf".into(), alternatives);
            }
        }
        if object.contains_key("properties") {
            object.entry("additionalProperties").or_insert(json!(false));
        }
        if schema["nullable"] == true {
            return json!({ "anyOf": [schema, { "type": "null" }] });
        }
        schema
    }
}

type Values<'a> = Vec<(&'a str, &'a str)>;

fn body_schema(message: &Value) -> &Value {
    &message["content"]["application/json"]["schema"]
}

fn path_values<'a>(template: &'a str, path: &'a str) -> Option<Values<'a>> {
    let mut segments = path.split('/');
    let mut values = Vec::new();
    for part in template.split('/') {
        let segment = segments.next()?;
        match part.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
            Some(name) => values.push((name, segment)),
            None if part == segment => {}
            None => return None,
        }
    }
    segments.next().is_none().then_some(values)
}
