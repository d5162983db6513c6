//! Turns the arguments of a tool call into the tool's request.
//!
//! The arguments are first checked against the tool's input schema, so that a name which the schema lacks is an error
//! at any depth, in every tool. Serde alone would drop it, and the model would believe that it had been obeyed.

use std::path::Path;

use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;
use trimsail_base::{Error, Result};

/// Other names that a tool accepts but does not list, each with the listed name that it stands for.
pub type Aliases = &'static [(&'static str, &'static str)];

const PATH_ARGUMENTS: [&str; 5] = ["input", "path", "output", "outDir", "manifest_path"];
/// An error names this many unknown arguments, and this many characters of each, so that it stays short.
const MAX_NAMED: usize = 8;
const MAX_NAME_LENGTH: usize = 64;

pub fn parse<Request: DeserializeOwned>(
    mut arguments: JsonObject,
    schema: &Value,
    aliases: Aliases,
) -> Result<Request> {
    // Some clients send "" for every argument that the model left out. Deeper down it is a value, as in `alt`.
    arguments.retain(|_, value| value != "");
    let mut arguments = Value::Object(arguments);
    let mut normaliser = Normaliser { aliases, unknown: Vec::new() };
    normaliser.visit(&mut arguments, schema, "");

    let refuse = |argument: &str, cause: String| {
        let message = format!("{cause}. Call again with arguments of this shape: {}", shape(schema));
        Error::invalid_argument(message).with("argument", argument)
    };
    if let Some(first) = normaliser.unknown.first() {
        let causes: Vec<_> = normaliser.unknown.iter().map(|unknown| unknown.describe(schema)).collect();
        return Err(refuse(&first.path, causes.join("; ")));
    }
    serde_path_to_error::deserialize(arguments).map_err(|cause| refuse(&cause.path().to_string(), cause.to_string()))
}

/// Walks arguments beside their schema. It drops nulls, resolves aliases and `~`, and collects the unknown names.
struct Normaliser {
    aliases: Aliases,
    unknown: Vec<Unknown>,
}

impl Normaliser {
    fn visit(&mut self, value: &mut Value, schema: &Value, path: &str) {
        match value {
            Value::Object(fields) => {
                if let Some(properties) = schema["properties"].as_object() {
                    self.visit_fields(fields, properties, path);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.visit(item, &schema["items"], &format!("{path}[{index}]"));
                }
            }
            _ => {}
        }
    }

    fn visit_fields(&mut self, fields: &mut JsonObject, properties: &JsonObject, path: &str) {
        // Some clients send null for every argument that the model left out.
        fields.retain(|_, value| !value.is_null());
        for &(alias, name) in self.aliases {
            if properties.contains_key(name)
                && !fields.contains_key(name)
                && let Some(value) = fields.remove(alias)
            {
                fields.insert(name.to_owned(), value);
            }
        }
        for (name, value) in fields {
            let Some(property) = properties.get(name) else {
                self.note_unknown(name, path);
                continue;
            };
            if PATH_ARGUMENTS.contains(&name.as_str()) {
                expand_home(value);
            }
            self.visit(value, property, &join(path, name));
        }
    }

    /// A mistake that every item of a list repeats is noted once.
    fn note_unknown(&mut self, name: &str, parent: &str) {
        let name: String = name.chars().take(MAX_NAME_LENGTH).collect();
        if self.unknown.len() < MAX_NAMED && self.unknown.iter().all(|noted| noted.name != name) {
            self.unknown.push(Unknown { path: join(parent, &name), name });
        }
    }
}

/// Models write paths as they would for a shell, and nobody wants a folder named `~`.
fn expand_home(value: &mut Value) {
    if let Some(path) = value.as_str()
        && let Ok(below) = Path::new(path).strip_prefix("~")
        && let Some(home) = std::env::home_dir()
    {
        *value = home.join(below).to_string_lossy().into();
    }
}

/// An argument that the tool does not have.
struct Unknown {
    name: String,
    /// Where it stands, such as `items[2].format`.
    path: String,
}

impl Unknown {
    fn describe(&self, schema: &Value) -> String {
        match find_listed(&self.name, schema, "") {
            Some(listed) => format!("unknown argument `{}` (did you mean `{listed}`?)", self.path),
            None => format!("unknown argument `{}`", self.path),
        }
    }
}

/// The path of a listed argument that is spelled like `name`, apart from case, hyphens and underscores.
fn find_listed(name: &str, schema: &Value, path: &str) -> Option<String> {
    if let Some(items) = schema.get("items") {
        return find_listed(name, items, &format!("{path}[]"));
    }
    let letters = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let properties = schema["properties"].as_object()?;
    match properties.keys().find(|listed| letters(listed) == letters(name)) {
        Some(listed) => Some(join(path, listed)),
        None => properties.iter().find_map(|(listed, property)| find_listed(name, property, &join(path, listed))),
    }
}

fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}

/// A schema in the notation of TypeScript, which models read well: `{path: string, format?: "webp"|"avif"}`.
fn shape(schema: &Value) -> String {
    if let Some(properties) = schema["properties"].as_object() {
        let is_required =
            |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|listed| listed == name));
        let field = |(name, property): (&String, &Value)| {
            format!("{name}{}: {}", if is_required(name) { "" } else { "?" }, shape(property))
        };
        format!("{{{}}}", properties.iter().map(field).collect::<Vec<_>>().join(", "))
    } else if let Some(items) = schema.get("items") {
        format!("[{}]", shape(items))
    } else if let Some(choices) = schema["enum"].as_array() {
        choices.iter().map(Value::to_string).collect::<Vec<_>>().join("|")
    } else {
        schema["type"].as_str().unwrap_or("any").to_owned()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parsed(arguments: Value) -> Result<Value> {
        let item = json!({ "properties": { "path": { "type": "string" }, "maxWidth": { "type": "integer" } } });
        let schema = json!({
            "properties": { "items": { "items": item }, "format": { "enum": ["webp", "avif"] } },
            "required": ["items"],
        });
        parse(serde_json::from_value(arguments).unwrap(), &schema, &[("file", "path")])
    }

    #[test]
    fn unknown_names_are_listed_once_with_the_likely_one_and_the_shape() {
        let error = parsed(json!({ "items": [{}, { "fit": 1 }, { "fit": 2 }], "max_width": 9 })).unwrap_err();
        assert_eq!(error.context["argument"], "items[1].fit");
        assert_eq!(
            error.message,
            "unknown argument `items[1].fit`; unknown argument `max_width` (did you mean `items[].maxWidth`?). \
             Call again with arguments of this shape: \
             {items: [{path?: string, maxWidth?: integer}], format?: \"webp\"|\"avif\"}"
        );
    }

    #[test]
    fn nulls_aliases_and_the_home_folder_are_resolved_at_any_depth() {
        let request = parsed(json!({ "items": [{ "file": "~/a.jpg", "maxWidth": null }], "format": "" }));
        assert_eq!(request, Ok(json!({ "items": [{ "path": std::env::home_dir().unwrap().join("a.jpg") }] })));
        assert!(parsed(json!({ "items": [{ "file": "a.jpg", "path": "b.jpg" }] })).is_err());
    }
}
