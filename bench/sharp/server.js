// One side of `soak.js`: mixed requests, eight at a time, with one file in ten damaged. Each side gets the same ones.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";

const [path, count, ...folders] = process.argv.slice(2);
/** @type {typeof import("sharp").default} */
const sharp = createRequire(import.meta.url)(path);
const sources = folders.flatMap((folder) => readdirSync(folder).map((name) => readFileSync(join(folder, name))));

let seed = 1;
/** @param {number} end */
const below = (end) => (seed = (seed * 48_271) % 2_147_483_647) % end;

/** @param {Buffer} source */
function damaged(source) {
  if (below(2)) return source.subarray(0, 1 + below(source.length));
  const copy = Buffer.from(source);
  for (let flips = 0; flips < 8; flips++) copy[below(flips ? copy.length : 200)] = below(256);
  return copy;
}

/** @type {((image: import("sharp").Sharp) => Promise<unknown>)[]} */
const CALLS = [
  (image) => image.webp({ quality: 75 }).toBuffer(),
  (image) => image.webp({ quality: 75 }).toBuffer(),
  (image) => image.avif({ quality: 47, effort: 0 }).toBuffer(),
  (image) => image.jpeg({ quality: 75, mozjpeg: true }).toBuffer(),
  (image) => image.png().toBuffer(),
  (image) => image.blur(3).raw().toBuffer(),
  (image) => image.metadata(),
];

const resident = /** @type {number[]} */ ([]);
const stalls = monitorEventLoopDelay({ resolution: 1 });
let [started, refused] = [0, 0];

async function serve() {
  while (started++ < Number(count)) {
    const source = sources[below(sources.length)];
    const image = sharp(below(10) ? source : damaged(source), { animated: true });
    await CALLS[below(CALLS.length)](image.rotate().resize([64, 256, 384, 640][below(4)]).timeout({ seconds: 60 })).catch(() => refused++);
    resident.push(process.memoryUsage.rss());
  }
}

stalls.enable();
await Promise.all(Array.from({ length: 8 }, serve));
const fifth = resident.length / 5;
const means = [0, 1, 2, 3, 4].map((part) => resident.slice(part * fifth, (part + 1) * fifth).reduce((sum, bytes) => sum + bytes) / fifth / 2 ** 20);
console.log(JSON.stringify({ "mean MiB in each fifth": means.map(Math.round).join(" "), "longest stall, ms": Math.round(stalls.max / 1e6), refused }));
