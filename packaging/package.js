// Makes everything that is released for this platform. Run it through scripts/package.
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { packArchive, targets } from "./archive.js";
import { packBundle, writeRegistryEntry } from "./mcp.js";
import { packBinary, packLauncher } from "./npm.js";
import { host, platformOf, run, trimsail } from "./project.js";
import { buildAddon, packSharp } from "./sharp.js";

const output = process.argv[2];
const scratch = mkdtempSync(join(tmpdir(), "trimsail-package-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/**
 * A copy under the name that it ships with.
 * @param {string} binary
 */
function adopt(binary) {
  const copy = join(scratch, platformOf(host).executable);
  copyFileSync(binary, copy);
  chmodSync(copy, 0o755);
  const found = run(copy, ["--version"]).trim();
  if (found !== `trimsail ${trimsail.version}`) {
    console.error(`error: ${binary} is ${found}, but Cargo.toml says ${trimsail.version}; build it from this checkout`);
    process.exit(1);
  }
  return copy;
}

mkdirSync(output, { recursive: true });
const binary = packArchive(output, process.env.TRIMSAIL_BIN && adopt(process.env.TRIMSAIL_BIN));
packLauncher(targets(), scratch, output);
packBinary(binary, scratch, output);
packSharp(process.env.TRIMSAIL_ADDON || buildAddon(), targets(), scratch, output);
await packBundle(binary, scratch, output);
writeRegistryEntry(output);
console.log(`Packed trimsail ${trimsail.version} for ${host} in ${output}`);
