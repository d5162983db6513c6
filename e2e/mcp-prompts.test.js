// Prompts, the completion of their argument, and log messages.
import assert from "node:assert/strict";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { Client as NewestClient, StreamableHTTPClientTransport as NewestTransport } from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { LoggingMessageNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

import { connect, sandbox, serveMcp } from "./support/trimsail.js";

const identity = { name: "trimsail-e2e", version: "0" };

test("each group of tools has a prompt, which names only tools of that group", async (t) => {
  for (const [group, name] of [["images", "convert_folder"], ["pages", "audit_site"], ["wordpress", "make_theme"]]) {
    const client = await connect(t, sandbox(t), ["--tools", group]);
    assert.deepEqual((await client.listPrompts()).prompts.map((prompt) => prompt.name), [name]);
    const { text } = (await client.getPrompt({ name, arguments: { path: 'my "new"\nsite' } })).messages[0].content;
    assert.ok(text.includes(String.raw`"my \"new\"\nsite"`), text);
    const tools = (await client.listTools()).tools.map((tool) => tool.name);
    for (const named of text.match(/\w+_(images|folder)/g)) assert.ok(tools.includes(named), named);
    await assert.rejects(client.getPrompt({ name }), { code: -32602, message: /needs the argument path/ });
    await assert.rejects(client.getPrompt({ name: "other", arguments: { path: "." } }), { code: -32602, message: /no prompt other/ });
  }
});

test("a path is completed with folders inside the roots", async (t) => {
  const box = sandbox(t);
  for (const name of ["site/img", "src", ".git", "../secret"]) mkdirSync(box.path(name), { recursive: true });
  for (let at = 0; at < 101; at++) mkdirSync(box.path(`src/${at}`));
  writeFileSync(box.path("style.css"), "");
  symlinkSync("../secret", box.path("shortcut"));
  const client = await connect(t, box, ["--root", "."]);
  const complete = async (value) => (await client.complete({ ref: { type: "ref/prompt", name: "audit_site" }, argument: { name: "path", value } })).completion;

  const expected = { "": ["site/", "src/"], si: ["site/"], "site/": ["site/img/"], ".": [".git/"], "../": ["../work/"], "absent/": [], [box.path("sr")]: [box.path("src/")] };
  for (const [typed, folders] of Object.entries(expected)) assert.deepEqual((await complete(typed)).values, folders, typed);
  const { values, total, hasMore } = await complete("src/");
  assert.deepEqual([values.length, total, hasMore], [100, 101, true]);
});

test("calls are logged only to the session or the request that asks, from its level up", async (t) => {
  const { url } = await serveMcp(t, sandbox(t));
  async function logOf(client, heard, _meta) {
    await client.callTool({ name: "get_status", arguments: {}, _meta });
    await client.callTool({ name: "scan_images", arguments: { path: "absent" }, _meta });
    await client.listTools();
    return heard.splice(0).map(({ level, data }) => `${level} ${data.tool}`);
  }

  for (const [level, expected] of [["debug", ["info get_status", "error scan_images"]], ["error", ["error scan_images"]], [undefined, []]]) {
    const [client, newest, heard] = [new Client(identity), new NewestClient(identity, { versionNegotiation: { mode: { pin: "2026-07-28" } } }), []];
    client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => heard.push(params));
    newest.setNotificationHandler("notifications/message", ({ params }) => heard.push(params));
    await client.connect(new StreamableHTTPClientTransport(url));
    await newest.connect(new NewestTransport(url));
    t.after(() => Promise.all([client.close(), newest.close()]));
    if (level) await client.setLoggingLevel(level);
    assert.deepEqual(await logOf(client, heard), expected);
    assert.deepEqual(await logOf(newest, heard, level && { "io.modelcontextprotocol/logLevel": level }), expected);
  }
});
