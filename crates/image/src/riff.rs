//! Reads the RIFF container of WebP (RFC 9649, section 2).

/// The file's own header: its tag, its length and `WEBP`.
pub(crate) const HEADER_BYTES: usize = 12;

/// The top-level chunks of `file`, up to the first that is cut short.
pub(crate) fn chunks(file: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    let declared = file.get(4..).and_then(<[u8]>::first_chunk).map_or(0, |&length| u32::from_le_bytes(length) as usize);
    let mut rest = file.get(HEADER_BYTES..file.len().min(declared.saturating_add(8))).unwrap_or_default();
    std::iter::from_fn(move || {
        let (&[name @ .., a, b, c, d], body) = rest.split_first_chunk::<8>()?;
        let (data, after) = body.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize)?;
        rest = after.get(data.len() % 2..).unwrap_or_default();
        Some((name, data))
    })
}
