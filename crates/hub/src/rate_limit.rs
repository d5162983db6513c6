//! Rate limits, counted in the database so that every server shares them.

use axum::http::StatusCode;
use trimsail_api::now;

use crate::database::Database;
use crate::failure::{Failure, Outcome};
use crate::secret::hashed;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;

/// At most `max` attempts in each window of `seconds`.
pub struct RateLimit {
    /// What is counted, in the plural. It appears in the error, and is part of the stored counter's name.
    pub what: &'static str,
    pub max: i64,
    pub seconds: i64,
}

impl RateLimit {
    pub const SIGN_INS_BY_EMAIL: Self = Self { what: "sign-ins to this account", max: 10, seconds: 15 * MINUTE };
    pub const SIGN_INS: Self = Self { what: "sign-ins", max: 60, seconds: 15 * MINUTE };
    pub const SIGN_UPS: Self = Self { what: "sign-ups", max: 10, seconds: HOUR };
    pub const DEVICE_CODES: Self = Self { what: "links", max: 20, seconds: 10 * MINUTE };
    pub const CODE_ENTRIES: Self = Self { what: "codes entered", max: 60, seconds: 10 * MINUTE };
    pub const GUESTS: Self = Self { what: "guests", max: 5, seconds: 24 * HOUR };
    pub const RESETS: Self = Self { what: "requests for a reset", max: 10, seconds: HOUR };
    pub const MESSAGES: Self = Self { what: "messages to this address", max: 5, seconds: HOUR };
    pub const NEW_KEYS: Self = Self { what: "new keys", max: 20, seconds: HOUR };
    pub const CHECKOUTS: Self = Self { what: "checkouts", max: 30, seconds: HOUR };

    pub fn uploads(max: i64) -> Self {
        Self { what: "uploads", max, seconds: HOUR }
    }

    /// Counts one attempt by `subject`, an address or an account, and refuses it if it is one too many.
    pub async fn count(&self, database: &Database, subject: &str) -> Outcome<()> {
        let mut transaction = database.begin().await?;
        let (attempts, expires_at): (i64, i64) = rows!(
            "INSERT INTO throttles VALUES ($1, 1, $3) ON CONFLICT (name) DO UPDATE SET
                 attempts = CASE WHEN throttles.expires_at <= $2 THEN 1 ELSE throttles.attempts + 1 END,
                 expires_at = CASE WHEN throttles.expires_at <= $2 THEN $3 ELSE throttles.expires_at END
             RETURNING attempts, expires_at",
            self.name(subject),
            now(),
            now() + self.seconds,
        )
        .fetch_one(&mut *transaction)
        .await?;
        if attempts <= self.max {
            return Ok(transaction.commit().await?);
        }
        let wait = (expires_at - now()).max(1);
        let message = format!("there were too many {}; try again in {} min", self.what, (wait + MINUTE - 1) / MINUTE);
        Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message).with("retry_after", wait))
    }

    /// Sets the count of `subject` back to zero.
    pub async fn reset(&self, database: &Database, subject: &str) -> Outcome<()> {
        sql!("DELETE FROM throttles WHERE name = $1", self.name(subject)).execute(&database.write).await?;
        Ok(())
    }

    fn name(&self, subject: &str) -> String {
        hashed(&format!("{} {subject}", self.what))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::tests::scratch;

    #[tokio::test]
    async fn each_subject_has_its_own_count_until_its_window_ends() {
        let ((database, _folder), limit) = (scratch().await, RateLimit::uploads(1));
        limit.count(&database, "a").await.unwrap();
        limit.count(&database, "b").await.unwrap();
        assert!(limit.count(&database, "a").await.unwrap_err().retry_after().is_some());
        sql!("UPDATE throttles SET expires_at = $1", now()).execute(&database.write).await.unwrap();
        limit.count(&database, "a").await.unwrap();
        assert!(limit.count(&database, "a").await.is_err());
    }
}
