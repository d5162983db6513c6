// The release archive, which cargo-dist builds, packs and sums.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

import { notices } from "./notices.js";
import { generated, host, NOTICES, platformOf, root, run, targetFolder } from "./project.js";

/** @typedef {{ kind: string, path: string, target_triples: string[] }} Artifact */

/** The names that each shell looks for. */
export const COMPLETIONS = { bash: "trimsail.bash", elvish: "trimsail.elv", fish: "trimsail.fish", powershell: "_trimsail.ps1", zsh: "_trimsail" };

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {Artifact[]}
 */
function dist(args, env) {
  return Object.values(JSON.parse(run("dist", [...args, "--output-format=json"], { env: { ...process.env, ...env } })).artifacts);
}

/** Every target that dist-workspace.toml names. */
export function targets() {
  return dist(["plan"]).flatMap(({ kind, target_triples }) => (kind === "executable-zip" ? target_triples : []));
}

/**
 * Leaves the archive and its checksum in `output`, and returns the path of the binary that went into it.
 * @param {string} output
 * @param {string} [prebuilt] A binary named as the platform names it, to pack in place of building one.
 */
export function packArchive(output, prebuilt) {
  const env = prebuilt ? { CARGO: join(root, "packaging/prebuilt-cargo.js"), TRIMSAIL_BIN: prebuilt } : {};
  const build = () => dist(["build", "--artifacts=local", `--target=${host}`], env);
  const binary = prebuilt ?? join(targetFolder, host, "dist", platformOf(host).executable);

  rmSync(generated, { recursive: true, force: true });
  for (const folder of ["completions", "man"]) mkdirSync(join(generated, folder), { recursive: true });
  writeFileSync(join(generated, NOTICES), notices());
  // The binary writes its own completions and manual, and dist has no step between building and packing. So it runs twice.
  if (!prebuilt) build();
  for (const [shell, name] of Object.entries(COMPLETIONS)) writeFileSync(join(generated, "completions", name), run(binary, ["completions", shell]));
  run(binary, ["man", join(generated, "man")]);
  for (const { path } of build()) copyFileSync(path, join(output, basename(path)));
  return binary;
}
