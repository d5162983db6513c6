// What every package says about trimsail. Name, version, description and licence come from Cargo alone.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * @typedef {{ name: string, version: string, description: string, license: string, authors: string[], repository: string, source: string | null, manifest_path: string }} Crate
 * @typedef {{ os: "linux" | "darwin" | "win32", cpu: string, name: string, executable: string }} Platform
 */

export const root = fileURLToPath(new URL("..", import.meta.url));
/** Where dist-workspace.toml expects the files that are made for a release. */
export const generated = join(root, "target/generated");
export const NOTICES = "THIRD-PARTY-NOTICES.txt";
export const LICENCES = ["LICENSE-APACHE", "LICENSE-MIT"];
/** @type {Record<string, Platform["os"]>} */
const SYSTEMS = { "unknown-linux-gnu": "linux", "apple-darwin": "darwin", "pc-windows-msvc": "win32" };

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
 * Node's names for a Rust target.
 * @param {string} target
 * @returns {Platform}
 */
export function platformOf(target) {
  const cpu = { x86_64: "x64", aarch64: "arm64" }[target.split("-")[0]];
  const os = SYSTEMS[target.replace(/^\w+-/, "")];
  if (!os || !cpu) throw new Error(`trimsail has no package for ${target}`);
  return { os, cpu, name: `${os}-${cpu}`, executable: os === "win32" ? "trimsail.exe" : "trimsail" };
}

export const host = run("rustc", ["--print", "host-tuple"]).trim();

const metadata = JSON.parse(run("cargo", ["metadata", "--locked", "--format-version=1", `--filter-platform=${host}`]));
/** @type {Crate[]} */
export const crates = metadata.packages;
/** @type {string} */
export const targetFolder = metadata.target_directory;
export const trimsail = /** @type {Crate} */ (crates.find(({ name }) => name === "trimsail"));
