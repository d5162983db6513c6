// Installs the npm packages in the folder that is named, and uses both. It needs only Node, so any platform can run it.
import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const packages = process.argv[2];
const cwd = mkdtempSync(join(tmpdir(), "trimsail-smoke-"));
process.on("exit", () => rmSync(cwd, { recursive: true, force: true }));
const options = { cwd, stdio: "inherit", env: { ...process.env, TRIMSAIL_CONFIG_DIR: join(cwd, "state") } };

const tarballs = readdirSync(packages).filter((name) => name.endsWith(".tgz"));
for (const name of tarballs) copyFileSync(join(packages, name), join(cwd, name));
copyFileSync(new URL("../../examples/images/sunset.jpg", import.meta.url), join(cwd, "sunset.jpg"));
writeFileSync(join(cwd, "package.json"), "{}");
execSync(`npm install --offline --no-audit --no-fund ${tarballs.map((name) => `./${name}`).join(" ")}`, options);

execFileSync(process.execPath, ["node_modules/trimsail/trimsail.cjs", "convert", "sunset.jpg", "--format", "avif"], options);
// Only the decoder program can read the AVIF back.
execFileSync(process.execPath, ["--eval", 'require("@trimsail/sharp")("sunset.avif").resize(300).toFile("small.webp")'], options);
assert.equal(readFileSync(join(cwd, "small.webp")).toString("latin1", 8, 12), "WEBP");
console.log(`${tarballs.join(", ")} work on Node ${process.version}`);
