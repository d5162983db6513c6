//! Deletes the files and rows whose time is up, and what dead workers left.

use std::collections::BTreeSet;
use std::time::Duration;

use trimsail_api::now;

use super::queue::Queue;
use super::scratch;
use crate::blocking;
use crate::database::Database;
use crate::failure::{Failure, Outcome};
use crate::jobs::theme_file;
use crate::storage::{Storage, keep_until};

const PERIOD: Duration = Duration::from_secs(5);
const RETRY_SECONDS: i64 = 600;

pub async fn run_forever(database: &Database, storage: &Storage, queue: &Queue) {
    loop {
        // A failure is in the log, and the next round tries again.
        let _ = sweep(database, storage).await;
        let _ = queue.prune().await.map_err(Failure::internal);
        blocking(|| scratch::sweep(&std::env::temp_dir())).await;
        tokio::time::sleep(PERIOD).await;
    }
}

async fn sweep(database: &Database, storage: &Storage) -> Outcome<()> {
    for statement in [
        "DELETE FROM sessions WHERE expires_at <= $1",
        "DELETE FROM devices WHERE expires_at <= $1",
        "DELETE FROM throttles WHERE expires_at <= $1",
        "DELETE FROM uploads WHERE expires_at <= $1",
    ] {
        sql!(statement, now()).execute(&database.write).await?;
    }
    // A dead worker may have left an expired theme under the name that the job's next attempt writes. Deleting that
    // name could remove the new theme, so the files of unfinished jobs are skipped.
    let begun: Vec<String> = scalars!("SELECT id FROM jobs WHERE status IN ('queued', 'generating') AND attempts > 0")
        .fetch_all(&database.read)
        .await?;
    let in_use: BTreeSet<_> = begun.iter().map(|id| theme_file(id)).collect();
    let expired: Vec<String> =
        scalars!("SELECT name FROM files WHERE expires_at <= $1 LIMIT 1000", now()).fetch_all(&database.read).await?;
    for name in expired.into_iter().filter(|name| !in_use.contains(name)) {
        if let Err(cause) = storage.delete(&name).await {
            tracing::error!(name, %cause, "a file could not be deleted");
            // Put it off, or enough undeletable files would fill the limit of every sweep.
            keep_until(&mut *database.write.acquire().await?, &name, now() + RETRY_SECONDS).await?;
            continue;
        }
        sql!("DELETE FROM files WHERE name = $1", name).execute(&database.write).await?;
    }
    Ok(())
}
