"use strict";
// sharp's chainable methods. Each notes its options, and the addon does the work in its own fixed order.
const { boolean, check, colour, defined, integer, isObject, number, pick, only, string, unsupported } = require("./arguments.cjs");
const filters = require("./filters.cjs");
const formats = require("./formats.cjs");
const geometry = require("./geometry.cjs");
const { readSecondInput } = require("./input.cjs");
const { Pipeline } = require("./pipeline.cjs");

const MISSING = "affine bandbool boolean jp2 jxl tile keepGainMap withGainMap".split(" ");
const density = number(1, 100_000);
const reach = integer(1, 65_536);

class Sharp extends Pipeline {
  /** @param {Record<string, unknown>} operations */
  #edit(operations) {
    Object.assign(this.options.edit, operations);
    return this;
  }

  /** @param {Record<string, unknown>} settings */
  #carry(settings) {
    Object.assign(this.options.output.metadata, settings);
    return this;
  }

  /**
   * @param {"jpeg" | "png" | "webp" | "gif" | "tiff" | "heif"} format
   * @param {any} options
   */
  #encode(format, options) {
    const { output } = this.options;
    output[format] = { ...output[format], ...formats[format](options) };
    if (format === "webp" || format === "gif") Object.assign(output, formats.animation(options));
    if (options?.force !== false) output.format = format;
    return this;
  }

  get #resizes() {
    return this.options.width !== -1 || this.options.height !== -1;
  }

  /** A rotation that was asked for before a step that depends on it comes first. */
  #settleRotation() {
    if (this.options.edit.rotate?.degrees % 360) this.#edit({ turnsFirst: true });
    return this;
  }

  /** @type {(width?: unknown, height?: unknown, options?: unknown) => this} */
  resize(width, height, options) {
    if (this.#resizes) this.emit("warning", "ignoring previous resize options");
    if (this.options.edit.extractAfter) this.emit("warning", "operation order will be: extract, resize, extract");
    // Options in place of the width leave an earlier width alone.
    const { width: across = isObject(width) ? this.options.width : -1, height: down = -1, ...resize } = geometry.readResize(width, height, options);
    Object.assign(this.options, { width: across, height: down });
    this.#edit({ resize: { ...this.options.edit.resize, ...resize } });
    return this.#resizes ? this.#settleRotation() : this;
  }

  /** @param {unknown} margins */
  extend(margins) {
    return this.#edit({ extend: { ...this.options.edit.extend, ...geometry.readExtend(margins) } });
  }

  /** @param {unknown} region */
  extract(region) {
    const { edit, input } = this.options;
    const step = this.#resizes || edit.extractBefore ? "extractAfter" : "extractBefore";
    if (edit[step]) this.emit("warning", "ignoring previous extract options");
    this.#edit({ [step]: geometry.readRegion(region), orientsFirst: input.autoOrient });
    return step === "extractBefore" ? this.#settleRotation() : this;
  }

  /** @param {unknown} [options] */
  trim(options) {
    return this.#edit({ trim: geometry.readTrim(options) }).#settleRotation();
  }

  /** @type {(angle?: unknown, options?: unknown) => this} */
  rotate(angle, options) {
    if (!defined(angle)) return this.autoOrient();
    if (this.options.edit.rotate?.degrees) this.emit("warning", "ignoring previous rotate options");
    const degrees = check("angle", angle, number(-Infinity, Infinity, "numeric"));
    return this.#edit({ rotate: { degrees, ...pick(options, { background: colour }) } });
  }

  autoOrient() {
    this.options.input.autoOrient = true;
    return this;
  }

  /** @param {unknown} [flip] */
  flip(flip) {
    return this.#edit({ flip: flip !== false });
  }

  /** @param {unknown} [flop] */
  flop(flop) {
    return this.#edit({ flop: flop !== false });
  }

  /** @param {any} overlays */
  composite(overlays) {
    check("images to composite", overlays, { expected: "array", test: Array.isArray });
    this.options.overlays = overlays.map(geometry.readOverlay);
    return this;
  }

  /** @param {unknown} [options] */
  sharpen(options) {
    return this.#edit({ sharpen: filters.readSharpen(options) });
  }

  /** @param {unknown} [size] */
  median(size) {
    return this.#edit({ median: check("size", size ?? 3, integer(1, 1000)) });
  }

  /** @param {unknown} [options] */
  blur(options) {
    return this.#edit({ blur: filters.readBlur(options) });
  }

  /** @param {unknown} [width] */
  dilate(width) {
    return this.#edit({ dilate: check("width", width ?? 1, reach) });
  }

  /** @param {unknown} [width] */
  erode(width) {
    return this.#edit({ erode: check("width", width ?? 1, reach) });
  }

  /** @param {unknown} [options] */
  flatten(options) {
    const { background = [0, 0, 0, 255] } = pick(options, { background: colour });
    return this.#edit({ flatten: options === false ? undefined : background });
  }

  unflatten() {
    return this.#edit({ unflatten: true });
  }

  /** @type {(gamma?: unknown, gammaOut?: unknown) => this} */
  gamma(gamma, gammaOut) {
    return this.#edit({ gamma: filters.readGamma(gamma, gammaOut) });
  }

  /** @param {unknown} [options] */
  negate(options) {
    return this.#edit({ negate: filters.readNegate(options) });
  }

  /** @param {unknown} [options] */
  normalise(options) {
    return this.#edit({ normalise: filters.readNormalise(options) });
  }

  /** @param {unknown} options */
  clahe(options) {
    return this.#edit({ clahe: filters.readClahe(options) });
  }

  /** @param {unknown} kernel */
  convolve(kernel) {
    return this.#edit({ convolve: filters.readKernel(kernel) });
  }

  /** @type {(threshold?: unknown, options?: unknown) => this} */
  threshold(threshold, options) {
    return this.#edit({ threshold: filters.readThreshold(threshold, options) });
  }

  /** @type {(a?: unknown, b?: unknown) => this} */
  linear(a, b) {
    return this.#edit({ linear: filters.readLinear(a, b) });
  }

  /** @param {unknown} matrix */
  recomb(matrix) {
    return this.#edit({ recomb: filters.readMatrix(matrix) });
  }

  /** @param {unknown} options */
  modulate(options) {
    const before = this.options.edit.modulate ?? { brightness: 1, saturation: 1, hue: 0, lightness: 0 };
    return this.#edit({ modulate: { ...before, ...filters.readModulate(options) } });
  }

  /** @param {unknown} [tint] */
  tint(tint) {
    return defined(tint) ? this.#edit({ tint: check("tint", tint, colour) }) : this;
  }

  /** @param {unknown} [greyscale] */
  greyscale(greyscale) {
    return this.#edit({ greyscale: greyscale !== false });
  }

  /** @param {unknown} colourspace */
  toColourspace(colourspace) {
    return this.#edit({ greyOutput: check("colourspace", colourspace, only(string, "srgb", "b-w")) === "b-w" });
  }

  /** @param {unknown} colourspace */
  pipelineColourspace(colourspace) {
    check("colourspace", colourspace, only(string, "srgb"));
    return this;
  }

  removeAlpha() {
    return this.#edit({ removeAlpha: true });
  }

  /** @param {unknown} [alpha] */
  ensureAlpha(alpha) {
    return this.#edit({ ensureAlpha: check("alpha", alpha ?? 1, number(0, 1)) });
  }

  /** @param {unknown} channel */
  extractChannel(channel) {
    return this.#edit({ extractChannel: filters.readChannel(channel) });
  }

  /** @type {(images: unknown, options?: unknown) => this} */
  joinChannel(images, options) {
    this.options.channels.push(...(Array.isArray(images) ? images : [images]).map((image) => readSecondInput(image, options)));
    return this;
  }

  keepExif() {
    return this.#carry({ keepsExif: true });
  }

  /** @param {unknown} exif */
  withExif(exif) {
    return this.withExifMerge(exif).#carry({ replacesExif: true });
  }

  /** @param {unknown} exif */
  withExifMerge(exif) {
    const before = this.options.output.metadata.exif ?? [];
    return this.#carry({ keepsExif: true, replacesExif: false, exif: [...before, ...formats.exifTags(exif)] });
  }

  /** @param {unknown} dots */
  withDensity(dots) {
    return this.#carry({ keepsExif: true, density: check("density", dots, density) });
  }

  keepIccProfile() {
    return this.#carry({ keepsIcc: true });
  }

  /** @type {(icc: unknown, options?: unknown) => this} */
  withIccProfile(icc, options) {
    if (icc === "cmyk") throw unsupported("icc: cmyk");
    const { attach = true } = pick(options, { attach: boolean });
    return this.#carry({ profile: check("icc", icc, string), keepsIcc: attach });
  }

  keepXmp() {
    return this.#carry({ keepsXmp: true });
  }

  /** @param {unknown} xmp */
  withXmp(xmp) {
    return this.#carry({ xmp: check("xmp", xmp, { ...string, expected: "non-empty string" }) });
  }

  keepMetadata() {
    return this.#carry({ keepsExif: true, keepsIcc: true, keepsXmp: true, keepsIptc: true });
  }

  /** @param {any} [options] */
  withMetadata(options) {
    this.keepMetadata().withIccProfile(options?.icc ?? "srgb");
    if (defined(options?.exif)) this.withExifMerge(options.exif);
    return this.#carry(pick(options, { orientation: integer(1, 8), density }));
  }

  /** @type {(format: unknown, options?: unknown) => this} */
  toFormat(format, options) {
    return /** @type {Function} */ (Reflect.get(this, formats.methodOf(format))).call(this, options);
  }

  /** @param {unknown} [options] */
  jpeg(options) {
    return this.#encode("jpeg", options);
  }

  /** @param {unknown} [options] */
  png(options) {
    return this.#encode("png", options);
  }

  /** @param {unknown} [options] */
  webp(options) {
    return this.#encode("webp", options);
  }

  /** @param {unknown} [options] */
  gif(options) {
    return this.#encode("gif", options);
  }

  /** @param {unknown} [options] */
  tiff(options) {
    return this.#encode("tiff", options);
  }

  /** @param {unknown} options */
  heif(options) {
    return this.#encode("heif", options);
  }

  /** @param {object} [options] */
  avif(options) {
    return this.heif({ ...options, compression: "av1" });
  }

  /** @param {unknown} [options] */
  raw(options) {
    formats.raw(options);
    this.options.output.format = "raw";
    return this;
  }
}

const { normalise, greyscale, toColourspace, pipelineColourspace } = Sharp.prototype;
Object.assign(Sharp.prototype, { normalize: normalise, grayscale: greyscale, toColorspace: toColourspace, pipelineColorspace: pipelineColourspace });
for (const method of MISSING) {
  Reflect.set(Sharp.prototype, method, () => {
    throw unsupported(`${method}()`);
  });
}

module.exports = { Sharp };
