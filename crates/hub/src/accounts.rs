//! Accounts and their API keys.

use axum::http::StatusCode;
use sqlx::AnyConnection;
use trimsail_api::now;
use trimsail_api::wire::API_KEY_PREFIX;

use crate::database::Database;
use crate::failure::{Failure, Outcome};
use crate::secret::{hashed, random_bytes, random_id};

const GUEST_PREFIX: &str = "wpc_guest_";

#[derive(Clone, Debug)]
pub struct Account {
    pub id: String,
    /// `None` for a guest.
    pub email: Option<String>,
}

impl Account {
    pub fn is_guest(&self) -> bool {
        self.email.is_none()
    }

    pub async fn with_key(database: &Database, key: &str) -> Outcome<Self> {
        let found = rows!(
            "SELECT accounts.id, email FROM api_keys JOIN accounts ON accounts.id = account_id WHERE hash = $1",
            hashed(key)
        );
        let (id, email) = found.fetch_optional(&database.read).await?.ok_or_else(|| {
            let message = "the hub does not know this key, or it was revoked; sign in again or get a new key";
            Failure::new(StatusCode::UNAUTHORIZED, "invalid_api_key", message)
        })?;
        Ok(Self { id, email })
    }

    /// `email` must have been through [`normalise_email`].
    pub async fn with_email(connection: &mut AnyConnection, email: &str) -> Outcome<Option<Self>> {
        let id = scalars!("SELECT id FROM accounts WHERE email = $1", email).fetch_optional(connection).await?;
        Ok(id.map(|id| Self { id, email: Some(email.to_owned()) }))
    }

    /// Returns `None` if the email has an account already. Without an email, the account is a guest's.
    pub async fn create(
        connection: &mut AnyConnection,
        email: Option<&str>,
        password_hash: Option<&str>,
    ) -> Outcome<Option<Self>> {
        let id = random_id();
        let insert = sql!(
            "INSERT INTO accounts (id, email, password_hash, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            &id,
            email,
            password_hash,
            now()
        );
        let is_new = insert.execute(connection).await?.rows_affected() == 1;
        Ok(is_new.then(|| Self { id, email: email.map(str::to_owned) }))
    }

    /// Returns a new API key. Only its hash is stored, so it cannot be shown again.
    pub async fn create_key(&self, connection: &mut AnyConnection, label: &str) -> Outcome<String> {
        let key = self.key_from(random_bytes());
        self.add_key(connection, &key, label).await?;
        Ok(key)
    }

    pub fn key_from(&self, secret_bytes: [u8; 32]) -> String {
        let prefix = if self.is_guest() { GUEST_PREFIX } else { API_KEY_PREFIX };
        format!("{prefix}{}", hex::encode(&secret_bytes[..24]))
    }

    /// Adding the same key again changes nothing.
    pub async fn add_key(&self, connection: &mut AnyConnection, key: &str, label: &str) -> Outcome<()> {
        let hash = hashed(key);
        let ending = &key[key.len() - 4..];
        sql!(
            "INSERT INTO api_keys VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
            hash,
            &self.id,
            label,
            ending,
            now()
        )
        .execute(connection)
        .await?;
        Ok(())
    }
}

/// Deletes the account's API keys, and its approved sign-in links, which could still be traded for keys.
pub async fn revoke_keys(connection: &mut AnyConnection, account_id: &str) -> Outcome<()> {
    for statement in ["DELETE FROM api_keys WHERE account_id = $1", "DELETE FROM devices WHERE account_id = $1"] {
        sql!(statement, account_id).execute(&mut *connection).await?;
    }
    Ok(())
}

pub async fn mark_verified(connection: &mut AnyConnection, account_id: &str) -> Outcome<()> {
    sql!("UPDATE accounts SET verified_at = $2 WHERE id = $1 AND verified_at IS NULL", account_id, now())
        .execute(connection)
        .await?;
    Ok(())
}

/// Keeps every other change to the account's entitlement waiting until the transaction ends.
pub async fn lock(connection: &mut AnyConnection, account_id: &str) -> sqlx::Result<()> {
    sql!("UPDATE accounts SET created_at = created_at WHERE id = $1", account_id).execute(connection).await.map(drop)
}

pub fn is_guest_token(key: &str) -> bool {
    key.starts_with(GUEST_PREFIX)
}

pub fn normalise_email(typed: &str) -> Outcome<String> {
    let email = typed.trim().to_lowercase();
    let has_both_parts = email.split_once('@').is_some_and(|(name, domain)| !name.is_empty() && !domain.is_empty());
    if !has_both_parts
        || email.len() > 254
        || email.contains(|letter: char| letter.is_whitespace() || letter.is_control())
    {
        return Err(Failure::invalid("that is not an email address; check it"));
    }
    Ok(email)
}
