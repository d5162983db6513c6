// The npm package's launcher: on Node 20 it supervises the binary, and on Node 22 the binary takes over its process.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { binary, project, sandbox } from "./support/trimsail.js";

const dependency = `@trimsail/${process.platform}-${process.arch}`;

/** Lays out the two packages as npm does, and returns the launcher and the place of the binary. */
function install(box, optionalDependencies = { [dependency]: "0" }) {
  const [launcher, program] = [box.path("node_modules/trimsail/trimsail.cjs"), box.path("node_modules", dependency, "bin/trimsail")];
  for (const file of [launcher, program]) mkdirSync(dirname(file), { recursive: true });
  copyFileSync(join(project, "packaging/npm/trimsail.cjs"), launcher);
  writeFileSync(box.path("node_modules/trimsail/package.json"), JSON.stringify({ optionalDependencies }));
  return { launcher, program };
}

for (const [name, node] of [["this Node", process.execPath], ["Node 22", join(project, "target/node-22")]]) {
  test(`arguments, streams and the way of ending pass through on ${name}`, (t) => {
    const box = sandbox(t);
    const { launcher, program } = install(box);
    writeFileSync(program, '#!/bin/sh\nprintf "[%s]" "$@" "$TRIMSAIL_CONFIG_DIR" >&2; cat; [ "$1" = die ] && kill -"$2" $$; exit 3', { mode: 0o755 });
    const input = Buffer.alloc(300_000, "00ff0d0a", "hex");
    const { status, stdout, stderr } = spawnSync(node, [launcher, "--version", "a b", "", "$HOME", "é"], { ...box, input });
    assert.deepEqual([status, stdout, String(stderr)], [3, input, `[--version][a b][][$HOME][é][${box.state}]`]);
    for (const signal of ["TERM", "KILL"]) assert.equal(spawnSync(node, [launcher, "die", signal]).signal, `SIG${signal}`);
  });

  test(`a signal reaches trimsail, which ends in its own way, on ${name}`, async (t) => {
    const box = sandbox(t);
    const { launcher, program } = install(box);
    symlinkSync(binary, program);
    for (const [signal, ending] of [["SIGINT", [130, null]], ["SIGTERM", [143, null]], ["SIGHUP", [null, "SIGHUP"]]]) {
      const child = spawn(node, [launcher, "mcp", "--http", "0"], box);
      t.after(() => child.kill());
      assert.match((await once(createInterface(child.stderr), "line"))[0], /serving MCP/);
      child.kill(signal);
      // The streams close only once trimsail itself has gone.
      assert.deepEqual(await once(child, "close"), ending);
    }
  });
}

test("without a binary that runs, it says why and what to do", (t) => {
  function complaint(launcher) {
    const { status, stdout, stderr } = spawnSync(process.execPath, [launcher], { encoding: "utf8" });
    assert.deepEqual([status, stdout], [1, ""]);
    return stderr;
  }
  assert.match(complaint(install(sandbox(t), { "@trimsail/aix-ppc64": "0" }).launcher), /^error: .*no binary for .*, only for aix-ppc64; build it from source/);
  const { launcher, program } = install(sandbox(t));
  assert.match(complaint(launcher), /^error: @trimsail\/.* is missing; .*--omit=optional/);
  writeFileSync(program, "");
  chmodSync(program, 0o644);
  assert.match(complaint(launcher), /^error: .*may not be executed/);
});
