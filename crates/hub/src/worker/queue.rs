//! The queue, which apalis keeps: it hands each job to one worker, and takes back those of a worker that has died.
//!
//! It holds only ids. The `jobs` table says what there is to do, so a task that is lost or comes twice does no harm.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use apalis::prelude::{BackendExt, BoxDynError, Data, TaskBuilder, WorkerBuilder, WorkerBuilderExt};
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use futures_util::{StreamExt, stream};
use sqlx::postgres::PgPoolOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Executor, PgPool, SqlitePool};
use tokio::sync::Notify;
use tokio::time::timeout;
use trimsail_api::now;

use super::Worker;
use crate::cancelled;
use crate::database::{Database, POSTGRES_SETUP};
use crate::failure::{Failure, Outcome};
use crate::secret::random_id;

const NAME: &str = "themes";
pub const POLL: Duration = Duration::from_millis(500);
const HEARTBEAT: Duration = Duration::from_secs(3);
/// A worker counts as dead after 15 seconds, where the defaults take minutes.
const MISSED_HEARTBEATS: usize = 5;
/// How long a job waits if the queue has lost it, as when a backup is restored.
const ENQUEUE_AGAIN_SECONDS: i64 = 300;

pub struct Queue {
    pool: Pool,
    /// Wakes this process when it has pushed a task, so that it need not wait for its next poll.
    has_tasks: Arc<Notify>,
}

enum Pool {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

impl Queue {
    /// Connects, and brings apalis's tables up to date.
    pub async fn open(database: &Database) -> sqlx::Result<Self> {
        let pool = if database.is_sqlite() {
            // apalis has a table named `jobs` too, so it gets a file beside the hub's.
            let options = SqliteConnectOptions::from_str(&database.url)?;
            let mut path = options.get_filename().as_os_str().to_owned();
            path.push("-queue");
            let options = options.filename(path).create_if_missing(true).busy_timeout(Duration::from_secs(30));
            let options = options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Normal);
            // A transaction on the main database serves as a lock, so that two processes never migrate at once.
            let lock = database.begin().await?;
            let pool = SqlitePoolOptions::new().max_connections(1).connect_with(options).await?;
            // apalis's `setup` would run these too, but it also turns syncing off.
            SqliteStorage::migrations().run(&pool).await?;
            lock.rollback().await?;
            Pool::Sqlite(pool)
        } else {
            let options = PgPoolOptions::new().max_connections(2).after_connect(|connection, _| {
                Box::pin(async move { connection.execute(POSTGRES_SETUP).await.map(drop) })
            });
            let pool = options.connect(&database.url).await?;
            PostgresStorage::migrations().run(&pool).await?;
            Pool::Postgres(pool)
        };
        Ok(Self { pool, has_tasks: Arc::default() })
    }

    /// Pushes the accepted jobs onto the queue. If this is interrupted, the next call pushes them again.
    pub async fn enqueue_accepted(&self, database: &Database) -> Outcome<()> {
        let due: Vec<(String, i64)> = rows!(
            "SELECT id, created_at FROM jobs WHERE status IN ('queued', 'generating') AND enqueue_at <= $1
             ORDER BY created_at LIMIT 1000",
            now()
        )
        .fetch_all(&database.read)
        .await?;
        for (id, created_at) in due {
            self.push(&id, created_at).await?;
            self.has_tasks.notify_one();
            sql!("UPDATE jobs SET enqueue_at = $2 WHERE id = $1", id, now() + ENQUEUE_AGAIN_SECONDS)
                .execute(&database.write)
                .await?;
        }
        Ok(())
    }

    /// Does nothing if the queue has the job.
    async fn push(&self, job_id: &str, created_at: i64) -> Outcome<()> {
        let arguments = serde_json::to_vec(job_id).expect("an id is plain data");
        let task = TaskBuilder::new(arguments).idempotency_key(job_id).run_at_timestamp(created_at as u64).build();
        match &self.pool {
            Pool::Sqlite(pool) => {
                let pushed = apalis_sqlite::queries::push_tasks(&mut *pool.acquire().await?, NAME, &[task]).await;
                pushed.map_err(Failure::internal)
            }
            Pool::Postgres(pool) => {
                match apalis_postgres::queries::push_tasks(&mut *pool.acquire().await?, NAME, vec![task]).await {
                    Err(apalis_postgres::Error::Database(sqlx::Error::Database(cause)))
                        if cause.is_unique_violation() =>
                    {
                        Ok(())
                    }
                    pushed => pushed.map_err(Failure::internal),
                }
            }
        }
    }

    /// Gives `worker` jobs until it is cancelled, or the database fails.
    pub async fn run(&self, worker: &Arc<Worker>) -> Outcome<()> {
        let polls = stream::unfold(self.has_tasks.clone(), async |has_tasks| {
            let _ = timeout(POLL, has_tasks.notified()).await;
            Some(((), has_tasks))
        });
        let cancel = worker.cancel.clone();
        let stop = async {
            cancelled(cancel).await;
            std::io::Result::Ok(())
        };
        // The two back ends have the same methods, and no trait for them.
        macro_rules! run_on {
            ($storage:expr, $config:expr) => {{
                // A worker that fetched several would keep them from idle ones.
                let config = $config.queue(NAME).batch_size(1);
                let config = config.heartbeat_interval(HEARTBEAT).missed_heartbeats(MISSED_HEARTBEATS);
                WorkerBuilder::new(random_id())
                    .backend($storage.with_config(config).poll_with_stream(polls.boxed()))
                    .concurrency(worker.options.jobs)
                    .data(worker.clone())
                    .build(take)
                    .run_until(stop)
                    .await
            }};
        }
        let ended = match &self.pool {
            Pool::Sqlite(pool) => run_on!(SqliteStorage::<String>::new(pool), apalis_sqlite::Config::default()),
            Pool::Postgres(pool) => run_on!(PostgresStorage::<String>::new(pool), apalis_postgres::Config::default()),
        };
        ended.map_err(Failure::internal)
    }

    /// Forgets the tasks that have ended, and workers that have been silent for a day.
    pub async fn prune(&self) -> sqlx::Result<()> {
        match &self.pool {
            Pool::Sqlite(pool) => pool
                .execute(
                    "DELETE FROM Jobs WHERE status IN ('Done', 'Killed') OR (status = 'Failed' AND attempts >= max_attempts);
                     DELETE FROM Workers WHERE last_seen < unixepoch() - 86400
                         AND NOT EXISTS (SELECT 1 FROM Jobs WHERE lock_by = Workers.id)",
                )
                .await
                .map(drop),
            Pool::Postgres(pool) => pool
                .execute(
                    "DELETE FROM apalis.jobs
                     WHERE status IN ('Done', 'Killed') OR (status = 'Failed' AND attempts >= max_attempts);
                     DELETE FROM apalis.workers WHERE last_seen < now() - interval '1 day'
                         AND NOT EXISTS (SELECT 1 FROM apalis.jobs WHERE lock_by = workers.id)",
                )
                .await
                .map(drop),
        }
    }
}

/// The handler that apalis calls for each task. An error makes it hand the job out again.
async fn take(job_id: String, worker: Data<Arc<Worker>>) -> Result<(), BoxDynError> {
    match worker.take(&job_id).await {
        Ok(false) => Ok(()),
        Ok(true) | Err(_) => Err("the job has not ended".into()),
    }
}
