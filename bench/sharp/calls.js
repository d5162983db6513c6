// Sends a folder's images through sharp and @trimsail/sharp, with the calls that frameworks make.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { parseArgs } from "node:util";

import { binary, median, scratch, timed } from "../measure.js";
import { packages } from "./packages.js";

/** @typedef {typeof import("sharp").default} Library */

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { widths: { type: "string", default: "640,1080,1920" }, runs: { type: "string", default: "3" }, "in-flight": { type: "string", default: "4" } },
});
const [folder, ...jobs] = positionals;
if (!folder) {
  console.error('usage: node bench/sharp/calls.js FOLDER [FORMAT[:JSON]...] [--widths 640,1080] [--runs N] [--in-flight N]');
  process.exit(2);
}
/** Next's, at its default quality of 75. */
const NEXT = ['webp:{"quality":75}', 'avif:{"quality":47,"effort":3}', 'jpeg:{"quality":75,"mozjpeg":true}', 'png:{"quality":75}'];

/** @type {Library[]} */
const [sharp, trimsail] = Object.values(packages).map((path) => createRequire(import.meta.url)(path));
const sources = readdirSync(folder).map((name) => readFileSync(join(folder, name)));
const requests = sources.flatMap((source) => options.widths.split(",").map((width) => ({ source, width: Number(width) })));

/** @type {(library: Library, request: typeof requests[0]) => import("sharp").Sharp} */
const resized = (library, { source, width }) => library(source).rotate().resize(width, undefined, { withoutEnlargement: true });

/** @type {(library: Library, format: string, settings: object) => Promise<{ seconds: number, cpu: number, files: Buffer[] }>} */
async function encodeAll(library, format, settings) {
  const [queue, files] = [requests.entries(), /** @type {Buffer[]} */ ([])];
  const [start, used] = [performance.now(), process.cpuUsage()];
  const worker = async () => {
    for (const [at, request] of queue) files[at] = await resized(library, request).timeout({ seconds: 600 }).toFormat(/** @type {"webp"} */ (format), settings).toBuffer();
  };
  await Promise.all(Array.from({ length: Number(options["in-flight"]) }, worker));
  const { user, system } = process.cpuUsage(used);
  return { seconds: (performance.now() - start) / 1000, cpu: (user + system) / 1e6, files };
}

/**
 * Against the package's own lossless result, so that only the encoders are judged.
 * @type {(library: Library, files: Buffer[]) => Promise<number>}
 */
async function meanScore(library, files) {
  const [original, candidate] = [join(scratch, "original.png"), join(scratch, "candidate")];
  let total = 0;
  for (const [at, request] of requests.entries()) {
    await resized(library, request).png({ compressionLevel: 1 }).toFile(original);
    writeFileSync(candidate, files[at]);
    const { stdout } = await timed(binary, ["compare", original, candidate, "--json"], [0, 1]);
    total += JSON.parse(stdout.trim().split("\n").at(-1) ?? "").data.ssimulacra2;
  }
  return total / requests.length;
}

sharp.cache(false);
for (const job of jobs.length ? jobs : NEXT) {
  const [format, settings = "{}"] = job.split(/:(.*)/);
  /** @type {Record<"theirs" | "ours", Awaited<ReturnType<typeof encodeAll>>>[]} */
  const runs = [];
  for (let run = 0; run < Number(options.runs); run++) {
    runs.push({ theirs: await encodeAll(sharp, format, JSON.parse(settings)), ours: await encodeAll(trimsail, format, JSON.parse(settings)) });
  }
  const [speed, byCpu] = /** @type {const} */ (["seconds", "cpu"]).map((clock) => median(runs.map(({ theirs, ours }) => theirs[clock] / ours[clock])));
  const { theirs, ours } = runs[0];
  const share = Buffer.concat(ours.files).length / Buffer.concat(theirs.files).length;
  const scores = [await meanScore(trimsail, ours.files), await meanScore(sharp, theirs.files)].map((score) => score.toFixed(1));
  console.log(`${job}: ${speed.toFixed(2)}x sharp's speed (${byCpu.toFixed(2)}x by CPU), ${share.toFixed(3)} of its bytes, mean score ${scores.join(" against ")}`);
}
