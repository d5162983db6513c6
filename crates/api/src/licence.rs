//! Licence tokens: JWTs signed with Ed25519 (RFC 8037), which a client checks offline.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use serde::{Deserialize, Serialize};

use crate::wire::{Activation, ImageLimits};

pub const FORMAT: u32 = 1;
const HEADER: &str = r#"{"alg":"EdDSA","typ":"JWT"}"#;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claims {
    /// [`FORMAT`].
    pub ver: u32,
    /// The licence's id.
    pub sub: String,
    pub exp: i64,
    pub plan: String,
    pub images: ImageLimits,
}

impl Claims {
    pub fn sign(&self, seed: &[u8; 32]) -> Activation {
        let pair = Ed25519KeyPair::from_seed_unchecked(seed).expect("any 32 bytes are a seed");
        let claims = serde_json::to_vec(self).expect("claims are plain data");
        let signed = format!("{}.{}", BASE64.encode(HEADER), BASE64.encode(claims));
        let signature = BASE64.encode(pair.sign(signed.as_bytes()));
        Activation { token: format!("{signed}.{signature}"), public_key: BASE64.encode(pair.public_key()) }
    }

    /// The claims of a genuine token, expired or not. The header never chooses the algorithm.
    pub fn verify(activation: &Activation) -> Option<Self> {
        let (signed, signature) = activation.token.rsplit_once('.')?;
        let key = UnparsedPublicKey::new(&ED25519, BASE64.decode(&activation.public_key).ok()?);
        key.verify(signed.as_bytes(), &BASE64.decode(signature).ok()?).ok()?;
        let claims: Self = serde_json::from_slice(&BASE64.decode(signed.split_once('.')?.1).ok()?).ok()?;
        (claims.ver == FORMAT).then_some(claims)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unchanged_token_of_this_format_from_this_hub_is_genuine() {
        let claims = Claims { ver: FORMAT, sub: "a".into(), exp: 5, plan: "pro".into(), images: Default::default() };
        let genuine = claims.sign(&[1; 32]);
        assert_eq!(Claims::verify(&genuine).as_ref(), Some(&claims));

        let forged = Claims { exp: i64::MAX, ..claims.clone() }.sign(&[2; 32]).token;
        let (longer, signature) = (forged.rsplit_once('.').unwrap().0, genuine.token.rsplit_once('.').unwrap().1);
        let later_format = Claims { ver: FORMAT + 1, ..claims }.sign(&[1; 32]).token;
        for token in [format!("{longer}.{signature}"), format!("{longer}."), forged.clone(), later_format] {
            assert_eq!(Claims::verify(&Activation { token, ..genuine.clone() }), None);
        }
    }
}
