// Sets up the projects in e2e/apps/galleries outside the checkout, with sharp or with @trimsail/sharp in its place.
import { execFile, spawn } from "node:child_process";
import { copyFileSync, cpSync, linkSync, mkdirSync, readdirSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import sharp from "sharp";

import { freePorts } from "./backends.js";
import { installPackage } from "./sharp.js";
import { project } from "./trimsail.js";

const apps = join(project, "e2e/apps");
const node = join(project, "target/node-22");
const env = { ...process.env, NEXT_TELEMETRY_DISABLED: "1", ASTRO_TELEMETRY_DISABLED: "1", NO_COLOR: "1" };

const example = (name, options) => sharp(join(project, "examples/images", name), options);

/** The galleries' sources by name. sharp makes them, so that none of their bytes come from our encoders. */
export const pictures = {
  "photo.jpg": await example("sunset.jpg").resize(320).toBuffer(),
  "turned.jpg": await example("regatta.jpg").resize(240, 160).withMetadata({ orientation: 6 }).toBuffer(),
  "logo.png": await example("logo.png").resize(160).toBuffer(),
  "packed.avif": await example("regatta.jpg").resize(150, 100).avif({ effort: 0 }).toBuffer(),
  "bobbing.gif": await example("bobbing.gif", { pages: 3 }).resize(64).toBuffer(),
};

/** Copies by hard links where the file system allows it. Bundlers would follow symbolic ones back to the real sharp. */
function mirror(from, to, leftOut) {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (from.endsWith("node_modules") && leftOut.includes(entry.name)) continue;
    if (entry.isDirectory()) mirror(source, target, leftOut);
    else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else linkOrCopy(source, target);
  }
}

function linkOrCopy(source, target) {
  try {
    linkSync(source, target);
  } catch {
    copyFileSync(source, target);
  }
}

/** Installs every gallery in `folder`. The override leaves nothing of sharp or libvips there. */
export function installGalleries(folder, { isOverridden }) {
  cpSync(join(apps, "galleries"), folder, { recursive: true });
  copyFileSync(join(apps, "package.json"), join(folder, "package.json"));
  mirror(join(apps, "node_modules"), join(folder, "node_modules"), isOverridden ? ["sharp", "@img"] : []);
  if (isOverridden) installPackage(folder);
  for (const place of ["next/public", "astro/src", "eleventy", "vite"]) {
    mkdirSync(join(folder, place, "pictures"), { recursive: true });
    for (const [name, bytes] of Object.entries(pictures)) writeFileSync(join(folder, place, "pictures", name), bytes);
  }
  return folder;
}

const programOf = (gallery, name) => join(dirname(gallery), "node_modules/.bin", name);

/** Runs a framework's command in the folder `gallery`. */
export const build = (gallery, name, ...args) => promisify(execFile)(node, [programOf(gallery, name), ...args], { cwd: gallery, env });

/** Returns the origin of a Next server, once it is ready. */
function serve(t, cwd, args, settings) {
  const server = spawn(node, args, { cwd, env: { ...env, ...settings }, stdio: ["ignore", "pipe", "pipe"] });
  t.after(() => server.kill("SIGKILL"));
  let log = "";
  server.stderr.on("data", (chunk) => (log += chunk));
  return new Promise((ready, fail) => {
    createInterface(server.stdout).on("line", (line) => {
      log += `${line}\n`;
      if (line.includes("Ready in")) ready(/http:\/\/127\.0\.0\.1:\d+/.exec(log)[0]);
    });
    server.on("close", () => fail(new Error(`Next stopped:\n${log}`)));
  });
}

export const startNext = (t, gallery) => serve(t, gallery, [programOf(gallery, "next"), "start", "--hostname=127.0.0.1", "--port=0"]);

export const startStandalone = async (t, folder) => serve(t, folder, ["server.js"], { HOSTNAME: "127.0.0.1", PORT: (await freePorts(1))[0] });
