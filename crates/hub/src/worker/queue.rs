//! The queue is the `jobs` table. A worker leases a row and keeps renewing, so the job of one that dies comes back.
//!
//! Each claim raises `attempts`, and every later write names that number. A worker that was only stalled therefore
//! changes nothing once another has taken over.

use std::time::Duration;

use trimsail_api::now;
use trimsail_base::Error;
use trimsail_ops::wordpress::ThemeReport;

use crate::database::{Database, Transaction};
use crate::failure::Outcome;
use crate::jobs::theme_file;
use crate::storage::keep_until;

const LEASE_SECONDS: i64 = 15;
pub const RENEWAL: Duration = Duration::from_secs(4);

pub struct Lease {
    pub job_id: String,
    pub attempt: i64,
    pub upload: String,
    /// `JobOptions` as JSON.
    pub options: String,
}

impl Lease {
    /// Takes the oldest job that nobody holds.
    pub async fn claim(database: &Database) -> Outcome<Option<Self>> {
        loop {
            let free: Vec<(String, i64, String, String)> = rows!(
                "SELECT id, attempts, upload, options FROM jobs
                 WHERE status IN ('queued', 'generating') AND leased_until <= $1 ORDER BY created_at LIMIT 8",
                now()
            )
            .fetch_all(&database.read)
            .await?;
            if free.is_empty() {
                return Ok(None);
            }
            for (job_id, attempts, upload, options) in free {
                let claim = sql!(
                    "UPDATE jobs SET status = 'generating', attempts = attempts + 1, leased_until = $4
                     WHERE id = $1 AND attempts = $2 AND leased_until <= $3 AND status IN ('queued', 'generating')",
                    &job_id,
                    attempts,
                    now(),
                    now() + LEASE_SECONDS
                );
                if claim.execute(&database.write).await?.rows_affected() == 1 {
                    return Ok(Some(Self { job_id, attempt: attempts + 1, upload, options }));
                }
            }
        }
    }

    /// Says whether no other worker has claimed the job since.
    pub async fn renew(&self, database: &Database) -> Outcome<bool> {
        let renewal = sql!(
            "UPDATE jobs SET leased_until = $3 WHERE id = $1 AND attempts = $2",
            &self.job_id,
            self.attempt,
            now() + LEASE_SECONDS
        );
        Ok(renewal.execute(&database.write).await?.rows_affected() == 1)
    }

    /// Puts the job back, to be taken in `seconds`.
    pub async fn release(&self, database: &Database, seconds: i64) -> Outcome<()> {
        let release = sql!(
            "UPDATE jobs SET status = 'queued', leased_until = $3
             WHERE id = $1 AND attempts = $2 AND status = 'generating'",
            &self.job_id,
            self.attempt,
            now() + seconds
        );
        release.execute(&database.write).await?;
        Ok(())
    }

    pub async fn succeed(&self, database: &Database, report: &ThemeReport) -> Outcome<()> {
        let Some((mut transaction, expires_at)) = self.end(database, "done").await? else { return Ok(()) };
        let (slug, size, file) = (&report.theme.slug, report.zip_size as i64, theme_file(&self.job_id));
        sql!("UPDATE jobs SET slug = $2, theme_size = $3 WHERE id = $1", &self.job_id, slug, size)
            .execute(&mut *transaction)
            .await?;
        let report = serde_json::to_string(report).expect("a report is plain data");
        sql!("INSERT INTO reports VALUES ($1, $2, $3)", &self.job_id, report, &file).execute(&mut *transaction).await?;
        keep_until(&mut transaction, &file, expires_at).await?;
        transaction.commit().await?;
        tracing::info!(job = self.job_id, "job done");
        Ok(())
    }

    pub async fn fail(&self, database: &Database, error: &Error) -> Outcome<()> {
        let Some((mut transaction, _)) = self.end(database, "failed").await? else { return Ok(()) };
        let failure = serde_json::to_string(error).expect("an error is plain data");
        sql!("UPDATE jobs SET failure = $2 WHERE id = $1", &self.job_id, failure).execute(&mut *transaction).await?;
        transaction.commit().await?;
        tracing::info!(job = self.job_id, cause = error.message, "job failed");
        Ok(())
    }

    /// Begins to end the job, if it is still this worker's. Its time in the queue is not taken from its time to live.
    async fn end(&self, database: &Database, status: &str) -> Outcome<Option<(Transaction, i64)>> {
        let mut transaction = database.begin().await?;
        let ended = scalars!(
            "UPDATE jobs SET status = $3, expires_at = expires_at - created_at + $4
             WHERE id = $1 AND attempts = $2 AND status = 'generating' RETURNING expires_at",
            &self.job_id,
            self.attempt,
            status,
            now()
        );
        let Some(expires_at) = ended.fetch_optional(&mut *transaction).await? else { return Ok(None) };
        keep_until(&mut transaction, &self.upload, 0).await?;
        Ok(Some((transaction, expires_at)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::tests::scratch;

    #[tokio::test]
    async fn a_stalled_worker_changes_nothing_once_its_job_is_taken_over() {
        let (database, _folder) = scratch().await;
        for statement in [
            "INSERT INTO accounts VALUES ('a', NULL, NULL, 0)",
            "INSERT INTO jobs VALUES ('j', 'a', NULL, '', '', '{}', 'u', 'none', NULL, 'queued', 0, 0, NULL, NULL, NULL, 0, 0)",
        ] {
            sql!(statement).execute(&database.write).await.unwrap();
        }
        let stalled = Lease::claim(&database).await.unwrap().unwrap();
        assert!(Lease::claim(&database).await.unwrap().is_none());
        sql!("UPDATE jobs SET leased_until = 0").execute(&database.write).await.unwrap();
        let current = Lease::claim(&database).await.unwrap().unwrap();

        assert!(!stalled.renew(&database).await.unwrap());
        stalled.release(&database, 0).await.unwrap();
        stalled.fail(&database, &Error::invalid_argument("late")).await.unwrap();
        let status: String = scalars!("SELECT status FROM jobs").fetch_one(&database.read).await.unwrap();
        assert_eq!(status, "generating");
        assert!(current.renew(&database).await.unwrap());
    }
}
