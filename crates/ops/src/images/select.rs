//! Which of the sources this run is for: `include`, `exclude` and `shard`.

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use trimsail_base::{Error, Result, paths};
use trimsail_image::stamp::short_hash;

use super::ConvertRequest;

pub(super) struct Selection {
    include: GlobSet,
    exclude: GlobSet,
    /// The index of this shard, from 0, and the number of shards.
    shard: (u64, u64),
}

impl Selection {
    pub fn new(request: &ConvertRequest) -> Result<Self> {
        let shard = request.shard.as_deref().map_or(Ok((0, 1)), parse_shard)?;
        Ok(Self { include: globs("include", &request.include)?, exclude: globs("exclude", &request.exclude)?, shard })
    }

    /// Whether `include` asks for the file, as opposed to letting it pass.
    pub fn includes(&self, relative: &Path) -> bool {
        self.include.is_match(relative)
    }

    /// `relative` is the path below the input, so every machine gives the same answer.
    pub fn has(&self, relative: &Path) -> bool {
        let (index, count) = self.shard;
        let place = || u64::from_le_bytes(short_hash(paths::slashed(relative).as_bytes())) % count;
        (self.include.is_empty() || self.include.is_match(relative))
            && (self.exclude.is_empty() || !self.exclude.is_match(relative))
            && (count == 1 || place() == index)
    }
}

/// As in `.gitignore`: a pattern with no slash matches at any depth, and one that matches a folder covers its files.
pub(crate) fn globs(argument: &str, patterns: &[String]) -> Result<GlobSet> {
    let invalid = |cause: globset::Error| {
        Error::argument(argument, format!("is not valid: {cause}; a glob looks like '*.png' or 'blog/**'"))
    };
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = paths::slashed(pattern);
        let pattern = pattern.trim_end_matches('/');
        let anchored = match pattern.contains('/') {
            true => pattern.trim_start_matches("./").trim_start_matches('/').to_owned(),
            false => format!("**/{pattern}"),
        };
        for glob in [format!("{anchored}/**"), anchored] {
            set.add(GlobBuilder::new(&glob).literal_separator(true).case_insensitive(true).build().map_err(invalid)?);
        }
    }
    set.build().map_err(invalid)
}

fn parse_shard(text: &str) -> Result<(u64, u64)> {
    let numbers =
        text.split_once('/').and_then(|(part, parts)| part.trim().parse::<u64>().ok().zip(parts.trim().parse().ok()));
    match numbers {
        Some((part, parts)) if (1..=parts).contains(&part) => Ok((part - 1, parts)),
        _ => Err(Error::argument("shard", format!("must be K/N with K from 1 to N, such as 2/4, not {text}"))),
    }
}
