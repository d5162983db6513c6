// The release archive: the binary with its completions, manual and docs.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { zipSync } from "fflate";

import { NOTICES, platform, root, run, stage, target } from "./project.js";

/** The names that each shell looks for. */
export const COMPLETIONS = { bash: "trimsail.bash", elvish: "trimsail.elv", fish: "trimsail.fish", powershell: "_trimsail.ps1", zsh: "_trimsail" };

const name = `trimsail-${target}`;
// Small containers have no xz.
export const archiveName = platform.os === "win32" ? `${name}.zip` : `${name}.tar.gz`;

/** @param {string} folder */
function zip(folder) {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => statSync(join(folder, file)).isFile());
  return zipSync(Object.fromEntries(files.map((file) => [file.replaceAll("\\", "/"), readFileSync(join(folder, file))])));
}

/**
 * Leaves the archive and its checksum in `output`.
 * @param {{ binary: string, notices: string }} built
 * @param {string} scratch
 * @param {string} output
 */
export function packArchive({ binary, notices }, scratch, output) {
  const [folder, archive] = [join(scratch, name), join(output, archiveName)];
  const texts = ["README.md", "CHANGELOG.md", ...readdirSync(join(root, "docs")).map((page) => `docs/${page}`)];
  stage(folder, { [platform.executable]: binary, [NOTICES]: notices, ...Object.fromEntries(texts.map((text) => [text, join(root, text)])) });
  mkdirSync(join(folder, "completions"));
  for (const [shell, file] of Object.entries(COMPLETIONS)) writeFileSync(join(folder, "completions", file), run(binary, ["completions", shell]));
  run(binary, ["man", join(folder, "man")]);

  if (platform.os === "win32") writeFileSync(archive, zip(folder));
  // Without the variable, the tar of macOS would add files of its own.
  else run("tar", ["czf", archive, name], { cwd: scratch, env: { ...process.env, COPYFILE_DISABLE: "1" } });
  writeFileSync(`${archive}.sha256`, `${createHash("sha256").update(readFileSync(archive)).digest("hex")} *${archiveName}\n`);
}
