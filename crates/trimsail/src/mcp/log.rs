//! One log message for each tool call, to clients that ask for them.
#![expect(deprecated, reason = "2026-07-28 deprecates logging, and every revision that is served still has it")]

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{CallToolResult, LoggingLevel, LoggingMessageNotificationParam};
use rmcp::service::RequestContext;
use serde_json::json;

/// The lowest level that a session wants. Until it names one, it is sent nothing.
#[derive(Default)]
pub struct Log(Mutex<Option<LoggingLevel>>);

impl Log {
    pub fn set_level(&self, level: LoggingLevel) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(level);
    }

    pub async fn call_ended(
        &self,
        tool: &str,
        result: &CallToolResult,
        took: Duration,
        request: &RequestContext<RoleServer>,
    ) {
        // Since 2026-07-28 there are no sessions, and each request names its level.
        let wanted = request.meta.log_level().or_else(|| *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let has_failed = result.is_error == Some(true);
        let level = if has_failed { LoggingLevel::Error } else { LoggingLevel::Info };
        if wanted.is_some_and(|wanted| wanted as u8 <= level as u8) {
            // Arguments and answers stay out, since they can hold paths and links.
            let data = json!({ "tool": tool, "success": !has_failed, "milliseconds": took.as_millis() as u64 });
            let message = LoggingMessageNotificationParam::new(level, data).with_logger("trimsail");
            let _ = request.peer.notify_logging_message(message).await;
        }
    }
}
