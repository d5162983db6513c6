// @trimsail/sharp apart from its pixels: streams, metadata, animation, guards and errors. sharp reads what it writes.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";

import reference from "sharp";

import { addonFiles, addonPackage } from "../packaging/sharp.js";
import { dice, sources, waves } from "./support/chains.js";
import { loadPackage } from "./support/sharp.js";
import { sandbox } from "./support/trimsail.js";

const { sharp, folder } = loadPackage();
const inputs = await sources();
const [[jpeg], [sideways], [translucent], [avif]] = [inputs.jpeg, inputs.sideways, inputs.translucent, inputs.avif];
const fixture = (name) => readFileSync(new URL(`../crates/image/tests/fixtures/${name}`, import.meta.url));
const described = async (image, options) => reference(await image.toBuffer(), options ?? {}).metadata();
const pixelsOf = (file, options = {}) => reference(file, options).ensureAlpha().raw().toBuffer();

test("one stream feeds several clones, each to a stream, a promise or a file", async (t) => {
  const box = sandbox(t);
  const source = sharp().autoOrient();
  const streamed = source.clone().resize(40).webp();
  const results = Promise.all([buffer(streamed), once(streamed, "info"), source.clone().resize(20).toFile(box.path("small.png")), source.metadata()]);
  Readable.from([sideways.subarray(0, 100), sideways.subarray(100)]).pipe(source);
  const [webp, [info], written, metadata] = await results;
  assert.deepEqual([info.width, info.height, info.size], [40, 62, webp.length]);
  assert.deepEqual([written.format, (await reference(box.path("small.png")).metadata()).width], ["png", 20]);
  assert.equal(metadata.orientation, 6);
});

test("a stream that breaks off rejects what waits for it", async () => {
  const image = sharp().on("error", () => {});
  const result = image.toBuffer();
  image.write(jpeg.subarray(0, 100));
  image.destroy(new Error("the upload stopped"));
  await assert.rejects(result, /the upload stopped/);
});

test("a call takes the options as they are at that moment", async () => {
  const image = sharp(jpeg);
  const results = [image.resize(30).png().toBuffer({ resolveWithObject: true }), image.resize(50).webp().toBuffer({ resolveWithObject: true })];
  assert.deepEqual((await Promise.all(results)).map(({ info }) => `${info.format} ${info.width}`), ["png 30", "webp 50"]);
});

test("metadata is dropped unless it is asked for, in every format", async () => {
  const located = fixture("located/everywhere.jpg");
  for (const format of ["jpeg", "png", "webp", "avif"]) {
    const bare = await described(sharp(located).toFormat(format));
    assert.deepEqual([bare.exif, bare.xmp, bare.iptc, bare.icc], Array(4).fill(undefined), format);
    const kept = await described(sharp(located).withMetadata({ exif: { IFD0: { Copyright: "The bakery" } } }).toFormat(format));
    assert.ok(kept.exif.includes("The bakery") && kept.xmp && kept.hasProfile, format);
  }
  assert.equal((await described(sharp(sideways).keepExif())).orientation, 6);
  assert.equal((await described(sharp(sideways).keepExif().autoOrient())).orientation, 1);
  assert.equal((await described(sharp(sideways).withExif({ IFD0: { Artist: "The bakery" } }))).orientation, 6);
  assert.ok(!(await described(sharp(fixture("located/everywhere.tif")).keepExif().jpeg())).exif.includes(Buffer.of(0x25, 0x88)), "no GPS tag");
  assert.equal((await described(sharp(fixture("card/reported-large-xmp.png")).keepMetadata().jpeg())).format, "jpeg");
  assert.equal((await described(sharp(jpeg).withIccProfile("p3").png())).hasProfile, true);
  assert.equal((await described(sharp(jpeg).withDensity(300))).density, 300);
});

test("a kept profile travels with unchanged values", async () => {
  const [wide] = inputs.wideGamut;
  const kept = await sharp(wide).keepIccProfile().webp({ lossless: true }).toBuffer();
  assert.deepEqual((await reference(kept).metadata()).icc, (await reference(wide).metadata()).icc);
  assert.deepEqual(await pixelsOf(kept, { ignoreIcc: true }), await pixelsOf(wide, { ignoreIcc: true }));
});

