// Many files, huge files, and files over a limit. It needs Linux, for /proc and prlimit.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";

import sharp from "sharp";

import { binary, median, project, scratch, timed } from "./measure.js";

const MiB = 1 << 20;
/** @param {string} name */
const fixture = (name) => readFileSync(join(project, "crates/image/tests/fixtures", name));
/** @param {number} bytes */
const mebibytes = (bytes) => `${(bytes / MiB).toFixed(0)} MiB`;

/** Converts `count` small photos, then times reruns beside `find`. @param {number} count */
async function rerun(count) {
  const folder = join(scratch, `many-${count}`);
  const photo = fixture("card/orientation-1.jpg");
  for (let index = 0; index < count; index++) {
    const parent = join(folder, `${Math.floor(index / 500)}`);
    if (index % 500 === 0) mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `photo-${index}.jpg`), Buffer.concat([photo, Buffer.from(`${index}`)]));
  }
  const convert = () => timed(binary, ["convert", folder, "--recursive", "--quality", "80"]);
  const first = await convert();
  const pairs = [];
  for (let run = 0; run < 5; run++) {
    // No file is this large, so find prints nothing but must stat them all.
    pairs.push({ ours: await convert(), find: await timed("find", [folder, "-size", "+1G"]) });
  }
  const ratios = pairs.map(({ ours, find }) => ours.seconds / find.seconds);
  const { ours, find } = pairs[0];
  console.log(
    `${count} files: first run ${first.seconds.toFixed(2)} s, ${mebibytes(first.peak)}; second run ${ours.seconds.toFixed(3)} s, ` +
      `${mebibytes(ours.peak)}; find ${find.seconds.toFixed(3)} s; ${ratios[0].toFixed(2)}x find (median of 5 reruns ${median(ratios).toFixed(2)}x)`,
  );
  return Math.max(first.peak, ours.peak);
}

async function manyFiles() {
  await rerun(1000);
  const [few, many] = [await rerun(10_000), await rerun(100_000)];
  console.log(`memory grows by ${((many - few) / 90_000).toFixed(0)} bytes a file`);
}

async function hugePhotos() {
  const folder = join(scratch, "huge");
  mkdirSync(folder);
  const noise = { type: /** @type {const} */ ("gaussian"), mean: 128, sigma: 6 };
  const grain = await sharp({ create: { width: 1000, height: 1000, channels: 3, background: "grey", noise } }).png().toBuffer();
  const photo = sharp(join(project, "examples/images/sunset.jpg")).resize(8000, 6000).composite([{ input: grain, tile: true, blend: "overlay" }]);
  await photo.removeAlpha().jpeg({ quality: 92 }).toFile(join(folder, "0.jpg"));
  for (let index = 1; index < 20; index++) cpSync(join(folder, "0.jpg"), join(folder, `${index}.jpg`));
  const { seconds, peak } = await timed("prlimit", [`--data=${1024 * MiB}`, binary, "convert", folder, "--quiet", "--concurrency", "20"]);
  console.log(`twenty 48 MP photos, twenty workers, under a 1 GiB cap: ${seconds.toFixed(1)} s, ${mebibytes(peak)}`);
}

/** @param {string} name @param {Buffer} data */
function chunk(name, data) {
  const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(name), data, Buffer.alloc(4)]);
  framed.writeUInt32BE(data.length);
  framed.writeUInt32BE(crc32(framed.subarray(4, -4)), framed.length - 4);
  return framed;
}

/** @param {string} name @param {string} after @param {number} offset @param {string} hex */
function patched(name, after, offset, hex) {
  const file = fixture(name);
  file.write(hex, file.indexOf(after, 0, "latin1") + offset, "hex");
  return file;
}

async function overLimits() {
  const png = fixture("grey/plain.png");
  /** @param {string} size @param {Buffer[]} chunks */
  const claiming = (size, ...chunks) => Buffer.concat([png.subarray(0, 8), chunk("IHDR", Buffer.from(`${size}0800000000`, "hex")), ...chunks, png.subarray(33)]);
  const files = {
    "pixels.png": claiming("0001000000010000"),
    "side.png": claiming("0000400000003000"),
    "frames.png": claiming("0000100000001000", chunk("acTL", Buffer.from("0000100000000000", "hex"))),
    "metadata.png": claiming("0000004000000030", chunk("zTXt", Buffer.concat([Buffer.from("a\0\0"), deflateSync(Buffer.alloc(1024 * MiB))]))),
    "pixels.jpg": patched("card/orientation-1.jpg", "\xff\xc0", 5, "f000f000"),
    "pixels.gif": patched("card/exact-palette.gif", "GIF", 6, "00f000f0"),
    "pixels.bmp": patched("card/exact-palette.bmp", "BM", 18, "00f0000000f00000"),
    "pixels.webp": patched("animated/three-plays.webp", "VP8X", 12, "00f00000f000"),
    "pixels.avif": patched("alpha/plain.avif", "ispe", 8, "0001000000010000"),
    "pixels.heic": patched("card/container-grid.heic", "ispe", 8, "0001000000010000"),
  };
  const times = [];
  for (const [name, bytes] of Object.entries(files)) {
    writeFileSync(join(scratch, name), bytes);
    const { seconds, stdout } = await timed("prlimit", [`--as=${256 * MiB}`, binary, "convert", join(scratch, name), "--output", join(scratch, "none"), "--json"], [1]);
    if (!stdout.includes("limit_exceeded")) throw new Error(`${name}: ${stdout}`);
    times.push(seconds);
  }
  console.log(`${times.length} inputs over a limit, under a 256 MiB cap: the slowest refusal took ${Math.max(...times).toFixed(3)} s`);
}

const parts = { limits: overLimits, huge: hugePhotos, many: manyFiles };
for (const [name, part] of Object.entries(parts)) {
  if (process.argv.length === 2 || process.argv.includes(name)) await part();
}
