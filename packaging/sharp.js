// @trimsail/sharp, and the addon for this platform as one of its optional dependencies.
import { chmodSync, cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { notices } from "./notices.js";
import { nativeFields, pack, platformDependencies } from "./npm.js";
import { NOTICES, platform, readJson, root, stage, trimsail, writeJson } from "./project.js";

const { version, license } = trimsail;
const LIBRARIES = { linux: "libtrimsail_sharp.so", darwin: "libtrimsail_sharp.dylib", win32: "trimsail_sharp.dll" };

export const ADDON_CRATE = "trimsail-sharp";
export const addonPackage = `@trimsail/sharp-${platform.name}`;
/** The names that cargo gives to the addon's two files. */
export const addonFiles = { library: LIBRARIES[platform.os], decoder: platform.os === "win32" ? "trimsail-decoder.exe" : "trimsail-decoder" };

/** @param {string} folder */
export function stageSharp(folder) {
  const source = join(root, "node/package");
  cpSync(source, folder, { recursive: true });
  stage(folder, {});
  const optionalDependencies = platformDependencies("@trimsail/sharp-");
  writeJson(join(folder, "package.json"), { ...readJson(join(source, "package.json")), version, license, optionalDependencies });
}

/**
 * @param {string} folder
 * @param {string} built The folder that holds `addonFiles`.
 */
export function stageAddon(folder, built) {
  const { library, decoder } = addonFiles;
  cpSync(join(root, "packaging/addon"), folder, { recursive: true });
  stage(folder, { "trimsail.node": join(built, library), [decoder]: join(built, decoder) });
  chmodSync(join(folder, decoder), 0o755);
  const description = `The ${platform.name} addon of @trimsail/sharp`;
  writeJson(join(folder, "package.json"), { name: addonPackage, version, description, license, main: "index.cjs", ...nativeFields() });
}

/**
 * @param {string} built The folder that holds `addonFiles`.
 * @param {string} scratch
 * @param {string} output
 */
export function packSharp(built, scratch, output) {
  const [sharp, addon] = [join(scratch, "sharp"), join(scratch, "addon")];
  stageSharp(sharp);
  pack(sharp, output);
  stageAddon(addon, built);
  writeFileSync(join(addon, NOTICES), notices(ADDON_CRATE));
  pack(addon, output);
}
