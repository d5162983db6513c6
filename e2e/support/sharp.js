// Lays out @trimsail/sharp from the debug build, as an override of sharp would install it.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { root, targetFolder } from "../../packaging/project.js";
import { addonPackage, stageAddon, stageSharp } from "../../packaging/sharp.js";

export const builtAddon = resolve(root, process.env.TRIMSAIL_ADDON ?? join(targetFolder, "debug"));

/** Puts the package and its addon in the `node_modules` of `project`, and returns the package's folder. */
export function installPackage(project) {
  const folder = join(project, "node_modules/sharp");
  stageSharp(folder);
  stageAddon(join(project, "node_modules", addonPackage), builtAddon);
  return folder;
}

/** The module as `sharp`, and its `folder`, which is removed when this process ends. */
export function loadPackage() {
  const project = realpathSync(mkdtempSync(join(tmpdir(), "trimsail-sharp-")));
  process.on("exit", () => rmSync(project, { recursive: true, force: true }));
  const folder = installPackage(project);
  return { sharp: createRequire(import.meta.url)(folder), folder };
}
