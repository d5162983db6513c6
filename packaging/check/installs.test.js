// Installs trimsail in each way that users can, outside the checkout, and puts it to work.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import sharp from "sharp";

import { binary, sandbox } from "../../e2e/support/trimsail.js";
import { platform, platformNamed, readJson, root, writeJson } from "../project.js";
import { folder, manifestOf, names, unpack, version } from "./release.js";

const run = async ({ cwd, env }, [program, ...args]) => (await promisify(execFile)(program, args, { cwd, env })).stdout;

function project(t) {
  const box = sandbox(t);
  for (const name of ["images", "site"]) cpSync(join(root, "examples", name), box.path(name), { recursive: true });
  return box;
}

async function assertConverted(box, output) {
  const [source, result] = await Promise.all(["images/sunset.jpg", `${output}/sunset.webp`].map((path) => sharp(box.path(path)).raw().toBuffer()));
  assert.equal(result.length, source.length);
  assert.ok(source.reduce((sum, value, at) => sum + Math.abs(value - result[at]), 0) / source.length < 4, "the picture has changed");
}

/** `trimsail` is the command, with any arguments that it needs first. */
async function useCommands(box, trimsail) {
  assert.equal(await run(box, [...trimsail, "--version"]), `trimsail ${version}\n`);
  await run(box, [...trimsail, "convert", "images", "--output", "out"]);
  await assertConverted(box, "out");
  await run(box, [...trimsail, "theme", "site", "--output", "theme.zip"]);
  for (const name of ["theme.json", "style.css", "templates/index.html"]) assert.ok(readFileSync(box.path("theme.zip")).includes(name), name);
  await assert.rejects(run(box, [...trimsail, "convert"]), { code: 2 });
}

async function useMcp(t, box, [command, ...args]) {
  const client = new Client({ name: "release-check", version });
  await client.connect(new StdioClientTransport({ command, args, cwd: box.cwd, env: box.env }));
  t.after(() => client.close());
  assert.deepEqual([client.getServerVersion().name, client.getServerVersion().version], ["trimsail", version]);
  const { tools } = await client.listTools();
  const { isError } = await client.callTool({ name: "convert_images", arguments: { input: box.path("images"), output: box.path("site/from-mcp") } });
  assert.ok(!isError);
  await assertConverted(box, "site/from-mcp");
  return { client, tools };
}

