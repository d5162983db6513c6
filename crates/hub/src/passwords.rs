//! Passwords, stored as Argon2id hashes, and the links that set them.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;
use trimsail_api::now;

use crate::blocking;
use crate::database::Database;
use crate::failure::{Failure, Outcome};
use crate::secret::Secret;

const MIN_CHARACTERS: usize = 8;
const LINK_SECONDS: i64 = 24 * 3600;

/// Each hash takes 19 MiB, so few run at once.
async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    static TURNS: Semaphore = Semaphore::const_new(2);
    let turn = TURNS.acquire().await;
    blocking(move || (work(), turn).0).await
}

pub async fn hash(password: String) -> Outcome<String> {
    if password.chars().count() < MIN_CHARACTERS {
        return Err(Failure::invalid(format!("the password is too short; use at least {MIN_CHARACTERS} characters")));
    }
    let hashed = in_turn(move || Argon2::default().hash_password(password.as_bytes())).await;
    hashed.map(|hash| hash.to_string()).map_err(Failure::internal)
}

/// Takes as long without a `stored` hash, so that the time does not tell which emails have accounts.
pub async fn matches(password: String, stored: Option<String>) -> bool {
    in_turn(move || match stored.as_deref().map(PasswordHash::new) {
        Some(Ok(stored)) => Argon2::default().verify_password(password.as_bytes(), &stored).is_ok(),
        _ => {
            let _ = std::hint::black_box(Argon2::default().hash_password(password.as_bytes()));
            false
        }
    })
    .await
}

/// A ticket is signed over the present hash, so it works once.
async fn purpose(database: &Database, account_id: &str) -> Outcome<String> {
    let stored: Option<Option<String>> =
        scalars!("SELECT password_hash FROM accounts WHERE id = $1", account_id).fetch_optional(&database.read).await?;
    Ok(format!("password {}", stored.flatten().unwrap_or_default()))
}

pub async fn ticket(database: &Database, secret: &Secret, account_id: &str) -> Outcome<String> {
    Ok(secret.ticket(&purpose(database, account_id).await?, account_id, now() + LINK_SECONDS))
}

/// The id of the account whose password `ticket` may set.
pub async fn redeem<'a>(database: &Database, secret: &Secret, ticket: &'a str) -> Outcome<&'a str> {
    let purpose = purpose(database, ticket.split('.').next().unwrap_or_default()).await?;
    let spent = || Failure::invalid("this link was used or has expired; ask the hub's operator for another");
    secret.redeem(&purpose, ticket).ok_or_else(spent)
}
