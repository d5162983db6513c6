// Converts a folder of your own with trimsail and with sharp, and compares time, bytes and quality.
// sharp reads neither HEIC nor BMP, so the folder must hold none.
import { mkdirSync, readdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, parse } from "node:path";
import { parseArgs } from "node:util";

import sharp from "sharp";

import { binary, median, scratch, timed } from "./measure.js";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    format: { type: "string", default: "webp" },
    quality: { type: "string" },
    width: { type: "string" },
    runs: { type: "string", default: "3" },
  },
});
const [folder] = positionals;
const { format } = options;
if (!folder || (format !== "webp" && format !== "avif" && format !== "jpeg")) {
  console.error("usage: node bench/beside-sharp.js FOLDER [--format webp|avif|jpeg] [--quality N] [--width N] [--runs N]");
  process.exit(2);
}
const quality = Number(options.quality ?? (format === "avif" ? 50 : 80));

/** @param {string} output @param {string[]} more */
async function withTrimsail(output, ...more) {
  const flags = ["--format", format, "--quality", `${quality}`, "--allow-larger", "--json", "--quiet"];
  const width = options.width ? ["--max-width", options.width] : [];
  const { seconds, stdout } = await timed(binary, ["convert", folder, "--output", output, ...flags, ...width, ...more]);
  /** @type {{ file: string, output: string }[]} */
  const results = JSON.parse(stdout.trim().split("\n").at(-1) ?? "").data.results;
  return { seconds, results };
}

/** @param {string} source */
function opened(source) {
  const image = sharp(source, { animated: true }).autoOrient();
  return options.width ? image.resize({ width: Number(options.width), withoutEnlargement: true }) : image;
}

/**
 * One file in flight for each core, as a careful user of sharp would have it. Node's start-up is not counted.
 * @param {string} output @param {{ file: string, output: string }[]} files
 */
async function withSharp(output, files) {
  mkdirSync(output);
  const queue = [...files];
  const start = performance.now();
  const worker = async () => {
    for (let next; (next = queue.shift()); ) {
      const target = join(output, parse(next.output).base);
      await opened(next.file).toFormat(/** @type {"webp"} */ (format), { quality, mozjpeg: true }).toFile(target);
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, worker));
  return (performance.now() - start) / 1000;
}

sharp.cache(false);
const files = (await withTrimsail(join(scratch, "plan"), "--dry-run")).results;
if (!files.length) throw new Error(`${folder} holds no images`);

const [ours, theirs] = [/** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
for (let run = 0; run < Number(options.runs); run++) {
  theirs.push(await withSharp(join(scratch, `sharp-${run}`), files));
  ours.push((await withTrimsail(join(scratch, `trimsail-${run}`))).seconds);
}

/** @param {string} name @param {number[]} seconds */
async function row(name, seconds) {
  const outputs = join(scratch, `${name}-0`);
  const bytes = readdirSync(outputs).reduce((sum, file) => sum + statSync(join(outputs, file)).size, 0);
  let total = 0;
  for (const { file, output } of files) {
    // An output that is larger than its source is rejected, with status 1, and still has a score.
    const { stdout } = await timed(binary, ["compare", file, join(outputs, parse(output).base), "--json"], [0, 1]);
    total += JSON.parse(stdout.trim().split("\n").at(-1) ?? "").data.ssimulacra2;
  }
  return { seconds: Number(median(seconds).toFixed(3)), bytes, "mean SSIMULACRA2": Number((total / files.length).toFixed(1)) };
}

const table = { sharp: await row("sharp", theirs), trimsail: await row("trimsail", ours) };
console.table(table);
const speed = median(theirs.map((seconds, run) => seconds / ours[run]));
console.log(`${files.length} images: ${speed.toFixed(2)}x sharp's speed, ${(table.trimsail.bytes / table.sharp.bytes).toFixed(3)} of its bytes`);
