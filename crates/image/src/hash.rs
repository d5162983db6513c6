//! Hashes that are short enough to store inside an output.

/// The first `LENGTH` bytes of the BLAKE3 hash of `bytes`.
pub fn short_hash<const LENGTH: usize>(bytes: &[u8]) -> [u8; LENGTH] {
    *blake3::hash(bytes).as_bytes().first_chunk().expect("a short hash is shorter than a whole one")
}
