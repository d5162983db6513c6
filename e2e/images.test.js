// The image tools, driven by the official MCP clients.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Client as NewestClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as NewestTransport } from "@modelcontextprotocol/client/stdio";
import sharp from "sharp";

import { binary, connect, project, run, sandbox } from "./support/trimsail.js";

const examples = join(project, "examples/images");
const card = join(project, "crates/image/tests/fixtures/card/orientation-1.jpg");

async function call(client, name, args, options) {
  const result = await client.callTool({ name, arguments: args }, undefined, options);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return { isError: result.isError, ...result.structuredContent };
}

function copies(box, folder, source, count) {
  mkdirSync(box.path(folder), { recursive: true });
  for (let index = 0; index < count; index++) cpSync(source, box.path(folder, `${index}.jpg`));
}

test("every tool has plain schemas, annotations and a description", async (t) => {
  const { tools } = await (await connect(t, sandbox(t))).listTools();
  assert.deepEqual(tools.slice(0, 3).map((tool) => tool.name), ["convert_images", "scan_images", "get_status"]);
  for (const { name, description, annotations, inputSchema, outputSchema } of tools) {
    assert.doesNotMatch(JSON.stringify(inputSchema), /"\$ref"|"\$defs"|"(any|one|all)Of"|"null"|"format":"u?int|"type":\[|"enum":\[\d/, name);
    assert.doesNotMatch(JSON.stringify(outputSchema), /"type":\[/, name);
    assert.ok(description.length > 60 && outputSchema.properties.error, name);
    assert.equal(typeof annotations.readOnlyHint, "boolean", name);
  }
  assert.deepEqual(tools[0].inputSchema.required, ["input"]);
});

test("scan, convert and scan again, with outputs that another decoder opens", async (t) => {
  const box = sandbox(t);
  cpSync(examples, box.path("images"), { recursive: true });
  const client = await connect(t, box);
  const before = await call(client, "scan_images", { path: "images" });
  assert.equal(before.total, 5);
  assert.ok(before.files.every((file) => file.state === "pending" && !file.has_webp));

  const report = await call(client, "convert_images", { input: "images", manifest_path: "list.json", output: null });
  assert.deepEqual([report.isError, report.success, report.plan, report.succeeded, report.manifest.entries], [false, true, "local", 5, 5]);
  const { entries } = JSON.parse(readFileSync(box.path("list.json"), "utf8"));
  for (const [index, result] of report.results.entries()) {
    const bytes = readFileSync(box.path(result.output));
    const { info } = await sharp(bytes).raw().toBuffer({ resolveWithObject: true });
    assert.deepEqual([info.width, info.height, bytes.length], [before.files[index].width, before.files[index].height, result.new_size]);
    assert.ok(Math.abs(result.saved_ratio - (1 - result.new_size / result.original_size)) < 1e-3 && result.saved_ratio > 0);
    assert.equal(entries[index].sha256, createHash("sha256").update(bytes).digest("hex"));
  }

  const after = await call(client, "scan_images", { path: "images" });
  assert.ok(after.to_convert === 0 && after.files.every((file) => file.state === "current" && file.has_webp));
  const { isError, ...again } = await call(client, "convert_images", { input: "images" });
  assert.deepEqual([isError, again.skipped], [false, 5]);
  assert.deepEqual(JSON.parse((await run(box, ["convert", "images", "--json"])).stdout.trim().split("\n").at(-1)).data, again);
});

test("AVIF, JPEG and PNG outputs look like their source in another decoder", async (t) => {
  const box = sandbox(t);
  const client = await connect(t, box);
  // sharp shrinks a JPEG by another route than other formats, so every file is decoded whole first.
  const look = async (file) => {
    const { data, info } = await sharp(file).flatten({ background: "white" }).raw().toBuffer({ resolveWithObject: true });
    return sharp(data, { raw: info }).resize(32, 32, { fit: "fill" }).raw().toBuffer();
  };
  for (const format of ["avif", "jpeg", "png"]) {
    for (const input of [join(examples, "regatta.jpg"), join(examples, "logo.png")]) {
      const { results } = await call(client, "convert_images", { input, output: "out", format, quality: 80, max_width: 301 });
      // Thumbnails of different sizes do not line up at the edges, so the source is brought to the output's first.
      const shrunk = await sharp(input).autoOrient().resize({ width: 301, fastShrinkOnLoad: false }).png().toBuffer();
      const [expected, found] = await Promise.all([shrunk, box.path(results[0].output)].map(look));
      const mean = expected.reduce((sum, value, at) => sum + Math.abs(value - found[at]), 0) / expected.length;
      assert.ok(mean < 2, `${results[0].output} differs by ${mean}`);
    }
  }
});

test("an empty output is none, and ~ is the home folder", async (t) => {
  const box = sandbox(t);
  copies(box, "home/in", card, 1);
  const client = await connect(t, { ...box, env: { ...box.env, HOME: box.path("home") } });
  assert.equal((await call(client, "convert_images", { input: "~/in", output: "" })).results[0].output, box.path("home/in/0.webp"));
});

test("get_status reports no limits", async (t) => {
  const status = await call(await connect(t, sandbox(t)), "get_status", {});
  assert.deepEqual([status.plan, status.activated, status.expired, status.expires_at, status.tarpit_recent_calls], ["local", false, false, null, 0]);
  assert.deepEqual(status.limits, { max_files_per_run: null, concurrent_workers: null, cooldown_seconds: null });
});

test("a failing file sets isError and keeps the results, failures first", async (t) => {
  const box = sandbox(t);
  copies(box, "in", card, 2);
  writeFileSync(box.path("in/z.jpg"), readFileSync(card).subarray(0, 330));
  const report = await call(await connect(t, box), "convert_images", { input: "in" });
  assert.deepEqual([report.isError, report.success, report.succeeded, report.failed], [true, false, 2, 1]);
  assert.match(report.results[0].error, /truncated/);
});

test("a missing path and a bad argument are tool errors that name the cause", async (t) => {
  const client = await connect(t, sandbox(t));
  const cases = [
    ["convert_images", { input: "nowhere" }, "input_not_found", /nowhere/],
    ["scan_images", { path: "nowhere" }, "input_not_found", /nowhere/],
    ["convert_images", {}, "invalid_argument", /input/],
    ["convert_images", { input: ".", quality: 101 }, "invalid_argument", /quality/],
    ["convert_images", { input: ".", format: "gif" }, "invalid_argument", /format.*webp/],
    ["convert_images", { input: ".", maxWidth: 5 }, "invalid_argument", /max_width/],
  ];
  for (const [tool, args, code, message] of cases) {
    const { isError, success, error } = await call(client, tool, args);
    assert.deepEqual([isError, success, error.code], [true, false, code]);
    assert.match(error.message, message);
  }
});

test("long work sends progress, lets other calls through, stops when cancelled and resumes", async (t) => {
  const box = sandbox(t);
  const total = 60;
  copies(box, "in", join(examples, "regatta.jpg"), total);
  const client = await connect(t, box);
  const args = { input: "in", output: "out", quality: 60, concurrency: 1, skip_existing: false };
  const [abort, steps] = [new AbortController(), []];
  const onprogress = async (step) => {
    if (steps.push(step) !== 2) return;
    assert.equal((await call(client, "convert_images", { input: card, output: "meanwhile" })).succeeded, 1);
    abort.abort();
  };
  await assert.rejects(call(client, "convert_images", args, { signal: abort.signal, onprogress }), /abort/i);
  assert.ok(steps.every((step, index) => step.total === total && step.progress > (steps[index - 1]?.progress ?? 0)));

  // A dry run shows the finished outputs as kept once the cancelled call has wound down.
  let kept = 0;
  while (kept === 0) {
    kept = (await call(client, "convert_images", { ...args, dry_run: true })).results.filter((result) => result.reason === "up_to_date").length;
  }
  assert.ok(kept < total);
  assert.equal(readdirSync(box.path("out")).length, kept);
  const retry = await call(client, "convert_images", { ...args, concurrency: 2 });
  assert.deepEqual([retry.skipped, retry.succeeded], [kept, total - kept]);
});

test("a long answer is cut, and names the file that holds all of it", async (t) => {
  const box = sandbox(t);
  copies(box, "in", card, 600);
  const report = await call(await connect(t, box), "scan_images", { path: "in" });
  assert.ok(report.truncated && report.total === 600 && JSON.stringify(report).length < 32_000);
  assert.equal(JSON.parse(readFileSync(report.full_report, "utf8")).files.length, 600);
});

test("--root keeps reads and writes inside, through links too", async (t) => {
  const box = sandbox(t);
  copies(box, "site/sub", card, 1);
  copies(box, "site-private", card, 1);
  mkdirSync(box.path("site/out"));
  symlinkSync("../site-private", box.path("site/door"));
  symlinkSync("../../site-private", box.path("site/out/sub"));
  symlinkSync("../site-private/0.jpg", box.path("site/leak.jpg"));
  const client = await connect(t, box, ["--root", "site"]);
  const outside = [{ input: "site-private" }, { input: "site/door" }, { input: "site", output: "site/../x" }, { input: "site", manifest_path: "list.json" }];
  for (const args of outside) assert.equal((await call(client, "convert_images", args)).error.code, "outside_root");
  assert.equal((await call(client, "scan_images", { path: "site/door" })).error.code, "outside_root");
  assert.equal((await call(client, "scan_images", { path: "site" })).files[0].width, null);
  const { results } = await call(client, "convert_images", { input: "site", output: "site/out", recursive: true });
  assert.deepEqual(results.map((result) => result.code), ["outside_root", "outside_root"]);
  assert.deepEqual(readdirSync(box.path("site-private")), ["0.jpg"]);
  assert.ok((await call(client, "convert_images", { input: "site/sub" })).success && existsSync(box.path("site/sub/0.webp")));
});

test("the 2026-07-28 revision of the protocol works too", async (t) => {
  const { cwd, env } = sandbox(t);
  const client = new NewestClient({ name: "trimsail-e2e", version: "0" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  await client.connect(new NewestTransport({ command: binary, args: ["mcp"], cwd, env }));
  t.after(() => client.close());
  assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
  assert.ok((await client.listTools()).tools.length >= 3);
  const result = await client.callTool({ name: "convert_images", arguments: { input: card, output: "out" } });
  assert.equal(result.structuredContent.succeeded, 1);
});
