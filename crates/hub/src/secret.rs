//! Random tokens, their hashes, and everything that the hub signs.

use ring::{digest, hmac};
use trimsail_api::now;
pub use trimsail_base::random::{bytes as random_bytes, token as random_id};
use trimsail_base::{Error, Result};

use crate::database::{Database, setting, unusable};
use crate::options::variable;

/// The SHA-256 under which a key or token is stored. They are random, so a fast hash is enough.
pub fn hashed(token: &str) -> String {
    hex::encode(digest::digest(&digest::SHA256, token.as_bytes()))
}

/// The one secret that all of a hub's servers share.
///
/// Each signature includes its purpose, so that one made for a preview, say, is not valid for a download.
pub struct Secret(hmac::Key);

impl Secret {
    pub async fn load(database: &Database) -> Result<Self> {
        match variable("TRIMSAIL_HUB_SECRET") {
            Some(chosen) if chosen.len() < 32 => {
                Err(Error::invalid_argument("TRIMSAIL_HUB_SECRET must have at least 32 characters"))
            }
            Some(chosen) => Ok(Self::new(&chosen)),
            None => Self::stored(database).await.map_err(unusable),
        }
    }

    /// The same for two processes only if they have the same secret.
    pub fn fingerprint(&self) -> String {
        self.sign("fingerprint", "")
    }

    async fn stored(database: &Database) -> sqlx::Result<Self> {
        let mut connection = database.write.acquire().await?;
        let fresh = hex::encode(random_bytes::<32>());
        sql!("INSERT INTO settings VALUES ('secret', $1) ON CONFLICT DO NOTHING", fresh)
            .execute(&mut *connection)
            .await?;
        Ok(Self::new(&setting(&mut connection, "secret").await?.ok_or(sqlx::Error::RowNotFound)?))
    }

    fn new(text: &str) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, text.as_bytes()))
    }

    pub fn derive(&self, purpose: &str, text: &str) -> [u8; 32] {
        let tag = hmac::sign(&self.0, format!("{purpose}\n{text}").as_bytes());
        tag.as_ref().try_into().expect("SHA-256 gives 32 bytes")
    }

    pub fn sign(&self, purpose: &str, text: &str) -> String {
        hex::encode(self.derive(purpose, text))
    }

    pub fn is_signed(&self, purpose: &str, text: &str, signature: &str) -> bool {
        hex::decode(signature)
            .is_ok_and(|tag| hmac::verify(&self.0, format!("{purpose}\n{text}").as_bytes(), &tag).is_ok())
    }

    /// A part of a URL that lets its holder use the thing `id` for `purpose` until `expires_at`.
    pub fn ticket(&self, purpose: &str, id: &str, expires_at: i64) -> String {
        let signed = format!("{id}.{expires_at}");
        format!("{signed}.{}", self.sign(purpose, &signed))
    }

    /// The id in a genuine ticket that has not expired.
    pub fn redeem<'a>(&self, purpose: &str, ticket: &'a str) -> Option<&'a str> {
        let (signed, signature) = ticket.rsplit_once('.')?;
        let (id, expires_at) = signed.rsplit_once('.')?;
        let expires_at: i64 = expires_at.parse().ok()?;
        let is_valid = self.is_signed(purpose, signed, signature) && expires_at > now();
        is_valid.then_some(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_holds_for_its_own_purpose_id_and_time() {
        let secret = Secret::new("one");
        let ticket = secret.ticket("download", "job", now() + 60);
        assert_eq!(secret.redeem("download", &ticket), Some("job"));
        assert_eq!(secret.redeem("preview", &ticket), None);
        assert_eq!(secret.redeem("download", &ticket.replace("job", "other")), None);
        assert_eq!(secret.redeem("download", &secret.ticket("download", "job", now())), None);
        assert_eq!(Secret::new("two").redeem("download", &ticket), None);
    }
}
