// Exact sizes, held to sharp's.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { test } from "node:test";

import sharp from "sharp";

import { connect, sandbox } from "./support/trimsail.js";

const FITS = ["cover", "contain", "fill", "inside", "outside"];
const SIDES = ["centre", "top", "right top", "right", "right bottom", "bottom", "left bottom", "left", "left top"];

function seeded(seed) {
  return (most) => 1 + ((seed = (seed * 48271) % 2147483647) % most);
}

/** Red grows to the right and green downwards, so a pixel's colour says where it came from. */
function slopes(width, height) {
  const pixels = Buffer.alloc(width * height * 3);
  for (let at = 0; at < width * height; at++) pixels.set([((at % width) * 255) / width, (Math.floor(at / width) * 255) / height, 90], at * 3);
  return sharp(pixels, { raw: { width, height, channels: 3 } }).png();
}

async function sources(box, sizes) {
  mkdirSync(box.path("in"));
  await Promise.all(sizes.map(([width, height], at) => slopes(width, height).toFile(box.path("in", `${at}.png`))));
}

async function convert(client, box, shape) {
  const options = { input: box.path("in"), output: box.path("out"), format: "png", effort: 0, ...shape };
  const { structuredContent } = await client.callTool({ name: "convert_images", arguments: options });
  assert.equal(structuredContent.succeeded, structuredContent.total, JSON.stringify(structuredContent));
  return structuredContent.results;
}

test("every fit and position gives sharp's dimensions", async (t) => {
  const box = sandbox(t);
  const client = await connect(t, box);
  const upTo = seeded(21);
  // The fixed sizes are thin, or make exact halves to round.
  await sources(box, [[1, 1], [60, 2], [3, 50], [40, 30], [100, 50], ...Array.from({ length: 4 }, () => [9 + upTo(150), 9 + upTo(150)])]);
  for (const fit of FITS) {
    for (const position of [...SIDES, "attention", "entropy"]) {
      const [width, height] = [upTo(90), upTo(90)];
      const size = [{ width }, { height }, { width, height }][Math.min(upTo(5), 3) - 1];
      for (const result of await convert(client, box, { ...size, fit, position })) {
        const { info } = await sharp(result.file).resize({ ...size, fit, position }).raw().toBuffer({ resolveWithObject: true });
        const written = await sharp(result.output).metadata();
        assert.deepEqual([written.width, written.height], [info.width, info.height], JSON.stringify({ file: result.file, size, fit }));
      }
    }
  }
});

test("every side and corner keeps or places the part that sharp does", async (t) => {
  const box = sandbox(t);
  const client = await connect(t, box);
  await sources(box, [[240, 100], [100, 260]]);
  for (const fit of ["cover", "contain"]) {
    for (const position of SIDES) {
      const shape = { width: 70, height: 60, fit, position, background: "#205080" };
      for (const result of await convert(client, box, shape)) {
        const expected = await sharp(result.file).resize(shape).removeAlpha().raw().toBuffer();
        const found = await sharp(result.output).removeAlpha().raw().toBuffer();
        const difference = found.reduce((sum, sample, at) => sum + Math.abs(sample - expected[at]), 0) / found.length;
        assert.ok(difference < 1, `${result.file} ${fit} ${position}: ${difference}`);
      }
    }
  }
});
