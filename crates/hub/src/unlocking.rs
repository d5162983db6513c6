//! Pays for a theme that was made as a preview, by changing what its job consumes.

use sqlx::AnyConnection;
use trimsail_api::now;

use crate::accounts::{self, Account};
use crate::entitlement::{Entitlement, PREVIEW, STARTER_CREDIT};
use crate::failure::Outcome;
use crate::jobs::{JobRecord, theme_file};
use crate::server::Hub;
use crate::storage::keep_until;

/// A theme that was just bought is kept at least this long.
const TIME_TO_DOWNLOAD: i64 = 7 * 24 * 3600;

/// Unlocks the account's `job` with one of the month's themes or a credit, if it has any. Returns the job as it is then.
pub async fn spend_on(hub: &Hub, account: &Account, job: JobRecord) -> Outcome<JobRecord> {
    if !job.is_locked {
        return Ok(job);
    }
    job.check_done()?;
    let mut transaction = hub.database.begin().await?;
    accounts::lock(&mut transaction, &account.id).await?;
    let entitlement = Entitlement::of(&mut transaction, &hub.plans, account).await?;
    if let Some(consumes) = entitlement.download_source() {
        let starter = match consumes {
            STARTER_CREDIT => unattached_starter(&mut transaction, &entitlement).await?,
            _ => None,
        };
        move_from_guest(&mut transaction, &job.id, &account.id).await?;
        unlock(&mut transaction, &job.id, &account.id, consumes, starter).await?;
    }
    let job = JobRecord::with_id(&mut transaction, &job.id).await?;
    transaction.commit().await?;
    Ok(job)
}

/// A Starter purchase that has not unlocked a theme yet. The job records it, so that a refund can lock the theme again.
async fn unattached_starter<'a>(
    connection: &mut AnyConnection,
    entitlement: &'a Entitlement<'_>,
) -> Outcome<Option<&'a str>> {
    for purchase in entitlement.purchases.iter().filter(|each| each.kind == "starter" && each.is_active(now())) {
        let attached = sql!("SELECT 1 FROM jobs WHERE unlocked_by = $1", &purchase.id);
        if attached.fetch_optional(&mut *connection).await?.is_none() {
            return Ok(Some(&purchase.id));
        }
    }
    Ok(None)
}

/// Moves a guest's job to the account that pays for it. A job that already belongs to an account stays there.
pub async fn move_from_guest(connection: &mut AnyConnection, job_id: &str, account_id: &str) -> Outcome<()> {
    sql!(
        "UPDATE jobs SET account_id = $2, idempotency_key = NULL
         WHERE id = $1 AND EXISTS (SELECT 1 FROM accounts WHERE accounts.id = jobs.account_id AND email IS NULL)",
        job_id,
        account_id
    )
    .execute(&mut *connection)
    .await?;
    // Otherwise the guest could still reach the job through its upload.
    sql!("DELETE FROM uploads WHERE id = $1 AND account_id <> $2", job_id, account_id).execute(connection).await?;
    Ok(())
}

/// Charges a preview to `consumes`, which makes it downloadable. If it has expired or is unlocked, nothing is charged.
pub async fn unlock(
    connection: &mut AnyConnection,
    job_id: &str,
    account_id: &str,
    consumes: &str,
    purchase_id: Option<&str>,
) -> Outcome<()> {
    let unlocked = scalars!(
        "UPDATE jobs SET consumes = $4, unlocked_by = $2, unlocked_at = $6,
                         expires_at = CASE WHEN expires_at > $7 THEN expires_at ELSE $7 END
         WHERE id = $1 AND account_id = $3 AND consumes = $5 AND expires_at > $6 RETURNING expires_at",
        job_id,
        purchase_id,
        account_id,
        consumes,
        PREVIEW,
        now(),
        now() + TIME_TO_DOWNLOAD
    );
    if let Some(expires_at) = unlocked.fetch_optional(&mut *connection).await? {
        keep_until(connection, &theme_file(job_id), expires_at).await?;
    }
    Ok(())
}

/// Turns the themes that a purchase unlocked back into previews.
pub async fn lock_again(connection: &mut AnyConnection, purchase_id: &str) -> Outcome<()> {
    sql!(
        "UPDATE jobs SET consumes = $2, unlocked_by = NULL, unlocked_at = NULL WHERE unlocked_by = $1",
        purchase_id,
        PREVIEW
    )
    .execute(connection)
    .await?;
    Ok(())
}
