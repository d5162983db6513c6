//! The encoder's fitted constants. `examples/fit-webp` searches for them and prints them.

// Those with a step of zero are not searched. The metrics would take the loop filter and fine colour away, and
// overdo the luma repair; these were set by looking at enlarged crops. The `edge_*` were set with `fit print`.
//
// A block's weights are sums in the log domain: each `ac_*`, `dc_*` and `chroma_*` is the factor of one of the
// features in `trimsail_signal`.
trimsail_signal::tuning! {
    ac_own = -0.16 by 0.1,
    ac_near = -0.26 by 0.1,
    ac_wide = 0.01 by 0.1,
    ac_calm = -0.22 by 0.12,
    ac_smooth = -0.07 by 0.15,
    ac_light = -0.15 by 0.2,
    dc_gain = 1.77 by 0.3,
    dc_own = 0.15 by 0.1,
    dc_near = 0.21 by 0.1,
    dc_wide = -0.77 by 0.1,
    dc_smooth = 0.23 by 0.15,
    dc_light = -0.28 by 0.2,
    /// Log weight added to the mean of a block with no detail at all.
    plain_gain = 2.0 by 0.0,
    /// The variance under which a macroblock counts as a clean gradient. Dithering leaves about 0.3.
    smooth_below = 0.45 by 0.0,
    /// Log weight that is added to the means of its chroma.
    smooth_chroma = 3.0 by 0.0,
    chroma_ac_gain = -0.9 by 0.0,
    chroma_dc_gain = 1.0 by 0.4,
    chroma_red_gain = -0.09 by 0.3,
    chroma_ac_near = -0.36 by 0.15,
    chroma_dc_wide = -0.25 by 0.15,
    /// How far chroma weights follow the luma weights at the same place.
    chroma_follow = -0.09 by 0.15,
    /// In strong colours a chroma error changes brightness too. This share of the luma weight is charged for it.
    chroma_leak = 0.54 by 0.4,
    /// Log weights that are added at a hard edge: to the detail of luma and chroma, and to the means of luma.
    edge_luma = 0.2 by 0.0,
    edge_chroma = -0.4 by 0.0,
    edge_luma_dc = 1.5 by 0.0,
    /// How far weights are measured against the picture's own mean (1) or an absolute scale (0).
    relative = 0.7 by 0.0,
    /// Log weight of a coefficient, for each step away from the lowest AC frequency.
    luma_tilt = -0.32 by 0.08,
    /// Log weight added to the two lowest luma AC frequencies.
    luma_lowest = 0.47 by 0.15,
    /// Log weight added to luma frequencies that are neither horizontal nor vertical.
    luma_diagonal = 0.05 by 0.15,
    chroma_tilt = -0.45 by 0.0,
    /// Log weight of a macroblock's mean, and the tilt from there, when its blocks' means are coded together.
    means_gain = 0.34 by 0.3,
    means_tilt = -0.18 by 0.08,
    /// Log of the bits that an error of one step is worth, at a weight of one.
    error_worth = 3.94 by 0.2,
    /// AC coefficients count as this much larger than they are, which keeps texture.
    luma_boost = 1.01 by 0.03,
    chroma_boost = 1.02 by 0.0,
    /// Bits charged beside its own for raising a level of 1, and a higher one: it makes the next token dearer.
    raise_one = 0.5 by 0.4,
    raise_more = 0.2 by 0.3,
    mode_bits = 0.99 by 0.15,
    /// Factor on the cost of 16x16 prediction when it is set against 4x4.
    whole_bias = 1.04 by 0.02,
    /// Share of the error in earlier blocks' means that a block makes up for: in its 8x8, in its macroblock, in chroma.
    carry_quarter = 0.12 by 0.1,
    carry_whole = 0.03 by 0.03,
    carry_chroma = 0.2 by 0.15,
    /// How far the quantisers follow the weights.
    segment_strength = 0.69 by 0.12,
    /// The part that DC weights play in choosing a quantiser.
    segment_dc_share = 0.45 by 0.15,
    /// Log of the bits that a quantiser loses when it is one doubling of weight off.
    segment_worth = 2.2 by 0.7,
    /// Log of each step over the luma AC step.
    luma_dc_step = -0.83 by 0.15,
    means_dc_step = 0.28 by 0.25,
    means_ac_step = -0.28 by 0.2,
    chroma_dc_step = -0.81 by 0.2,
    chroma_ac_step = -0.35 by 0.2,
    /// Log of the loop filter's level at a step of 32, and its slope against the log of the step.
    filter_level = 2.9 by 0.0,
    filter_slope = 1.0 by 0.0,
    filter_sharpness = 0.0 by 0.0,
    /// How much chroma is sharpened against the blur of the decoder's upsampling.
    chroma_sharpen = 0.14 by 0.0,
    /// How much less a white pixel counts than a black one in the mean of four.
    bright_discount = 0.35 by 0.0,
    /// The levels by which luma may always be moved, to put back the brightness that halved chroma loses.
    repair_least = 3.0 by 0.0,
    /// It may move further by this share of its contrast with its neighbours, where that adds to the contrast and
    /// where it takes from it.
    repair_with_contrast = 1.2 by 0.0,
    repair_against_contrast = 0.05 by 0.0,
}
