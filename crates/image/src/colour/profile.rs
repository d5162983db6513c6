//! Decides what happens to a colour space: drop it, keep it, or convert from it.

use std::sync::{Arc, LazyLock, OnceLock};

use moxcms::{
    Chromaticity, CicpProfile, CmsError, ColorPrimaries, ColorProfile, DataColorSpace, Layout, MatrixCoefficients,
    TransformExecutor, TransformOptions, curve_from_gamma,
};

use super::{Colour, Model, hdr};
use crate::samples::Sample;

/// Display P3 and Adobe RGB take under 600 bytes. Anything much larger costs more than it is worth on every page view.
const MAX_KEPT_BYTES: usize = 1024;

static DISPLAY_P3: LazyLock<Vec<u8>> = LazyLock::new(|| encoded(ColorProfile::new_display_p3()));
static ADOBE_RGB: LazyLock<Vec<u8>> = LazyLock::new(|| encoded(ColorProfile::new_adobe_rgb()));

pub(crate) fn encoded(mut profile: ColorProfile) -> Vec<u8> {
    profile.cicp = None;
    let mut bytes = profile.encode().expect("a built-in profile encodes");
    // The header's date would make every run's output differ.
    bytes[24..36].copy_from_slice(&[0x07, 0xe1, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0]);
    // libpng discards a profile whose length is no multiple of four. The header starts with that length.
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    let length = bytes.len() as u32;
    bytes[..4].copy_from_slice(&length.to_be_bytes());
    bytes
}

pub(crate) enum Conversion {
    /// Leave the values alone, with this profile or none.
    Keep(Option<Vec<u8>>),
    /// Convert to sRGB, or to Display P3 where sRGB would clip colours that screens can show.
    Convert {
        from: Box<ColorProfile>,
        is_wide: bool,
        transforms: Transforms,
    },
    ToneMap {
        primaries: u8,
        curve: hdr::Curve,
    },
    FromLab,
}

impl Conversion {
    pub fn new(colour: &Colour, is_exact: bool) -> Self {
        let profile = match *colour {
            Colour::Srgb => None,
            Colour::AdobeRgb => return Self::Keep(Some(ADOBE_RGB.clone())),
            Colour::Lab => return Self::FromLab,
            Colour::Hdr { primaries, curve } => return Self::ToneMap { primaries, curve },
            Colour::CodePoints { primaries: 12, transfer: 13 } => return Self::Keep(Some(DISPLAY_P3.clone())),
            Colour::CodePoints { primaries, transfer } => from_code_points(primaries, transfer),
            Colour::Gamma { gamma, points } => from_gamma(gamma, points),
            Colour::Icc(ref bytes, model) => return Self::for_icc(bytes, model, is_exact),
        };
        profile.map_or(Self::Keep(None), |profile| Self::for_rgb(profile, None, false))
    }

    pub fn from_profile(from: ColorProfile, is_wide: bool) -> Self {
        Self::Convert { from: Box::new(from), is_wide, transforms: Transforms::default() }
    }

    /// Whether parts of a picture can be converted apart. Tone mapping looks for the brightest pixel first.
    pub fn is_local(&self) -> bool {
        !matches!(self, Self::ToneMap { .. })
    }

    /// A broken profile, or one for another kind of pixels, is ignored as browsers ignore it.
    fn for_icc(bytes: &[u8], model: Model, is_exact: bool) -> Self {
        let Ok(profile) = ColorProfile::new_from_slice(bytes) else { return Self::Keep(None) };
        if let Some(points) = profile.cicp
            && let Colour::Hdr { primaries, curve } =
                Colour::from_code_points(points.color_primaries as u16, points.transfer_characteristics as u16)
        {
            return Self::ToneMap { primaries, curve };
        }
        match (profile.color_space, model, &profile.gray_trc) {
            (DataColorSpace::Cmyk, Model::Cmyk, _) if shown_in_srgb(&profile, Layout::Rgba, &[0; 4]).is_some() => {
                Self::from_profile(profile, false)
            }
            (DataColorSpace::Rgb, Model::Rgb | Model::Grey, _) => Self::for_rgb(profile, Some(bytes), is_exact),
            (DataColorSpace::Gray, Model::Grey, Some(curve)) => {
                Self::for_rgb(with_curve(ColorProfile::new_srgb(), curve), None, false)
            }
            _ => Self::Keep(None),
        }
    }

