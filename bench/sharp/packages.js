// The two packages that the benchmarks compare.
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { addonPackage, stageAddon, stageSharp } from "../../packaging/sharp.js";
import { project, scratch } from "../measure.js";

/**
 * Lays out the release build under sharp's name, and returns its folder.
 * @param {string} modules
 */
export function install(modules) {
  stageSharp(join(modules, "sharp"));
  stageAddon(join(modules, addonPackage), join(project, "target/release"));
  return join(modules, "sharp");
}

/** What to `require` for each. */
export const packages = {
  sharp: fileURLToPath(import.meta.resolve("sharp")).replace(/mjs$/, "cjs"),
  trimsail: install(join(scratch, "node_modules")),
};
