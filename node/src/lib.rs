//! The Node addon. It passes a request from `package/` to the image library, off the event loop.

mod allocator;
mod host;
mod request;
mod workers;

use napi::bindgen_prelude::{AsyncTask, Buffer, Object};
use napi::{Env, Task};
use napi_derive::napi;
use trimsail_base::{Code, Error, catch_panic, cores};
use trimsail_image::Background;

use self::host::Host;
use self::request::Request;

/// The result of a request: JSON, and the bytes that go with it by name.
#[napi(object, object_from_js = false)]
pub struct Answer {
    pub json: String,
    pub blocks: Vec<(String, Buffer)>,
}

/// What a request gives, before Node takes it over.
pub struct Outcome {
    json: serde_json::Value,
    blocks: Vec<(&'static str, Vec<u8>)>,
}

impl From<Outcome> for Answer {
    fn from(Outcome { json, blocks }: Outcome) -> Self {
        let blocks = blocks.into_iter().map(|(name, mut bytes)| {
            bytes.shrink_to_fit();
            (name.to_owned(), bytes.into())
        });
        Self { json: json.to_string(), blocks: blocks.collect() }
    }
}

/// Edits and encodes an image, or with no output in the request measures it.
#[napi]
pub fn process(env: &Env, request: String, buffers: Vec<Buffer>) -> napi::Result<Object<'_>> {
    let (deferred, promise) = env.create_deferred()?;
    let host = Host::of(env)?;
    workers::run(move || {
        host.while_alive(|| match answer(&request, |request| request.process(&buffers)) {
            Ok(outcome) => deferred.resolve(|_| Ok(Answer::from(outcome))),
            Err(error) => deferred.reject(error),
        });
    });
    Ok(promise)
}

/// Reads an image's header. That runs on Node's own threads, so that it never waits for an encode.
#[napi]
pub fn describe(request: String, buffers: Vec<Buffer>) -> AsyncTask<Describe> {
    AsyncTask::new(Describe { request, buffers })
}

pub struct Describe {
    request: String,
    buffers: Vec<Buffer>,
}

impl Task for Describe {
    type Output = Outcome;
    type JsValue = Answer;

    fn compute(&mut self) -> napi::Result<Outcome> {
        answer(&self.request, |request| request.describe(&self.buffers))
    }

    fn resolve(&mut self, _: Env, outcome: Outcome) -> napi::Result<Answer> {
        Ok(outcome.into())
    }
}

/// Red, green, blue and opacity of a CSS colour, or nothing if `text` is not one.
#[napi]
pub fn parse_colour(text: String) -> Option<[u8; 4]> {
    text.parse().ok().map(|Background(colour)| colour)
}

/// The cores that this process may use.
#[napi]
pub fn count_cores() -> u32 {
    cores::total() as u32
}

/// How many requests are being worked on.
#[napi]
pub fn count_running() -> u32 {
    workers::running() as u32
}

/// A panic becomes a rejection, like any other failure.
fn answer(request: &str, work: impl FnOnce(Request) -> Result<Outcome, Error>) -> napi::Result<Outcome> {
    static HUSH: std::sync::Once = std::sync::Once::new();
    HUSH.call_once(trimsail_base::hush_caught_panics);
    let parsed = serde_json::from_str(request).map_err(|cause| Error::invalid_argument(cause.to_string()));
    catch_panic(Code::InternalError, || work(parsed?)).map_err(|error| napi::Error::from_reason(error.message))
}
