//! What the operator does from a shell. It needs only the database, so it works whether or not a server runs.

use serde::Serialize;
use trimsail_api::{now, timestamp};
use trimsail_base::{Error, Result};

use crate::accounts::{self, Account, normalise_email};
use crate::billing::{FOR_EVER, NewPurchase};
use crate::database::{Database, setting};
use crate::failure::{Failure, Outcome};
use crate::passwords::LinkOrigin;
use crate::plans::PlansFile;
use crate::secret::{Secret, hashed};
use crate::{Backends, block_on, licences, passwords};

pub struct Admin<'a>(pub &'a Backends);

#[derive(Debug, Serialize)]
pub struct AccountSummary {
    pub email: String,
    /// Whether its owner has opened a link that was mailed there.
    pub verified: bool,
    pub created_at: String,
    pub keys: i64,
    pub jobs: i64,
}

impl Admin<'_> {
    pub fn create_key(&self, email: &str) -> Result<String> {
        self.run(async |database| {
            let account = ensure_account(database, email).await?;
            account.create_key(&mut *database.write.acquire().await?, "From the operator").await
        })
    }

    /// Ends an API key or a licence.
    pub fn revoke(&self, key: &str) -> Result<()> {
        self.run(async |database| {
            let secret = &servers_secret(database).await?;
            let holder = licences::holder(&mut *database.read.acquire().await?, secret, key).await?;
            let statement = match holder {
                Some(holder) => sql!(
                    "UPDATE purchases SET granted_until = 0 WHERE id = $1 AND stripe_session IS NULL",
                    holder.purchase_id
                ),
                None => sql!("DELETE FROM api_keys WHERE hash = $1", hashed(key)),
            };
            match statement.execute(&database.write).await?.rows_affected() {
                0 => Err(Failure::invalid("that is no key of this hub, or a paid licence; end a paid one at Stripe")),
                _ => Ok(()),
            }
        })
    }

    /// Revokes the account's keys, sessions and password.
    pub fn lock_out(&self, email: &str) -> Result<()> {
        self.run(async |database| {
            let mut transaction = database.begin().await?;
            let found = Account::with_email(&mut transaction, &normalise_email(email)?).await?;
            let account = found.ok_or_else(|| Failure::invalid("no account has that email; list the accounts"))?;
            accounts::revoke_keys(&mut transaction, &account.id).await?;
            passwords::disable(&mut transaction, &account.id).await?;
            Ok(transaction.commit().await?)
        })
    }

    /// Puts the account on `plan` for `seconds`, and returns the licence key.
    pub fn issue_licence(&self, email: &str, plan: &str, seconds: i64) -> Result<String> {
        self.run(async |database| {
            let secret = &servers_secret(database).await?;
            let served = setting(&mut *database.read.acquire().await?, "plans").await?;
            if served.is_some_and(|text| PlansFile::parse(&text).is_ok_and(|plans| plans.get(plan).is_none())) {
                return Err(Failure::invalid(format!("the hub has no plan {plan:?}; name one from its plans file")));
            }
            let purchase = NewPurchase::licence(plan, None);
            let account = ensure_account(database, email).await?;
            let mut connection = database.write.acquire().await?;
            purchase.grant(&mut connection, &account.id, now().saturating_add(seconds)).await?;
            licences::key(&mut connection, secret, &account.id, &purchase.id).await
        })
    }

    pub fn add_credits(&self, email: &str, credits: u32) -> Result<()> {
        self.run(async |database| {
            let account = ensure_account(database, email).await?;
            NewPurchase::credits("payg", credits)
                .grant(&mut *database.write.acquire().await?, &account.id, FOR_EVER)
                .await
        })
    }

    /// A link that sets the account's password, once and within a day.
    pub fn password_link(&self, email: &str) -> Result<String> {
        self.run(async |database| {
            let secret = &servers_secret(database).await?;
            let public_url = setting(&mut *database.read.acquire().await?, "public_url").await?;
            let public_url = public_url.ok_or_else(|| Failure::invalid("the hub has never run; start it first"))?;
            let account = ensure_account(database, email).await?;
            passwords::link(database, secret, &public_url, &account.id, LinkOrigin::Operator).await
        })
    }

    pub fn accounts(&self) -> Result<Vec<AccountSummary>> {
        self.run(async |database| {
            let all = rows!(
                "SELECT email, verified_at, created_at, (SELECT COUNT(*) FROM api_keys WHERE account_id = accounts.id),
                        (SELECT COUNT(*) FROM jobs WHERE account_id = accounts.id)
                 FROM accounts WHERE email IS NOT NULL ORDER BY email"
            )
            .fetch_all(&database.read)
            .await?;
            let summary = |(email, verified_at, at, keys, jobs): (_, Option<i64>, _, _, _)| AccountSummary {
                email,
                verified: verified_at.is_some(),
                created_at: timestamp(at),
                keys,
                jobs,
            };
            Ok(all.into_iter().map(summary).collect())
        })
    }

    fn run<T>(&self, command: impl AsyncFnOnce(&Database) -> Outcome<T>) -> Result<T> {
        block_on(async {
            let database = Database::open(self.0.database_url.as_deref()).await?;
            command(&database).await.map_err(Error::from)
        })
    }
}

async fn ensure_account(database: &Database, email: &str) -> Outcome<Account> {
    let email = normalise_email(email)?;
    let mut connection = database.write.acquire().await?;
    Account::create(&mut connection, Some(&email), None).await?;
    Account::with_email(&mut connection, &email).await?.ok_or_else(|| Failure::not_found("account"))
}

/// Loads the hub's secret, and checks that the servers use the same one. They would refuse what another has signed.
async fn servers_secret(database: &Database) -> Outcome<Secret> {
    let secret = Secret::load(database).await.map_err(|error| Failure::invalid(error.message))?;
    match setting(&mut *database.read.acquire().await?, "secret_fingerprint").await? {
        Some(theirs) if theirs != secret.fingerprint() => {
            Err(Failure::invalid("TRIMSAIL_HUB_SECRET is not as the server has it; set it the same here"))
        }
        _ => Ok(secret),
    }
}
