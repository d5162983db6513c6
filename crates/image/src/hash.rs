//! Hashes that are short enough to store inside an output.

/// The first `LENGTH` bytes of the BLAKE3 hash of `bytes`.
pub fn short_hash<const LENGTH: usize>(bytes: &[u8]) -> [u8; LENGTH] {
    shortened(blake3::hash(bytes))
}

/// The same for all that `reader` holds.
pub(crate) fn short_hash_of<const LENGTH: usize>(reader: impl std::io::Read) -> std::io::Result<[u8; LENGTH]> {
    Ok(shortened(blake3::Hasher::new().update_reader(reader)?.finalize()))
}

fn shortened<const LENGTH: usize>(hash: blake3::Hash) -> [u8; LENGTH] {
    *hash.as_bytes().first_chunk().expect("a short hash is shorter than a whole one")
}
