// Prints, as Markdown, the time and peak memory of every job through every interface, beside its peer.
// It needs Linux and GNU time.
// Usage: node bench/table/index.js FOLDER_OF_JPEGS [--only PATTERN] [--sizes tiny,usual,large] [--jampack PROGRAM]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { binary, env, peakMemory, scratch, serveHub, timed } from "../measure.js";
import { makeInputs, SCALES } from "./inputs.js";
import { FIXED_JOBS, JOBS } from "./jobs.js";

/** @typedef {{ seconds: number, peak: number, working?: number }} Figure `working` leaves out the peer's start-up. */
/** @typedef {import("./jobs.js").Ways} Ways */

/** A run shorter than this is repeated, and the median counts. */
const REPEAT_UNDER_SECONDS = 0.5;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string", default: "" }, sizes: { type: "string", default: "tiny,usual,large" }, jampack: { type: "string" } },
});

/** Every run starts with no output and no state, so nothing is remembered from the one before. */
let runs = 0;
function fresh() {
  env.TRIMSAIL_CONFIG_DIR = join(scratch, `state-${++runs}`);
  return join(scratch, `output-${runs}`);
}

/**
 * Node needs longer to start a process than a small job takes, so a shell does the timing.
 * @type {(words: string[], status?: number) => Promise<Figure & { stdout: string }>}
 */
async function command(words, status = 0) {
  const script = `start=$EPOCHREALTIME; /usr/bin/time -f "\\n%M" -o /dev/stdout "$@"; (($? == ${status})) && echo $start $EPOCHREALTIME`;
  const { stdout } = await timed("bash", ["-c", `set -o pipefail; { ${script}; } | cat`, "bash", ...words]);
  const [kibibytes, start, end] = stdout.trim().split(/\s+/).slice(-3).map(Number);
  return { seconds: end - start, peak: 1024 * kibibytes, stdout };
}

/** @type {(work: NonNullable<Ways["mcp"]>, more?: Record<string, string>) => Promise<Figure>} */
async function overMcp(work, more) {
  const transport = new StdioClientTransport({ command: binary, args: ["mcp", "--offline", "--time-limit", "900"], env: { ...env, ...more } });
  const client = new Client({ name: "bench", version: "0" });
  await client.connect(transport);
  const start = performance.now();
  await work(async (name, parameters) => {
    const result = await client.callTool({ name, arguments: parameters }, undefined, { timeout: 1e6 });
    if (result.isError) throw new Error(JSON.stringify(result.content));
    return /** @type {Record<string, unknown>} */ (result.structuredContent);
  });
  const figure = { seconds: (performance.now() - start) / 1000, peak: peakMemory(transport.pid ?? undefined) };
  await client.close();
  return figure;
}

/** From copying the images in to the last output. @type {(folder: string, watched: string) => Promise<Figure>} */
async function watch(folder, watched) {
  mkdirSync(watched);
  const child = spawn(binary, ["watch", watched, "--allow-larger", "--json"], { env, stdio: ["ignore", "pipe", "ignore"] });
  let [start, left] = [0, readdirSync(folder).length];
  for await (const line of createInterface(child.stdout)) {
    const { type } = JSON.parse(line);
    if (!start && type.endsWith(".completed")) {
      start = performance.now();
      cpSync(folder, watched, { recursive: true });
    }
    if (type === "file" && --left === 0) break;
  }
  const figure = { seconds: (performance.now() - start) / 1000, peak: peakMemory(child.pid) };
  child.kill("SIGKILL");
  await once(child, "exit");
  return figure;
}

