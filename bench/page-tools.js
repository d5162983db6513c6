// The page tools over MCP: their cost beside `convert` and sharp, and their memory over many calls.
// Usage: node bench/page-tools.js [FOLDER OF PHOTOS]
import { mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import sharp from "sharp";

import { binary, env, project, scratch, timed } from "./measure.js";

const RUNS = 5;
const CALLS = 1000;
const QUALITY = 82;

const folder = resolve(process.argv[2] ?? join(project, "examples/images"));
const photos = readdirSync(folder).filter((name) => /\.(jpe?g|png)$/i.test(name)).map((name) => join(folder, name));
const policy = { format: "webp", quality: QUALITY, neverIncreaseBytes: false };
sharp.cache(false);

async function start() {
  const transport = new StdioClientTransport({ command: binary, args: ["mcp", "--offline"], env });
  const client = new Client({ name: "bench", version: "0" });
  await client.connect(transport);
  /**
   * @param {string} name
   * @param {Record<string, unknown>} args
   * @param {number} links How many files the call must give.
   */
  const call = async (name, args, links) => {
    const { content } = /** @type {{ content: unknown[] }} */ (await client.callTool({ name, arguments: args }));
    if (content.length !== 1 + links) throw new Error(JSON.stringify(content));
  };
  return { call, pid: transport.pid, close: () => client.close() };
}

/**
 * Times two ways in turn on each photo, and sums each way's best runs.
 * @param {string} label
 * @param {((photo: string) => Promise<unknown>)[]} ways
 */
async function race(label, ways) {
  const totals = ways.map(() => 0);
  for (const photo of photos) {
    const best = ways.map(() => Infinity);
    for (let run = 0; run < RUNS; run++) {
      for (const [index, way] of ways.entries()) {
        const began = performance.now();
        await way(photo);
        best[index] = Math.min(best[index], performance.now() - began);
      }
    }
    best.forEach((time, index) => (totals[index] += time));
  }
  const [ours, theirs] = totals;
  console.log(`${label}: ${ours.toFixed(0)} ms / ${theirs.toFixed(0)} ms = ${(ours / theirs).toFixed(2)}, over ${photos.length} images`);
}

/**
 * The same work as `optimize_image`: a conversion into a new folder, and a decode of what it wrote.
 * @param {(output: string) => Promise<unknown>} convert
 */
async function thenDecode(convert) {
  const output = mkdtempSync(join(scratch, "out-"));
  await convert(output);
  await sharp(join(output, readdirSync(output)[0])).raw().toBuffer();
}

/** @type {Map<string, number[]>} */
const widths = new Map();
for (const photo of photos) {
  const widest = Math.min((await sharp(photo).metadata()).autoOrient.width, 1920);
  widths.set(photo, [1, 2, 3, 4, 5, 6].map((step) => Math.round((widest * step) / 6)));
}

const server = await start();
/** @param {string} path */
const optimize = (path) => server.call("optimize_image", { image: { path }, policy }, 1);
await race("optimize_image / the convert command and a decode", [
  optimize,
  (path) => thenDecode((output) => timed(binary, ["convert", path, "--quality", `${QUALITY}`, "--allow-larger", "-o", output])),
]);
await race("optimize_image / the convert_images tool and a decode", [
  optimize,
  (input) => thenDecode((output) => server.call("convert_images", { input, output, quality: QUALITY, allow_larger: true }, 0)),
]);
await race("six variants / sharp, all six at once", [
  (path) => server.call("generate_responsive_variants", { image: { path }, policy, widths: widths.get(path) }, 6),
  (path) => Promise.all((widths.get(path) ?? []).map((width) => sharp(path).autoOrient().resize(width).webp({ quality: QUALITY }).toBuffer())),
]);
await server.close();

const fresh = await start();
const resident = [];
for (let calls = 1; calls <= CALLS; calls++) {
  await fresh.call("optimize_image", { image: { path: photos[calls % photos.length] }, width: 300 + (calls % 7) * 50, policy }, 1);
  if (calls % 200 === 0) {
    const kibibytes = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${fresh.pid}/status`, "utf8"))?.[1]);
    resident.push(`${(kibibytes / 1024).toFixed(1)} MiB after ${calls}`);
  }
}
await fresh.close();
console.log(`resident memory: ${resident.join(", ")} calls`);
