//! Connects the tools to the protocol: listing, calling, progress, cancellation, resources and prompts.

use std::sync::Arc;
use std::time::Instant;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, GetPromptRequestParams,
    GetPromptResponse, Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::watch;
use trimsail_base::{Cancel, Roots};
use trimsail_ops::pages::ArtifactStore;
use trimsail_ops::{Context, Progress};

use super::log::Log;
use super::tool::Tool;
use super::{prompts, resources};

pub struct Server {
    tools: Arc<[Tool]>,
    roots: Roots,
    artifacts: Arc<ArtifactStore>,
    log: Log,
}

impl Server {
    pub fn new(tools: Vec<Tool>, roots: Roots, artifacts: Arc<ArtifactStore>) -> Self {
        resources::spawn_cleanup(&artifacts);
        Self { tools: tools.into(), roots, artifacts, log: Log::default() }
    }

    /// Sessions share everything but their log level.
    pub(super) fn new_session(&self) -> Self {
        let tools = Arc::clone(&self.tools);
        let artifacts = Arc::clone(&self.artifacts);
        Self { tools, roots: self.roots.clone(), artifacts, log: Log::default() }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .build();
        capabilities.logging = Some(Default::default());
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("trimsail", env!("CARGO_PKG_VERSION")))
            .with_instructions(
                "trimsail gets a website ready to ship. It runs on this machine, and changes a source file only when asked to.",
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

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let prompts =
            ListPromptsResult::with_all_items(prompts::offered(&self.tools).map(|prompt| prompt.listing()).collect());
        Ok(prompts.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn get_prompt(
        &self,
        get: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let unknown =
            || ErrorData::invalid_params(format!("there is no prompt {}; prompts/list names them", get.name), None);
        let prompt = prompts::offered(&self.tools).find(|prompt| prompt.name == get.name).ok_or_else(unknown)?;
        prompt.fill(&get.arguments.unwrap_or_default()).map(Into::into)
    }

    async fn complete(
        &self,
        CompleteRequestParams { argument, .. }: CompleteRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        if argument.name != prompts::ARGUMENT {
            return Ok(CompleteResult::default());
        }
        let roots = self.roots.clone();
        tokio::task::spawn_blocking(move || prompts::complete_folder(&argument.value, &roots))
            .await
            .map_err(task_failed)
    }

    #[expect(deprecated, reason = "revisions before 2026-07-28 set the level this way")]
    async fn set_level(
        &self,
        set: rmcp::model::SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.log.set_level(set.level);
        Ok(())
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let artifacts = Arc::clone(&self.artifacts);
        let result = tokio::task::spawn_blocking(move || resources::read(&artifacts, &read.uri)).await;
        result.map_err(task_failed)?.map(Into::into)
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
        let start = Instant::now();
        let mut work =
            tokio::task::spawn_blocking(move || tools[index].call(call.arguments.unwrap_or_default(), &context));

        let mut last_sent = None;
        let mut result = loop {
            tokio::select! {
                biased;
                () = request.ct.cancelled(), if !cancel.0.is_cancelled() => cancel.0.cancel(),
                Ok(()) = progress.changed(), if !cancel.0.is_cancelled() => {
                    let Progress { done, total, message, .. } = progress.borrow_and_update().clone();
                    // The protocol wants progress to rise with every notification.
                    if last_sent < Some(done) && let Some(token) = request.meta.get_progress_token() {
                        last_sent = Some(done);
                        let note = ProgressNotificationParam::new(token, done as f64).with_total(total as f64).with_message(message);
                        let _ = request.peer.notify_progress(note).await;
                    }
                }
                result = &mut work => break result.map_err(task_failed)?,
            }
        };
        if !knows_resource_links(&request) {
            // The report still gives each artifact's `uri` and `path`.
            result.content.retain(|block| block.as_resource_link().is_none());
        }
        self.log.call_ended(self.tools[index].name, &result, start.elapsed(), &request).await;
        Ok(result.into())
    }
}

/// A client of an earlier revision rejects a whole result that has a kind of content which it does not know.
fn knows_resource_links(request: &RequestContext<RoleServer>) -> bool {
    request.protocol_version().is_some_and(|revision| revision >= ProtocolVersion::V_2025_06_18)
}

fn task_failed(work: tokio::task::JoinError) -> ErrorData {
    ErrorData::internal_error(work.to_string(), None)
}

/// Stops the work if the session ends while a call is running.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
