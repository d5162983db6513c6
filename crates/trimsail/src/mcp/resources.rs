//! Artifacts as MCP resources. They are never listed: a URI is known only to whoever it was given to.

use std::sync::{Arc, Weak};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::ErrorData;
use rmcp::model::{CacheScope, ContentBlock, MetaObject, ReadResourceResult, Resource, ResourceContents};
use serde_json::json;
use trimsail_ops::pages::{Artifact, ArtifactStore};

const CLEANUP_INTERVAL: Duration = Duration::from_secs(60);

fn metadata(artifact: &Artifact) -> MetaObject {
    let fields =
        [("sha256", json!(artifact.sha256)), ("size", json!(artifact.size)), ("expiresAt", json!(artifact.expires_at))];
    MetaObject(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

pub fn link(artifact: &Artifact) -> Option<ContentBlock> {
    let resource = Resource::new(artifact.uri.as_ref()?, &artifact.name).with_mime_type(artifact.mime_type);
    Some(ContentBlock::resource_link(resource.with_size(artifact.size).with_meta(metadata(artifact))))
}

pub fn read(store: &ArtifactStore, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let (artifact, bytes) = store.read(uri).map_err(|cause| {
        let mut data = json!(cause);
        data["uri"] = uri.into();
        ErrorData::resource_not_found(cause.message, Some(data))
    })?;
    let contents = ResourceContents::blob(BASE64_STANDARD.encode(bytes), uri).with_mime_type(artifact.mime_type);
    Ok(ReadResourceResult::new(vec![contents.with_meta(metadata(&artifact))])
        .with_ttl_ms(0)
        .with_cache_scope(CacheScope::Private))
}

/// Clears up after crashed servers at once, and keeps expired files from lingering while this one is idle.
pub fn spawn_cleanup(store: &Arc<ArtifactStore>) {
    let store: Weak<_> = Arc::downgrade(store);
    std::thread::spawn(move || {
        while let Some(store) = store.upgrade() {
            store.tidy();
            // A strong reference held while sleeping would keep the store from being dropped.
            drop(store);
            std::thread::sleep(CLEANUP_INTERVAL);
        }
    });
}
