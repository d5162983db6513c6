// The five page tools that never touch the network.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import sharp from "sharp";

import { call, example, follow, inline, photo } from "./support/pages.js";
import { connect, sandbox } from "./support/trimsail.js";

const policy = { format: "webp" };
const guardsOf = (reasons) => reasons.map((reason) => reason.split(":")[0]);

test("--tools offers one group, and says which tools write", async (t) => {
  const { tools } = await (await connect(t, sandbox(t), ["--tools", "pages"])).listTools();
  assert.equal(tools.length, 8);
  for (const { name, annotations } of tools) {
    const { readOnlyHint, destructiveHint, openWorldHint } = annotations;
    const replaces = name === "optimize_site";
    const writes = replaces || ["optimize_image", "generate_responsive_variants"].includes(name);
    assert.deepEqual([readOnlyHint, destructiveHint, openWorldHint], [!writes, replaces, replaces || name.includes("_url_")], name);
  }
});

test("an accepted image is linked, in every format, and nothing else is written", async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path("photo.jpg"), await photo(600, 400));
  const client = await connect(t, box);
  for (const format of [undefined, "webp", "avif", "jpeg", "png"]) {
    const result = await call(client, "optimize_image", { image: { path: "photo.jpg" }, width: 300, policy: { format } });
    assert.deepEqual([result.after.width, result.after.height, result.links.length], [300, 200, 1]);
    assert.equal(result.savedBytes, result.before.bytes - (await follow(client, result, result.links)).length);
    const minutes = (Date.parse(result.artifact.expiresAt) - Date.now()) / 60_000;
    assert.ok(minutes > 29 && minutes <= 30);
  }
  assert.deepEqual(readdirSync(box.cwd), ["photo.jpg"]);
});

test("an output path gets the file, inside the roots and over no other file", async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path("photo.jpg"), await photo(600, 400));
  symlinkSync("..", box.path("door"));
  const client = await connect(t, box, ["--root", "."]);
  const image = { path: "photo.jpg" };
  const optimize = (more) => call(client, "optimize_image", { image, width: 300, ...more });
  for (let turn = 0; turn < 2; turn++) {
    const { artifact, links } = await optimize({ output: "img/hero.avif" });
    assert.deepEqual([artifact.path, artifact.uri, links], ["img/hero.avif", undefined, []]);
  }
  const first = readFileSync(box.path("img/hero.avif"));
  assert.equal((await sharp(first).metadata()).compression, "av1");
  const refusals = [
    [{ output: "img/hero.avif", width: 200 }, /exists with other content; choose another `output`$/],
    [{ output: "photo.jpg" }, /is the source itself/],
    [{ output: "hero.avif", policy }, /another format/],
    [{ output: "hero.gif" }, /writes only/],
    [{ output: "door/hero.webp" }, /outside the allowed folders/],
  ];
  for (const [args, cause] of refusals) assert.match((await optimize(args)).error.message, cause);
  assert.deepEqual(readFileSync(box.path("img/hero.avif")), first);

  const { artifact } = await optimize({ policy: { format: "jpeg" } });
  assert.equal((await optimize({ image: { path: artifact.path }, width: 100, output: "small.webp" })).decision, "ACCEPT");
  await optimize({ output: "img", policy });
  const variants = (output) => call(client, "generate_responsive_variants", { image, widths: [100, 200], output });
  assert.equal((await variants("img")).srcset, "photo-100.webp 100w, photo-200.webp 200w");
  assert.deepEqual([(await variants("a.webp")).error.code, (await variants("door")).error.code], ["invalid_argument", "outside_root"]);
  assert.deepEqual(readdirSync(box.path("img")).sort(), ["hero.avif", "photo-100.webp", "photo-200.webp", "photo-300.webp"]);
  assert.deepEqual(readdirSync(box.cwd).sort(), ["door", "img", "photo.jpg", "small.webp"]);
});

