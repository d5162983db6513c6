use trimsail_base::{Code, Error, Result};

/// 128 bits that nobody can guess, in hex.
pub(crate) fn random_token() -> Result<String> {
    let mut bits = [0; 16];
    getrandom::fill(&mut bits).map_err(|cause| Error::new(Code::InternalError, format!("no randomness: {cause}")))?;
    Ok(hex::encode(bits))
}
