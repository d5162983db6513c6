"use strict";
// @trimsail/sharp answers to sharp's API. This file adds the constants and the settings of the whole process.
const { addon, processWide, queue } = require("./lib/addon.cjs");
const { defined, integer, invalid, isObject, pick } = require("./lib/arguments.cjs");
const constants = require("./lib/constants.cjs");
const { Sharp } = require("./lib/sharp.cjs");
const { version } = require("./package.json");

/**
 * It may be called with or without `new`.
 * @param {unknown[]} given The input, and its options.
 */
function sharp(...given) {
  if (given.length === 1 && !defined(given[0])) throw new Error("Invalid input");
  return new Sharp(given[0], given[1]);
}
sharp.prototype = Sharp.prototype;

const DEFAULT_CACHE = { memory: 50, files: 20, items: 100 };
const size = { ...integer(0, Infinity), expected: "a positive integer" };
let cacheLimits = DEFAULT_CACHE;

/**
 * Nothing is cached, so the limits are only remembered.
 * @param {unknown} [options]
 */
function cache(options) {
  if (typeof options === "boolean") cacheLimits = options ? DEFAULT_CACHE : { memory: 0, files: 0, items: 0 };
  cacheLimits = { ...cacheLimits, ...pick(options, { memory: size, files: size, items: size }) };
  const { memory, files, items } = cacheLimits;
  return { memory: { current: 0, high: 0, max: memory }, files: { current: 0, max: files }, items: { current: 0, max: items } };
}

/** @param {unknown} [threads] The most threads for one image, or 0 for one on each core. */
function concurrency(threads) {
  if (typeof threads === "number" && Number.isInteger(threads)) processWide.threads = threads > 0 ? threads : addon.countCores();
  return processWide.threads;
}

function counters() {
  const running = Math.min(addon.countRunning(), processWide.pending);
  return { queue: processWide.pending - running, process: running };
}

/**
 * @param {any} options
 * @param {boolean} isBlocked
 */
function setBlocked(options, isBlocked) {
  if (!isObject(options)) throw invalid("options", "object", options);
  const { operation } = options;
  if (!Array.isArray(operation) || !operation.every((name) => typeof name === "string")) throw invalid("operation", "Array<string>", operation);
  for (const name of operation) {
    // Set again, a name moves to the end, where it counts.
    processWide.blocks.delete(name);
    processWide.blocks.set(name, isBlocked);
  }
}

module.exports = Object.assign(sharp, constants, {
  // Callers compare these to learn what is safe to ask for. They name the releases whose behaviour this package
  // follows, and none of those libraries is in it.
  versions: { trimsail: version, sharp: "0.35.6", vips: "8.18.0", heif: "1.23.2" },
  queue,
  cache,
  concurrency,
  counters,
  simd: () => true,
  block: (/** @type {unknown} */ options) => setBlocked(options, true),
  unblock: (/** @type {unknown} */ options) => setBlocked(options, false),
});
