"use strict";
// The arguments of the filters, with sharp's defaults.
const { boolean, check, defined, integer, invalid, isObject, isPlainObject, number, oneOf, pick, plainObject } = require("./arguments.cjs");

const anyNumber = number(-Infinity, Infinity, "number");

/** @param {unknown} options */
function readBlur(options) {
  const sigma = number(0.3, 1000);
  if (options === false) return undefined;
  if (!defined(options) || options === true) return { minAmplitude: 0.2 };
  if (!isPlainObject(options)) return { sigma: check("sigma", options, sigma), minAmplitude: 0.2 };
  check("options.sigma", options.sigma, sigma);
  const { minAmplitude = 0.2 } = pick(options, { precision: oneOf(["integer", "float", "approximate"]), minAmplitude: number(0.001, 1) });
  return { sigma: options.sigma, minAmplitude };
}

/** @param {unknown} options */
function readSharpen(options) {
  const defaults = { m1: 1, m2: 2, x1: 2, y2: 10, y3: 20 };
  if (!isPlainObject(options)) return defaults;
  const sigma = check("options.sigma", options.sigma, number(0.000001, 10));
  const gain = number(0, 1e6);
  return { ...defaults, sigma, ...pick(options, { m1: gain, m2: gain, x1: gain, y2: gain, y3: gain }, "options.") };
}

/**
 * @param {unknown} gamma
 * @param {unknown} gammaOut
 */
function readGamma(gamma, gammaOut) {
  const range = number(1, 3, "number between 1.0 and 3.0");
  const before = check("gamma", gamma ?? 2.2, range);
  return [before, check("gammaOut", gammaOut ?? before, range)];
}

/** @param {unknown} options */
function readNormalise(options) {
  const { lower = 1, upper = 99 } = pick(options, { lower: number(0, 99), upper: number(1, 100) });
  if (lower >= upper) throw invalid("range", "lower to be less than upper", `${lower} >= ${upper}`);
  return { lower, upper };
}

/** @param {any} options */
function readClahe(options) {
  check("options", options, plainObject);
  const [width, height] = ["width", "height"].map((name) => check(name, options[name], integer(1, 65_536)));
  return { width, height, maxSlope: 3, ...pick(options, { maxSlope: integer(0, 100) }) };
}

/** @param {any} options */
function readKernel(options) {
  const { width, height, kernel: weights, scale, offset } = options ?? {};
  const side = integer(3, 1001);
  const isWhole = side.test(width) && side.test(height) && Array.isArray(weights) && weights.length === width * height;
  if (!isWhole || !weights.every(anyNumber.test)) throw new Error("Invalid convolution kernel");
  const total = Number.isInteger(scale) ? scale : weights.reduce((sum, weight) => sum + weight);
  return { width, weights, scale: Math.max(total, 1), offset: Number.isInteger(offset) ? offset : 0 };
}

/**
 * @param {unknown} threshold
 * @param {unknown} options
 */
function readThreshold(threshold, options) {
  const level = !defined(threshold) || threshold === true ? 128 : check("threshold", threshold === false ? 0 : threshold, integer(0, 255));
  const greyscale = !isObject(options) || options.greyscale === true || options.grayscale === true;
  return level === 0 ? undefined : { level, greyscale };
}

/**
 * @param {unknown} a
 * @param {unknown} b
 */
function readLinear(a, b) {
  /** @type {import("./arguments.cjs").Rule} */
  const numbers = {
    expected: "number or array of numbers",
    test: (value) => [value].flat().length > 0 && [value].flat().every(anyNumber.test),
    read: (value) => [value].flat(),
  };
  if (!defined(a) && !defined(b)) return undefined;
  const linear = { a: check("a", a ?? 1, numbers), b: check("b", b ?? 0, numbers) };
  const lacksPartner = Array.isArray(a ?? b) && !(defined(a) && defined(b));
  if (lacksPartner || linear.a.length !== linear.b.length) throw new Error("Expected a and b to be arrays of the same length");
  return linear;
}

/** @param {unknown} matrix */
function readMatrix(matrix) {
  if (!Array.isArray(matrix)) throw invalid("inputMatrix", "array", matrix);
  const size = check("inputMatrix", matrix.length, oneOf([3, 4], "3x3 or 4x4 array"));
  if (!matrix.every((row) => Array.isArray(row) && row.length === size)) throw invalid("inputMatrix", `array of ${size} arrays of length ${size}`, matrix);
  if (!matrix.flat().every(anyNumber.test)) throw invalid("inputMatrix", "array of numbers", matrix.flat());
  return size === 4 ? matrix : [...matrix.map((row) => [...row, 0]), [0, 0, 0, 1]];
}

/** @param {any} options */
function readModulate(options) {
  check("options", options, plainObject);
  const factor = number(0, Infinity, "number above zero");
  const rules = { brightness: factor, saturation: factor, hue: integer(-Infinity, Infinity, "number"), lightness: anyNumber };
  for (const [name, rule] of Object.entries(rules)) if (options[name] === null) check(name, null, rule);
  return pick(options, rules);
}

/** @param {unknown} options */
const readNegate = (options) => (options === false ? undefined : { alpha: true, ...pick(options, { alpha: boolean }) });

/** @param {any} channel */
function readChannel(channel) {
  const named = ["red", "green", "blue", "alpha"].indexOf(channel);
  return named >= 0 ? named : check("channel", channel, integer(0, 4, "integer or one of: red, green, blue, alpha"));
}

module.exports = {
  readBlur, readChannel, readClahe, readGamma, readKernel, readLinear, readMatrix, readModulate, readNegate, readNormalise, readSharpen, readThreshold,
};
