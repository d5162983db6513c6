//! JSON Schemas that every client accepts, and that take little of a model's context.
//!
//! Several clients drop a tool whose input schema has `$ref`, `anyOf`, a nullable type or a format that they do not
//! know, and what schemars derives has all of those.

use std::collections::HashSet;

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

/// Every argument of a tool, at every depth.
pub fn input<Request: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(without_null));
    let mut schema = Schema::from(derive::<Request>(settings));
    schema.remove("description");
    let mut descriptions = HashSet::new();
    RecursiveTransform(|schema: &mut Schema| shorten(schema, &mut descriptions)).transform(&mut schema);

    let mut schema = std::mem::take(schema.ensure_object());
    schema.entry("properties").or_insert(json!({}));
    schema.insert("additionalProperties".to_owned(), false.into());
    schema
}

/// The names and types of a report's top-level fields. The whole reports would take three quarters of the tool list,
/// and a model learns their details from the first answer.
///
/// The official client checks failures against this schema too, so it allows an error and requires nothing.
pub fn output<Report: JsonSchema>() -> JsonObject {
    let report = Value::Object(derive::<Report>(SchemaSettings::draft2020_12().for_serialize()));
    let mut properties = JsonObject::new();
    for (name, property) in report["properties"].as_object().into_iter().flatten() {
        // A field that may be null has a list of types, which some clients reject. It is given no type.
        let outline = property["type"].as_str().map_or_else(|| json!({}), |only| json!({ "type": only }));
        properties.insert(name.clone(), outline);
    }
    let mut added = vec![("success", "boolean"), ("error", "object")];
    if properties.values().any(|property| property["type"] == "array") {
        added.extend([("truncated", "boolean"), ("full_report", "string")]);
    }
    for (name, kind) in added {
        properties.entry(name).or_insert(json!({ "type": kind }));
    }
    JsonObject::from_iter([("type".to_owned(), "object".into()), ("properties".to_owned(), properties.into())])
}

/// Removes what goes without saying, and any description that this tool has already given.
fn shorten(schema: &mut Schema, descriptions: &mut HashSet<String>) {
    let Some(schema) = schema.as_object_mut() else { return };
    let has_maximum = schema.contains_key("maximum");
    schema.retain(|keyword, value| match keyword.as_str() {
        "description" => descriptions.insert(value.to_string()),
        // An object's default only repeats the defaults of its properties.
        "default" => !(value.is_object() || *value == false || *value == "" || *value == json!([])),
        // Every unsigned integer has this minimum.
        "minimum" => *value != 0 || has_maximum,
        "additionalProperties" => *value != false,
        _ => true,
    });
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
