//! Deletes the files and rows whose time is up, and what dead workers left.

use std::time::Duration;

use trimsail_api::now;

use super::scratch;
use crate::blocking;
use crate::database::Database;
use crate::failure::Outcome;
use crate::storage::Storage;

const PERIOD: Duration = Duration::from_secs(5);

pub async fn for_ever(database: &Database, storage: &Storage) {
    loop {
        // A failure is in the log, and the next round tries again.
        let _ = sweep(database, storage).await;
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
    let expired: Vec<String> =
        scalars!("SELECT name FROM files WHERE expires_at <= $1 LIMIT 1000", now()).fetch_all(&database.read).await?;
    for name in expired {
        storage.delete(&name).await?;
        sql!("DELETE FROM files WHERE name = $1", name).execute(&database.write).await?;
    }
    Ok(())
}
