// A large PNG or TIFF is shrunk without being held in memory.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { test } from "node:test";

import sharp from "sharp";

import { connect, sandbox } from "./support/trimsail.js";

const SIDE = 7000;
const onLinux = { skip: process.platform !== "linux" && "only Linux gives a process's peak memory" };

test("converting, making a set of and scanning a large file take less memory than the file", onLinux, async (t) => {
  const box = sandbox(t);
  const picture = () => sharp({ create: { width: SIDE, height: SIDE, channels: 3, background: "teal" } });
  await picture().png({ compressionLevel: 0 }).toFile(box.path("first.png"));
  await picture().tiff({ compression: "none" }).toFile(box.path("second.tif"));
  const client = await connect(t, box);
  const call = async (name, parameters) => (await client.callTool({ name, arguments: parameters })).structuredContent;

  assert.equal((await call("convert_images", { input: ".", quality: 80, max_width: 200 })).succeeded, 2);
  assert.equal((await call("convert_images", { input: ".", quality: 80, widths: [100] })).succeeded, 2);
  assert.deepEqual((await call("scan_images", { path: "." })).files.map(({ state }) => state), ["current", "current"]);

  const peak = 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${client.transport.pid}/status`, "utf8"))[1]);
  assert.ok(peak < statSync(box.path("second.tif")).size, `${peak} bytes`);
});
