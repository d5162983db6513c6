//! JSON Schemas that every client accepts.
//!
//! Several clients drop a tool whose input schema has `$ref`, `anyOf`, a nullable type or a format that they do not
//! know, and what schemars derives has all of those.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};
use trimsail_base::Error;

pub fn input<Request: JsonSchema>() -> JsonObject {
    let mut schema = derive::<Request>(SchemaSettings::draft2020_12().with_transform(RecursiveTransform(without_null)));
    schema.remove("description");
    schema.entry("properties").or_insert(json!({}));
    schema
}

/// The official client checks failures against this too, so it allows the error shape and requires nothing.
pub fn output<Report: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().for_serialize().with_transform(RecursiveTransform(one_type_each));
    let mut schema = derive::<Report>(settings);
    schema.remove("required");
    schema.remove("additionalProperties");
    let shared = [
        ("success", json!({ "type": "boolean" })),
        ("error", derive::<Error>(SchemaSettings::draft2020_12()).into()),
        ("truncated", json!({ "type": "boolean", "description": "Set if lists were cut to keep the answer short." })),
        ("full_report", json!({ "type": "string", "description": "The file that holds the uncut report." })),
    ];
    if let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) {
        for (name, property) in shared {
            properties.entry(name).or_insert(property);
        }
    }
    schema
}

fn derive<T: JsonSchema>(mut settings: SchemaSettings) -> JsonObject {
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let mut schema = settings.with_transform(RecursiveTransform(simplify)).into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    std::mem::take(schema.ensure_object())
}

fn simplify(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    // An enum with documented variants is derived as a choice between constants.
    let choices = schema.get("oneOf").and_then(Value::as_array).and_then(|choices| {
        let values = |choice: &Value| {
            choice.get("const").map(|value| vec![value.clone()]).or_else(|| choice.get("enum")?.as_array().cloned())
        };
        choices.iter().map(values).collect::<Option<Vec<_>>>()
    });
    if let Some(choices) = choices {
        schema.remove("oneOf");
        schema.insert("type".to_owned(), "string".into());
        schema.insert("enum".to_owned(), choices.concat().into());
    }
}

/// Clients that know only one `type` for each schema reject a list of them, and take the same as a choice.
fn one_type_each(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get("type") {
        let choices = types.iter().map(|name| json!({ "type": name })).collect();
        schema.remove("type");
        schema.insert("anyOf".to_owned(), Value::Array(choices));
    }
}

/// An optional argument is one that is not required. It needs no null.
fn without_null(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(Value::Array(choices)) = schema.remove("anyOf") {
        let choice = choices.into_iter().find(|choice| choice["type"] != "null");
        for (key, value) in choice.iter().filter_map(Value::as_object).flatten() {
            schema.entry(key).or_insert(value.clone());
        }
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let only = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        schema.insert("type".to_owned(), only);
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    schema.retain(|key, value| key != "default" || !value.is_null());
}
