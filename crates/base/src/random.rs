//! Values that nobody can guess, from the operating system.

pub fn bytes<const COUNT: usize>() -> [u8; COUNT] {
    let mut bytes = [0; COUNT];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    bytes
}

/// 128 bits in hex.
pub fn token() -> String {
    format!("{:032x}", u128::from_be_bytes(bytes()))
}
