// What is packed: names, versions, schemas, licences, and nothing else.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import Ajv from "ajv";
import addFormats from "ajv-formats";

import { binary, sandbox } from "../../e2e/support/trimsail.js";
import { COMPLETIONS } from "../archive.js";
import { linkedCrates } from "../notices.js";
import { crates, LICENCES, NOTICES, platform, readJson, root, run, trimsail } from "../project.js";
import { ADDON_CRATE } from "../sharp.js";
import { folder, manifestOf, names, unpack, version } from "./release.js";

const SECRETS = [
  /PRIVATE KEY-----\s+[\w+/]{40}/,
  /\bAKIA[A-Z0-9]{16}\b/,
  /\b(gh[pousr]|npm)_[A-Za-z0-9]{36}\b/,
  /\b([sr]k_(live|test)|whsec)_(?=[A-Za-z]*\d)[A-Za-z0-9]{24}/,
  /_authToken\s*=/,
];

/** A version of glibc above 2.28, or a feature of one, as a program's list of needs spells it. */
const NEWER_GLIBC = /\0GLIBC_(2\.(29|[3-9]\d)|ABI_\w+)\0/;

const isManualPage = (name) => /^man\/trimsail[a-z-]*\.1$/.test(name);
const sha256 = (path) => createHash("sha256").update(readFileSync(path)).digest("hex");
const text = (...path) => readFileSync(join(...path), "utf8");

function assertFollows(schema, document) {
  const ajv = addFormats(new Ajv({ strict: false, allErrors: true }));
  assert.ok(ajv.validate(schema, document), ajv.errorsText());
}

const docs = run("git", ["ls-files", "docs"]).trim().split("\n");
const completions = Object.values(COMPLETIONS).map((name) => `completions/${name}`);
const sharpFiles = run("git", ["ls-files"], { cwd: join(root, "node/package") }).trim().split("\n");
const contents = {
  archive: { executable: "trimsail", others: ["README.md", "CHANGELOG.md", ...docs, ...completions] },
  launcher: { others: ["package.json", "README.md", "trimsail.cjs"] },
  binary: { executable: "bin/trimsail", others: ["package.json"] },
  sharp: { others: sharpFiles },
  addon: { crate: ADDON_CRATE, others: ["package.json", "README.md", "index.cjs", "trimsail.node", "trimsail-decoder"] },
  bundle: { executable: "server/trimsail", others: ["manifest.json"] },
};

test("the release has these files, and the archive matches its checksum", () => {
  assert.deepEqual(readdirSync(folder).sort(), [...Object.values(names), `${names.archive}.sha256`, "server.json"].sort());
  assert.equal(text(folder, `${names.archive}.sha256`).split(" ")[0], sha256(join(folder, names.archive)));
});

test("every crate and the changelog's newest release have the version", () => {
  for (const crate of crates.filter(({ source }) => !source)) assert.equal(crate.version, version, crate.name);
  assert.equal(/^## (\d\S*)/m.exec(text(root, "CHANGELOG.md"))[1], version, "CHANGELOG.md");
});

for (const [kind, { executable, crate = executable && "trimsail", others }] of Object.entries(contents)) {
  test(`${names[kind]} holds its files and licences, and no other file or secret`, async (t) => {
    const top = await unpack(kind, sandbox(t));
    const files = readdirSync(top, { recursive: true }).filter((name) => !lstatSync(join(top, name)).isDirectory());
    const expected = [...LICENCES, ...others, ...(executable ? [executable] : []), ...(crate ? [NOTICES] : [])];
    assert.deepEqual(files.filter((name) => kind !== "archive" || !isManualPage(name)).sort(), expected.sort());
    for (const name of LICENCES) assert.equal(text(top, name), text(root, name));
    for (const name of files) {
      const content = readFileSync(join(top, name), "latin1");
      assert.ok(content.length > 0, `${name} is empty`);
      assert.ok(!NEWER_GLIBC.test(content), `${name} would not run on glibc 2.28`);
      for (const secret of SECRETS) assert.ok(!secret.test(content), `${name} matches ${secret}`);
    }
    if (executable) assert.equal(sha256(join(top, executable)), sha256(binary));
    if (crate) {
      const notices = text(top, NOTICES);
      for (const { name, version } of linkedCrates(crate)) assert.ok(notices.includes(`\n${name} ${version} (`), `no notice for ${name}`);
      assert.match(notices, /Copyright \(c\) 2010, Google Inc/, "the notice of the vendored libwebp");
    }
  });
}

for (const [name, kinds, prefix] of [["trimsail", ["launcher", "binary"], "@trimsail/"], ["@trimsail/sharp", ["sharp", "addon"], "@trimsail/sharp-"]]) {
  test(`${name} names a package for each platform, and no script runs on install`, async (t) => {
    const box = sandbox(t);
    const [main, own] = await Promise.all(kinds.map((kind) => manifestOf(kind, box)));
    for (const manifest of [main, own]) {
      assert.deepEqual([manifest.version, manifest.license, manifest.scripts, manifest.dependencies], [version, trimsail.license, undefined, undefined]);
    }
    assert.deepEqual([main.name, own.name, own.os, own.cpu], [name, prefix + platform.name, [process.platform], [process.arch]]);
    assert.deepEqual(own.libc, process.platform === "linux" ? [platform.libc] : undefined);
    const platforms = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-arm64-musl", "linux-x64", "linux-x64-musl", "win32-x64"];
    assert.deepEqual(main.optionalDependencies, Object.fromEntries(platforms.map((other) => [prefix + other, version])));
  });
}

test("server.json and the launcher name each other", async (t) => {
  const launcher = await manifestOf("launcher", sandbox(t));
  const { name, version: listed, packages } = readJson(join(folder, "server.json"));
  assert.deepEqual([name, listed, packages[0].identifier, packages[0].version], [launcher.mcpName, version, launcher.name, version]);
});

test("server.json follows the MCP Registry's schema", () => {
  const [schema, entry] = [readJson(join(root, "target/server.schema.json")), readJson(join(folder, "server.json"))];
  assert.equal(entry.$schema, schema.$id);
  assertFollows(schema, entry);
});

test("the bundle's manifest follows the MCPB schema", async (t) => {
  const manifest = readJson(join(await unpack("bundle", sandbox(t)), "manifest.json"));
  assertFollows(readJson(join(root, `node_modules/@anthropic-ai/mcpb/schemas/mcpb-manifest-v${manifest.manifest_version}.schema.json`)), manifest);
  assert.deepEqual([manifest.name, manifest.version, manifest.license], ["trimsail", version, trimsail.license]);
});
