//! Guest and sign-in links: the device flow of RFC 8628.

use axum::http::StatusCode;
use trimsail_api::now;
use trimsail_api::wire::{ConnectKind, DeviceGrant};

use crate::accounts::Account;
use crate::database::Database;
use crate::failure::{Failure, Outcome};
use crate::secret::{hashed, random_bytes};

const LIFETIME_SECONDS: i64 = 15 * 60;
/// No vowels, so that no code is a word (RFC 8628, section 6.1).
const LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";

pub async fn start(database: &Database, kind: ConnectKind, public_url: &str) -> Outcome<DeviceGrant> {
    let device_code = hex::encode(random_bytes::<32>());
    let letters = random_bytes::<8>().map(|byte| char::from(LETTERS[usize::from(byte) % LETTERS.len()]));
    let user_code = normal_code(&String::from_iter(letters));
    let kind = if kind == ConnectKind::Guest { "guest" } else { "login" };
    sql!(
        "INSERT INTO devices VALUES ($1, $2, $3, 'pending', NULL, 0, $4)",
        hashed(&device_code),
        &user_code,
        kind,
        now() + LIFETIME_SECONDS
    )
    .execute(&database.write)
    .await?;
    Ok(DeviceGrant {
        device_code,
        verification_uri: format!("{public_url}/device"),
        verification_uri_complete: format!("{public_url}/device?code={user_code}"),
        user_code,
        expires_in: LIFETIME_SECONDS,
        interval: 2,
    })
}

/// `BCDF-GHJK`, however it was typed.
pub fn normal_code(typed: &str) -> String {
    let letters = typed.chars().filter(char::is_ascii_alphabetic).take(9);
    let mut code: String = letters.map(|letter| letter.to_ascii_uppercase()).collect();
    code.insert(code.len().min(4), '-');
    code
}

/// The kind of the link that waits under `user_code`.
pub async fn pending(database: &Database, user_code: &str) -> Outcome<Option<ConnectKind>> {
    let waiting = scalars!(
        "SELECT kind FROM devices WHERE user_code = $1 AND state = 'pending' AND expires_at > $2",
        user_code,
        now()
    );
    let kind: Option<String> = waiting.fetch_optional(&database.read).await?;
    Ok(kind.map(|kind| if kind == "guest" { ConnectKind::Guest } else { ConnectKind::Login }))
}

pub enum Decision<'a> {
    Account(&'a Account),
    Guest,
    Denied,
}

pub async fn decide(database: &Database, user_code: &str, decision: Decision<'_>) -> Outcome<()> {
    let (state, account_id) = match decision {
        Decision::Account(account) => ("approved", Some(account.id.as_str())),
        Decision::Guest => ("approved", None),
        Decision::Denied => ("denied", None),
    };
    sql!(
        "UPDATE devices SET state = $2, account_id = $3 WHERE user_code = $1 AND state = 'pending'",
        user_code,
        state,
        account_id
    )
    .execute(&database.write)
    .await?;
    Ok(())
}

/// Trades the device code of an approved link for a key, once.
pub async fn redeem(database: &Database, device_code: &str) -> Outcome<String> {
    let refuse = |code, message: &str| Failure::new(StatusCode::BAD_REQUEST, code, message);
    let expired = || refuse("expired_token", "the link has expired or was used; ask for a new one");
    let hash = hashed(device_code);
    let found = rows!(
        "SELECT state, polled_at, accounts.id, email FROM devices LEFT JOIN accounts ON accounts.id = account_id
         WHERE hash = $1 AND expires_at > $2",
        &hash,
        now()
    );
    let (state, polled_at, id, email): (String, i64, Option<String>, _) =
        found.fetch_optional(&database.read).await?.ok_or_else(expired)?;
    match state.as_str() {
        "denied" => return Err(refuse("access_denied", "the user declined the link; ask for a new one if needed")),
        "pending" if polled_at == now() => {
            return Err(refuse("slow_down", "polls come too fast; keep to the interval"));
        }
        "pending" => {
            sql!("UPDATE devices SET polled_at = $2 WHERE hash = $1", &hash, now()).execute(&database.write).await?;
            return Err(refuse("authorization_pending", "the user has not confirmed the link yet; poll again"));
        }
        _ => {}
    }
    let mut transaction = database.begin().await?;
    if sql!("DELETE FROM devices WHERE hash = $1", &hash).execute(&mut *transaction).await?.rows_affected() == 0 {
        return Err(expired());
    }
    let account = match id {
        Some(id) => Account { id, email },
        None => Account::create(&mut transaction, None, None).await?.ok_or_else(expired)?,
    };
    let key = account.create_key(&mut transaction, "Sign-in link").await?;
    transaction.commit().await?;
    Ok(key)
}
