//! Keeps pages' `integrity` attributes true for the files that lose a location.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256, Sha384, Sha512};

/// Each old digest as an attribute spells it, with its new one. Both have the same length.
#[derive(Default)]
pub struct ChangedDigests(HashMap<Vec<u8>, Vec<u8>>);

impl ChangedDigests {
    pub fn add(&mut self, before: &[u8], after: &[u8]) {
        self.0.extend(digests(before).into_iter().zip(digests(after)));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Replaces the old digests in `page`, and says whether it had any.
    pub fn update(&self, page: &mut [u8]) -> bool {
        let lengths = digests(b"").map(|digest| digest.len());
        let mut has_changed = false;
        for at in 0..page.len() {
            if !page[at..].starts_with(b"sha") {
                continue;
            }
            if let Some(new) = lengths.iter().find_map(|length| self.0.get(page.get(at..at + length)?)) {
                page[at..at + new.len()].copy_from_slice(new);
                has_changed = true;
            }
        }
        has_changed
    }
}

/// By each hash that Subresource Integrity allows.
fn digests(content: &[u8]) -> [Vec<u8>; 3] {
    let spelled = |name: &str, digest: &[u8]| format!("{name}-{}", BASE64_STANDARD.encode(digest)).into_bytes();
    [
        spelled("sha256", &Sha256::digest(content)),
        spelled("sha384", &Sha384::digest(content)),
        spelled("sha512", &Sha512::digest(content)),
    ]
}
