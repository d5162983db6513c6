// Builds an Astro gallery of 200 photos in AVIF and WebP, with sharp and then with @trimsail/sharp.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import sharp from "sharp";

import { scratch, timed } from "../measure.js";
import { install } from "./packages.js";

const PHOTOS = 200;
const PAGE = `---
import { Picture } from "astro:assets";
const photos = Object.values(import.meta.glob("../photos/*.jpg", { eager: true, import: "default" }));
---
{photos.map((photo) => <Picture src={photo} width={800} formats={["avif", "webp"]} alt="" />)}
`;

const folders = process.argv.slice(2);
if (!folders.length) {
  console.error("usage, with Node 22: node bench/sharp/astro.js FOLDER...");
  process.exit(2);
}
const site = join(scratch, "site");
for (const folder of ["pages", "photos"]) mkdirSync(join(site, "src", folder), { recursive: true });
writeFileSync(join(site, "src/pages/index.astro"), PAGE);
writeFileSync(join(site, "package.json"), JSON.stringify({ type: "module", dependencies: { astro: "7" } }));
execFileSync("npm", ["install", "--silent", "--no-audit", "--no-fund"], { cwd: site });

// Each photo differs from the others by its size, so that Astro shares no work between them.
const sources = folders.flatMap((folder) => readdirSync(folder).map((name) => readFileSync(join(folder, name))));
for (let number = 0; number < PHOTOS; number++) {
  const photo = sharp(sources[number % sources.length]).autoOrient().resize(1600 + number, 1200);
  await photo.jpeg({ quality: 90 }).toFile(join(site, `src/photos/${number}.jpg`));
}

// Astro writes its scratch files to the working directory, whatever its root.
process.chdir(site);

async function build() {
  for (const cache of ["dist", "node_modules/.astro"]) rmSync(join(site, cache), { recursive: true, force: true });
  const { seconds, peak } = await timed(process.execPath, [join(site, "node_modules/.bin/astro"), "build", "--silent"]);
  const outputs = readdirSync(join(site, "dist/_astro")).filter((name) => /\.(avif|webp)$/.test(name));
  const bytes = outputs.reduce((sum, name) => sum + statSync(join(site, "dist/_astro", name)).size, 0);
  return { seconds: Number(seconds.toFixed(1)), files: outputs.length, bytes, "peak, MiB": Math.round(peak / 2 ** 20) };
}

const theirs = await build();
rmSync(join(site, "node_modules/sharp"), { recursive: true });
install(join(site, "node_modules"));
const ours = await build();
console.table({ sharp: theirs, trimsail: ours });
console.log(`${(ours.seconds / theirs.seconds).toFixed(2)} of sharp's time, ${(ours.bytes / theirs.bytes).toFixed(3)} of its bytes`);
