"use strict";
// Loads the addon for this platform, and sends it requests.
const { EventEmitter } = require("node:events");
const { readFileSync } = require("node:fs");

/**
 * @typedef {{ json: string, blocks: [string, Buffer][] }} Answer
 * @typedef {object} Addon
 * @property {(request: string, buffers: Buffer[]) => Promise<Answer>} process
 * @property {(request: string, buffers: Buffer[]) => Promise<Answer>} describe
 * @property {(text: string) => number[] | null} parseColour
 * @property {() => number} countCores
 * @property {() => number} countRunning
 */

/** Whether this Node runs on musl, as on Alpine. Node's own report would take far longer to say. */
function isOnMusl() {
  try {
    return process.platform === "linux" && readFileSync("/proc/self/maps", "latin1").includes("/ld-musl-");
  } catch {
    return false;
  }
}

/**
 * Each name is written out, so that tools which trace a server's files find the package.
 * @returns {{ addon: Addon, decoder: string }}
 */
function load() {
  const platform = `${process.platform}-${process.arch}${isOnMusl() ? "-musl" : ""}`;
  try {
    if (platform === "linux-x64") return require("@trimsail/sharp-linux-x64");
    if (platform === "linux-arm64") return require("@trimsail/sharp-linux-arm64");
    if (platform === "linux-x64-musl") return require("@trimsail/sharp-linux-x64-musl");
    if (platform === "linux-arm64-musl") return require("@trimsail/sharp-linux-arm64-musl");
    if (platform === "darwin-x64") return require("@trimsail/sharp-darwin-x64");
    if (platform === "darwin-arm64") return require("@trimsail/sharp-darwin-arm64");
    if (platform === "win32-x64") return require("@trimsail/sharp-win32-x64");
  } catch (cause) {
    const why = /** @type {Error} */ (cause).message.split("\n")[0];
    throw new Error(`@trimsail/sharp could not load its addon for ${platform} (${why}). Install again, with optional dependencies.`, { cause });
  }
  throw new Error(`@trimsail/sharp has no addon for ${platform}. Remove the override to use sharp there.`);
}

const { addon, decoder } = load();
const queue = new EventEmitter();
const processWide = { threads: addon.countCores(), pending: 0, blocks: /** @type {Map<string, boolean>} */ (new Map()) };

/** @param {number} change */
function countPending(change) {
  processWide.pending += change;
  queue.emit("change", processWide.pending);
}

/**
 * Takes the request as it is now, so that the caller may go on changing its options.
 * @param {"process" | "describe"} method
 * @param {object} request
 * @returns {Promise<Record<string, any>>} The fields of the answer, with its buffers among them.
 */
async function send(method, request) {
  /** @type {Buffer[]} */
  const buffers = [];
  /** @param {any} input */
  const named = ({ file, buffer, ...reading }) => ({ file, buffer: buffer && buffers.push(buffer) - 1, reading });
  const whole = { ...request, decoder, threads: processWide.threads, blocks: [...processWide.blocks] };
  const json = JSON.stringify(whole, (key, value) => {
    if (key === "channels" && Array.isArray(value)) return value.map(named);
    return key === "input" ? named(value) : value;
  });
  // Made here, an error has the caller's stack.
  const failure = new Error();
  const answering = addon[method](json, buffers).catch((/** @type {Error} */ { message }) => {
    throw Object.assign(failure, { message, stack: failure.stack?.replace("Error", () => `Error: ${message}`) });
  });
  if (method === "process") countPending(1);
  try {
    const answer = await answering;
    return { ...JSON.parse(answer.json, (_, value) => value ?? undefined), ...Object.fromEntries(answer.blocks) };
  } finally {
    if (method === "process") countPending(-1);
  }
}

module.exports = { addon, processWide, queue, send };