test("lossless outputs hold every pixel", async () => {
  const outputs = [["png"], ["png", { progressive: true }], ["webp", { lossless: true }], ["avif", { lossless: true }], ["tiff", { compression: "lzw", bigtiff: true }]];
  outputs.push(...["none", "lzw", "deflate", "packbits"].map((compression) => ["tiff", { compression }]));
  for (const [format, options] of outputs) {
    assert.deepEqual(await pixelsOf(await sharp(translucent).toFormat(format, options).toBuffer()), await pixelsOf(translucent), JSON.stringify(options));
  }
});

test("a GIF shows each frame as it was given, whatever appears and disappears", async () => {
  for (let seed = 0; seed < 30; seed++) {
    const roll = dice(seed);
    const [width, height, frames] = [roll.between(1, 20), roll.between(1, 20), roll.between(2, 6)];
    const frame = Buffer.alloc(width * height * 4);
    const pixels = Buffer.concat(Array.from({ length: frames }, () => {
      for (let changes = roll.between(1, 4); changes--; ) {
        const start = roll.between(0, width * height - 1);
        frame.fill(Buffer.from(roll.of([0, 0, 0, 0], [roll.between(0, 255), 80, 20, 255])), 4 * start, 4 * roll.between(start, width * height));
      }
      return Buffer.from(frame);
    }));
    const options = { delay: 70, loop: 2, keepDuplicateFrames: true, progressive: roll.chance(0.5) };
    const gif = await sharp(pixels, { raw: { width, height: height * frames, channels: 4, pageHeight: height } }).gif(options).toBuffer();
    const shown = (await pixelsOf(gif, { animated: true })).map((level, at, all) => (all[at | 3] ? level : 0));
    assert.deepEqual(shown, pixels, `seed ${seed}`);
    const { delay, loop } = await reference(gif).metadata();
    assert.deepEqual([delay, loop], [Array(frames).fill(70), 2]);
  }
});

test("an animation keeps its timing, and a flip keeps the order of its frames", async () => {
  const [gif, options] = inputs.gif;
  const webp = await sharp(gif, options).flip().webp({ lossless: true }).toBuffer();
  assert.deepEqual((await reference(webp).metadata()).delay, [50, 120, 80]);
  assert.deepEqual(await pixelsOf(webp), await reference(gif).flip().ensureAlpha().raw().toBuffer());
});

test("a joined channel becomes the alpha channel, as in sharp", async () => {
  const [{ pixels, raw }, mask] = [waves(30, 20, 3), waves(30, 20, 1)];
  const [expected, found] = await Promise.all([reference, sharp].map((library) => library(pixels, { raw }).joinChannel(mask.pixels, { raw: mask.raw }).raw().toBuffer()));
  assert.deepEqual(found, expected);
  await assert.rejects(sharp(jpeg).joinChannel(mask.pixels, { raw: mask.raw }).toBuffer(), /needs an image of 803x533, not 30x20/);
});

test("an SVG has sharp's size in every unit, and without one", async () => {
  for (const size of ["", 'width="2em" height="1em" viewBox="0 0 80 40"', 'width="50.8mm" height="1in" viewBox="0 0 80 40"', 'viewBox="0 0 24.4 10"']) {
    const svg = Buffer.from(`<svg ${size}><rect x="5" width="60" height="40" rx="20"/></svg>`);
    const [expected, found] = await Promise.all([reference, sharp].map((library) => library(svg).raw().toBuffer({ resolveWithObject: true })));
    assert.deepEqual(found.info, expected.info, size);
    const total = ({ data }) => data.reduce((sum, level) => sum + level, 0) / data.length;
    assert.ok(Math.abs(total(found) - total(expected)) < 2, size);
  }
});

test("HEIC is read, and a quality of auto is searched for", async () => {
  const { info } = await sharp(fixture("alpha/plain.heic")).png().toBuffer({ resolveWithObject: true });
  assert.equal(info.hasAlpha, true);
  for (const format of ["webp", "avif", "jpeg"]) {
    const [low, auto, high] = await Promise.all([5, "auto", 100].map((quality) => sharp(fixture("shots/first.jpg")).toFormat(format, { quality }).toBuffer()));
    assert.ok(low.length < auto.length && auto.length < high.length, format);
  }
});

