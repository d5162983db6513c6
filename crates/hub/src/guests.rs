//! Links a guest to the account that the same person signs in to later, so that the account can see the guest's jobs.
//!
//! The jobs stay the guest's rows until they are paid for, so they use up none of the account's previews.

use sqlx::AnyConnection;

use crate::accounts::Account;
use crate::database::Database;
use crate::failure::Outcome;
use crate::secret::hashed;

/// Records a new guest, and the browser in which its link was confirmed.
pub async fn remember(connection: &mut AnyConnection, guest_id: &str, browser: Option<&str>) -> Outcome<()> {
    sql!("INSERT INTO guests (id, browser) VALUES ($1, $2)", guest_id, browser).execute(connection).await?;
    Ok(())
}

/// Gives an account the guests that were confirmed in the browser from which it is signing in.
pub async fn adopt_by_browser(connection: &mut AnyConnection, browser: &str, account_id: &str) -> Outcome<()> {
    sql!("UPDATE guests SET owner_id = $2 WHERE browser = $1 AND owner_id IS NULL", browser, account_id)
        .execute(connection)
        .await?;
    Ok(())
}

/// Gives an account the guest that has this token. A token is better proof than a browser, so it overrules one.
/// A token that is no guest's changes nothing.
pub async fn adopt_by_token(database: &Database, token: &str, account: &Account) -> Outcome<()> {
    sql!(
        "INSERT INTO guests (id, owner_id)
         SELECT id, $2 FROM accounts JOIN api_keys ON account_id = id WHERE hash = $1 AND email IS NULL
         ON CONFLICT (id) DO UPDATE SET owner_id = $2",
        hashed(token),
        &account.id
    )
    .execute(&database.write)
    .await?;
    Ok(())
}
