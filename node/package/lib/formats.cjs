"use strict";
// The options of each output format. Those that are checked and then dropped only tune sharp's own encoders.
const { extname } = require("node:path");

const { boolean, check, defined, integer, invalid, isObject, number, object, oneOf, only, pick, string, unsupported } = require("./arguments.cjs");

/** @typedef {import("./arguments.cjs").Rule} Rule */

/** @type {Record<string, string>} The method for each name of a format. */
const METHODS = {
  heic: "heif", heif: "heif", avif: "avif", jpeg: "jpeg", jpg: "jpeg", jpe: "jpeg", tile: "tile", dz: "tile", png: "png", raw: "raw",
  tiff: "tiff", tif: "tiff", webp: "webp", gif: "gif", jp2: "jp2", jpx: "jp2", j2k: "jp2", j2c: "jp2", jxl: "jxl",
};

const percent = integer(1, 100);
/** @type {Rule} */
const quality = { ...percent, test: (value) => value === "auto" || percent.test(value) };
const colours = integer(2, 256);
const dither = number(0, 1, "number between 0.0 and 1.0");
const chromaSubsampling = oneOf(["4:2:0", "4:4:4"]);

/**
 * Checks options that are true or false. sharp's messages put the format before their names, as in `webpLossless`.
 * @type {(format: string, options: any, names: string) => void}
 */
function checkSwitches(format, options, names) {
  for (const name of names.split(" ")) {
    if (defined(options?.[name])) check(format + name[0].toUpperCase() + name.slice(1), options[name], boolean);
  }
}

/** @param {any} format */
function methodOf(format) {
  const name = String(format?.id ?? format).toLowerCase();
  if (!Object.hasOwn(METHODS, name)) throw invalid("format", `one of: ${Object.keys(METHODS).join(", ")}`, format);
  return METHODS[name];
}

/**
 * The format that a file's name asks for, if any.
 * @param {string} path
 */
function formatOfFile(path) {
  const extension = extname(path).slice(1).toLowerCase();
  const method = Object.hasOwn(METHODS, extension) ? METHODS[extension] : undefined;
  if (method === "jp2" || method === "jxl" || ["dzi", "zip", "szi", "v", "vips"].includes(extension)) throw unsupported(`Output to a .${extension} file`);
  if (method === "avif") return "heif";
  return method === "raw" || method === "tile" ? undefined : method;
}

/** @param {unknown} options */
function jpeg(options) {
  const table = integer(0, 8);
  pick(options, { optimiseCoding: boolean, optimizeCoding: boolean, overshootDeringing: boolean });
  pick(options, { trellisQuantisation: boolean, trellisQuantization: boolean, quantisationTable: table, quantizationTable: table });
  const implied = pick(options, { mozjpeg: boolean, optimiseScans: boolean, optimizeScans: boolean });
  const own = pick(options, { quality, progressive: boolean, chromaSubsampling });
  return Object.values(implied).includes(true) ? { ...own, progressive: true } : own;
}

/** @param {unknown} options */
function readColours(options) {
  const count = isObject(options) ? options.colours || options.colors : undefined;
  return pick({ colours: count }, { colours });
}

/** @param {any} options */
function png(options) {
  const own = { ...pick(options, { progressive: boolean, compressionLevel: integer(0, 9), adaptiveFiltering: boolean, palette: boolean }), ...readColours(options) };
  const impliesPalette = ["quality", "effort", "colours", "colors", "dither"].some((name) => defined(options?.[name]));
  if (!(options?.palette ?? impliesPalette)) return own;
  return { ...own, palette: true, ...pick(options, { quality: integer(0, 100), effort: integer(1, 10), dither }) };
}

/** @param {unknown} options */
function webp(options) {
  checkSwitches("webp", options, "lossless nearLossless smartSubsample smartDeblock minSize mixed exact");
  pick(options, { alphaQuality: integer(0, 100) });
  pick(options, { preset: oneOf(["default", "photo", "picture", "drawing", "icon", "text"]), exact: only(boolean, false) });
  return pick(options, { quality, lossless: boolean, nearLossless: boolean, effort: integer(0, 6) });
}

/** @param {unknown} options */
function gif(options) {
  const interFrameMaxError = number(0, 32, "number between 0.0 and 32.0");
  const interPaletteMaxError = number(0, 256, "number between 0.0 and 256.0");
  checkSwitches("gif", options, "reuse progressive");
  pick(options, { effort: integer(1, 10), interFrameMaxError, interPaletteMaxError });
  return { ...pick(options, { progressive: boolean, dither, keepDuplicateFrames: boolean }), ...readColours(options) };
}

/** @param {unknown} options */
function tiff(options) {
  const [never, side, dots] = [only(boolean, false), integer(1, 32_768), number(0.001, 1e6)];
  pick(options, { bitdepth: only(oneOf([1, 2, 4], "1, 2 or 4")), tile: never, tileWidth: side, tileHeight: side });
  pick(options, { miniswhite: never, pyramid: never });
  const offered = ["none", "jpeg", "deflate", "packbits", "lzw"];
  const { predictor, resolutionUnit, ...own } = pick(options, {
    quality: percent,
    bigtiff: boolean,
    xres: dots,
    yres: dots,
    compression: only(oneOf([...offered, "ccittfax4", "webp", "zstd", "jp2k"]), ...offered),
    predictor: only(oneOf(["none", "horizontal", "float"]), "none", "horizontal"),
    resolutionUnit: oneOf(["inch", "cm"]),
  });
  return { ...own, ...(predictor && { isPredicted: predictor !== "none" }), ...(resolutionUnit && { isMetric: resolutionUnit === "cm" }) };
}

/** @param {any} options */
function heif(options) {
  check("options", options, { ...object, expected: "Object" });
  check("compression", options.compression, only(oneOf(["av1", "hevc"]), "av1"));
  pick(options, { bitdepth: only(oneOf([8, 10, 12], "8, 10 or 12"), 8), tune: string });
  pick(options, { tune: oneOf(["auto", "iq", "psnr", "ssim"]) });
  return pick(options, { quality, lossless: boolean, effort: integer(0, 9), chromaSubsampling });
}

/** @param {unknown} options */
function raw(options) {
  const depths = ["char", "uchar", "short", "ushort", "int", "uint", "float", "complex", "double", "dpcomplex"];
  pick(options, { depth: only(oneOf(depths), "uchar") });
}

/** @param {unknown} options */
function animation(options) {
  const time = integer(0, 65_535);
  /** @type {Rule} */
  const delay = {
    expected: "integer or an array of integers between 0 and 65535",
    test: (value) => [value].flat().length > 0 && [value].flat().every(time.test),
    read: (value) => [value].flat(),
  };
  return pick(options, { loop: time, delay });
}

/**
 * @param {unknown} exif Tags by the name of their directory.
 * @returns {[string, string][]}
 */
function exifTags(exif) {
  return Object.entries(check("exif", exif, object)).flatMap(([directory, tags]) => {
    if (!/^ifd/i.test(directory)) throw invalid("exif", "object with IFD-prefixed string keys", exif);
    const entries = Object.entries(check(directory, tags, object));
    return entries.map(([name, text]) => /** @type {[string, string]} */ ([name, check(`${directory}.${name}`, text, string)]));
  });
}

module.exports = { animation, exifTags, formatOfFile, gif, heif, jpeg, methodOf, png, raw, tiff, webp };
