// Real projects, built once with sharp and once with only the override. Next and Astro serve the original in silence when
// encoding fails, so the bytes are checked too.
import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";

import sharp from "sharp";

import { build, installGalleries, pictures, startNext, startStandalone } from "./support/galleries.js";
import { loadPackage } from "./support/sharp.js";
import { sandbox } from "./support/trimsail.js";

const { sharp: ours } = loadPackage();
const box = sandbox({ after });
const withSharp = installGalleries(box.path("with-sharp"), { isOverridden: false });
const withOurs = installGalleries(box.path("with-ours"), { isOverridden: true });

const isSource = (bytes) => Object.values(pictures).some((source) => source.equals(bytes));

/** What sharp reads in a file: a label of its name's pattern, format and size, and its pixels. */
async function inspect([pattern, bytes]) {
  const image = sharp(bytes, { animated: true });
  const { mediaType, width, height, pages = 1 } = await image.metadata();
  const pixels = await image.flatten({ background: "grey" }).toColourspace("srgb").raw().toBuffer();
  return { label: `${pattern} ${mediaType} ${width}x${height / pages}x${pages}`, bytes, pixels };
}

/** Takes the files that each side made, as pairs of a name's pattern and bytes. */
async function assertSameFiles(count, sides) {
  const inspectAll = async (files) => (await Promise.all(files.map(inspect))).sort((one, other) => one.label.localeCompare(other.label));
  const [expected, found] = await Promise.all(sides.map(inspectAll));
  assert.deepEqual(found.map(({ label }) => label), expected.map(({ label }) => label));
  assert.equal(new Set(found.map(({ label }) => label)).size, count);
  for (const [at, { label, bytes, pixels }] of found.entries()) {
    assert.ok(!isSource(bytes), `${label} is the original`);
    assert.ok(!bytes.equals(expected[at].bytes), `${label} has sharp's bytes`);
    const difference = pixels.reduce((sum, value, index) => sum + Math.abs(value - expected[at].pixels[index]), 0) / pixels.length;
    assert.ok(difference < 8, `${label} is ${difference} levels from sharp's picture`);
  }
}

/** Each of `chains` is a framework's call, made directly. Its result must be among `files`, byte for byte. */
async function assertMadeByUs(files, chains) {
  for (const chain of chains) {
    const { data, info } = await chain.toBuffer({ resolveWithObject: true });
    assert.ok(files.some(([, bytes]) => bytes.equals(data)), `no file is our ${info.format} of ${info.width}x${info.height}`);
  }
}

/** Builds a gallery on both sides, and returns the images that each made. `hash` matches what may differ in their names. */
async function buildBoth(gallery, command, output, hash) {
  const sides = [];
  for (const side of [withSharp, withOurs]) {
    await build(join(side, gallery), ...command);
    const folder = join(side, gallery, output);
    const names = readdirSync(folder, { recursive: true }).filter((name) => /\.(avif|webp|jpe?g|png|gif)$/.test(name));
    sides.push(names.map((name) => [hash ? name.replace(hash, "") : name, readFileSync(join(folder, name))]));
  }
  return sides;
}

/** Keeps no connection, since the server may close an idle one just as it is used again. */
const request = (address, { headers, ...options } = {}) => fetch(address, { ...options, headers: { ...headers, connection: "close" } });

