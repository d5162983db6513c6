// The npm packages: a launcher, and the binary for this platform as one of its optional dependencies.
import { copyFileSync } from "node:fs";
import { join } from "node:path";

import { NOTICES, platform, PLATFORMS, readJson, root, run, stage, trimsail, writeJson } from "./project.js";

const { name, version, description, license } = trimsail;

/** What keeps a package of native code to this platform. */
export function nativeFields() {
  const { os, cpu, libc } = platform;
  // Without `preferUnplugged`, Yarn would keep the code in a zip, where it cannot run.
  return { os: [os], cpu: [cpu], libc: libc && [libc], preferUnplugged: true, publishConfig: { access: "public" } };
}

/** @param {string} prefix Of the names of the platforms' packages. */
export const platformDependencies = (prefix) => Object.fromEntries([...PLATFORMS.values()].map((other) => [prefix + other, version]));

/**
 * @param {string} folder
 * @param {string} output
 */
export function pack(folder, output) {
  // npm trusts a workflow only with packages that name its repository.
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: path } = process.env;
  const manifest = join(folder, "package.json");
  if (path) writeJson(manifest, { ...readJson(manifest), repository: { type: "git", url: `git+${server}/${path}.git` } });
  const tarball = run("npm", ["pack", "--silent"], { cwd: folder, shell: process.platform === "win32" }).trim();
  copyFileSync(join(folder, tarball), join(output, tarball));
}

/**
 * @param {string} scratch
 * @param {string} output
 */
export function packLauncher(scratch, output) {
  const folder = join(scratch, "launcher");
  stage(folder, { "trimsail.cjs": join(root, "packaging/npm/trimsail.cjs"), "README.md": join(root, "packaging/npm/README.md") });
  const manifest = {
    name,
    version,
    description,
    license,
    keywords: ["webp", "avif", "images", "wordpress", "mcp"],
    // The MCP Registry checks that the package names its entry.
    mcpName: readJson(join(root, "packaging/server.json")).name,
    bin: { trimsail: "trimsail.cjs" },
    engines: { node: ">=18" },
    optionalDependencies: platformDependencies("@trimsail/"),
  };
  writeJson(join(folder, "package.json"), manifest);
  pack(folder, output);
}

/**
 * @param {{ binary: string, notices: string }} built
 * @param {string} scratch
 * @param {string} output
 */
export function packBinary({ binary, notices }, scratch, output) {
  const folder = join(scratch, "binary");
  stage(folder, { [`bin/${platform.executable}`]: binary, [NOTICES]: notices });
  const manifest = {
    name: `@trimsail/${platform.name}`,
    version,
    description: `The ${platform.name} binary of trimsail`,
    license,
    ...nativeFields(),
  };
  writeJson(join(folder, "package.json"), manifest);
  pack(folder, output);
}
