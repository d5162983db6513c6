// Status polls a second, and the server's memory during ten large uploads, on SQLite. Needs Linux, wrk and zip.
// Usage: node bench/hub.js [SECONDS [UPLOAD_MB]]
import { randomBytes } from "node:crypto";
import { mkdirSync, openAsBlob, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { peakMemory, scratch, serveHub, timed } from "./measure.js";

const [seconds, megabytes] = [Number(process.argv[2] ?? 10), Number(process.argv[3] ?? 50)];
const [CONNECTIONS, UPLOADS] = [64, 10];

/**
 * Zips a site that holds `bytes` which do not compress.
 * @param {number} bytes
 */
async function archive(bytes) {
  const site = join(scratch, `site-${bytes}`);
  mkdirSync(site);
  writeFileSync(join(site, "index.html"), "<!doctype html><title>Shop</title><h1>Hello</h1>");
  writeFileSync(join(site, "film.mp4"), randomBytes(bytes));
  await timed("zip", ["-q0j", `${site}.zip`, join(site, "index.html"), join(site, "film.mp4")]);
  return openAsBlob(`${site}.zip`);
}

const { server, url, key } = await serveHub();
const headers = { "x-api-key": key };

/**
 * Converts `zip`, and returns the URL of the job's status.
 * @param {Blob} zip
 */
async function convert(zip) {
  const body = new FormData();
  body.append("file", zip, "site.zip");
  const { jobId } = /** @type {{ jobId: string }} */ (await (await fetch(`${url}/api/convert`, { method: "POST", headers, body })).json());
  for (const status = `${url}/api/convert/${jobId}/status`; ; await new Promise((wake) => setTimeout(wake, 200))) {
    const job = await (await fetch(status, { headers })).text();
    if (job.includes('"status":"done"')) return status;
    if (!/"status":"(queued|generating)"/.test(job)) throw new Error(job);
  }
}

/** The server's CPU time so far, in seconds. */
const cpu = () => readFileSync(`/proc/${server.pid}/stat`, "utf8").split(" ").slice(13, 15).reduce((sum, ticks) => sum + Number(ticks) / 100, 0);

const [status, before] = [await convert(await archive(1)), cpu()];
const { stdout } = await timed("wrk", ["-t1", `-c${CONNECTIONS}`, `-d${seconds}s`, "--latency", "-H", `x-api-key: ${key}`, status]);
if (/Non-2xx|Socket errors/.test(stdout)) throw new Error(stdout);
const rate = Number(/Requests\/sec:\s*([\d.]+)/.exec(stdout)?.[1]);
const [, value, unit] = /99%\s+([\d.]+)(us|ms|s)/.exec(stdout) ?? [];
const p99 = Number(value) * (unit === "us" ? 0.001 : unit === "s" ? 1000 : 1);
console.log(`polls=${Math.round(rate)}/s p99=${p99.toFixed(1)}ms cpu_per_poll=${Math.round((1e6 * (cpu() - before)) / (rate * seconds))}us connections=${CONNECTIONS}`);

const large = await archive(megabytes * 2 ** 20);
await Promise.all(Array.from({ length: UPLOADS }, () => convert(large)));
const peak = peakMemory(server.pid) / 2 ** 20;
console.log(`uploads=${UPLOADS}x${megabytes}MB server_peak=${Math.round(peak)}MiB`);

const holds = rate >= 5000 && p99 < 50 && peak < 200;
console.log(`${holds ? "PASS" : "FAIL"} (5,000 polls a second, p99 under 50 ms, under 200 MiB)`);
process.exit(holds ? 0 : 1);
