//! Jobs as their owners see them, and the transaction that accepts one.

use axum::http::StatusCode;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, FromRow, Row};
use trimsail_api::wire::{self, JobOptions, Stage};
use trimsail_api::{now, timestamp};
use trimsail_base::Error;

use crate::accounts::{self, Account};
use crate::database::Database;
use crate::entitlement::{self, Entitlement, NOTHING, PREVIEW};
use crate::failure::{Failure, Outcome};
use crate::secret::hashed;
use crate::server::Hub;
use crate::storage::keep_until;

macro_rules! select_jobs {
    ($rest:literal) => {
        concat!(
            "SELECT id, name, fingerprint, consumes, status, slug, theme_size, failure, jobs.created_at, expires_at
             FROM jobs ",
            $rest
        )
    };
}

/// A row of the `jobs` table.
pub struct JobRecord {
    pub id: String,
    name: String,
    /// A hash of the upload and the options, by which a repeated request is recognised.
    fingerprint: String,
    /// The theme was made as a preview, and has to be paid for before it can be downloaded.
    pub is_locked: bool,
    pub stage: Stage,
    slug: Option<String>,
    theme_size: Option<i64>,
    failure: Option<Error>,
    created_at: i64,
    expires_at: i64,
}

impl FromRow<'_, AnyRow> for JobRecord {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let unreadable = |cause: serde_json::Error| sqlx::Error::Decode(cause.into());
        let failure: Option<String> = row.try_get("failure")?;
        Ok(Self {
            id: row.try_get("id")?,
            name: row.try_get("name")?,
            fingerprint: row.try_get("fingerprint")?,
            is_locked: row.try_get::<String, _>("consumes")? == PREVIEW,
            stage: serde_json::from_value(row.try_get::<String, _>("status")?.into()).map_err(unreadable)?,
            slug: row.try_get("slug")?,
            theme_size: row.try_get("theme_size")?,
            failure: failure.as_deref().map(serde_json::from_str).transpose().map_err(unreadable)?,
            created_at: row.try_get("created_at")?,
            expires_at: row.try_get("expires_at")?,
        })
    }
}

/// The name of a job's theme in storage.
pub fn theme_file(job_id: &str) -> String {
    format!("theme-{job_id}.zip")
}

impl JobRecord {
    /// The job, if it belongs to the account of `key` or to a guest that the account once was.
    ///
    /// Clients poll this, so the key and the job are checked in one query.
    pub async fn owned(database: &Database, key: &str, id: &str) -> Outcome<Self> {
        // Every poll runs this. Without the casts, SQLite would plan it again for each pair of values.
        let query = select_jobs!(
            "JOIN api_keys ON hash = CAST($1 AS TEXT) WHERE id = CAST($2 AS TEXT)
             AND (api_keys.account_id = jobs.account_id
             OR api_keys.account_id = (SELECT owner_id FROM guests WHERE guests.id = jobs.account_id))"
        );
        if let Some(job) = rows!(query, hashed(key), id).fetch_optional(&database.read).await? {
            return Ok(job);
        }
        // An unknown key gets its own error.
        Account::with_key(database, key).await?;
        Err(Failure::not_found("job"))
    }

    pub async fn of_account(database: &Database, account: &Account, id: &str) -> Outcome<Self> {
        let query = select_jobs!(
            "WHERE id = $2 AND (account_id = $1 OR account_id IN (SELECT id FROM guests WHERE owner_id = $1))"
        );
        let found = rows!(query, &account.id, id);
        found.fetch_optional(&database.read).await?.ok_or_else(|| Failure::not_found("job"))
    }

    /// Any account's job. The caller must have checked the right to it, as a signed URL does.
    pub async fn with_id(connection: &mut AnyConnection, id: &str) -> Outcome<Self> {
        let found = rows!(select_jobs!("WHERE id = $1"), id).fetch_optional(connection).await?;
        found.ok_or_else(|| Failure::not_found("job"))
    }

    pub async fn with_idempotency_key(
        connection: &mut AnyConnection,
        account: &Account,
        key: Option<&str>,
    ) -> Outcome<Option<Self>> {
        let query = rows!(select_jobs!("WHERE account_id = $1 AND idempotency_key = $2"), &account.id, key);
        Ok(query.fetch_optional(connection).await?)
    }

    pub async fn latest(database: &Database, account: &Account) -> Outcome<Vec<Self>> {
        let mut jobs = Vec::new();
        // With two queries, the account's own jobs come from the index already in order, however many they are.
        for query in [
            select_jobs!("WHERE account_id = $1 ORDER BY created_at DESC LIMIT 100"),
            select_jobs!("WHERE account_id IN (SELECT id FROM guests WHERE owner_id = $1)"),
        ] {
            jobs.extend::<Vec<Self>>(rows!(query, &account.id).fetch_all(&database.read).await?);
        }
        jobs.sort_by_key(|job| -job.created_at);
        jobs.truncate(100);
        Ok(jobs)
    }