test("what is not there is named", async () => {
  assert.throws(() => sharp(jpeg).affine([1, 0, 0, 1]), /affine\(\) is not supported/);
  assert.throws(() => sharp(jpeg).avif({ bitdepth: 10 }), /bitdepth: 10 is not supported/);
  assert.throws(() => sharp(jpeg).toColourspace("cmyk"), /colourspace: cmyk is not supported/);
  assert.throws(() => sharp({ text: { text: "a" } }), /text is not supported/);
  await assert.rejects(sharp(jpeg).toFile("never.jxl"), /\.jxl file is not supported/);
  await assert.rejects(sharp(jpeg).withExif({ IFD3: { GPSLatitude: "1/1" } }).toBuffer(), /GPSLatitude/);
});

test("blocked formats, the pixel limit and the timeout refuse an image", async (t) => {
  t.after(() => sharp.unblock({ operation: ["VipsForeignLoad"] }));
  sharp.block({ operation: ["VipsForeignLoad"] });
  sharp.unblock({ operation: ["VipsForeignLoadJpeg"] });
  await assert.rejects(sharp(avif).toBuffer(), /unsupported image format: AVIF is blocked/);
  await assert.rejects(sharp(jpeg).composite([{ input: translucent }]).toBuffer(), /PNG is blocked/);
  await assert.rejects(sharp(jpeg, { limitInputPixels: 1000 }).metadata(), /exceeds pixel limit/);
  await assert.rejects(sharp(jpeg).resize(90_000, 90_000).toBuffer(), /over the limit/);
  await assert.rejects(sharp(jpeg).resize(4000).median(1000).timeout({ seconds: 1 }).toBuffer(), /timeout/);
});

test("damaged files are refused or read, and never end the process", async () => {
  const roll = dice(1);
  for (const [name, [source, options = {}]] of Object.entries(inputs).filter(([name]) => name !== "raw")) {
    await assert.rejects(sharp(source.subarray(0, source.length >> 1), options).toBuffer(), Error, name);
    const spoil = () => Buffer.from(source).fill(roll.between(0, 255), ...[roll.between(0, 199)].flatMap((at) => [at, at + 1]));
    await Promise.allSettled(Array.from({ length: 10 }, () => sharp(spoil(), { ...options, limitInputPixels: 1e6 }).resize(20).toBuffer()));
  }
  assert.deepEqual(sharp.counters(), { queue: 0, process: 0 });
});

test("a decoder that dies takes only its own request with it", async () => {
  const own = loadPackage();
  const decoder = join(dirname(own.folder), addonPackage, addonFiles.decoder);
  writeFileSync(decoder, "#!/bin/sh\nkill -SEGV $$\n");
  chmodSync(decoder, 0o755);
  await assert.rejects(own.sharp(avif).toBuffer(), /AVIF decoder crashed/);
  assert.equal((await own.sharp(jpeg).resize(8).toBuffer({ resolveWithObject: true })).info.width, 8);
});

test("a worker thread may end while its images are being made", async () => {
  // A buffer this large goes back to the system when it is freed, so that reading it later would crash.
  const work = `const sharp = require(${JSON.stringify(folder)});
    const [pixels, raw] = [Buffer.alloc(48e6, 9), { width: 4000, height: 3000, channels: 4 }];
    for (let n = 0; n < 8; n++) sharp(pixels, { raw }).extract({ left: 0, top: 0, width: 9, height: 9 }).toBuffer();
    require("node:worker_threads").parentPort.postMessage("busy")`;
  const script = `const { once } = require("node:events");
    (async () => {
      for (let n = 0; n < 2; n++) {
        const worker = new (require("node:worker_threads").Worker)(${JSON.stringify(work)}, { eval: true });
        await once(worker, "message");
        await worker.terminate();
      }
      const { info } = await require(${JSON.stringify(folder)})(Buffer.alloc(3), { raw: { width: 1, height: 1, channels: 3 } }).png().toBuffer({ resolveWithObject: true });
      console.log(info.format);
    })()`;
  assert.equal((await promisify(execFile)(process.execPath, ["--eval", script])).stdout, "png\n");
});
