// What the tests of the page tools share: pictures, loopback servers, and checks on links.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

import sharp from "sharp";

import { project } from "./trimsail.js";

export const example = (name) => readFileSync(join(project, "examples/images", name));

/** A JPEG that is worth optimising. */
export const photo = (width, height) =>
  sharp(example("regatta.jpg")).resize(width, height).jpeg({ quality: 98 }).toBuffer();

export const inline = (bytes) => ({ base64: bytes.toString("base64") });

/** A tool's report, with its `links` and `isError`. */
export async function call(client, name, args, options) {
  const result = await client.callTool({ name, arguments: args }, undefined, options);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return { ...result.structuredContent, isError: result.isError, links: result.content.slice(1) };
}

/** Follows the link of an accepted verdict, and holds the file against everything that was said of it. */
export async function follow(client, { decision, artifact, after }, links) {
  assert.equal(decision, "ACCEPT");
  const link = links.find(({ uri }) => uri === artifact.uri);
  assert.deepEqual([link.type, link.mimeType, link.size], ["resource_link", artifact.mimeType, artifact.size]);
  const [{ blob, mimeType, _meta }] = (await client.readResource({ uri: link.uri })).contents;
  const bytes = Buffer.from(blob, "base64");
  const sha256 = createHash("sha256").update(bytes).digest("hex");
  assert.deepEqual(_meta, { sha256, size: bytes.length, expiresAt: artifact.expiresAt });
  assert.deepEqual([artifact.sha256, artifact.size, after.bytes], [sha256, bytes.length, bytes.length]);
  assert.deepEqual(readFileSync(artifact.path), bytes);
  const { format, width, height } = await sharp(bytes).metadata();
  assert.deepEqual([`image/${format === "heif" ? "avif" : format}`, width, height], [mimeType, after.width, after.height]);
  return bytes;
}

const TYPES = { html: "text/html", jpg: "image/jpeg", png: "image/png", gif: "image/gif", svg: "image/svg+xml" };

/** A loopback server. Each route is a body or a handler; `seen` counts its connections and lists its requests. */
export async function serve(t, routes = {}) {
  const seen = { connections: 0, paths: [] };
  const server = createServer((request, response) => {
    seen.paths.push(request.url);
    const [path] = request.url.split("?");
    const route = routes[path];
    if (typeof route === "function") return route(response);
    // Headers that are left to `end` get a Content-Length, without which Chromium's choice of LCP depends on timing.
    response.statusCode = route ? 200 : 404;
    response.setHeader("content-type", TYPES[path.split(".")[1] ?? "html"] ?? "text/plain").end(route);
  });
  server.on("connection", () => seen.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  const host = `127.0.0.1:${port}`;
  return { port, host, url: `http://${host}/`, seen, only: ["--offline", "--allow-host", host] };
}

/** The rules that fired, by the name of the file. */
export function rulesByFile({ files }) {
  return Object.fromEntries(files.map(({ src, rules }) => [src.split("/").at(-1), rules.toSorted()]));
}
