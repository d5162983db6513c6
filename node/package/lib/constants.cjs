"use strict";
// The names that callers read from the module, such as `sharp.fit.cover`.

/** @param {string} names */
const named = (names) => Object.fromEntries(names.split(" ").map((name) => [name, name]));

/**
 * @param {string} names
 * @param {number} first
 */
const numbered = (names, first) => Object.fromEntries(names.split(",").map((name, at) => [name, first + at]));

/**
 * @param {string} id
 * @param {{ reads?: string[], writes?: boolean, alias?: string[] }} [abilities]
 */
function format(id, { reads, writes = false, alias } = {}) {
  /** @param {boolean} can */
  const ways = (can) => ({ file: can && id !== "raw", buffer: can, stream: can });
  return [id, { id, input: { ...ways(!!reads), ...(reads?.length && { fileSuffix: reads }) }, output: { ...ways(writes), ...(alias && { alias }) } }];
}

const colourspace = { ...named("multiband b-w cmyk srgb"), bw: "b-w" };
/** @type {Record<string, string>} */
const blend = {
  ...named("clear source over in out atop dest dest-over dest-in dest-out dest-atop xor add saturate"),
  ...named("multiply screen overlay darken lighten colour-dodge colour-burn hard-light soft-light difference exclusion"),
  "color-dodge": "colour-dodge",
  "color-burn": "colour-burn",
};
/** @type {Record<string, number>} */
const gravity = { ...numbered("centre,north,east,south,west,northeast,southeast,southwest,northwest", 0), center: 0 };

module.exports = {
  blend,
  colourspace,
  colorspace: colourspace,
  fit: named("contain cover fill inside outside"),
  gravity,
  kernel: named("nearest linear cubic mitchell lanczos2 lanczos3 mks2013 mks2021"),
  position: numbered("top,right,bottom,left,right top,right bottom,left bottom,left top", 1),
  strategy: numbered("entropy,attention", 16),
  format: Object.fromEntries([
    format("jpeg", { reads: [".jpg", ".jpeg", ".jpe", ".jfif"], writes: true, alias: ["jpe", "jpg"] }),
    format("png", { reads: [".png"], writes: true }),
    format("webp", { reads: [".webp"], writes: true }),
    format("tiff", { reads: [".tif", ".tiff"], writes: true, alias: ["tif"] }),
    format("gif", { reads: [".gif"], writes: true }),
    format("svg", { reads: [".svg"] }),
    format("heif", { reads: [".avif", ".heic", ".heif"], writes: true, alias: ["avif"] }),
    format("jxl", { reads: [".jxl"] }),
    format("raw", { reads: [], writes: true }),
    ..."magick openslide dz ppm fits pdf vips jp2 rad dcraw".split(" ").map((id) => format(id)),
  ]),
};
