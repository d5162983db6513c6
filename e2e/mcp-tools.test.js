// What holds for all MCP tools: the size of their list, their arguments, and links for the clients that know them.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { Client as NewestClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as NewestTransport } from "@modelcontextprotocol/client/stdio";

import { call, inline, photo } from "./support/pages.js";
import { binary, connect, sandbox } from "./support/trimsail.js";

const clientInfo = { name: "trimsail-e2e", version: "0" };
const optimize = { name: "optimize_image", arguments: { image: inline(await photo(120, 80)), policy: { format: "webp" } } };

/** The line that answers one request, in a session of the given revision. */
async function answerLine(t, protocolVersion, method, params) {
  const { cwd, env } = sandbox(t);
  const server = spawn(binary, ["mcp", "--offline"], { cwd, env });
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  send({ id: 1, method: "initialize", params: { protocolVersion, capabilities: {}, clientInfo } });
  await lines.next();
  send({ method: "notifications/initialized" });
  send({ id: 2, method, params });
  const { value } = await lines.next();
  server.stdin.end();
  return value;
}

/** For each object in a schema, arguments with a stray name in that object, and the path of that name. */
function* strays({ properties, items }) {
  if (items) for (const [value, path] of strays(items)) yield [[value], `[0]${path}`];
  if (!properties) return;
  yield [{ stray: 1 }, ".stray"];
  for (const [name, property] of Object.entries(properties)) {
    for (const [value, path] of strays(property)) yield [{ [name]: value }, `.${name}${path}`];
  }
}

test("the list of tools is under 45 kB", async (t) => {
  const line = await answerLine(t, "2025-11-25", "tools/list", {});
  assert.ok(JSON.parse(line).result.tools.length >= 21);
  assert.ok(Buffer.byteLength(line) < 45_000, `${Buffer.byteLength(line)} bytes`);
});

test("every tool refuses an unknown argument at every depth", async (t) => {
  const client = await connect(t, sandbox(t), ["--offline"]);
  const tried = [];
  for (const { name, inputSchema } of (await client.listTools()).tools) {
    for (const [args, path] of strays(inputSchema)) {
      const { isError, structuredContent } = await client.callTool({ name, arguments: args });
      const { code, context } = structuredContent.error;
      assert.deepEqual([isError, code, `.${context.argument}`], [true, "invalid_argument", path], name);
      tried.push(name + path);
    }
  }
  for (const path of ["get_status.stray", "optimize_page_images.items[0].policy.stray", "analyze_page_images.images[0].views[0].stray"]) {
    assert.ok(tried.includes(path), path);
  }
});

test("a misplaced or mistyped argument is answered with the right shape", async (t) => {
  const client = await connect(t, sandbox(t));
  const shape = /shape: \{image: \{path\?: string, base64\?: string\}, policy\?: \{format\?: "webp"\|/;
  const misplaced = await call(client, "optimize_image", { image: { path: "a.jpg" }, format: "webp", fit: "cover" });
  assert.match(misplaced.error.message, /`format` \(did you mean `policy.format`\?\); unknown argument `fit`/);
  assert.match(misplaced.error.message, shape);
  assert.match((await call(client, "optimize_image", { image: "a.jpg" })).error.message, shape);
});

test("only clients of 2025-06-18 or later get a resource link", async (t) => {
  const kinds = ({ content }) => content.map(({ type }) => type);
  for (const revision of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    const { result } = JSON.parse(await answerLine(t, revision, "tools/call", optimize));
    assert.deepEqual(kinds(result), revision < "2025-06-18" ? ["text"] : ["text", "resource_link"], revision);
    assert.match(JSON.parse(result.content[0].text).artifact.uri, /^trimsail:/);
  }
  const { cwd, env } = sandbox(t);
  const client = new NewestClient(clientInfo, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  await client.connect(new NewestTransport({ command: binary, args: ["mcp"], cwd, env }));
  t.after(() => client.close());
  assert.deepEqual(kinds(await client.callTool(optimize)), ["text", "resource_link"]);
});
