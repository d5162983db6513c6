// Random chains of calls go through sharp and @trimsail/sharp, and must give equal `info` and nearly equal pixels.
import assert from "node:assert/strict";
import { test } from "node:test";

import sharp from "sharp";

import { chain, dice, sources } from "./support/chains.js";
import { loadPackage } from "./support/sharp.js";

const CHAINS = Number(process.env.SHARP_CHAINS ?? 400);
const { sharp: ours } = loadPackage();
const inputs = await sources();

function run(library, [source, options = {}], calls) {
  const image = calls.reduce((image, [method, ...given]) => image[method](...given), library(source, options));
  return image.toBuffer({ resolveWithObject: true }).catch((error) => ({ error }));
}

/** The pixels on a grey page, always as sharp decodes them. */
function shown({ data, info }) {
  const image = info.format === "raw" ? sharp(data, { raw: info }) : sharp(data, { animated: true });
  return image.flatten({ background: "#808080" }).raw().toBuffer();
}

/** The mean difference that is allowed, in levels. Some steps magnify a level's rounding, or move an edge by half a pixel. */
function tolerance(calls) {
  const magnifies = ([method, first]) => ["normalise", "threshold", "gif"].includes(method) || (method === "rotate" && first % 90);
  const isLossyOnTiles = calls.some(([method]) => method === "composite") && ["webp", "avif", "jpeg"].includes(calls.at(-1)[0]);
  return calls.some(magnifies) || isLossyOnTiles ? 15 : 4;
}

test("random chains of calls give sharp's info and pixels", async () => {
  const differences = [];
  for (let seed = 0; seed < CHAINS; seed++) {
    const roll = dice(seed);
    const source = roll.of(...Object.keys(inputs));
    const calls = chain(roll, source);
    const label = `seed ${seed}, ${source}: ${JSON.stringify(calls, (key, value) => (key === "input" ? undefined : value))}`;
    const [expected, found] = await Promise.all([sharp, ours].map((library) => run(library, inputs[source], calls)));
    assert.equal(!!found.error, !!expected.error, `${label} ${found.error ?? expected.error}`);
    if (expected.error) continue;
    assert.deepEqual(found.info, { ...expected.info, size: found.data.length }, label);

    const [theirPixels, ourPixels] = await Promise.all([expected, found].map(shown));
    assert.equal(ourPixels.length, theirPixels.length, label);
    const difference = ourPixels.reduce((sum, level, at) => sum + Math.abs(level - theirPixels[at]), 0) / ourPixels.length;
    assert.ok(difference <= tolerance(calls), `${label} differs by ${difference}`);
    differences.push(difference);
  }
  assert.ok(differences.length > 0.9 * CHAINS);
  assert.ok(differences.sort((a, b) => a - b)[differences.length >> 1] < 1);
});

test("every source has sharp's metadata", async () => {
  for (const [name, [source, options = {}]] of Object.entries(inputs)) {
    assert.deepEqual(await ours(source, options).metadata(), await sharp(source, options).metadata(), name);
  }
});
