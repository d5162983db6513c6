// Makes everything that is released for one target. Run it through scripts/package, which builds what it packs.
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { packArchive } from "./archive.js";
import { packBundle, writeRegistryEntry } from "./mcp.js";
import { notices } from "./notices.js";
import { packBinary, packLauncher } from "./npm.js";
import { NOTICES, platform, run, target, trimsail } from "./project.js";
import { packSharp } from "./sharp.js";

const [output, binary, addon] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), "trimsail-package-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

const built = { binary: join(scratch, platform.executable), notices: join(scratch, NOTICES) };
copyFileSync(binary, built.binary);
chmodSync(built.binary, 0o755);
const found = run(built.binary, ["--version"]).trim();
if (found !== `trimsail ${trimsail.version}`) {
  console.error(`error: ${binary} is ${found}, but Cargo.toml says ${trimsail.version}; build it from this checkout`);
  process.exit(1);
}
writeFileSync(built.notices, notices());

mkdirSync(output, { recursive: true });
packArchive(built, scratch, output);
packLauncher(scratch, output);
packBinary(built, scratch, output);
packSharp(addon, scratch, output);
await packBundle(built, scratch, output);
writeRegistryEntry(output);
console.log(`Packed trimsail ${trimsail.version} for ${target} in ${output}`);
