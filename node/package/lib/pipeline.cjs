"use strict";
// Runs a set of options: from a file, a buffer or a stream, to a promise, a callback or a stream.
const { resolve } = require("node:path");
const { Duplex } = require("node:stream");

const { send } = require("./addon.cjs");
const { boolean, check, integer, invalid, isPlainObject, pick } = require("./arguments.cjs");
const { formatOfFile } = require("./formats.cjs");
const { isAwaited, readInput } = require("./input.cjs");

/**
 * Some callers read `input`, `width` and `height`, so those have sharp's names and its -1 for a side that is not given.
 * @typedef {object} Options
 * @property {import("./input.cjs").Input} input
 * @property {number} width
 * @property {number} height
 * @property {Record<string, any>} edit
 * @property {import("./input.cjs").Input[]} channels
 * @property {object[]} overlays
 * @property {{ metadata: Record<string, any> } & Record<string, any>} output
 * @property {number} [timeoutSeconds]
 */

/**
 * A deep copy that shares the buffers.
 * @template T
 * @param {T} value
 * @returns {T}
 */
function copy(value) {
  if (Array.isArray(value)) return /** @type {T} */ (value.map(copy));
  if (!isPlainObject(value)) return value;
  return /** @type {T} */ (Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, copy(inner)])));
}

class Pipeline extends Duplex {
  /** @type {Buffer[]} */
  #chunks = [];
  /** @type {Promise<Buffer> | undefined} The whole of an input that comes as a stream. */
  #arrival;
  /** @type {(whole: Buffer) => void} */
  #arrive = () => {};
  /** @type {(cause: Error) => void} */
  #fail = () => {};
  #isStreaming = false;

  /**
   * @param {unknown} source
   * @param {unknown} options
   */
  constructor(source, options) {
    super();
    /** @type {Options} */
    this.options = { input: readInput(source, options), width: -1, height: -1, edit: {}, channels: [], overlays: [], output: { metadata: {} } };
    if (isAwaited(this.options.input)) {
      this.#arrival = new Promise((arrive, fail) => ([this.#arrive, this.#fail] = [arrive, fail]));
      // Whoever asked for a result is told. If nobody did, the stream's own error is enough.
      this.#arrival.catch(() => {});
    }
  }

  /** A copy that shares the input, and goes its own way from here. */
  clone() {
    const clone = Reflect.construct(this.constructor, []);
    clone.options = copy(this.options);
    clone.#arrival = this.#arrival;
    return clone;
  }

  /** @param {any} options */
  timeout(options) {
    if (!isPlainObject(options)) throw invalid("options", "object", options);
    this.options.timeoutSeconds = check("seconds", options.seconds, integer(0, 3600)) || undefined;
    return this;
  }

  /** @param {Function} [callback] */
  metadata(callback) {
    const describing = this.#withInput({}, async (request) => {
      const size = request.input.buffer?.length;
      return { ...(await send("describe", request)), ...(size && { size }) };
    });
    return this.#deliver(describing, callback, (metadata) => [metadata]);
  }

  /** @param {Function} [callback] */
  stats(callback) {
    return this.#deliver(this.#withInput({}, (request) => send("process", request)), callback, (stats) => [stats]);
  }

  /**
   * @param {unknown} [options] Or the callback.
   * @param {Function} [callback]
   */
  toBuffer(options, callback) {
    const { resolveWithObject } = pick(options, { resolveWithObject: boolean });
    const listener = typeof options === "function" ? options : callback;
    const running = this.#run();
    if (listener) return this.#deliver(running, listener, ({ data, info }) => [data, info]);
    return resolveWithObject ? running : running.then(({ data }) => data);
  }

  /** The bytes are copied, so that they can be transferred to a worker. */
  async toUint8Array() {
    const { data, info } = await this.#run();
    return { data: new Uint8Array(data), info };
  }

  /**
   * @param {unknown} path
   * @param {Function} [callback]
   */
  toFile(path, callback) {
    return this.#deliver(this.#write(path), callback, (info) => [info]);
  }

  /** @param {unknown} path */
  async #write(path) {
    const { file } = this.options.input;
    if (typeof path !== "string" || path === "") throw new Error("Missing output file path");
    if (file && resolve(file) === resolve(path)) throw new Error("Cannot use same file for input and output");
    return (await this.#run(path)).info;
  }

  /** @param {string} [file] */
  async #run(file) {
    const { width, height, edit, channels, overlays, output, timeoutSeconds } = this.options;
    const resize = { ...edit.resize, width: width > 0 ? width : undefined, height: height > 0 ? height : undefined };
    const format = output.format ?? (file && formatOfFile(file));
    const request = { edit: { ...edit, resize }, channels, overlays, output: { ...output, format }, file, timeoutSeconds };
    const { data, warnings, ...info } = await this.#withInput(request, (whole) => send("process", whole));
    for (const warning of warnings) this.emit("warning", warning);
    return { data: /** @type {Buffer} */ (data), info: info.format === "raw" ? { ...info, depth: "uchar" } : info };
  }

  /**
   * Calls `act` with `request` and the input: at once, or when the stream has ended.
   * @template T
   * @param {object} request
   * @param {(request: { input: import("./input.cjs").Input }) => Promise<T>} act
   */
  #withInput(request, act) {
    const whole = { ...request, input: this.options.input };
    if (!this.#arrival) return act(whole);
    const now = copy(whole);
    return this.#arrival.then((buffer) => act({ ...now, input: { ...now.input, buffer } }));
  }

  /**
   * @template T
   * @param {Promise<T>} result
   * @param {Function | undefined} callback
   * @param {(result: T) => unknown[]} spread
   */
  #deliver(result, callback, spread) {
    if (typeof callback !== "function") return result;
    // Outside the promise, what a callback throws is an uncaught exception, as with any other callback.
    result.then((value) => process.nextTick(callback, null, ...spread(value)), (error) => process.nextTick(callback, error));
    return this;
  }

  /** @type {Duplex["_write"]} */
  _write(chunk, _encoding, done) {
    if (!this.#arrival) return done(new Error("Unexpected data on Writable Stream"));
    this.#chunks.push(chunk);
    done();
  }

  /** @type {Duplex["_final"]} */
  _final(done) {
    this.#arrive(this.#chunks.length === 1 ? this.#chunks[0] : Buffer.concat(this.#chunks));
    this.#chunks = [];
    done();
  }

  /** @type {Duplex["_destroy"]} */
  _destroy(cause, done) {
    this.#fail(cause ?? new Error("The input stream was closed before it ended"));
    done(cause);
  }

  _read() {
    if (this.#isStreaming) return;
    this.#isStreaming = true;
    // Nothing is written to a stream that reads a file, so it would never close by itself.
    this.once("end", () => this.destroy());
    this.toBuffer((/** @type {Error | null} */ error, /** @type {Buffer} */ data, /** @type {object} */ info) => {
      if (this.destroyed) return;
      // As in sharp, a stream ends after its error too, so that what it is piped to is closed.
      if (error) this.emit("error", error);
      else this.emit("info", info);
      if (data) this.push(data);
      this.push(null);
    });
  }
}

module.exports = { Pipeline };
