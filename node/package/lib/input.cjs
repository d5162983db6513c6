"use strict";
// What an image is read from, and how.
const { types } = require("node:util");

const { boolean, check, colour, defined, integer, invalid, isObject, isPlainObject, number, oneOf, only, pick, string, unsupported } = require("./arguments.cjs");

/**
 * With neither a file nor a buffer, nor pixels to create, it comes as a stream.
 * @typedef {{ file?: string, buffer?: Buffer, autoOrient: boolean, bare?: Record<string, any> } & Record<string, any>} Input
 */

const DEFAULT_PIXEL_LIMIT = 16_383 ** 2;
const side = integer(1, 1e8);
/** @type {import("./arguments.cjs").Rule} */
const limit = { expected: "positive integer", test: (value) => boolean.test(value) || (Number.isSafeInteger(value) && value >= 0) };

const READING = {
  autoOrient: boolean,
  density: number(1, 100_000),
  ignoreIcc: boolean,
  limitInputPixels: limit,
  animated: boolean,
  pages: integer(-1, 100_000),
  page: integer(0, 100_000),
};

/** These are checked, and change nothing. */
const PASSED_OVER = {
  failOn: oneOf(["none", "truncated", "error", "warning"]),
  limitInputChannels: limit,
  unlimited: boolean,
  sequentialRead: boolean,
};

/**
 * @param {unknown} source
 * @param {unknown} options
 * @returns {Input}
 */
function readInput(source, options) {
  if (isPlainObject(source) && !defined(options)) return readOptions({}, source);
  if (!defined(source) && !defined(options)) return readOptions({}, {});
  if (defined(options) && !isObject(options)) throw new Error(`Invalid input options ${options}`);
  if (Array.isArray(source)) throw unsupported("An array of images to join");
  if (typeof source === "string" && source !== "") return readOptions({ file: source }, options ?? {});
  if (!types.isAnyArrayBuffer(source) && !types.isTypedArray(source)) {
    const also = defined(options) ? ` when also providing options of type ${typeof options}` : "";
    throw new Error(`Unsupported input '${source}' of type ${typeof source}${also}`);
  }
  if (source.byteLength === 0) throw new Error("Input Buffer is empty");
  const buffer = types.isTypedArray(source) ? Buffer.from(source.buffer, source.byteOffset, source.byteLength) : Buffer.from(source);
  const input = readOptions({ buffer }, options ?? {});
  if (input.bare && types.isTypedArray(source) && !types.isUint8Array(source) && !types.isUint8ClampedArray(source)) {
    if (!types.isUint16Array(source)) throw unsupported(`Raw input in a ${source.constructor.name}`);
    input.bare.isDeep = true;
  }
  return input;
}

/**
 * @param {{ file?: string, buffer?: Buffer }} source
 * @param {Record<string, any>} options
 * @returns {Input}
 */
function readOptions(source, options) {
  pick(options, PASSED_OVER);
  // Those of formats that are not read, which sharp's usual builds lack too.
  pick(options.openSlide, { level: integer(0, 256) }, "openSlide.");
  pick(options.pdf, { background: colour });
  pick(options, { level: integer(0, 256), pdfBackground: colour });
  refuseMissing(options);
  const { animated, limitInputPixels = true, ...reading } = pick(options, READING);
  const input = {
    ...source,
    autoOrient: false,
    pages: animated ? -1 : 1,
    limitInputPixels: limitInputPixels === true ? DEFAULT_PIXEL_LIMIT : Number(limitInputPixels),
    ...reading,
  };
  if (defined(options.create)) return { ...input, file: undefined, buffer: undefined, bare: readCreate(options.create) };
  return defined(options.raw) ? { ...input, bare: readRaw(options.raw) } : input;
}

/** @param {Record<string, any>} options */
function refuseMissing(options) {
  for (const name of ["text", "join"]) if (defined(options[name])) throw unsupported(`The input option ${name}`);
  pick(options.svg, { stylesheet: only(string), highBitdepth: only(boolean, false) }, "svg.");
  const subifd = only(integer(-1, 100_000), -1);
  pick(options.tiff, { subifd }, "tiff.");
  pick(options, { subifd });
}

/** @param {any} raw */
function readRaw(raw) {
  const { width, height, channels } = raw;
  if (!side.test(width) || !side.test(height) || !integer(1, 4).test(channels)) {
    throw new Error("Expected width, height and channels for raw pixel input");
  }
  return { width, height, channels, ...pick(raw, { premultiplied: boolean }, "raw."), ...readPageHeight(raw, "raw") };
}

/** @param {any} create */
function readCreate(create) {
  const { width, height, channels, noise, background } = create;
  if (!side.test(width) || !side.test(height) || !Number.isInteger(channels)) {
    throw new Error("Expected valid width, height and channels to create a new input image");
  }
  const layout = { width, height, channels, ...readPageHeight(create, "create") };
  if (defined(noise)) {
    if (!isObject(noise)) throw new Error("Expected noise to be an object");
    if (noise.type !== "gaussian") throw new Error("Only gaussian noise is supported");
    check("create.channels", channels, number(1, 4));
    const level = number(0, 10_000);
    return { ...layout, noise: { mean: 128, sigma: 30, ...pick(noise, { mean: level, sigma: level }, "create.noise.") } };
  }
  if (!defined(background)) throw new Error("Expected valid noise or background to create a new input image");
  check("create.channels", channels, number(3, 4));
  return { ...layout, background: check("background", background, colour) };
}

/**
 * @param {{ height: number }} layout
 * @param {string} name
 */
function readPageHeight(layout, name) {
  const { pageHeight } = pick(layout, { pageHeight: integer(1, layout.height, "positive integer") }, `${name}.`);
  if (layout.height % pageHeight) throw new Error(`Expected ${name}.height ${layout.height} to be a multiple of ${name}.pageHeight ${pageHeight}`);
  return { pageHeight };
}

/** @param {Input} input */
const isAwaited = ({ file, buffer, bare }) => !file && !buffer && !bare?.background && !bare?.noise;

/**
 * An image that is added to the main one, and so cannot be a stream.
 * @param {unknown} source An object here holds its own options.
 * @param {unknown} options
 */
function readSecondInput(source, options) {
  const input = readInput(source, isPlainObject(source) ? undefined : options);
  if (isAwaited(input)) throw invalid("input", "a file, a buffer or an image to create", source);
  return input;
}

module.exports = { isAwaited, readInput, readSecondInput };
