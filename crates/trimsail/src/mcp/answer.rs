//! Turns a report into a tool result that every client can read and that fits a model's context.

use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;
use serde_json::{Map, Value, json};
use trimsail_base::{Code, Error, Result};

/// The JSON goes out twice, and paths take about three bytes a token, so this keeps an answer under 25,000 tokens.
const MAX_JSON_BYTES: usize = 30_000;

/// What a tool returns when it has a report to give.
pub struct Answer<Report> {
    pub report: Report,
    /// Set where part of a batch failed, and the report is still worth having.
    pub is_error: bool,
    /// Goes before the JSON in the text.
    pub sentence: Option<String>,
    /// Goes after the text, such as links to resources.
    pub attachments: Vec<ContentBlock>,
}

impl<Report> From<Report> for Answer<Report> {
    fn from(report: Report) -> Self {
        Self { report, is_error: false, sentence: None, attachments: Vec::new() }
    }
}

impl<Report: Serialize> Answer<Report> {
    pub(super) fn into_result(self, tool: &str) -> Result<CallToolResult> {
        let mut report =
            serde_json::to_value(&self.report).map_err(|cause| Error::new(Code::InternalError, cause.to_string()))?;
        if let Some(fields) = report.as_object_mut()
            && cut_lists(fields, MAX_JSON_BYTES)
        {
            fields.insert("truncated".to_owned(), true.into());
            // The work is done, so a state directory that cannot be written must not hide its totals.
            if let Ok(path) = trimsail_ops::reports::save(tool, &self.report) {
                fields.insert("full_report".to_owned(), path.to_string_lossy().into());
            }
        }
        let text = self.sentence.map_or_else(|| report.to_string(), |sentence| format!("{sentence}\n\n{report}"));
        let mut result =
            if self.is_error { CallToolResult::structured_error(report) } else { CallToolResult::structured(report) };
        // If an entry was cut from a list, its link is dropped too.
        let mut attachments = self.attachments;
        attachments.retain(|block| block.as_resource_link().is_none_or(|link| text.contains(&link.uri)));
        result.content = [ContentBlock::text(text)].into_iter().chain(attachments).collect();
        Ok(result)
    }
}

pub(super) fn failure(error: &Error) -> CallToolResult {
    let mut failure = json!({ "success": false, "error": error });
    // The report of a run that a plan cut short has this field at the top level, so an error has it there too.
    if let Some(url) = error.context.get("upgrade_url") {
        failure["upgrade_url"] = url.clone();
    }
    CallToolResult::structured_error(failure)
}

/// Cuts the ends off the report's lists until it fits in `budget`, and says whether it did. Short lists stay whole,
/// and long ones share what is left.
fn cut_lists(fields: &mut Map<String, Value>, budget: usize) -> bool {
    let length = |value: &Value| value.to_string().len() + 1;
    let mut budget = budget.saturating_sub(
        fields.iter().map(|(name, value)| name.len() + 3 + if value.is_array() { 3 } else { length(value) }).sum(),
    );
    let mut lists: Vec<_> = fields.values_mut().filter_map(Value::as_array_mut).collect();
    // Shortest first, so that what a short list leaves of its share goes to the longer ones.
    lists.sort_by_cached_key(|list| list.iter().take(1000).map(length).sum::<usize>());
    let mut is_cut = false;
    let count = lists.len();
    for (index, list) in lists.into_iter().enumerate() {
        let share = budget / (count - index);
        let (mut kept, mut used) = (0, 0);
        for item_length in list.iter().map(length) {
            if used + item_length > share {
                break;
            }
            kept += 1;
            used += item_length;
        }
        is_cut |= kept < list.len();
        list.truncate(kept);
        budget -= used;
    }
    is_cut
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_loses_its_end_and_totals_and_short_lists_stay() {
        let mut report = json!({ "total": 500, "results": (0..500).collect::<Vec<_>>(), "warnings": ["one"] });
        assert!(!cut_lists(report.as_object_mut().unwrap(), 5000));
        assert!(cut_lists(report.as_object_mut().unwrap(), 300));
        assert!((250..=300).contains(&report.to_string().len()));
        assert_eq!(
            (&report["total"], &report["warnings"], &report["results"][0]),
            (&json!(500), &json!(["one"]), &json!(0))
        );
    }
}