/** Each image of the home page at its first size, for browsers that take AVIF, WebP and neither. */
async function fetchImages(origin) {
  const page = await (await request(origin)).text();
  const files = [];
  for (const [, address] of page.matchAll(/<img [^>]*srcSet="(\S+)/g)) {
    for (const accept of ["image/avif,image/webp", "image/webp", "*/*"]) {
      const response = await request(origin + address.replaceAll("&amp;", "&"), { headers: { accept } });
      assert.equal(response.status, 200, address);
      files.push([`${address} ${accept} ${response.headers.get("content-disposition")}`, Buffer.from(await response.arrayBuffer())]);
    }
  }
  return files;
}

/** AVIF is read by the decoder program, so this fails without that. */
async function assertOwnRouteWorks(origin) {
  const response = await request(`${origin}/thumbnail`, { method: "POST", body: pictures["packed.avif"] });
  assert.equal(response.status, 200);
  assert.deepEqual(Buffer.from(await response.arrayBuffer()), await ours(pictures["packed.avif"]).resize(40).webp().toBuffer());
}

test("Next", async (t) => {
  const galleries = [withSharp, withOurs].map((side) => join(side, "next"));
  for (const gallery of galleries) await build(gallery, "next", "build");
  const [theirOrigin, ourOrigin] = await Promise.all(galleries.map((gallery) => startNext(t, gallery)));
  const [expected, found] = [await fetchImages(theirOrigin), await fetchImages(ourOrigin)];

  await t.test("/_next/image gives the same images, from our encoders", async () => {
    await assertSameFiles(12, [expected, found]);
    const photo = () => ours(pictures["photo.jpg"]).rotate().resize(128);
    await assertMadeByUs(found, [photo().avif({ quality: 47, effort: 3 }), photo().webp({ quality: 75 })]);
  });

  await t.test("a bundled route can import sharp", () => assertOwnRouteWorks(ourOrigin));

  await t.test("the standalone output holds the addon and its decoder", async (t) => {
    const deployed = sandbox(t);
    cpSync(join(galleries[1], ".next/standalone"), deployed.cwd, { recursive: true, verbatimSymlinks: true });
    cpSync(join(galleries[1], "public"), deployed.path("next/public"), { recursive: true });
    const origin = await startStandalone(t, deployed.path("next"));
    assert.deepEqual(await fetchImages(origin), found);
    await assertOwnRouteWorks(origin);
  });
});

test("a webpack bundle loads the package when it runs, and never sharp in its place", async () => {
  const { webpack } = createRequire(`${withOurs}/`)("next/dist/compiled/webpack/webpack");
  writeFileSync(join(withOurs, "entry.js"), 'export { default } from "sharp";');
  const output = { path: withOurs, filename: "bundle.cjs", library: { type: "commonjs2", export: "default" } };
  const { compilation } = await promisify(webpack)({ mode: "none", target: "node", context: withOurs, entry: "./entry.js", output });
  assert.deepEqual(compilation.errors, []);

  const load = (side) => createRequire(`${side}/`)("./bundle.cjs");
  assert.equal((await load(withOurs)(pictures["packed.avif"]).resize(40).toBuffer({ resolveWithObject: true })).info.width, 40);
  cpSync(join(withOurs, "bundle.cjs"), join(withSharp, "bundle.cjs"));
  assert.throws(() => load(withSharp), /cannot be bundled/);
});

test("Astro builds the same images, with our encoders", async () => {
  const [expected, found] = await buildBoth("astro", ["astro", "build"], "dist/_astro");
  await assertSameFiles(12, [expected, found]);
  const photo = () => ours(pictures["photo.jpg"]).rotate().resize(128, 85);
  await assertMadeByUs(found, [photo().avif(), photo().webp()]);
});

test("eleventy-img builds the same images, with our encoders", async () => {
  const [expected, found] = await buildBoth("eleventy", ["eleventy"], "dist");
  await assertSameFiles(21, [expected, found]);
  const photo = () => ours(pictures["photo.jpg"]).keepIccProfile().resize(128);
  await assertMadeByUs(found, [photo().avif(), photo().webp()]);
});

test("vite-imagetools builds the same images, with our encoders", async () => {
  const [expected, found] = await buildBoth("vite", ["vite", "build"], "dist/assets", /-[\w-]{8}(?=\.)/);
  await assertSameFiles(8, [expected, found]);
  const photo = () => ours(pictures["photo.jpg"]).resize(128, 85);
  await assertMadeByUs(found, [photo().avif(), photo().webp()]);
});
