// `trimsail mcp --http`.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { test } from "node:test";

import { Client as NewestClient, StreamableHTTPClientTransport as NewestTransport } from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { call, follow, photo } from "./support/pages.js";
import { run, sandbox, serveMcp } from "./support/trimsail.js";

const identity = { name: "trimsail-e2e", version: "0" };

async function status(url, headers) {
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: identity };
  const sent = request(url, { method: "POST", headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers } });
  const [response] = await once(sent.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })), "response");
  response.destroy();
  return response.statusCode;
}

test("both official clients get and read an artifact, inside the working directory only", async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path("a.jpg"), await photo(120, 80));
  const { server, url } = await serveMcp(t, box);
  const newest = new NewestClient(identity, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  let made;
  for (const [client, transport] of [[new Client(identity), new StreamableHTTPClientTransport(url)], [newest, new NewestTransport(url)]]) {
    await client.connect(transport);
    await client.listTools();
    made = await call(client, "optimize_image", { image: { path: "a.jpg" }, policy: { format: "webp" } });
    await follow(client, made, made.links);
    assert.equal((await call(client, "optimize_image", { image: { path: "../a.jpg" } })).error.code, "outside_root");
    await client.close();
  }
  server.kill();
  assert.deepEqual([(await once(server, "exit"))[0], existsSync(made.artifact.path)], [143, false]);
});

test("a foreign Host or Origin is refused", async (t) => {
  const { url } = await serveMcp(t, sandbox(t));
  for (const headers of [{}, { origin: url.origin }, { host: `localhost:${url.port}` }]) assert.equal(await status(url, headers), 200);
  for (const headers of [{ host: "site.test" }, { origin: "https://site.test" }, { origin: "null" }, { origin: "http://localhost:1" }]) {
    assert.equal(await status(url, headers), 403, JSON.stringify(headers));
  }
});

test("a token is checked where there is one, and needed off loopback", async (t) => {
  const box = sandbox(t);
  const open = await run(box, ["mcp", "--http", "0.0.0.0:0"]);
  assert.deepEqual([open.status, /TRIMSAIL_MCP_TOKEN/.test(open.stderr)], [2, true]);
  const { url } = await serveMcp(t, { ...box, env: { ...box.env, TRIMSAIL_MCP_TOKEN: "sesame" } });
  const answers = [{}, { authorization: "Bearer sesam" }, { authorization: "Bearer sesame" }].map((headers) => status(url, headers));
  assert.deepEqual(await Promise.all(answers), [401, 401, 200]);
});
