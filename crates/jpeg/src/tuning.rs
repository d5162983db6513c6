//! The encoder's fitted constants. `examples/fit-jpeg.rs` searches for them and prints them.

trimsail_signal::tuning! {
    /// The log of a step is a curve in the frequency: its DC, its slope and bend, and a term for diagonals.
    luma_dc = -0.24 by 0.15,
    luma_slope = 0.37 by 0.05,
    luma_bend = -0.01 by 0.01,
    luma_diagonal = 0.05 by 0.02,
    /// The same for halved chroma, and the log of its steps over luma's.
    chroma_dc = -0.49 by 0.2,
    chroma_slope = 0.22 by 0.1,
    chroma_step = 0.25 by 0.2,
    /// Luma coefficients count as this much larger than they are, which keeps texture.
    luma_boost = 1.0 by 0.03,
    /// Halved chroma is sharpened against the blur of the decoder's upsampling, by this much for each step of frequency.
    /// The metrics would have more, which rings at hard edges.
    chroma_sharpen = 0.03 by 0.0,
    /// Log of the share of a squared step that one bit is worth, and its slope in the frequency.
    luma_price = -4.99 by 0.4,
    chroma_price = -5.08 by 0.5,
    price_slope = -0.13 by 0.1,
    /// How the price rises with the detail in and around a block, and in the calmest part of it.
    hiding_own = -0.05 by 0.12,
    hiding_near = 0.2 by 0.12,
    hiding_calm = 0.16 by 0.15,
    /// Bits charged for a level over 1 beside the one below it, and for each doubling of the zeros before a 1.
    rise_bits = 1.44 by 0.5,
    run_bits = 2.96 by 0.7,
}
