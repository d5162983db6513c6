//! The theme's picture in WordPress's theme picker.
//!
//! A browser's screenshot would need Chromium and differ from run to run. This is a sketch of a page instead,
//! made of the site's leading picture and its most used colour.

use std::collections::BTreeMap;

use trimsail_base::{Cancel, Result};
use trimsail_image::{Bounds, Channels, Context, Image, Quality, Raster, Settings, Size, Target};

use crate::paths::extension;
use crate::references::Role;
use crate::site::Site;

type Colour = [u8; 3];

const SIZE: Size = Size::new(1200, 900);
const HERO: Size = Size::new(1200, 560);
const BAR_HEIGHT: u32 = 80;
const WHITE: Colour = [255; 3];
const GREY: Colour = [221, 224, 229];
const SLATE: Colour = [51, 65, 85];

/// The file's name in the theme, and its bytes. A `screenshot.png` or `.jpg` at the site's top is used as it is.
pub fn draw(site: &Site, cancel: &Cancel) -> Result<(&'static str, Vec<u8>)> {
    if let Some(own) = ["screenshot.png", "screenshot.jpg"].into_iter().find(|&name| site.files.contains_key(name)) {
        return Ok((own, site.folder.read(own)?));
    }
    let context = &Context::of_process(cancel);
    let accent = accent(site).unwrap_or(SLATE);
    let mut canvas = Raster::from_fn(SIZE, |_, _| WHITE);
    let mut fill = |left: u32, top: u32, width: u32, height: u32, colour| {
        for y in top..top + height {
            canvas.pixels[(y * SIZE.width + left) as usize..][..width as usize].fill(colour);
        }
    };
    fill(0, 0, SIZE.width, BAR_HEIGHT, accent);
    fill(60, 28, 180, 24, WHITE);
    fill(0, BAR_HEIGHT, HERO.width, HERO.height, accent.map(|sample| 255 - (255 - sample) / 6));
    fill(300, 290, 600, 56, accent);
    fill(400, 380, 400, 24, WHITE);
    for column in 0..3 {
        fill(820 + column * 120, 34, 80, 12, WHITE);
        fill(60 + column * 380, 700, 180, 22, accent);
        for (line, width) in [(0, 320), (1, 320), (2, 220)] {
            fill(60 + column * 380, 750 + line * 32, width, 12, GREY);
        }
    }
    if let Some(hero) = hero(site, context) {
        canvas.pixels[(BAR_HEIGHT * SIZE.width) as usize..][..hero.pixels.len()].copy_from_slice(&hero.pixels);
    }
    Ok(("screenshot.jpg", jpeg(&canvas, context)?))
}

/// The first large picture of the front page, its stylesheets' included, cropped to fill [`HERO`].
fn hero(site: &Site, context: &Context) -> Option<Raster<Colour>> {
    let backdrops = site.files.iter().filter(|(_, roles)| roles.contains(&Role::Backdrop)).map(|(path, _)| path);
    let uses = &site.pages[&site.front].uses;
    let own = uses.iter().filter(|(_, role)| matches!(role, Role::Image | Role::Backdrop)).map(|(path, _)| path);
    [1000, 500].into_iter().find_map(|least_width| {
        own.clone().chain(backdrops.clone()).take(40).find_map(|path| {
            let bytes = site.folder.read(path).ok()?;
            let size = trimsail_image::probe(&bytes)
                .ok()
                .filter(|info| !info.has_alpha && info.size.width >= least_width)?
                .size;
            let width = HERO.width.max((HERO.height * size.width).div_ceil(size.height).min(4 * HERO.width));
            let image = trimsail_image::decode(&bytes, Bounds::width(width), context).ok()?;
            let covering = Size::new(width, (width * size.height / size.width).clamp(HERO.height, 4 * HERO.width));
            let picture = image.resized(covering, context).ok()?.picture;
            let pixels = picture.flattened(255);
            let (left, top) = ((covering.width - HERO.width) / 2, (covering.height - HERO.height) / 2);
            Some(Raster::from_fn(HERO, |x, y| pixels.row(top + y)[(left + x) as usize]))
        })
    })
}

/// The `#rrggbb` that the front page's stylesheets name most, leaving out greys and pale tints.
fn accent(site: &Site) -> Option<Colour> {
    let mut counts = BTreeMap::new();
    for (path, _) in site.pages[&site.front].uses.iter().filter(|(path, _)| extension(path) == "css") {
        for rest in site.folder.read(path).ok()?.split(|&byte| byte == b'#').skip(1) {
            let digits = rest.get(..6).and_then(|digits| u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
            let Some([_, colour @ ..]) = digits.map(u32::to_be_bytes) else { continue };
            let (low, high) = (colour.into_iter().min()?, colour.into_iter().max()?);
            if high - low > 60 && low < 160 {
                *counts.entry(colour).or_insert(0) += 1;
            }
        }
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(colour, _)| colour)
}

fn jpeg(canvas: &Raster<Colour>, context: &Context) -> Result<Vec<u8>> {
    let image = Image::from_pixels(SIZE, Channels::Rgb, canvas.bytes().to_vec())?;
    let settings = Settings { format: Target::Jpeg, quality: Quality::Fixed(80), effort: 0, ..Settings::default() };
    Ok(trimsail_image::encode(&image, &settings, context)?.bytes)
}
