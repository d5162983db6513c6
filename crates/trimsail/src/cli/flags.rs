//! Shows the arguments that a message names as the command's own flags.
//!
//! Libraries write `` `max_width` `` or `` `format: png` ``, which become `--max-width` and `--format png`.

use std::borrow::Cow;
use std::io;

use serde_json::ser::Formatter;

/// The arguments whose flags are not their own names in kebab case.
const RENAMED: [(&str, &str); 2] = [("manifest_path", "manifest"), ("maxAssetSizeMB", "max-asset-size")];
/// The fields of reports that hold sentences. The others hold names and markup, which stay as they are.
const SENTENCES: [&str; 5] = ["@message", "message", "error", "warnings", "reasons"];

/// The long flags of the command that is running.
#[derive(Default)]
pub struct Flags(Vec<String>);

impl Flags {
    pub fn of(command: &clap::Command) -> Self {
        Self(command.get_arguments().filter_map(clap::Arg::get_long).map(str::to_owned).collect())
    }

    pub fn put_into<'a>(&self, message: &'a str) -> Cow<'a, str> {
        if !message.contains('`') {
            return message.into();
        }
        let (mut text, mut rest) = (String::new(), message);
        while let Some((before, after)) = rest.split_once('`') {
            text += before;
            rest = after;
            if let Some((quoted, after)) = after.split_once('`')
                && let Some(flag) = self.flag_for(quoted)
            {
                text += &flag;
                rest = after;
            } else {
                text.push('`');
            }
        }
        (text + rest).into()
    }

    fn flag_for(&self, quoted: &str) -> Option<String> {
        let (name, value) = quoted.split_once(": ").unwrap_or((quoted, "true"));
        let name = RENAMED.iter().find(|(argument, _)| *argument == name).map_or(name, |(_, flag)| flag);
        // Arguments are in snake case or in camel case.
        let letters = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        let flag = self.0.iter().find(|flag| letters(flag) == letters(name))?;
        Some(if value == "true" { format!("--{flag}") } else { format!("--{flag} {value}") })
    }

    /// Writes compact JSON, with flags put into its sentences.
    pub fn json_formatter(&self) -> impl Formatter {
        JsonFormatter { flags: self, is_in_key: false, is_in_sentence: false }
    }
}

struct JsonFormatter<'a> {
    flags: &'a Flags,
    is_in_key: bool,
    is_in_sentence: bool,
}

impl Formatter for JsonFormatter<'_> {
    fn begin_object_key<W: ?Sized + io::Write>(&mut self, writer: &mut W, is_first: bool) -> io::Result<()> {
        self.is_in_key = true;
        writer.write_all(if is_first { b"" } else { b"," })
    }

    fn end_object_key<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.is_in_key = false;
        Ok(())
    }

    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, writer: &mut W, text: &str) -> io::Result<()> {
        if self.is_in_key {
            self.is_in_sentence = SENTENCES.contains(&text);
        }
        let text = if self.is_in_sentence { self.flags.put_into(text) } else { text.into() };
        writer.write_all(text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_commands_own_arguments_become_flags() {
        let flags = Flags(["max-width", "format", "overwrite", "manifest"].map(str::to_owned).into());
        assert_eq!(
            flags.put_into("a`.png: `maxWidth`, `format: png`, `overwrite: true`, `manifest_path` and `npm run build`"),
            "a`.png: --max-width, --format png, --overwrite, --manifest and `npm run build`"
        );
    }
}