test("a rejection names its guard and leaves no artifact", async (t) => {
  const box = sandbox(t);
  const client = await connect(t, box);
  const lean = await sharp(await photo(600, 400)).webp({ quality: 10 }).toBuffer();
  const cases = [
    [lean, { format: "webp", quality: 100 }, "size"],
    [example("logo.png"), { format: "jpeg", neverIncreaseBytes: false }, "alpha"],
    [example("bobbing.gif"), { format: "avif" }, "frames"],
  ];
  for (const [bytes, policy, guard] of cases) {
    const { isError, decision, reasons, artifact, links } = await call(client, "optimize_image", { image: inline(bytes), policy });
    assert.deepEqual([isError, decision, guardsOf(reasons), artifact, links], [false, "REJECT", [guard], undefined, []]);
  }
  assert.ok(!existsSync(join(box.state, "artifacts")));
  const consenting = { format: "jpeg", preserveAlpha: false, neverIncreaseBytes: false };
  const flattened = await call(client, "optimize_image", { image: inline(example("logo.png")), policy: consenting });
  assert.deepEqual([flattened.decision, flattened.after.hasAlpha], ["ACCEPT", false]);
});

test("alpha, frames and orientation survive, and an image over the bounds is shrunk", async (t) => {
  const client = await connect(t, sandbox(t));
  const optimized = async (bytes, more) => {
    const args = { image: inline(bytes), policy: { ...policy, neverIncreaseBytes: false, ...more } };
    const result = await call(client, "optimize_image", args);
    return { ...result, ...(await sharp(await follow(client, result, result.links)).metadata()) };
  };
  assert.ok((await optimized(example("logo.png"))).hasAlpha);
  assert.equal((await optimized(example("bobbing.gif"))).pages, (await sharp(example("bobbing.gif")).metadata()).pages);
  const turned = await optimized(await sharp(await photo(600, 400)).withMetadata({ orientation: 6 }).toBuffer());
  assert.deepEqual([turned.width, turned.height, turned.orientation], [400, 600, undefined]);
  const shrunk = await optimized(await photo(600, 400), { maxPixels: 60_000 });
  assert.deepEqual([shrunk.width, shrunk.height], [300, 200]);
  assert.match(shrunk.warnings[0], /shrunk to 300x200/);
});

test("bad arguments are tool errors that name the cause", async (t) => {
  const client = await connect(t, sandbox(t), ["--root", "."]);
  const image = inline(await photo(60, 40));
  const cases = [
    [{ image: {} }, "invalid_argument", /path or base64/],
    [{ image: { base64: "%%%" } }, "invalid_argument", /base64/],
    [{ image, width: 0 }, "invalid_argument", /width/],
    [{ image, policy: { quality: 101 } }, "invalid_argument", /`quality` must be from 1 to 100, not 101/],
    [{ image, policy: { qualty: 50 } }, "invalid_argument", /qualty/],
    [{ image: { path: "absent.jpg" } }, "input_not_found", /absent/],
    [{ image: { path: "../state" } }, "outside_root", /outside/],
    [{ image: inline(Buffer.from("<html>")) }, "unsupported_format", /HTML/],
  ];
  for (const [args, code, cause] of cases) {
    const { isError, error } = await call(client, "optimize_image", args);
    assert.deepEqual([isError, error.code], [true, code]);
    assert.match(error.message, cause);
  }
});

test("each variant has its own link, and none is enlarged", async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path("my photo.jpg"), await photo(900, 600));
  const client = await connect(t, box);
  const image = { path: "my photo.jpg" };
  const report = await call(client, "generate_responsive_variants", { image, policy, widths: [600, 150, 5000, 150] });
  assert.deepEqual(report.variants.map(({ after }) => [after.width, after.height]), [[150, 100], [600, 400], [900, 600]]);
  for (const variant of report.variants) await follow(client, variant, report.links);
  assert.equal(report.srcset, "my%20photo-150.webp 150w, my%20photo-600.webp 600w, my%20photo-900.webp 900w");
  assert.ok(report.markup.includes(`srcset="${report.srcset}" sizes="100vw" width="900" height="600"`));
  const chosen = await call(client, "generate_responsive_variants", { image });
  assert.deepEqual([chosen.variants.map(({ width }) => width), chosen.links.length], [[400, 640, 900], 3]);
  assert.ok(chosen.variants.every(({ artifact }) => artifact.name.endsWith(".webp")));
  const many = await call(client, "generate_responsive_variants", { image, widths: [1, 2, 3, 4, 5, 6, 7] });
  assert.equal(many.error.code, "invalid_argument");
});

