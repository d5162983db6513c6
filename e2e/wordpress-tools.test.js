// The wpconvert_* tools through the official client, and the commands that share their jobs.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { binary, connect, run, sandbox } from "./support/trimsail.js";

function withSite(t) {
  const box = sandbox(t);
  mkdirSync(box.path("shop"));
  writeFileSync(box.path("shop/index.html"), "<!doctype html><title>Shop</title><h1>Hello</h1><img src=gone.png>");
  return box;
}

async function tools(t, box, args) {
  const client = await connect(t, box, args);
  const call = async (name, request = {}) => {
    const { structuredContent: answer, content, isError } = await client.callTool({ name: `wpconvert_${name}`, arguments: request });
    const [sentence, json] = content[0].text.split("\n\n");
    assert.match(sentence, /^\w+.* /);
    assert.deepEqual(JSON.parse(json), answer);
    assert.equal(Boolean(isError), !answer.success);
    assert.match(answer.recommended_next.tool, /^wpconvert_/);
    return answer;
  };
  return Object.assign(call, { close: () => client.close() });
}

/** The zip that a Playground link would install. */
async function previewed(link) {
  assert.equal(new URL(link).origin, "https://playground.wordpress.net");
  const blueprint = await fetch(new URL(link).searchParams.get("blueprint-url"));
  assert.equal(blueprint.headers.get("access-control-allow-origin"), "https://playground.wordpress.net");
  const { url } = (await blueprint.json()).steps[0].themeData;
  assert.equal((await fetch(new URL("/theme.zip", url))).status, 404);
  return Buffer.from(await (await fetch(url)).arrayBuffer());
}

test("quota, convert, status, download and preview, across a restart", async (t) => {
  const box = withSite(t);
  let call = await tools(t, box);
  assert.deepEqual((await call("quota")).summary, { can_start: true, mode: "full", consumes: "none", download_available: true });
  const { jobId, next_action } = await call("convert_folder", { path: "shop", type: "theme", name: "My Shop" });
  assert.match(next_action, new RegExp(jobId));

  await call.close();
  call = await tools(t, box);
  const status = await call("check_status", { jobId });
  assert.deepEqual([status.status, status.download_available, status.preview_only], ["done", true, false]);
  assert.equal(status.recommended_next.tool, "wpconvert_download_result");
  assert.match(status.warnings[0].message, /index\.html refers to gone\.png/);

  mkdirSync(box.path("out"));
  writeFileSync(box.path("out/my-shop.zip"), "the user's");
  for (let turn = 0; turn < 2; turn++) {
    assert.equal((await call("download_result", { jobId, outDir: "out" })).path, box.path("out/my-shop-2.zip"));
  }
  const { recommended_next: last } = await call("download_result", { jobId, outDir: "out" });
  assert.deepEqual([last.done, last.tool === "wpconvert_create_preview"], [true, false]);
  assert.equal(readFileSync(box.path("out/my-shop.zip"), "utf8"), "the user's");
  assert.deepEqual(await previewed((await call("create_preview", { jobId })).preview_url), readFileSync(box.path("out/my-shop-2.zip")));
  assert.match((await run(box, ["jobs"])).stdout, new RegExp(`${jobId} .* done .* My Shop`));
});

test("one key is one job", async (t) => {
  const box = withSite(t);
  const [one, two] = [await tools(t, box), await tools(t, box)];
  const request = { path: "shop", idempotency_key: "k" };
  const answers = await Promise.all([one, two, one, two].map((call) => call("convert_folder", request)));
  assert.equal(new Set(answers.map((answer) => answer.jobId)).size, 1);
  assert.equal(answers.filter((answer) => !answer.idempotent_replay).length, 1);

  const fresh = await one("convert_folder", { path: "shop" });
  assert.notEqual(fresh.jobId, answers[0].jobId);
  assert.equal((await two("convert_folder", { path: "shop", idempotency_key: fresh.idempotency_key })).jobId, fresh.jobId);

  const code = async (changes) => (await one("convert_folder", { ...request, ...changes })).error.code;
  assert.equal(await code({ name: "Other" }), "idempotency_payload_mismatch");
  assert.equal(await code({ idempotency_key: "k".repeat(129) }), "invalid_argument");
  writeFileSync(box.path("shop/new.css"), "");
  assert.equal(await code({}), "idempotency_payload_mismatch");
});

test("a job that lost its process is explained, and its key starts it again", async (t) => {
  const box = withSite(t);
  const call = await tools(t, box);
  const { jobId, idempotency_key } = await call("convert_folder", { path: "shop" });
  const record = `${box.state}/jobs/${jobId}.json`;
  writeFileSync(record, JSON.stringify({ ...JSON.parse(readFileSync(record)), outcome: null }));
  assert.equal((await call("check_status", { jobId })).recommended_next.tool, "wpconvert_explain_failure");
  assert.equal((await call("download_result", { jobId })).error.code, "job_failed");
  assert.match((await call("explain_failure", { jobId })).fix, /^convert again/);
  assert.equal((await call("convert_folder", { path: "shop", idempotency_key })).status, "done");
});

test("failures name their cause, and account tools say that nothing is needed", async (t) => {
  const box = withSite(t);
  const call = await tools(t, box, ["--root", "shop"]);
  mkdirSync(box.path("shop/empty"));
  const { jobId } = await call("convert_folder", { path: "shop" });
  for (const [tool, request, code] of [
    ["convert_folder", { path: "." }, "outside_root"],
    ["convert_folder", { path: "shop", root: ".." }, "invalid_argument"],
    ["convert_folder", { path: "shop/empty" }, "site_not_found"],
    ["convert_folder", { path: "shop", type: "plugin" }, "invalid_argument"],
    ["download_result", { jobId, outDir: "." }, "outside_root"],
    ["check_status", { jobId: "../x" }, "job_not_found"],
  ]) {
    assert.equal((await call(tool, request)).error.code, code);
  }
  for (const [tool, request] of [["connect", { kind: "guest" }], ["connect_status"], ["plans", { jobId }], ["checkout", { kind: "pro" }]]) {
    const { connection_needed, everything_unlocked } = await call(tool, request);
    assert.deepEqual([connection_needed, everything_unlocked], [false, true]);
  }
});

test("theme replaces only its own zips, and preview serves one", async (t) => {
  const box = withSite(t);
  writeFileSync(box.path("mine.zip"), "the user's");
  assert.match((await run(box, ["theme", "shop", "-o", "mine.zip"])).stderr, /not a theme made by trimsail/);
  assert.match((await run(box, ["theme", "shop", "--dry-run"])).stdout, /Would write shop\.zip/);
  assert.equal((await run(box, ["theme", "mine.zip", "-o", "bad.zip"])).status, 1);
  assert.deepEqual(readdirSync(box.cwd).sort(), ["mine.zip", "shop"]);
  for (let turn = 0; turn < 2; turn++) assert.equal((await run(box, ["theme", "shop"])).status, 0);

  const preview = spawn(binary, ["preview", "shop.zip"], { ...box, stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => preview.kill());
  const { value: link } = await createInterface(preview.stdout)[Symbol.asyncIterator]().next();
  assert.deepEqual(await previewed(link), readFileSync(box.path("shop.zip")));
});