/** Points npm in `box` at a registry on loopback that holds only this release, and at an empty cache. */
async function publishLocally(t, box) {
  const routes = new Map();
  const server = createServer(({ url }, response) => {
    const body = routes.get(decodeURIComponent(url));
    response.writeHead(body ? 200 : 404).end(body ?? "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const registry = `http://127.0.0.1:${server.address().port}/`;
  function list(manifest, tarball) {
    const versions = { [version]: { ...manifest, dist: { tarball: registry + tarball } } };
    routes.set(`/${manifest.name}`, JSON.stringify({ name: manifest.name, "dist-tags": { latest: version }, versions }));
  }
  for (const kind of ["launcher", "binary", "sharp", "addon"]) {
    const manifest = await manifestOf(kind, box);
    list(manifest, names[kind]);
    // `npm ci` wants every platform in the lock file. This platform's entry is replaced when its turn comes.
    for (const name of Object.keys(manifest.optionalDependencies ?? {})) {
      const { os, cpu, libc } = platformNamed(name.replace(/^@trimsail\/(sharp-)?/, ""));
      list({ name, version, os: [os], cpu: [cpu], libc: libc && [libc] }, "not-built.tgz");
    }
    routes.set(`/${names[kind]}`, readFileSync(join(folder, names[kind])));
  }
  const settings = { registry, noproxy: "127.0.0.1", cache: box.path("npm-cache"), audit: "false", update_notifier: "false" };
  for (const [name, value] of Object.entries(settings)) {
    delete box.env[`NPM_CONFIG_${name.toUpperCase()}`];
    box.env[`npm_config_${name}`] = value;
  }
}

test("the binary works by itself", async (t) => {
  const box = project(t);
  await useCommands(box, [binary]);
  await useMcp(t, box, [binary, "mcp"]);
});

test("the archive works, with its completions and manual", async (t) => {
  const box = project(t);
  const top = await unpack("archive", box);
  await useCommands(box, [join(top, "trimsail")]);
  await useMcp(t, box, [join(top, "trimsail"), "mcp"]);

  const complete = 'source "$0"; COMP_WORDS=(trimsail conv) COMP_CWORD=1; _trimsail trimsail conv trimsail; echo "${COMPREPLY[@]}"';
  assert.equal(await run(box, ["bash", "-c", complete, join(top, "completions/trimsail.bash")]), "convert\n");
  const commands = [...(await run(box, [join(top, "trimsail"), "--help"])).matchAll(/^ {2}([a-z]+) {2}/gm)].map(([, name]) => name);
  assert.ok(commands.includes("convert"));
  for (const name of commands) assert.ok(name === "help" || existsSync(join(top, `man/trimsail-${name}.1`)), name);
  assert.ok(readFileSync(join(top, "man/trimsail.1"), "utf8").includes(`trimsail ${version}`));
});

test("the command in server.json is the whole MCP set-up", async (t) => {
  const box = project(t);
  await publishLocally(t, box);
  const [{ runtimeHint, identifier, packageArguments }] = readJson(join(folder, "server.json")).packages;
  const command = [runtimeHint, "-y", identifier, ...packageArguments.flatMap(({ value }) => value ?? [])];
  assert.equal(command.join(" "), "npx -y trimsail mcp");
  await useMcp(t, box, command);
});

test("npm installs it with scripts off, and takes only this platform's binary", async (t) => {
  const box = project(t);
  await publishLocally(t, box);
  mkdirSync(box.path("global"));
  await run(box, ["npm", "install", "--global", "--ignore-scripts", `--prefix=${box.path("global")}`, "trimsail"]);
  assert.deepEqual(readdirSync(box.path("global/lib/node_modules/trimsail/node_modules/@trimsail")), [platform.name]);
  await useCommands(box, [box.path("global/bin/trimsail")]);
});

test("the README's override gives @trimsail/sharp to a package that asks for sharp", async (t) => {
  const box = project(t);
  await publishLocally(t, box);
  for (const name of ["caller", "out"]) mkdirSync(box.path(name));
  writeJson(box.path("caller/package.json"), { name: "caller", version: "1.0.0", dependencies: { sharp: "^0.35.0" } });
  writeFileSync(box.path("caller/index.js"), 'module.exports = require("sharp");');
  const caller = (await run(box, ["npm", "pack", "--silent", "./caller"])).trim();
  const { overrides } = JSON.parse(/```json([^`]+)/.exec(readFileSync(join(root, "node/package/README.md"), "utf8"))[1]);
  writeJson(box.path("package.json"), { dependencies: { caller: `file:${caller}` }, overrides });
  for (const command of ["install", "ci"]) await run(box, ["npm", command, "--ignore-scripts"]);
  assert.deepEqual(readdirSync(box.path("node_modules/@trimsail")), [`sharp-${platform.name}`]);

  // Only the decoder program can read the AVIF back.
  const script = `
    import required from "caller";
    import imported from "sharp";
    const avif = await required("images/sunset.jpg").avif({ quality: 80, effort: 0 }).toBuffer();
    await imported(avif).webp({ quality: 90 }).toFile("out/sunset.webp");
    console.log(imported.versions.trimsail);`;
  assert.equal(await run(box, [process.execPath, "--input-type=module", "--eval", script]), `${version}\n`);
  await assertConverted(box, "out");
});

test("the bundle starts as its manifest says, even without the run bit, and keeps to the chosen folders", async (t) => {
  const box = project(t);
  const extensionPath = await unpack("bundle", box);
  const manifest = readJson(join(extensionPath, "manifest.json"));
  chmodSync(join(extensionPath, manifest.server.entry_point), 0o600);
  const userConfig = { folders: [box.path("images"), box.path("site")] };
  const { command, args } = await getMcpConfigForManifest({ manifest, extensionPath, userConfig, systemDirs: {}, pathSeparator: "/" });
  const { client, tools } = await useMcp(t, box, [command, ...args]);
  assert.deepEqual(manifest.tools.map(({ name }) => name), tools.map(({ name }) => name));
  const { structuredContent } = await client.callTool({ name: "scan_images", arguments: { path: box.cwd } });
  assert.equal(structuredContent.error.code, "outside_root");
});