test("each batch item has its own link, a bad one fails alone, and a retry redoes nothing", async (t) => {
  const client = await connect(t, sandbox(t));
  const [wide, tall] = [inline(await photo(300, 200)), inline(await photo(200, 300))];
  const items = [
    { id: "wide", image: wide },
    { id: "absent", image: { path: "absent.jpg" } },
    { id: "tall", image: tall, height: 150 },
    { id: "rejected", image: inline(example("bobbing.gif")), policy: { format: "png" } },
    { id: "twin", image: wide },
  ];
  const report = await call(client, "optimize_page_images", { items, policy });
  assert.deepEqual([report.isError, report.accepted, report.rejected, report.failed], [true, 3, 1, 1]);
  assert.deepEqual(report.results.map(({ id, after }) => [id, after?.width]), items.map(({ id }, at) => [id, [300, undefined, 100, undefined, 300][at]]));
  assert.equal(report.results[1].error.code, "input_not_found");
  assert.equal(new Set(report.links.map(({ uri }) => uri)).size, 3);
  for (const at of [0, 2, 4]) await follow(client, report.results[at], report.links);

  writeFileSync(report.results[4].artifact.path, "changed");
  const again = await call(client, "optimize_page_images", { items, policy });
  assert.deepEqual(again.links.map(({ uri }, at) => uri === report.links[at].uri), [true, true, false]);
  const tooMany = await call(client, "optimize_page_images", { items: Array(21).fill({ image: wide }) });
  assert.equal(tooMany.error.code, "invalid_argument");
});

test("a comparison scores the candidate and names each regression", async (t) => {
  const client = await connect(t, sandbox(t));
  const compare = async (original, candidate) =>
    call(client, "compare_image_versions", { original: inline(original), candidate: inline(await candidate.toBuffer()) });
  const [original, logo, animation] = [await photo(400, 400), example("logo.png"), example("bobbing.gif")];
  const good = await compare(original, sharp(original).webp({ quality: 90 }));
  const poor = await compare(original, sharp(original).webp({ quality: 5 }));
  assert.deepEqual([good.decision, good.regressions], ["ACCEPT", []]);
  assert.ok(good.ssimulacra2 > 70 && poor.ssimulacra2 < 50 && poor.savedBytes > good.savedBytes);
  const cases = [
    [original, sharp(original).resize(133).webp(), []],
    [original, sharp(original).rotate(180).webp(), ["orientation"]],
    [original, sharp(original).resize(400, 300).webp(), ["aspect"]],
    [original, sharp(original).png(), ["size"]],
    [logo, sharp(logo).flatten({ background: "white" }).webp({ quality: 30 }), ["alpha"]],
    [animation, sharp(animation).webp(), ["frames"]],
  ];
  for (const [from, to, guards] of cases) assert.deepEqual(guardsOf((await compare(from, to)).regressions), guards);
});

test("supplied facts give findings, and absent ones are not guessed", async (t) => {
  const client = await connect(t, sandbox(t));
  const hero = { src: "hero.jpg", format: "jpeg", bytes: 2_000_000, width: 3000, height: 2000, loading: "lazy" };
  const bare = await call(client, "analyze_page_images", { images: [hero] });
  assert.deepEqual(bare.findings.map(({ rule, savingBytes, estimated }) => [rule, savingBytes, estimated]), [["old_format", 1_000_000, true]]);
  assert.match(bare.limitations.join(), /renderedWidth.*isLcp/);
  const full = await call(client, "analyze_page_images", { images: [{ ...hero, renderedWidth: 750, isLCP: true }] });
  assert.deepEqual([full.findings.map(({ rule }) => rule), full.limitations], [["oversized", "old_format", "lcp_late"], []]);
});
