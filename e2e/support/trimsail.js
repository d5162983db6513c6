// Runs the binary under test in a scratch folder, with a state directory of its own.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

export const project = fileURLToPath(new URL("../..", import.meta.url));
export const binary = resolve(project, process.env.TRIMSAIL_BIN ?? join(process.env.CARGO_TARGET_DIR ?? "target", "debug/trimsail"));

/** A working folder and an environment, both removed when the test `t` ends. */
export function sandbox(t) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "trimsail-e2e-")));
  t.after(() => rmSync(top, { recursive: true, force: true, maxRetries: 5 }));
  const [cwd, state] = [join(top, "work"), join(top, "state")];
  mkdirSync(cwd);
  return { cwd, state, env: { ...process.env, TRIMSAIL_CONFIG_DIR: state }, path: (...parts) => join(cwd, ...parts) };
}

/** Runs one command to its end. It does not block, so the test's own servers can answer it. */
export function run({ cwd, env }, args) {
  return new Promise((done) => {
    execFile(binary, args, { cwd, env, maxBuffer: 1 << 28 }, (error, stdout, stderr) => {
      done({ status: error ? error.code : 0, stdout, stderr });
    });
  });
}

/** The official client on `trimsail mcp`. Listing the tools makes it check every answer against its schema. */
export async function connect(t, { cwd, env }, args = []) {
  const client = new Client({ name: "trimsail-e2e", version: "0" });
  await client.connect(new StdioClientTransport({ command: binary, args: ["mcp", ...args], cwd, env }));
  t.after(() => client.close());
  await client.listTools();
  return client;
}

/** `trimsail mcp --http` on a free port, with no network of its own. */
export async function serveMcp(t, { cwd, env }) {
  const server = spawn(binary, ["mcp", "--http", "0", "--offline"], { cwd, env });
  t.after(() => server.kill());
  const [line] = await once(createInterface(server.stderr), "line");
  return { server, url: new URL(/http:\/\/127\.0\.0\.1:\d+\/mcp/.exec(line)[0]) };
}
