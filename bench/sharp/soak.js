// Runs each package as a server would, in a process of its own, and compares memory, stalls and the time to load.
import { fileURLToPath } from "node:url";

import { median, timed } from "../measure.js";
import { packages } from "./packages.js";

const [count, ...folders] = process.argv.slice(2);
if (!folders.length) {
  console.error("usage: node bench/sharp/soak.js REQUESTS FOLDER...");
  process.exit(2);
}

/** @type {Record<string, object>} */
const table = {};
for (const [name, path] of Object.entries(packages)) {
  const loading = `const start = performance.now(); require(${JSON.stringify(path)}); console.log(performance.now() - start)`;
  const loads = [];
  for (let run = 0; run < 15; run++) loads.push(Number((await timed(process.execPath, ["--eval", loading])).stdout));
  const { stdout, seconds, peak } = await timed(process.execPath, [fileURLToPath(new URL("server.js", import.meta.url)), path, count, ...folders]);
  table[name] = { "load, ms": Math.round(median(loads)), seconds: Math.round(seconds), "peak, MiB": Math.round(peak / 2 ** 20), ...JSON.parse(stdout) };
}
console.table(table);
