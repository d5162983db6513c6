//! A tool: a typed function, with its schemas derived from its types.

use rmcp::model::{self, CallToolResult, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use trimsail_base::{Code, Error, Result, catch_panic};
use trimsail_ops::Context;

use super::answer::{self, Answer};
use super::arguments::{self, Aliases};
use super::schema;

type Handler = Box<dyn Fn(JsonObject, Aliases, &Context) -> Result<CallToolResult> + Send + Sync>;

pub struct Tool {
    pub name: &'static str,
    title: &'static str,
    description: &'static str,
    effects: Effects,
    /// Built only when a client lists the tools, which keeps start-up short.
    schemas: fn() -> (JsonObject, JsonObject),
    aliases: Aliases,
    handler: Handler,
    /// Turns an error into this tool's result.
    pub failure: fn(&Error) -> CallToolResult,
}

/// What calling a tool can do, as its annotations tell the client.
#[derive(Clone, Copy)]
pub struct Effects {
    pub read_only: bool,
    pub destructive: bool,
    pub idempotent: bool,
    pub open_world: bool,
}

impl Effects {
    pub const READ_ONLY: Self = Self { read_only: true, destructive: false, idempotent: true, open_world: false };
}

/// The request of a tool that takes nothing.
#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

impl Tool {
    pub fn new<Request: DeserializeOwned + JsonSchema, Report: Serialize + JsonSchema>(
        name: &'static str,
        title: &'static str,
        description: &'static str,
        effects: Effects,
        run: impl Fn(Request, &Context) -> Result<Answer<Report>> + Send + Sync + 'static,
    ) -> Self {
        let handler = Box::new(move |arguments, aliases, context: &Context| {
            let request = arguments::parse(arguments, &Value::Object(schema::input::<Request>()), aliases)?;
            run(request, context)?.into_result(name)
        });
        Self {
            name,
            title,
            description,
            effects,
            schemas: || (schema::input::<Request>(), schema::output::<Report>()),
            aliases: &[],
            handler,
            failure: answer::failure,
        }
    }

    /// Accepts other names for some arguments. Serde's own aliases would be refused, since no schema lists them.
    pub fn with_aliases(self, aliases: Aliases) -> Self {
        Self { aliases, ..self }
    }

    pub fn listing(&self) -> model::Tool {
        let (input, output) = (self.schemas)();
        let Effects { read_only, destructive, idempotent, open_world } = self.effects;
        let annotations = ToolAnnotations::new()
            .read_only(read_only)
            .destructive(destructive)
            .idempotent(idempotent)
            .open_world(open_world);
        model::Tool::new(self.name, self.description, input)
            .with_title(self.title)
            .with_raw_output_schema(output.into())
            .with_annotations(annotations)
    }

    /// Every failure, a panic included, is a tool result that the model can read.
    pub fn call(&self, arguments: JsonObject, context: &Context) -> CallToolResult {
        catch_panic(Code::InternalError, || (self.handler)(arguments, self.aliases, context))
            .unwrap_or_else(|error| (self.failure)(&error))
    }
}
