//! The `hub admin` commands.

use std::time::Duration;

use clap::Subcommand;
use serde_json::json;
use trimsail_base::Result;
use trimsail_hub::Backends;
use trimsail_hub::admin::{AccountSummary, Admin};

use super::duration;
use crate::cli::Output;
use crate::cli::output::counted;
use crate::cli::table::{self, Left, Right};

#[derive(Subcommand)]
pub enum Command {
    /// Print a new API key, making the account if needed
    CreateKey { email: String },
    /// Put an account on a plan, and print the licence key
    #[command(alias = "issue-license")]
    IssueLicence {
        email: String,
        /// A plan in the plans file
        #[arg(long, default_value = "pro")]
        plan: String,
        /// How long the licence lasts
        #[arg(long, value_name = "TIME", default_value = "365d", value_parser = duration)]
        valid_for: Duration,
    },
    /// Give an account credits, each for one theme
    AddCredits { email: String, credits: u32 },
    /// Print a link that sets an account's password, once and within a day
    PasswordLink { email: String },
    /// End an API key, or a licence from issue-licence
    Revoke { key: String },
    /// End all of an account's API keys and sessions, and its password
    LockOut { email: String },
    /// List the accounts
    Accounts,
}

pub fn run(command: Command, backends: &Backends, output: &Output) -> Result<()> {
    let admin = Admin(backends);
    let print = |name: &str, value: String| output.announce("hub.completed", &value, json!({ name: value }));
    let confirm = |summary: String| output.finish(&summary, &json!({ "success": true }), |_| Ok(()));
    match command {
        Command::CreateKey { email } => print("key", admin.create_key(&email)?),
        Command::IssueLicence { email, plan, valid_for } => {
            print("key", admin.issue_licence(&email, &plan, valid_for.as_secs() as i64)?);
        }
        Command::PasswordLink { email } => print("url", admin.password_link(&email)?),
        Command::AddCredits { email, credits } => {
            admin.add_credits(&email, credits)?;
            confirm(format!("Gave {email} {}", counted(credits as usize, "credit")));
        }
        Command::Revoke { key } => admin.revoke(&key).map(|()| confirm("Revoked".to_owned()))?,
        Command::LockOut { email } => admin.lock_out(&email).map(|()| confirm(format!("Locked out {email}")))?,
        Command::Accounts => {
            let accounts = admin.accounts()?;
            let columns = [("Email", Left), ("Verified", Left), ("Created", Left), ("Keys", Right), ("Jobs", Right)];
            let row = |AccountSummary { email, verified, created_at, keys, jobs }: &AccountSummary| {
                let verified = if *verified { "yes" } else { "no" };
                [email.clone(), verified.to_owned(), created_at.clone(), keys.to_string(), jobs.to_string()]
            };
            output.finish(&counted(accounts.len(), "account"), &json!({ "accounts": accounts }), |text| {
                table::draw(text, columns, accounts.iter().map(row))
            });
        }
    }
    Ok(())
}
