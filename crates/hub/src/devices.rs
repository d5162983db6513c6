//! Guest and sign-in links: the device flow of RFC 8628.

use axum::http::StatusCode;
use trimsail_api::now;
use trimsail_api::wire::{ConnectKind, DeviceGrant};

use crate::accounts::Account;
use crate::database::Database;
use crate::failure::{Failure, Outcome};
use crate::guests;
use crate::secret::{hashed, random_bytes};

const LIFETIME_SECONDS: i64 = 15 * 60;
/// No vowels, so that no code is a word (RFC 8628, section 6.1).
const LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";

pub async fn start(database: &Database, kind: ConnectKind, public_url: &str) -> Outcome<DeviceGrant> {
    let device_code = hex::encode(random_bytes::<32>());
    let letters = random_bytes::<8>().map(|byte| char::from(LETTERS[usize::from(byte) % LETTERS.len()]));
    let user_code = normalise_code(&String::from_iter(letters));
    let kind = if kind == ConnectKind::Guest { "guest" } else { "login" };
    sql!(
        "INSERT INTO devices (hash, user_code, kind, state, polled_at, expires_at) VALUES ($1, $2, $3, 'pending', 0, $4)",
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

/// Brings a user code into the form `BCDF-GHJK`, however it was typed.
pub fn normalise_code(typed: &str) -> String {
    let letters = typed.chars().filter(char::is_ascii_alphabetic).take(9);
    let mut code: String = letters.map(|letter| letter.to_ascii_uppercase()).collect();
    code.insert(code.len().min(4), '-');
    code
}

pub enum Link {
    Pending(ConnectKind),
    /// Approved earlier in this same browser.
    Approved,
    /// Declined earlier in this same browser.
    Denied,
}

/// Returns `None` if there is no such link, or if another browser has approved or declined it.
pub async fn find(database: &Database, user_code: &str, browser: &str) -> Outcome<Option<Link>> {
    let found = rows!(
        "SELECT state, kind FROM devices WHERE user_code = $1 AND (state = 'pending' OR browser = $2) AND expires_at > $3",
        user_code,
        browser,
        now()
    );
    let found: Option<(String, String)> = found.fetch_optional(&database.read).await?;
    Ok(found.map(|(state, kind)| match (state.as_str(), kind.as_str()) {
        ("pending", "guest") => Link::Pending(ConnectKind::Guest),
        ("pending", _) => Link::Pending(ConnectKind::Login),
        ("denied", _) => Link::Denied,
        _ => Link::Approved,
    }))
}

pub enum Decision<'a> {
    Account(&'a Account),
    Guest,
    Denied,
}

pub async fn decide(database: &Database, user_code: &str, browser: &str, decision: Decision<'_>) -> Outcome<()> {
    let (state, account_id) = match decision {
        Decision::Account(account) => ("approved", Some(account.id.as_str())),
        Decision::Guest => ("approved", None),
        Decision::Denied => ("denied", None),
    };
    sql!(
        "UPDATE devices SET state = $2, account_id = $3, browser = $4 WHERE user_code = $1 AND state = 'pending'",
        user_code,
        state,
        account_id,
        browser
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
    let used =
        scalars!("UPDATE devices SET state = 'used' WHERE hash = $1 AND state = 'approved' RETURNING browser", &hash);
    let browser: Option<String> = used.fetch_optional(&mut *transaction).await?.ok_or_else(expired)?;
    let account = match id {
        Some(id) => Account { id, email },
        None => {
            let guest = Account::create(&mut transaction, None, None).await?.ok_or_else(expired)?;
            guests::remember(&mut transaction, &guest.id, browser.as_deref()).await?;
            guest
        }
    };
    let key = account.create_key(&mut transaction, "Sign-in link").await?;
    transaction.commit().await?;
    Ok(key)
}
