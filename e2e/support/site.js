// What the tests of `site` share: small sites on disk, a run over them, and a server for the result.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { serve } from "./pages.js";
import { run } from "./trimsail.js";

export const html = (head, body) =>
  `<!doctype html><html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, minimum-scale=1">${head}</head><body>${body}`;

/** Writes `files`, by name, into the sandbox's `dist`. */
export function writeSite(box, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(box.path("dist", name)), { recursive: true });
    writeFileSync(box.path("dist", name), content);
  }
}

/** Every file of a folder, by name. */
export function contents(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(folder, name))]));
}

/** The report of a run that must succeed. The last argument may name other folders than `dist` and `out`. */
export async function optimise(box, ...flags) {
  const { path = "dist", output = "out" } = typeof flags.at(-1) === "object" ? flags.pop() : {};
  const { status, stdout } = await run(box, ["site", path, "--output", output, "--offline", "--json", ...flags]);
  assert.equal(status, 0, stdout);
  return JSON.parse(stdout.trim().split("\n").at(-1)).data;
}

/** The URL of a loopback server for the files that are in `folder` now. */
export async function serveFolder(t, folder) {
  const routes = Object.entries(contents(folder)).map(([name, body]) => {
    const type = { css: "text/css", html: "text/html" }[name.split(".").at(-1)] ?? "application/octet-stream";
    return [encodeURI(`/${name}`).replace(/index\.html$/, ""), (response) => response.setHeader("content-type", type).end(body)];
  });
  return (await serve(t, Object.fromEntries(routes))).url;
}
