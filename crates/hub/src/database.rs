//! SQLite or PostgreSQL behind one set of queries.

use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::{Any, AnyConnection, AnyPool, Executor};
use trimsail_base::{Code, Error, Result, cores, state};
use url::Url;

/// A statement with its values bound in order.
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => { sqlx::query::<sqlx::Any>($text)$(.bind($value))* };
}

/// A query whose rows are read as tuples or structs.
macro_rules! rows {
    ($text:expr $(, $value:expr)* $(,)?) => { sqlx::query_as::<sqlx::Any, _>($text)$(.bind($value))* };
}

/// A query of one column.
macro_rules! scalars {
    ($text:expr $(, $value:expr)* $(,)?) => { sqlx::query_scalar::<sqlx::Any, _>($text)$(.bind($value))* };
}

/// The database's version is the number of these that it has run.
const MIGRATIONS: &[&str] = &[include_str!("schema/1.sql"), include_str!("schema/2.sql")];
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(30);
/// A paid job has to survive a power cut, hence `FULL`.
const SQLITE_SETUP: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";
/// A machine that vanishes inside a transaction must not hold its locks for ever.
pub const POSTGRES_SETUP: &str = "SET idle_in_transaction_session_timeout = '20s'; SET client_min_messages = warning";

pub type Transaction = sqlx::Transaction<'static, Any>;

#[derive(Clone)]
pub struct Database {
    pub read: AnyPool,
    /// On SQLite this is one connection, so it must not be used while a [`Transaction`] is held.
    pub write: AnyPool,
    pub url: String,
}

impl Database {
    /// Connects, and brings the schema up to date.
    pub async fn open(url: Option<&str>) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let url = url.map_or_else(default_url, |url| Ok(url.to_owned()))?;
        let database = Self::connect(&url).await.map_err(unusable)?;
        let found = database.migrate().await.map_err(unusable)?;
        if found > MIGRATIONS.len() {
            let message = format!("the database has version {found}, from a newer trimsail; upgrade this one");
            return Err(Error::new(Code::IoError, message));
        }
        Ok(database)
    }

    async fn connect(url: &str) -> sqlx::Result<Self> {
        let pool = |size: usize, setup: &'static str| {
            AnyPoolOptions::new()
                .max_connections(size as u32)
                .acquire_timeout(ACQUIRE_TIMEOUT)
                .after_connect(move |connection, _| Box::pin(async move { connection.execute(setup).await.map(drop) }))
        };
        if !url.starts_with("sqlite:") {
            let pool = pool(10, POSTGRES_SETUP).connect(url).await?;
            return Ok(Self { read: pool.clone(), write: pool, url: url.to_owned() });
        }
        let url = if url.contains('?') { url.to_owned() } else { format!("{url}?mode=rwc") };
        let write = pool(1, SQLITE_SETUP).connect(&url).await?;
        let read = pool(2 * cores::total(), SQLITE_SETUP).test_before_acquire(false).connect(&url).await?;
        Ok(Self { read, write, url })
    }

    /// Returns the version that the database had.
    async fn migrate(&self) -> sqlx::Result<usize> {
        let mut transaction = self.begin().await?;
        if !self.is_sqlite() {
            transaction.execute("SELECT pg_advisory_xact_lock(hashtext('trimsail migrations'))").await?;
        }
        transaction.execute("CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)").await?;
        let found = setting(&mut transaction, "version").await?.map_or(0, |text| text.parse().unwrap_or(usize::MAX));
        for (index, migration) in MIGRATIONS.iter().enumerate().skip(found) {
            transaction.execute(*migration).await?;
            set(&mut transaction, "version", &(index + 1).to_string()).await?;
        }
        transaction.commit().await?;
        Ok(found)
    }

    pub fn is_sqlite(&self) -> bool {
        self.url.starts_with("sqlite:")
    }

    pub async fn begin(&self) -> sqlx::Result<Transaction> {
        // A deferred transaction that reads first would fail, not wait, when another process writes.
        self.write.begin_with(if self.is_sqlite() { "BEGIN IMMEDIATE" } else { "BEGIN" }).await
    }
}

pub async fn setting(connection: &mut AnyConnection, name: &str) -> sqlx::Result<Option<String>> {
    scalars!("SELECT value FROM settings WHERE name = $1", name).fetch_optional(connection).await
}

/// Writes a setting. Its row stays locked until the transaction ends.
pub async fn set(connection: &mut AnyConnection, name: &str, value: &str) -> sqlx::Result<()> {
    let upsert = sql!("INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", name, value);
    upsert.execute(connection).await.map(drop)
}

fn default_url() -> Result<String> {
    let path = state::folder("hub")?.join("hub.sqlite");
    let path = std::path::absolute(&path).map_err(|cause| Error::io("resolve", &path, &cause))?;
    Ok(format!("sqlite:{}", Url::from_file_path(path).expect("the path is absolute").path()))
}

pub fn unusable(cause: sqlx::Error) -> Error {
    Error::new(Code::IoError, format!("cannot use the database ({cause}); check --database-url and that it is running"))
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub async fn scratch() -> (Database, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        (Database::open(Some(&url(&folder))).await.unwrap(), folder)
    }

    fn url(folder: &tempfile::TempDir) -> String {
        format!("sqlite:{}", folder.path().join("hub.sqlite").display())
    }

    #[tokio::test]
    async fn a_database_opens_again_unless_a_newer_trimsail_wrote_it() {
        let (database, folder) = scratch().await;
        assert!(Database::open(Some(&url(&folder))).await.is_ok());
        set(&mut database.write.acquire().await.unwrap(), "version", "99").await.unwrap();
        assert!(Database::open(Some(&url(&folder))).await.err().unwrap().message.contains("version 99"));
    }
}
