// Makes the table's inputs, at three sizes, from a folder of photos.
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import sharp from "sharp";

import { scratch } from "../measure.js";

/** @typedef {{ name: string, count: number, side: number, single: number, frames: number, pages: number }} Scale */

/** Files in a folder and their width, the width of a single photo, frames in an animation, and pages in a site. @type {Scale[]} */
export const SCALES = [
  { name: "tiny", count: 1, side: 96, single: 96, frames: 2, pages: 1 },
  { name: "usual", count: 6, side: 1100, single: 1350, frames: 20, pages: 6 },
  { name: "large", count: 60, side: 1100, single: 4272, frames: 200, pages: 60 },
];

/** @type {(count: number) => number[]} */
const upTo = (count) => [...Array(count).keys()];

/**
 * Text, rules and flat colour, as in a screenshot.
 * @type {(number: number, width: number) => import("sharp").Sharp}
 */
function screenshot(number, width) {
  const line = (/** @type {number} */ row) =>
    `<rect x="8" y="${row * 22 + 6}" width="${(row * 37 + number * 11) % 90}" height="12" fill="hsl(${row * 40 + number * 9},60%,45%)"/>
     <text x="110" y="${row * 22 + 17}" font-family="sans-serif" font-size="14">Berth ${row * 7919 + number * 31}: ${(row * 1e9 + number * 7e6 + 1).toString(36)} left
     on the ${row + number}th tide, bound for buoy ${(row * number * 13) % 997} with ${(row * 104729).toString(16)} tonnes</text>`;
  const height = Math.round((width * 2) / 3);
  const lines = upTo(Math.ceil(height / 22)).map(line).join("");
  return sharp(Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">${lines}</svg>`)).flatten({ background: "#fafafa" });
}

/** @type {(number: number, scale: Scale) => string} */
function page(number, { count, pages }) {
  const links = upTo(Math.min(pages, 6)).map((other) => `<li><a href="/${other ? `page-${other}.html` : ""}">Page ${other}</a></li>`);
  return `<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
    <title>Page ${number}</title><link rel="stylesheet" href="/site.css"></head><body><header><nav><ul>${links.join("")}</ul></nav></header>
    <main><h1>Page ${number}</h1><img src="/photos/${number % count}.jpg" alt="A photo">${"<p>The wind backed, and we took in a reef.</p>".repeat(30 + number)}</main>
    <footer><p>The harbour office</p></footer></body></html>`;
}

/**
 * @param {string} folder Holds the JPEGs that everything is cut from.
 * @param {Scale} scale
 */
export async function makeInputs(folder, scale) {
  const sources = readdirSync(folder).filter((name) => /\.jpe?g$/i.test(name)).map((name) => join(folder, name));
  /** @type {(...parts: string[]) => string} */
  const made = (...parts) => {
    const path = join(scratch, scale.name, ...parts);
    mkdirSync(path, { recursive: true });
    return path;
  };
  // Each is another crop, so no two have the same pixels.
  const photo = (/** @type {number} */ number, /** @type {number} */ width, height = Math.round((width * 2) / 3), left = 0) =>
    sharp(sources[number % sources.length]).autoOrient().resize(width + number + (left && 200), height + number).extract({ left, top: 0, width, height }).removeAlpha();

  const [site, photos, screens, single, animation] = [made("site"), made("site", "photos"), made("screens"), made("single"), made("animation")];
  for (const number of upTo(scale.count)) {
    await photo(number, scale.side).jpeg({ quality: 92 }).toFile(join(photos, `${number}.jpg`));
    await screenshot(number, scale.side).png().toFile(join(screens, `${number}.png`));
  }
  for (const number of upTo(scale.pages)) writeFileSync(join(site, number ? `page-${number}.html` : "index.html"), page(number, scale));
  writeFileSync(join(site, "site.css"), "body{max-width:720px;margin:auto;font:18px/1.6 serif} img{max-width:100%} nav ul{display:flex;gap:2em}");

  // Enlarging would leave no detail, so a large photo is a patchwork of small ones.
  const across = Math.ceil(scale.single / 1500);
  const [width, height] = [scale.single / across, Math.round((scale.single / across / 3) * 2)];
  const patch = async (/** @type {number} */ at) => ({ input: await photo(at, width, height).png().toBuffer(), left: (at % across) * width, top: Math.floor(at / across) * height });
  const ground = sharp({ create: { width: scale.single, height: height * across, channels: 3, background: "#000" } });
  await ground.composite(await Promise.all(upTo(across * across).map(patch))).jpeg({ quality: 92 }).toFile(join(single, "photo.jpg"));

  // At the large size these have 48 megapixels. The TIFF is not compressed, as scanners write it.
  const [png, tiff] = [made("png"), made("tiff")];
  const four = () => sharp(upTo(4).map(() => join(single, "photo.jpg")), { join: { across: 2 } }).removeAlpha();
  await four().png({ adaptiveFiltering: true }).toFile(join(png, "four.png"));
  await four().tiff({ compression: "none" }).toFile(join(tiff, "four.tif"));

  const side = Math.min(scale.side, 400);
  const frames = await Promise.all(upTo(scale.frames).map((at) => photo(0, side, side, at + 1).png().toBuffer()));
  await sharp(frames, { join: { animated: true } }).gif({ delay: 40, effort: 1 }).toFile(join(animation, "pan.gif"));
  const camera = made("camera");
  for (const number of upTo(Math.min(scale.count, sources.length))) copyFileSync(sources[number], join(camera, `${number}.jpg`));
  return { scale, camera, site, photos, screens, single, animation, png, tiff, photo: join(single, "photo.jpg") };
}

/** @typedef {Awaited<ReturnType<typeof makeInputs>>} Inputs */
