//! One prompt for the main job of each group of tools. Clients show them as commands, and complete their `path`.

use std::path::{self, Path};

use rmcp::ErrorData;
use rmcp::model::{
    self, CompleteResult, CompletionInfo, GetPromptResult, JsonObject, PromptArgument, PromptMessage, Role,
};
use trimsail_base::Roots;

use super::tool::Tool;

pub const ARGUMENT: &str = "path";

pub struct Prompt {
    pub name: &'static str,
    title: &'static str,
    description: &'static str,
    /// What its argument names.
    subject: &'static str,
    /// It is offered only where this tool is.
    tool: &'static str,
    steps: &'static str,
}

const PROMPTS: &[Prompt] = &[
    Prompt {
        name: "convert_folder",
        title: "Convert a folder of images",
        description: "Converts a folder's images to WebP and reports what that saved",
        subject: "The folder of images",
        tool: "convert_images",
        steps: "Call scan_images with recursive: true to see what is left to convert, then convert_images with \
                recursive: true. Tell me the bytes saved, and the reason for each file that failed.",
    },
    Prompt {
        name: "audit_site",
        title: "Audit a site's images",
        description: "Finds what a site's images cost and proposes fixes",
        subject: "The built site, or one HTML file",
        tool: "analyze_url_images",
        steps: "Call analyze_url_images with this path. List the findings, worst first, each with its fix. Change no \
                file until I agree.",
    },
    Prompt {
        name: "make_theme",
        title: "Make a WordPress theme",
        description: "Turns a built site into a WordPress theme and saves the zip",
        subject: "The built site",
        tool: "wpconvert_convert_folder",
        steps: "Call wpconvert_convert_folder with this path, and follow recommended_next in each answer until the zip \
                is saved. Tell me where it is, and what the warnings say.",
    },
];

pub fn offered(tools: &[Tool]) -> impl Iterator<Item = &'static Prompt> {
    PROMPTS.iter().filter(|prompt| tools.iter().any(|tool| tool.name == prompt.tool))
}

impl Prompt {
    pub fn listing(&self) -> model::Prompt {
        let argument = PromptArgument::new(ARGUMENT).with_description(self.subject).with_required(true);
        model::Prompt::new(self.name, Some(self.description), Some(vec![argument])).with_title(self.title)
    }

    pub fn fill(&self, arguments: &JsonObject) -> Result<GetPromptResult, ErrorData> {
        let Some(path) = arguments.get(ARGUMENT).filter(|path| path.as_str().is_some_and(|path| !path.is_empty()))
        else {
            return Err(ErrorData::invalid_params(format!("{} needs the argument {ARGUMENT}", self.name), None));
        };
        // The path is written as a JSON string, so that the model cannot take it for one of the steps.
        let message = PromptMessage::new_text(Role::User, format!("{}: {path}\n\n{}", self.subject, self.steps));
        Ok(GetPromptResult::new(vec![message]).with_description(self.description))
    }
}

/// The folders inside the roots whose paths start with `typed`. As in a shell, hidden ones need their dot typed.
pub fn complete_folder(typed: &str, roots: &Roots) -> CompleteResult {
    let (parent, start) = typed.split_at(typed.rfind(path::is_separator).map_or(0, |at| at + 1));
    let entries = Path::new(".").join(parent).read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| name.starts_with(start) && name.starts_with('.') == start.starts_with('.'))
        .map(|name| format!("{parent}{name}/"))
        .filter(|folder| Path::new(folder).is_dir() && roots.check(Path::new(folder)).is_ok())
        .collect();
    folders.sort();
    let total = folders.len();
    folders.truncate(CompletionInfo::MAX_VALUES);
    let page = CompletionInfo::with_pagination(folders, Some(total as u32), total > CompletionInfo::MAX_VALUES);
    CompleteResult::new(page.expect("the list was cut to fit"))
}