    /// Fails unless the theme exists.
    pub fn check_done(&self) -> Outcome<()> {
        let refuse = |status, code, message: String| Err(Failure::new(status, code, message).with("jobId", &*self.id));
        match (self.stage, &self.failure) {
            (_, Some(failure)) => {
                refuse(StatusCode::CONFLICT, "conversion_failed", format!("the job failed: {failure}"))
            }
            (Stage::Done, _) if self.expires_at > now() => Ok(()),
            (Stage::Done, _) => {
                refuse(StatusCode::GONE, "theme_expired", "the theme has expired; convert again".into())
            }
            _ => {
                refuse(StatusCode::CONFLICT, "conversion_not_ready", "the job is still running; try again soon".into())
            }
        }
    }

    pub fn check_downloadable(&self, public_url: &str) -> Outcome<()> {
        self.check_done()?;
        if self.is_locked {
            let message = "this theme is a preview; buy it, a plan or a credit, and then download it";
            return Err(Failure::new(StatusCode::FORBIDDEN, "upgrade_required", message)
                .with("jobId", &*self.id)
                .with("preview_only", true)
                .with("buy_credits_url", format!("{public_url}/plans")));
        }
        Ok(())
    }

    pub fn file_name(&self) -> String {
        format!("{}.zip", self.slug.as_deref().unwrap_or("theme"))
    }

    /// The job as the API shows it. `payment` is what the caller could pay for a locked theme with, if anything.
    pub fn view(self, payment: Option<&str>) -> wire::HubJob {
        let has_theme = self.stage == Stage::Done && self.expires_at > now();
        let payment = payment.filter(|_| self.is_locked && has_theme);
        let preview_only = self.is_locked && payment.is_none();
        wire::HubJob {
            project_id: self.id.clone(),
            job_id: self.id,
            project_name: self.name,
            status: self.stage,
            conversion_mode: entitlement::mode(!preview_only).to_owned(),
            preview_only,
            preview_available: has_theme,
            download_available: has_theme && !preview_only,
            download_consumes: payment.filter(|source| *source != NOTHING).map(str::to_owned),
            theme_size: self.theme_size.map(|size| size as u64),
            error: self.failure.as_ref().map(|failure| failure.message.clone()),
            failure: self.failure,
            created_at: timestamp(self.created_at),
            expires_at: timestamp(self.expires_at),
            guest: false,
            remaining_previews: None,
        }
    }
}

/// An upload that is in storage, and what to make of it.
pub struct NewJob {
    pub id: String,
    pub idempotency_key: Option<String>,
    /// The upload's name in storage, and its SHA-256.
    pub file: String,
    pub digest: String,
    pub options: JobOptions,
}

pub struct Accepted {
    pub job: JobRecord,
    /// The same request made this job before, so nothing was charged now.
    pub is_replay: bool,
}

impl NewJob {
    /// Records the job and charges for it, unless the same request has made one already.
    pub async fn accept(self, hub: &Hub, account: &Account) -> Outcome<Accepted> {
        let options = serde_json::to_string(&self.options).expect("options are plain data");
        let fingerprint = hashed(&format!("{} {options}", self.digest));
        let mut transaction = hub.database.begin().await?;
        accounts::lock(&mut transaction, &account.id).await?;
        let earlier = rows!(
            select_jobs!("WHERE id = $3 OR (account_id = $1 AND idempotency_key = $2)"),
            &account.id,
            &self.idempotency_key,
            &self.id
        );
        if let Some::<JobRecord>(earlier) = earlier.fetch_optional(&mut *transaction).await? {
            if earlier.fingerprint != fingerprint {
                let message = "this idempotency key or upload was used with other content or options; use a new one";
                return Err(Failure::new(StatusCode::CONFLICT, "idempotency_payload_mismatch", message)
                    .with("jobId", earlier.id));
            }
            return Ok(Accepted { job: earlier, is_replay: true });
        }
        let consumes = Entitlement::of(&mut transaction, &hub.plans, account).await?.admit(&hub.public_url)?;
        let created_at = now();
        let name = self.options.project_name.as_deref().unwrap_or_default();
        sql!(
            "INSERT INTO jobs (id, account_id, idempotency_key, fingerprint, name, options, upload, consumes,
                               status, attempts, enqueue_at, created_at, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'queued', 0, 0, $9, $10)",
            &self.id,
            &account.id,
            &self.idempotency_key,
            fingerprint,
            name,
            options,
            &self.file,
            consumes,
            created_at,
            created_at + hub.keep_seconds,
        )
        .execute(&mut *transaction)
        .await?;
        // The upload must outlast any wait in the queue. The worker has it deleted when the job ends.
        keep_until(&mut transaction, &self.file, i64::MAX).await?;
        let job = JobRecord::with_id(&mut transaction, &self.id).await?;
        transaction.commit().await?;
        hub.new_work.notify_one();
        tracing::info!(job = self.id, account = account.id, consumes, "job accepted");
        Ok(Accepted { job, is_replay: false })
    }
}
