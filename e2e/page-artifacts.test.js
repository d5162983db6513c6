// The life of an artifact: reads, expiry, tampering, caps and crashes.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { call, follow, inline, photo } from "./support/pages.js";
import { connect, sandbox } from "./support/trimsail.js";

const request = { image: inline(await photo(120, 80)), policy: { format: "webp" } };
const make = (client) => call(client, "optimize_image", request);

function refused(client, uri, reason) {
  return assert.rejects(client.readResource({ uri }), ({ data }) => {
    assert.deepEqual([data.code, data.context.reason], ["artifact_unavailable", reason]);
    return true;
  });
}

async function gone(path) {
  for (let tries = 0; existsSync(path) && tries < 400; tries++) await sleep(25);
  assert.ok(!existsSync(path), path);
}

test("an artifact can be read again and again, and only by its own URI", async (t) => {
  const client = await connect(t, sandbox(t));
  const made = await make(client);
  assert.deepEqual(await follow(client, made, made.links), await follow(client, made, made.links));
  assert.match(made.artifact.uri, /^trimsail:\/\/artifacts\/[0-9a-f]{32}\.webp$/);
  const unknown = [`trimsail://artifacts/${"0".repeat(32)}.webp`, "trimsail://artifacts/lock", `file://${made.artifact.path}`];
  for (const uri of unknown) await refused(client, uri, "unknown_or_expired");
  assert.deepEqual((await client.listResources()).resources, []);
});

test("its path is an input even under --root", async (t) => {
  const client = await connect(t, sandbox(t), ["--root", "."]);
  const candidate = { path: (await make(client)).artifact.path };
  assert.equal((await call(client, "compare_image_versions", { original: request.image, candidate })).decision, "ACCEPT");
});

test("the folder tools read it under --root, and still write only inside the root", async (t) => {
  const box = sandbox(t);
  const client = await connect(t, box, ["--root", "."]);
  const { path } = (await make(client)).artifact;
  const [store, stored] = [dirname(path), readFileSync(path)];
  const scan = (args) => call(client, "scan_images", { path, format: "png", ...args });
  const convert = (args) => call(client, "convert_images", { input: path, format: "png", allow_larger: true, skip_existing: false, ...args });

  const [{ width, state, error }] = (await scan()).files;
  assert.deepEqual([width, state, error], [120, "pending", undefined]);
  assert.equal((await convert({ output: "out" })).succeeded, 1);
  assert.deepEqual(readdirSync(box.path("out")), [`${basename(path, ".webp")}.png`]);
  assert.equal((await scan({ output: "out" })).files[0].state, "current");

  symlinkSync(store, box.path("door"));
  const outside = [{ output: store }, { output: "../out" }, { output: "door" }, { output: "out", manifest_path: path }, { input: box.state, output: "out" }];
  for (const args of outside) assert.equal((await convert(args)).error.code, "outside_root", JSON.stringify(args));
  assert.equal((await scan({ output: ".." })).error.code, "outside_root");
  assert.equal((await convert()).error.context.argument, "output");
  for (const other of [store, join(store, "lock"), `${store}/../..`]) assert.equal((await scan({ path: other })).error.code, "artifact_unavailable");
  assert.deepEqual([readdirSync(store).sort(), readFileSync(path)], [[basename(path), "lock"], stored]);
});

test("a changed artifact is refused, by URI and by path", async (t) => {
  const box = sandbox(t);
  const client = await connect(t, box);
  const changes = [
    (path) => writeFileSync(path, readFileSync(path).fill(7, 40, 44)),
    (path) => writeFileSync(path, "more", { flag: "a" }),
    (path) => rmSync(path),
    (path) => [rmSync(path), symlinkSync(box.cwd, path)],
  ];
  for (const change of changes) {
    const { uri, path } = (await make(client)).artifact;
    change(path);
    await refused(client, uri, "tampered");
    assert.equal((await call(client, "optimize_image", { image: { path } })).error.code, "artifact_unavailable");
    assert.equal((await call(client, "convert_images", { input: path, output: "out" })).error.code, "artifact_unavailable");
  }
});

test("an expired artifact is refused and removed", async (t) => {
  const client = await connect(t, sandbox(t), ["--artifact-seconds", "1"]);
  const { uri, path, expiresAt } = (await make(client)).artifact;
  await sleep(Date.parse(expiresAt) - Date.now() + 50);
  await refused(client, uri, "unknown_or_expired");
  assert.ok(!existsSync(path));
});

test("under either cap the oldest artifact makes room, but never for its own call", async (t) => {
  const { size } = (await make(await connect(t, sandbox(t)))).artifact;
  for (const cap of [["--artifact-count", "2"], ["--artifact-bytes", String(3 * size - 1)]]) {
    const client = await connect(t, sandbox(t), cap);
    const [oldest, ...kept] = [await make(client), await make(client), await make(client)];
    await refused(client, oldest.artifact.uri, "unknown_or_expired");
    assert.ok(!existsSync(oldest.artifact.path));
    for (const made of kept) await follow(client, made, made.links);

    const { results, links } = await call(client, "optimize_page_images", { items: [request, request, request] });
    assert.deepEqual(results.flatMap(({ error }) => error?.code ?? []), ["limit_exceeded"]);
    for (const result of results.filter(({ error }) => !error)) await follow(client, result, links);
  }
});

test("a server removes its own artifacts and those of a crashed one, and spares a live one's", async (t) => {
  const box = sandbox(t);
  const [crashing, living] = [await connect(t, box), await connect(t, box)];
  const [orphan, kept] = [await make(crashing), await make(living)];
  await new Promise((closed) => {
    crashing.onclose = closed;
    process.kill(crashing.transport.pid, "SIGKILL");
  });
  await connect(t, box);
  await gone(orphan.artifact.path);
  await follow(living, kept, kept.links);
  await living.close();
  await gone(kept.artifact.path);
});
