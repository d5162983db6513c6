//! Keeps a script from creating guests in bulk. The browser does a proof of work, or passes Cloudflare Turnstile.

use std::time::Duration;

use serde_json::{Value, json};
use trimsail_api::transport::{self, root_cause};
use trimsail_base::Result;
use url::Url;

use super::forbidden;
use crate::failure::{Failure, Outcome};
use crate::options::{url_variable, variable_pair};
use crate::secret::{Secret, hashed};

/// The hash of a proof must start with this, which takes 65,536 tries on average.
const ZEROS: &str = "0000";
const TURNSTILE: &str = "https://challenges.cloudflare.com";

pub enum HumanCheck {
    Work,
    Turnstile { site_key: String, secret_key: String, verify_url: Url },
}

impl HumanCheck {
    pub fn from_environment() -> Result<Self> {
        let verify_url = url_variable("TURNSTILE_VERIFY_URL", &format!("{TURNSTILE}/turnstile/v0/siteverify"))?;
        let keys = variable_pair("TURNSTILE_SITE_KEY", "TURNSTILE_SECRET_KEY")?;
        Ok(keys.map_or(Self::Work, |(site_key, secret_key)| Self::Turnstile { site_key, secret_key, verify_url }))
    }

    /// The origin whose script and frame the check needs, if any.
    pub(super) fn origin(&self) -> &'static str {
        if matches!(self, Self::Work) { "" } else { TURNSTILE }
    }

    pub(super) fn values(&self, secret: &Secret, user_code: &str) -> Value {
        match self {
            Self::Work => json!({ "challenge": challenge(secret, user_code), "zeros": ZEROS.len() }),
            Self::Turnstile { site_key, .. } => json!({ "site_key": site_key, "origin": TURNSTILE }),
        }
    }

    pub(super) async fn verify(&self, secret: &Secret, user_code: &str, proof: &str) -> Outcome<()> {
        let has_passed = match self {
            Self::Work => hashed(&format!("{}:{proof}", challenge(secret, user_code))).starts_with(ZEROS),
            Self::Turnstile { secret_key, verify_url, .. } => {
                let request = transport::client(verify_url, Some(Duration::from_secs(10))).post(verify_url.clone());
                let request = request.form(&[("secret", secret_key.as_str()), ("response", proof)]);
                let answer = async { request.send().await?.json::<Value>().await };
                answer.await.map_err(|error| Failure::internal(root_cause(error)))?["success"] == true
            }
        };
        if !has_passed {
            return Err(forbidden("the check did not pass; let it finish, then continue"));
        }
        Ok(())
    }
}

/// The challenge depends on the link's code, so that a proof cannot be made in advance or used twice.
fn challenge(secret: &Secret, user_code: &str) -> String {
    secret.sign("proof of work", user_code)
}
