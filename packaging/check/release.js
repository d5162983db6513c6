// The packages under test, and how each is unpacked.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";

import { unpackExtension } from "@anthropic-ai/mcpb";

import { archiveName } from "../archive.js";
import { platform, readJson, run, trimsail } from "../project.js";

export const folder = process.env.TRIMSAIL_PACKAGES ?? assert.fail("run scripts/release-check");
export const { version } = trimsail;

export const names = {
  archive: archiveName,
  launcher: `trimsail-${version}.tgz`,
  binary: `trimsail-${platform.name}-${version}.tgz`,
  sharp: `trimsail-sharp-${version}.tgz`,
  addon: `trimsail-sharp-${platform.name}-${version}.tgz`,
  bundle: `trimsail-${version}-${platform.name}.mcpb`,
};

/** Unpacks one of `names` into a new folder of the sandbox `box`, and returns that folder. */
export async function unpack(kind, box) {
  const [file, into] = [join(folder, names[kind]), box.path(kind)];
  mkdirSync(into);
  if (kind === "bundle") assert.ok(await unpackExtension({ mcpbPath: file, outputDir: into, silent: true }));
  else run("tar", ["xzf", file, "-C", into, "--strip-components=1"]);
  return into;
}

/** The package.json of one of the npm packages. */
export const manifestOf = async (kind, box) => readJson(join(await unpack(kind, box), "package.json"));
