//! Passwords, stored as Argon2id hashes, and the links that set them.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use axum::http::StatusCode;
use sqlx::AnyConnection;
use tokio::sync::Semaphore;
use trimsail_api::now;

use crate::blocking;
use crate::database::Database;
use crate::failure::{Failure, Outcome};
use crate::rate_limit::RateLimit;
use crate::secret::{Secret, random_id};

const MIN_CHARACTERS: usize = 8;

/// Where a link that sets a password came from.
#[derive(Clone, Copy, PartialEq)]
pub enum LinkOrigin {
    Operator,
    /// Opening a mailed link also proves that the address is the user's.
    Mail,
}

/// The account whose password a valid link may set.
pub struct Reset {
    pub account_id: String,
    pub email: String,
    pub origin: LinkOrigin,
    pub has_password: bool,
}

/// Runs a hash on a blocking thread. Argon2 takes 19 MiB by default, so only two run at once.
async fn with_hash_permit<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    static PERMITS: Semaphore = Semaphore::const_new(2);
    let permit = PERMITS.acquire().await;
    blocking(move || {
        // The thread holds the permit, because it runs on even if the request is dropped.
        let _permit = permit;
        work()
    })
    .await
}

pub async fn hash(password: String) -> Outcome<String> {
    if password.chars().count() < MIN_CHARACTERS {
        return Err(Failure::invalid(format!("the password is too short; use at least {MIN_CHARACTERS} characters")));
    }
    let hashed = with_hash_permit(move || Argon2::default().hash_password(password.as_bytes())).await;
    hashed.map(|hash| hash.to_string()).map_err(Failure::internal)
}

/// Takes as long without a `stored` hash, so that the time does not tell which emails have accounts.
async fn matches(password: String, stored: Option<String>) -> bool {
    with_hash_permit(move || match stored.as_deref().map(PasswordHash::new) {
        Some(Ok(stored)) => Argon2::default().verify_password(password.as_bytes(), &stored).is_ok(),
        _ => {
            let _ = std::hint::black_box(Argon2::default().hash_password(password.as_bytes()));
            false
        }
    })
    .await
}

/// The id of the account with this email and password. Each wrong guess counts against the email.
pub async fn check(database: &Database, email: &str, password: &str) -> Outcome<String> {
    RateLimit::SIGN_INS_BY_EMAIL.count(database, email).await?;
    let found = rows!("SELECT id, password_hash FROM accounts WHERE email = $1", email);
    let account: Option<(String, Option<String>)> = found.fetch_optional(&database.read).await?;
    let stored = account.as_ref().and_then(|(_, hash)| hash.clone());
    let is_right = matches(password.to_owned(), stored).await;
    let id = match account {
        Some((id, _)) if is_right => id,
        _ => return Err(Failure::new(StatusCode::FORBIDDEN, "forbidden", "the email or the password is wrong")),
    };
    RateLimit::SIGN_INS_BY_EMAIL.reset(database, email).await?;
    Ok(id)
}

/// Sets the password's hash. That signs out every session but `kept_session`, and invalidates every reset link.
pub async fn store(
    connection: &mut AnyConnection,
    account_id: &str,
    hash: &str,
    kept_session: Option<&str>,
) -> Outcome<()> {
    sql!("UPDATE accounts SET password_hash = $2 WHERE id = $1", account_id, hash).execute(&mut *connection).await?;
    sql!("DELETE FROM sessions WHERE account_id = $1 AND hash <> $2", account_id, kept_session.unwrap_or_default())
        .execute(connection)
        .await?;
    Ok(())
}

/// Stores random text in place of a hash, so that no password matches.
pub async fn disable(connection: &mut AnyConnection, account_id: &str) -> Outcome<()> {
    store(connection, account_id, &random_id(), None).await
}

/// The id of the account with this email, unless the operator has locked it out.
pub async fn resettable(database: &Database, email: &str) -> Outcome<Option<String>> {
    let found = scalars!("SELECT id FROM accounts WHERE email = $1 AND COALESCE(password_hash, '$') LIKE '$%'", email);
    Ok(found.fetch_optional(&database.read).await?)
}

impl LinkOrigin {
    /// What a link is signed for. It includes the present hash, so the link stops working once it has been used.
    fn purpose(self, hash: Option<&str>) -> String {
        let name = if self == Self::Mail { "mailed password" } else { "password" };
        format!("{name} {}", hash.unwrap_or_default())
    }

    fn lifetime_seconds(self) -> i64 {
        if self == Self::Mail { 3600 } else { 24 * 3600 }
    }
}

pub async fn link(
    database: &Database,
    secret: &Secret,
    hub: &str,
    account_id: &str,
    origin: LinkOrigin,
) -> Outcome<String> {
    let hash: Option<String> =
        scalars!("SELECT password_hash FROM accounts WHERE id = $1", account_id).fetch_one(&database.read).await?;
    let ticket = secret.ticket(&origin.purpose(hash.as_deref()), account_id, now() + origin.lifetime_seconds());
    Ok(format!("{hub}/password?ticket={ticket}"))
}

pub async fn redeem(database: &Database, secret: &Secret, ticket: &str) -> Outcome<Reset> {
    let spent = || Failure::invalid("this link was used or has expired; ask for another");
    let account_id = ticket.split('.').next().unwrap_or_default();
    let found = rows!("SELECT email, password_hash FROM accounts WHERE id = $1 AND email IS NOT NULL", account_id);
    let (email, hash): (String, Option<String>) = found.fetch_optional(&database.read).await?.ok_or_else(spent)?;
    let has_signed = |origin: &LinkOrigin| secret.redeem(&origin.purpose(hash.as_deref()), ticket).is_some();
    let origin = [LinkOrigin::Operator, LinkOrigin::Mail].into_iter().find(has_signed).ok_or_else(spent)?;
    Ok(Reset { account_id: account_id.to_owned(), email, origin, has_password: hash.is_some() })
}