    fn for_rgb(profile: ColorProfile, bytes: Option<&[u8]>, is_exact: bool) -> Self {
        const GREYS: [[u8; 3]; 6] = [[8; 3], [24; 3], [64; 3], [128; 3], [192; 3], [255; 3]];
        const COLOURS: [[u8; 3]; 6] =
            [[200, 70, 70], [70, 200, 70], [70, 70, 200], [200, 200, 70], [70, 200, 200], [200, 70, 200]];
        let Some(shown) = shown_in_srgb(&profile, Layout::Rgb, [GREYS, COLOURS].as_flattened().as_flattened()) else {
            return Self::Keep(None);
        };
        let shift = |before: &[[u8; 3]], after: &[u8]| {
            before.as_flattened().iter().zip(after).map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0)
        };
        let (tone_shift, colour_shift) = (shift(&GREYS, &shown), shift(&COLOURS, &shown[18..]));
        if tone_shift.max(colour_shift) <= 2 {
            return Self::Keep(None);
        }
        let volume = |profile: &ColorProfile| profile.profile_volume().unwrap_or(0.0).abs();
        let gamut = volume(&profile) / volume(&ColorProfile::new_srgb());
        // Lossy codecs spread their error for something like sRGB. A far wider gamut, or another curve, magnifies it.
        let is_near_srgb = (1.1..1.7).contains(&gamut) && tone_shift <= 10 && profile.lut_a_to_b_perceptual.is_none();
        match bytes {
            Some(bytes) if is_exact || (is_near_srgb && bytes.len() <= MAX_KEPT_BYTES) => {
                Self::Keep(Some(bytes.to_vec()))
            }
            _ => Self::from_profile(profile, gamut > 1.1),
        }
    }

    pub fn destination(&self) -> ColorProfile {
        if matches!(self, Self::Convert { is_wide: true, .. }) {
            ColorProfile::new_display_p3()
        } else {
            ColorProfile::new_srgb()
        }
    }

    pub fn into_profile(self) -> Option<Vec<u8>> {
        match self {
            Self::Keep(profile) => profile,
            Self::Convert { is_wide, .. } => is_wide.then(|| DISPLAY_P3.clone()),
            Self::ToneMap { .. } | Self::FromLab => None,
        }
    }
}

fn shown_in_srgb(profile: &ColorProfile, layout: Layout, samples: &[u8]) -> Option<Vec<u8>> {
    let mut shown = vec![0; samples.len() / layout.channels() * 3];
    u8::transform(profile, layout, &ColorProfile::new_srgb(), Layout::Rgb).ok()?.transform(samples, &mut shown).ok()?;
    Some(shown)
}

pub(super) fn from_code_points(primaries: u8, transfer: u8) -> Option<ColorProfile> {
    Some(ColorProfile::new_from_cicp(CicpProfile {
        color_primaries: primaries.try_into().ok()?,
        transfer_characteristics: transfer.try_into().ok()?,
        matrix_coefficients: MatrixCoefficients::Identity,
        full_range: true,
    }))
}

fn from_gamma(gamma: f32, points: Option<[(f32, f32); 4]>) -> Option<ColorProfile> {
    let mut profile = ColorProfile::new_srgb();
    if let Some(points) = points.filter(|points| points.iter().all(|&(_, y)| y > 0.0)) {
        let [white, red, green, blue] = points.map(|(x, y)| Chromaticity::new(x, y));
        profile.update_rgb_colorimetry(white.to_xyyb(), ColorPrimaries { red, green, blue });
    }
    // Programs write a gamma of 2.2 to mean sRGB.
    (0.1..10.0)
        .contains(&gamma)
        .then(|| if (gamma - 2.2).abs() < 0.05 { profile } else { with_curve(profile, &curve_from_gamma(gamma)) })
}

fn with_curve(profile: ColorProfile, curve: &moxcms::ToneReprCurve) -> ColorProfile {
    let curve = || Some(curve.clone());
    let mut profile = profile;
    (profile.red_trc, profile.green_trc, profile.blue_trc, profile.cicp) = (curve(), curve(), curve(), None);
    profile
}

type Transform<T> = Arc<dyn TransformExecutor<T> + Send + Sync>;

/// A transform is slow to make, so the strips of one picture share it.
#[derive(Default)]
pub(crate) struct Transforms {
    eight: OnceLock<Transform<u8>>,
    sixteen: OnceLock<Transform<u16>>,
}

impl Transforms {
    pub(super) fn get<T: Managed>(
        &self,
        from: &ColorProfile,
        input: Layout,
        to: &ColorProfile,
        output: Layout,
    ) -> Result<&Transform<T>, CmsError> {
        let slot = T::slot(self);
        match slot.get() {
            Some(made) => Ok(made),
            None => T::transform(from, input, to, output).map(|made| slot.get_or_init(|| made)),
        }
    }
}

/// A depth of sample that the colour engine converts.
pub(super) trait Managed: Sample {
    fn transform(
        from: &ColorProfile,
        input: Layout,
        to: &ColorProfile,
        output: Layout,
    ) -> Result<Transform<Self>, CmsError>;

    fn slot(transforms: &Transforms) -> &OnceLock<Transform<Self>>;
}

impl Managed for u8 {
    fn transform(
        from: &ColorProfile,
        input: Layout,
        to: &ColorProfile,
        output: Layout,
    ) -> Result<Transform<Self>, CmsError> {
        from.create_transform_8bit(input, to, output, TransformOptions::default())
    }

    fn slot(transforms: &Transforms) -> &OnceLock<Transform<Self>> {
        &transforms.eight
    }
}

impl Managed for u16 {
    fn transform(
        from: &ColorProfile,
        input: Layout,
        to: &ColorProfile,
        output: Layout,
    ) -> Result<Transform<Self>, CmsError> {
        from.create_transform_16bit(input, to, output, TransformOptions::default())
    }

    fn slot(transforms: &Transforms) -> &OnceLock<Transform<Self>> {
        &transforms.sixteen
    }
}
