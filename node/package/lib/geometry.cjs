"use strict";
// The arguments of the methods that change an image's size, or draw on it.
const { boolean, check, colour, defined, integer, invalid, isObject, number, object, oneOf, pick, plainObject } = require("./arguments.cjs");
const { blend, fit, gravity, kernel, position, strategy } = require("./constants.cjs");
const { readSecondInput } = require("./input.cjs");

const MOST = 1e8;
const length = integer(0, MOST);
const side = integer(1, MOST, `positive integer between 1 and ${MOST}`);

/**
 * A place by any of `names` or its number, read as a point of the compass or a strategy.
 * @param {Record<string, number>} names
 * @param {string} expected
 * @returns {import("./arguments.cjs").Rule}
 */
function anchor(names, expected) {
  const places = Object.entries({ ...gravity, ...strategy });
  /** @param {any} value */
  const numberOf = (value) => (typeof value === "string" ? names[value] : value);
  return {
    expected,
    test: (value) => Object.values(names).includes(numberOf(value)),
    read: (value) => places.find(([, place]) => place === numberOf(value))?.[0],
  };
}

const RESIZE = {
  width: side,
  height: side,
  fit: oneOf(Object.keys(fit), "valid fit"),
  position: anchor({ ...gravity, ...position, ...strategy }, "valid position/gravity/strategy"),
  background: colour,
  kernel: oneOf(Object.keys(kernel), "valid kernel name"),
  withoutEnlargement: boolean,
  withoutReduction: boolean,
  fastShrinkOnLoad: boolean,
};

/**
 * @param {unknown} width Or the options.
 * @param {unknown} height
 * @param {unknown} options
 */
function readResize(width, height, options) {
  if (isObject(width) && !defined(options)) return { ...pick({ height }, RESIZE), ...pick(width, RESIZE) };
  return { ...pick({ width, height }, RESIZE), ...pick(options, RESIZE) };
}

/** @param {unknown} margins */
function readExtend(margins) {
  if (Number.isInteger(margins)) {
    const all = check("extend", margins, integer(1, MOST));
    return { top: all, bottom: all, left: all, right: all };
  }
  if (!isObject(margins)) throw invalid("extend", "integer or object", margins);
  const extendWith = oneOf(["background", "copy", "repeat", "mirror"]);
  return pick(margins, { top: length, bottom: length, left: length, right: length, background: colour, extendWith });
}

/** @param {any} region */
function readRegion(region) {
  check("options", region, plainObject);
  return Object.fromEntries(["left", "top", "width", "height"].map((name) => [name, check(name, region[name], length)]));
}

/**
 * @param {unknown} options Or the threshold alone, as Gatsby gives it.
 * @returns {object}
 */
function readTrim(options) {
  if (typeof options === "number") return readTrim({ threshold: options });
  if (defined(options)) check("trim", options, object);
  const rules = { background: colour, threshold: number(0, Infinity, "positive number"), lineArt: boolean, margin: integer(0, 1e7) };
  return { threshold: 10, lineArt: false, margin: 0, ...pick(options, rules) };
}

const PLACEMENT = {
  blend: { ...oneOf(Object.keys(blend), "valid blend name"), read: (/** @type {string} */ name) => blend[name] },
  tile: boolean,
  left: integer(-MOST, MOST),
  top: integer(-MOST, MOST),
  gravity: anchor(gravity, "valid gravity"),
  premultiplied: boolean,
};

/** @param {any} overlay */
function readOverlay(overlay) {
  check("image to composite", overlay, object);
  const input = readSecondInput(overlay.input, overlay);
  const { left, top, ...placement } = pick(overlay, PLACEMENT);
  if (defined(left) !== defined(top)) throw new Error("Expected both left and top to be set");
  return { input, placement: { ...placement, offset: defined(left) ? [left, top] : undefined } };
}

module.exports = { readExtend, readOverlay, readRegion, readResize, readTrim };
