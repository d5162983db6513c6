//! Builds a router and its OpenAPI 3.1 document together, with schemas derived from the wire types.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::handler::Handler;
use axum::http::header;
use axum::routing::{self, MethodRouter};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};
use trimsail_api::wire::{ErrorBody, MAX_IDEMPOTENCY_KEY_CHARACTERS};

use crate::server::Hub;

pub struct Api {
    router: Router<Arc<Hub>>,
    paths: Value,
    schemas: SchemaGenerator,
}

/// The description of one route.
pub struct Operation<'a> {
    fields: &'a mut Value,
    schemas: &'a mut SchemaGenerator,
}

impl Api {
    pub fn new() -> Self {
        let settings =
            SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
        Self { router: Router::new(), paths: json!({}), schemas: settings.into_generator() }
    }

    pub fn get<T: 'static>(&mut self, path: &str, handler: impl Handler<T, Arc<Hub>>, summary: &str) -> Operation<'_> {
        self.add("get", path, routing::get(handler), summary)
    }

    pub fn post<T: 'static>(&mut self, path: &str, handler: impl Handler<T, Arc<Hub>>, summary: &str) -> Operation<'_> {
        self.add("post", path, routing::post(handler), summary)
    }

    pub fn put<T: 'static>(&mut self, path: &str, handler: impl Handler<T, Arc<Hub>>, summary: &str) -> Operation<'_> {
        self.add("put", path, routing::put(handler), summary)
    }

    fn add(&mut self, method: &str, path: &str, route: MethodRouter<Arc<Hub>>, summary: &str) -> Operation<'_> {
        self.router = std::mem::take(&mut self.router).route(path, route);
        let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let parameters =
            names.map(|name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } }));
        let failure = response("A failure", "application/json", self.schemas.subschema_for::<ErrorBody>().into());
        let fields = &mut self.paths[path][method];
        *fields = json!({
            "summary": summary,
            "parameters": Value::from_iter(parameters),
            "responses": { "default": failure },
        });
        Operation { fields, schemas: &mut self.schemas }
    }

    /// The routes, and `/openapi.json`.
    pub fn into_router(mut self) -> Router<Arc<Hub>> {
        let document = json!({
            "openapi": "3.1.0",
            "info": { "title": "trimsail hub", "version": env!("CARGO_PKG_VERSION") },
            "security": [{ "key": [] }, { "bearer": [] }],
            "paths": self.paths,
            "components": {
                "schemas": self.schemas.take_definitions(true),
                "securitySchemes": {
                    "key": { "type": "apiKey", "in": "header", "name": "X-API-Key" },
                    "bearer": { "type": "http", "scheme": "bearer" },
                },
            },
        });
        let answer = ([(header::CONTENT_TYPE, "application/json")], Bytes::from(document.to_string()));
        self.router.route("/openapi.json", routing::get(answer))
    }
}

impl Operation<'_> {
    pub fn without_key(self) -> Self {
        self.fields["security"] = json!([]);
        self
    }

    pub fn idempotent(self) -> Self {
        let schema = json!({ "type": "string", "minLength": 1, "maxLength": MAX_IDEMPOTENCY_KEY_CHARACTERS });
        let header = json!({ "name": "Idempotency-Key", "in": "header", "schema": schema });
        self.fields["parameters"].as_array_mut().expect("`add` made it a list").push(header);
        self
    }

    pub fn takes<Request: JsonSchema>(self) -> Self {
        let schema = self.schemas.subschema_for::<Request>();
        self.body("application/json", schema.into())
    }

    pub fn takes_form<Fields: JsonSchema>(self) -> Self {
        let schema = self.schemas.subschema_for::<Fields>();
        self.body("multipart/form-data", schema.into())
    }

    pub fn takes_zip(self) -> Self {
        self.body("application/octet-stream", binary())
    }

    fn body(self, media_type: &str, schema: Value) -> Self {
        self.fields["requestBody"] = json!({ "required": true, "content": { media_type: { "schema": schema } } });
        self
    }

    pub fn gives<Answer: JsonSchema>(self) {
        let schema = self.schemas.subschema_for::<Answer>();
        self.fields["responses"]["200"] = response("Success", "application/json", schema.into());
    }

    pub fn gives_zip(self) {
        self.fields["responses"]["200"] = response("The zip", "application/zip", binary());
    }

    pub fn starts<Answer: JsonSchema>(self) {
        let schema: Value = self.schemas.subschema_for::<Answer>().into();
        for (status, meaning) in [("202", "The job is accepted"), ("200", "The same request started this job before")] {
            self.fields["responses"][status] = response(meaning, "application/json", schema.clone());
        }
    }
}

fn response(description: &str, media_type: &str, schema: Value) -> Value {
    json!({ "description": description, "content": { media_type: { "schema": schema } } })
}

fn binary() -> Value {
    json!({ "type": "string", "format": "binary" })
}
