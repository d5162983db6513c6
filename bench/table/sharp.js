// The peer, in a process of its own so that its memory can be read. Prints the seconds of the work alone.
// Usage: node sharp.js FOLDER OUTPUT STEPS, where each step in the JSON is [format, options, width], and a
// width may also be the options of `resize`.
import { mkdirSync, readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

import sharp from "sharp";

const [folder, output] = process.argv.slice(2);
/** @type {["webp", object, (number | import("sharp").ResizeOptions)?][]} */
const steps = JSON.parse(process.argv[4]);
mkdirSync(output);
const queue = readdirSync(folder);

/** With no steps, it reads the header alone. */
async function work() {
  for (let name; (name = queue.shift()); ) {
    const [source, target] = [join(folder, name), join(output, name)];
    const open = () => sharp(source, { animated: true, limitInputPixels: false }).autoOrient();
    const write = (/** @type {(typeof steps)[0]} */ [format, options, width], /** @type {number} */ at) =>
      open().resize(typeof width === "object" ? width : { width }).toFormat(format, options).toFile(`${target}.${at}.${format}`);
    await (steps.length ? Promise.all(steps.map(write)) : open().metadata());
  }
}

const start = performance.now();
await Promise.all(Array.from({ length: availableParallelism() }, work));
console.log((performance.now() - start) / 1000);
