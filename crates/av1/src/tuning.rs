//! The encoder's fitted constants. `examples/fit-avif` searches for them and prints them.

// Those with a step of zero are not searched. The `edge_*` were set with `fit print`.
//
// A block's weights are sums in the log domain: each `fine_*`, `coarse_*` and `chroma_*` is the factor of one of the
// features of `trimsail_signal`.
trimsail_signal::tuning! {
    fine_own = 0.02 by 0.1,
    fine_near = -0.1 by 0.1,
    fine_wide = -0.02 by 0.1,
    fine_calm = -0.22 by 0.12,
    fine_smooth = -0.27 by 0.15,
    fine_light = -0.05 by 0.25,
    coarse_own = 0.12 by 0.1,
    coarse_near = 0.03 by 0.1,
    coarse_wide = -0.35 by 0.1,
    coarse_smooth = 0.3 by 0.15,
    coarse_light = -0.35 by 0.25,
    /// Log weight added to the means of a block with no detail at all, where an error is handed on by prediction.
    plain_gain = 1.41 by 0.6,
    /// Log weights of errors in the means of 2x2, 4x4 and 8x8 luma samples, over errors in single samples.
    band_two = 0.3 by 0.4,
    band_four = 1.8 by 0.4,
    band_eight = 2.4 by 0.4,
    /// Log weights of chroma errors in single samples and in those means.
    chroma_single = -2.85 by 0.6,
    chroma_two = -1.6 by 0.5,
    chroma_four = 0.05 by 0.5,
    chroma_eight = 0.66 by 0.5,
    chroma_red_gain = -0.3 by 0.3,
    chroma_near = -0.25 by 0.15,
    chroma_wide = -0.28 by 0.15,
    /// How far chroma weights follow the luma weights at the same place.
    chroma_follow = 0.16 by 0.15,
    /// In strong colours a chroma error changes brightness too. This share of the luma weight is charged for it.
    chroma_leak = 1.78 by 1.2,
    /// Log weights that are added at a hard edge, and the level at which one in chroma wants its quantiser.
    edge_fine = 0.1 by 0.0,
    edge_coarse = -3.0 by 0.0,
    edge_chroma_fine = 1.6 by 0.0,
    edge_chroma_level = 0.0 by 0.0,
    /// The hardness from which 32x32 pixels count as print, and from which a block then tries the tools for drawings.
    print_from = 0.55 by 0.0,
    drawn_from = 0.2 by 0.0,
    /// Where print is favoured, a block counts as print in full if the hardness around it is one part in this many.
    print_reach = 20.0 by 0.0,
    /// Log of the bits that an error of one step is worth, in single samples at a weight of one.
    error_worth = 1.75 by 0.25,
    /// Bits charged for what a level does to the contexts of those that are coded after it.
    level_bits = 0.51 by 0.3,
    /// Factor on the bits of a block's modes.
    mode_bits = 1.14 by 0.2,
    /// Factors on the cost of a block that is not split, and of one whose transforms are.
    whole_bias = 1.005 by 0.015,
    depth_bias = 1.002 by 0.02,
    /// The bits that a level must save in error to be guessed at for its neighbours' contexts, and to be the last.
    guessed_bits = 3.0 by 1.0,
    last_bits = 3.0 by 1.0,
    /// The deviation in steps that coefficients may have and still be left out of a window.
    window_spread = 0.2 by 0.0,
    /// Modes are first ranked by their distance to the source. A unit of that takes this many bits at a weight of one,
    /// and in a lossless frame.
    distance_bits = 0.35 by 0.1,
    lossless_distance_bits = 0.5 by 0.0,
    /// A luma mode is dropped if that guess is this many times the best one's cost, and a chroma mode if its first plane is.
    hopeless_guess = 1.35 by 0.0,
    hopeless_chroma = 1.1 by 0.0,
    /// The factor on the best fit of chroma to luma that is tried as well.
    weaker_alpha = 0.6 by 0.0,
    /// The bits of levels from which an 8x8 block tries smaller transforms. It grows with the side.
    split_transforms_above = 18.0 by 0.0,
    /// Factor on the cost from which an effort splits a 16x16 block, for larger ones.
    split_large_above = 1.6 by 0.0,
    /// The share of a picture's detail that must repeat for copies to be worth large tiles and no filters in the decoder.
    copies_from = 0.02 by 0.0,
    /// A copy whose errors cost more bits a sample than this is compared with other ways to code the block.
    poor_copy = 0.3 by 0.0,
    /// The most quantisers in a frame.
    segments = 5.0 by 0.0,
    /// Doublings of weight from one segment to the next.
    segment_spacing = 1.01 by 0.2,
    /// How far the quantisers follow the weights.
    segment_strength = 1.0 by 0.12,
    /// The part that coarse weights play in choosing a quantiser.
    segment_coarse_share = 0.33 by 0.15,
    /// Log of the bits that a 16x16 block loses when its quantiser is one doubling of weight off.
    segment_worth = 3.0 by 0.7,
    /// Log of each step over the luma AC step.
    luma_dc_step = -0.63 by 0.15,
    chroma_dc_step = 0.19 by 0.2,
    chroma_ac_step = 0.69 by 0.2,
    /// Log of the deblocking filter's level at a step of 100.
    filter_luma = 2.7 by 0.4,
    filter_chroma = 3.16 by 0.5,
    filter_sharpness = 7.0 by 0.0,
    /// The strengths of the deringing filter at a step of 100, along an edge and across it.
    dering_along = 1.4 by 0.0,
    dering_across = 0.4 by 0.0,
    dering_chroma = 2.5 by 0.0,
    dering_damping = 3.0 by 0.0,
}
