// What the benchmarks share: the release binary, scratch folders, and timing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const project = fileURLToPath(new URL("..", import.meta.url));
export const binary = resolve(project, process.env.TRIMSAIL_BIN ?? "target/release/trimsail");
if (!existsSync(binary)) throw new Error(`${binary} is missing; run: cargo build --release`);

/** A folder that is removed when the benchmark ends. */
export const scratch = mkdtempSync(join(tmpdir(), "trimsail-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export const env = { ...process.env, TRIMSAIL_CONFIG_DIR: join(scratch, "state") };

/** @param {number[]} values */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/**
 * The most memory that a running process has held, in bytes. It is 0 where there is no /proc.
 * @param {number | undefined} pid
 */
export function peakMemory(pid) {
  try {
    return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);
  } catch {
    return 0;
  }
}

/**
 * Runs a program to its end, and throws if its exit status is not among `statuses`.
 * @param {string} program
 * @param {string[]} args
 * @returns {Promise<{ seconds: number, peak: number, stdout: string }>}
 */
export async function timed(program, args, statuses = [0]) {
  const start = performance.now();
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", statuses.includes(0) ? "inherit" : "ignore"] });
  let [stdout, peak] = ["", 0];
  child.stdout.on("data", (chunk) => (stdout += chunk));
  const sampler = setInterval(() => (peak = Math.max(peak, peakMemory(child.pid))), 5);
  const [ended] = await once(child, "close");
  clearInterval(sampler);
  if (!statuses.includes(ended)) throw new Error(`${program} ${args.join(" ")} ended with ${ended}`);
  return { seconds: (performance.now() - start) / 1000, peak, stdout };
}

/** A hub on SQLite, with the key of an account. It ends with the benchmark. */
export async function serveHub() {
  const server = spawn(binary, ["hub", "serve", "--listen", "127.0.0.1:0"], { env, stdio: ["ignore", "pipe", "ignore"] });
  const end = () => server.kill("SIGKILL");
  process.once("exit", end);
  server.once("exit", () => process.off("exit", end));
  /** @type {string} */
  const url = (await once(createInterface(server.stdout), "line"))[0].split(" ").at(-1);
  return { server, url, key: (await timed(binary, ["hub", "admin", "create-key", "bench@example.org"])).stdout.trim() };
}
