//! Connects the tools to the protocol: listing, calling, progress, cancellation and resources.

use std::sync::Arc;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::watch;
use trimsail_base::{Cancel, Roots};
use trimsail_ops::pages::ArtifactStore;
use trimsail_ops::{Context, Progress};

use super::resources;
use super::tool::Tool;

#[derive(Clone)]
pub struct Server {
    tools: Arc<[Tool]>,
    roots: Roots,
    artifacts: Arc<ArtifactStore>,
}

impl Server {
    pub fn new(tools: Vec<Tool>, roots: Roots, artifacts: Arc<ArtifactStore>) -> Self {
        resources::keep_tidy(&artifacts);
        Self { tools: tools.into(), roots, artifacts }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_resources().enable_tools().build())
            .with_server_info(Implementation::new("trimsail", env!("CARGO_PKG_VERSION")))
            .with_instructions(
                "trimsail gets a website ready to ship. It runs on this machine, and never changes a source file.",
            )
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = ListToolsResult::with_all_items(self.tools.iter().map(Tool::listing).collect());
        Ok(tools.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let artifacts = Arc::clone(&self.artifacts);
        let result = tokio::task::spawn_blocking(move || resources::read(&artifacts, &read.uri)).await;
        result.map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?.map(Into::into)
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(index) = self.tools.iter().position(|tool| tool.name == call.name) else {
            return Err(ErrorData::invalid_params(
                format!("there is no tool {}; tools/list names them", call.name),
                None,
            ));
        };
        // A watch channel holds only the latest progress, so a slow client never slows the work.
        let (sender, mut progress) = watch::channel(Progress::default());
        let cancel = CancelOnDrop(Cancel::default());
        let listener = Arc::new(move |progress| drop(sender.send(progress)));
        let context = Context { roots: self.roots.clone(), cancel: cancel.0.clone(), listener: Some(listener) };
        let tools = Arc::clone(&self.tools);
        let mut work =
            tokio::task::spawn_blocking(move || tools[index].call(call.arguments.unwrap_or_default(), &context));

        let mut last_sent = None;
        loop {
            tokio::select! {
                biased;
                () = request.ct.cancelled(), if !cancel.0.is_cancelled() => cancel.0.cancel(),
                Ok(()) = progress.changed(), if !cancel.0.is_cancelled() => {
                    let Progress { done, total, message, .. } = progress.borrow_and_update().clone();
                    // The protocol wants progress to rise with every notification.
                    if let Some(token) = request.meta.get_progress_token().filter(|_| last_sent < Some(done)) {
                        last_sent = Some(done);
                        let note = ProgressNotificationParam::new(token, done as f64).with_total(total as f64).with_message(message);
                        let _ = request.peer.notify_progress(note).await;
                    }
                }
                result = &mut work => return result.map(Into::into).map_err(|cause| ErrorData::internal_error(cause.to_string(), None)),
            }
        }
    }
}

/// Stops the work if the session ends while a call is running.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