/** @type {Record<string, (ways: Ways, output: string) => Promise<Figure> | false | undefined | "">} */
const INTERFACES = {
  CLI: ({ cli, status, watch: folder }, output) => (cli ? command([binary, ...cli, "--quiet"], status) : folder && watch(folder, output)),
  MCP: ({ mcp }) => mcp && overMcp(mcp),
  "MCP with a hub": ({ mcp, hub }) =>
    hub && mcp && serveHub().then(async ({ server, url, key }) => {
      const { seconds } = await overMcp(mcp, { TRIMSAIL_API_BASE: url, TRIMSAIL_API_KEY: key });
      const peak = peakMemory(server.pid);
      server.kill("SIGKILL");
      return { seconds, peak };
    }),
  Peer: ({ sharp, jampack }, output) => {
    if (jampack && flags.jampack) {
      // Jampack works in place.
      cpSync(jampack, output, { recursive: true });
      return command([flags.jampack, output, "--nocache"]);
    }
    const run = sharp && command(["node", join(import.meta.dirname, "sharp.js"), sharp[0], output, JSON.stringify(sharp[1])]);
    return run?.then(({ stdout, ...figure }) => ({ ...figure, working: parseFloat(stdout) }));
  },
};

/** @type {(folder: string) => number} */
const bytesIn = (folder) => (existsSync(folder) ? readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0) : 0);

/** The peer's AVIF takes minutes, and two rows ask for the same. @type {Map<string, Figure & { bytes: number }>} */
const peers = new Map();

/** @type {(name: string, job: import("./jobs.js").Job, inputs: import("./inputs.js").Inputs) => Promise<(Figure & { bytes: number }) | undefined>} */
async function measure(name, job, inputs) {
  const key = name === "Peer" && JSON.stringify(job(inputs, "").sharp);
  if (key && peers.has(key)) return peers.get(key);
  const figures = [];
  do {
    const output = fresh();
    const figure = await INTERFACES[name](job(inputs, output), output);
    if (!figure) return undefined;
    figures.push({ ...figure, bytes: bytesIn(output) });
  } while (figures.length < 3 && figures[0].seconds < REPEAT_UNDER_SECONDS);
  const result = figures.toSorted((a, b) => (a.working ?? a.seconds) - (b.working ?? b.seconds))[figures.length >> 1];
  if (key) peers.set(key, result);
  return result;
}

/** @type {(label: string, size: string, job: import("./jobs.js").Job, inputs: import("./inputs.js").Inputs) => Promise<void>} */
async function row(label, size, job, inputs) {
  if (!new RegExp(flags.only).test(label)) return;
  const figures = [];
  for (const name of Object.keys(INTERFACES)) figures.push(await measure(name, job, inputs));
  const [cli, mcp, , peer] = figures;
  const time = (/** @type {number} */ seconds) => (seconds < 1 ? `${Number((seconds * 1000).toPrecision(2))} ms` : `${seconds.toPrecision(3)} s`);
  const cells = figures.map((figure) => (figure ? `${time(figure.working ?? figure.seconds)}, ${Math.round(figure.peak / 2 ** 20)} MiB` : ""));
  const speed = peer && cli && mcp ? [peer.seconds / cli.seconds, (peer.working ?? peer.seconds) / mcp.seconds].map((ratio) => ratio.toFixed(1)).join(", ") : "";
  const bytes = peer?.bytes && cli?.bytes && job(inputs, "").cli?.[0] === "convert" ? (cli.bytes / peer.bytes).toFixed(2) : "";
  console.log(`| ${[label, size, ...cells, speed, bytes].join(" | ")} |`);
}

const heads = ["Job", "Input", ...Object.keys(INTERFACES), "Speed ratio: CLI, MCP", "Bytes"];
console.log(`| ${heads.join(" | ")} |\n| ${heads.map(() => "---").join(" | ")} |`);
const all = [];
for (const scale of SCALES.filter(({ name }) => flags.sizes.includes(name))) all.push(await makeInputs(positionals[0], scale));
for (const [label, job] of Object.entries(JOBS)) {
  for (const inputs of all) await row(label, inputs.scale.name, job, inputs);
}
for (const [label, job] of Object.entries(FIXED_JOBS)) await row(label, "", job, all[0]);
