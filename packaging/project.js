// What every package says about trimsail. Name, version, description and licence come from Cargo alone.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * @typedef {{ name: string, version: string, description: string, license: string, authors: string[], repository: string, source: string | null, manifest_path: string }} Crate
 * @typedef {{ os: "linux" | "darwin" | "win32", cpu: string, libc?: string, name: string, executable: string }} Platform
 */

export const root = fileURLToPath(new URL("..", import.meta.url));
export const NOTICES = "THIRD-PARTY-NOTICES.txt";
export const LICENCES = ["LICENSE-APACHE", "LICENSE-MIT"];
/** Every target that is released, with Node's name for it. */
export const PLATFORMS = new Map([
  ["aarch64-apple-darwin", "darwin-arm64"],
  ["x86_64-apple-darwin", "darwin-x64"],
  ["aarch64-unknown-linux-gnu", "linux-arm64"],
  ["aarch64-unknown-linux-musl", "linux-arm64-musl"],
  ["x86_64-unknown-linux-gnu", "linux-x64"],
  ["x86_64-unknown-linux-musl", "linux-x64-musl"],
  ["x86_64-pc-windows-msvc", "win32-x64"],
]);

/**
 * Runs a program to its end and returns its standard output.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").ExecFileSyncOptions} [options]
 */
export function run(program, args, options) {
  return String(execFileSync(program, args, { cwd: root, maxBuffer: 1 << 28, stdio: ["ignore", "pipe", "inherit"], ...options }));
}

/** @param {string} path */
export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/**
 * @param {string} path
 * @param {unknown} value
 */
export const writeJson = (path, value) => writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);

/**
 * Makes a folder of the given files and trimsail's licences.
 * @param {string} folder
 * @param {Record<string, string>} files Each name in the folder, with the file to copy there.
 */
export function stage(folder, files) {
  for (const [name, source] of [...Object.entries(files), ...LICENCES.map((name) => [name, join(root, name)])]) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    copyFileSync(source, join(folder, name));
  }
}

/**
 * @param {string} name One of `PLATFORMS`.
 * @returns {Platform}
 */
export function platformNamed(name) {
  const [os, cpu, libc = os === "linux" ? "glibc" : undefined] = name.split("-");
  return { os: /** @type {Platform["os"]} */ (os), cpu, libc, name, executable: os === "win32" ? "trimsail.exe" : "trimsail" };
}

/** What is being packed. */
export const target = process.env.TRIMSAIL_TARGET ?? run("rustc", ["--print", "host-tuple"]).trim();
export const platform = platformNamed(PLATFORMS.get(target) ?? assert.fail(`trimsail has no package for ${target}`));

const metadata = JSON.parse(run("cargo", ["metadata", "--locked", "--format-version=1", `--filter-platform=${target}`]));
/** @type {Crate[]} */
export const crates = metadata.packages;
/** @type {string} */
export const targetFolder = metadata.target_directory;
export const trimsail = /** @type {Crate} */ (crates.find(({ name }) => name === "trimsail"));
