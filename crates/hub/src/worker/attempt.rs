//! One attempt at a job, as the `jobs` table records it.
//!
//! Each attempt raises the job's `attempts`, and every later write is conditional on that number (a fencing token).
//! So a worker that stalled and was taken for dead changes nothing once another has taken over.

use trimsail_api::now;
use trimsail_base::Error;
use trimsail_ops::wordpress::ThemeReport;

use crate::database::{Database, Transaction};
use crate::failure::Outcome;
use crate::jobs::theme_file;
use crate::storage::keep_until;

pub struct Attempt {
    pub job_id: String,
    pub number: i64,
    pub upload: String,
    /// `JobOptions` as JSON.
    pub options: String,
}

impl Attempt {
    /// Returns `None` if the job has already ended.
    pub async fn begin(database: &Database, job_id: &str) -> Outcome<Option<Self>> {
        let begun = rows!(
            "UPDATE jobs SET status = 'generating', attempts = attempts + 1
             WHERE id = $1 AND status IN ('queued', 'generating') RETURNING attempts, upload, options",
            job_id
        );
        let begun = begun.fetch_all(&database.write).await?.pop();
        Ok(begun.map(|(number, upload, options)| Self { job_id: job_id.to_owned(), number, upload, options }))
    }

    pub async fn is_latest(&self, database: &Database) -> Outcome<bool> {
        let found = sql!("SELECT 1 FROM jobs WHERE id = $1 AND attempts = $2", &self.job_id, self.number);
        Ok(found.fetch_optional(&database.read).await?.is_some())
    }

    /// Shows the job as waiting again, unless it has ended or a later attempt has it. Says whether it did.
    pub async fn give_up(&self, database: &Database) -> Outcome<bool> {
        let update = sql!(
            "UPDATE jobs SET status = 'queued' WHERE id = $1 AND attempts = $2 AND status = 'generating'",
            &self.job_id,
            self.number
        );
        Ok(update.execute(&database.write).await?.rows_affected() == 1)
    }

    pub async fn succeed(&self, database: &Database, report: &ThemeReport) -> Outcome<()> {
        let Some((mut transaction, expires_at)) = self.end(database, "done").await? else { return Ok(()) };
        let slug = &report.theme.slug;
        let size = report.zip_size as i64;
        let file = theme_file(&self.job_id);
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

    /// Sets the job's final status, and returns the open transaction with the time at which the theme expires. That time
    /// counts from now, however long the job waited. Returns `None` if a later attempt has taken over.
    async fn end(&self, database: &Database, status: &str) -> Outcome<Option<(Transaction, i64)>> {
        let mut transaction = database.begin().await?;
        let ended = scalars!(
            "UPDATE jobs SET status = $3, expires_at = expires_at - created_at + $4
             WHERE id = $1 AND attempts = $2 AND status = 'generating' RETURNING expires_at",
            &self.job_id,
            self.number,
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
            "INSERT INTO accounts (id, created_at) VALUES ('a', 0)",
            "INSERT INTO jobs (id, account_id, fingerprint, name, options, upload, consumes, status, attempts,
                               enqueue_at, created_at, expires_at)
             VALUES ('j', 'a', '', '', '{}', 'u', 'none', 'queued', 0, 0, 0, 0)",
        ] {
            sql!(statement).execute(&database.write).await.unwrap();
        }
        let stalled = Attempt::begin(&database, "j").await.unwrap().unwrap();
        let current = Attempt::begin(&database, "j").await.unwrap().unwrap();
        let error = Error::invalid_argument("late");

        assert!(!stalled.is_latest(&database).await.unwrap());
        assert!(!stalled.give_up(&database).await.unwrap());
        stalled.fail(&database, &error).await.unwrap();
        let status: String = scalars!("SELECT status FROM jobs").fetch_one(&database.read).await.unwrap();
        assert_eq!(status, "generating");
        current.fail(&database, &error).await.unwrap();
        assert!(Attempt::begin(&database, "j").await.unwrap().is_none());
    }
}
