// Today's theme, installed over what version 1 imported.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { openBrowser } from "./support/browser.js";
import { project, run, sandbox } from "./support/trimsail.js";
import { logIn, openEditor, startWordPress } from "./support/wordpress.js";

test("content of version 1 stays valid and keeps its edits and addresses", async (t) => {
  const box = sandbox(t);
  mkdirSync(box.path("club/blog"), { recursive: true });
  for (const [path, title, rest] of [
    ["index.html", "Home", "<p>New words</p>"],
    ["blog/index.html", "Blog", `<ul><li><a href="race.html">Race</a> May 1, 2024</li></ul>`],
    ["blog/race.html", "Race", "<p>May 1, 2024</p>"],
  ]) {
    writeFileSync(box.path("club", path), `<!doctype html><title>${title}</title><main><h1>${title}</h1>${rest}</main><footer>Ours</footer>`);
  }
  assert.equal((await run(box, ["theme", "club"])).status, 0);
  const site = await startWordPress(t);
  await site.wp("eval-file", join(project, "e2e/support/version-1.php"));
  await site.install(box.path("club.zip"));

  assert.match(await site.get("/"), /<p><i class="flag"><\/i> My words<\/p><\/main><footer>Ours<\/footer>/);
  assert.match(await site.get("/blog/"), /href="\/blog\/race\/" ?>Race<\/a> May 1, 2024/);
  const posts = await (await fetch(`${site.url}/?rest_route=/wp/v2/posts`)).json();
  assert.deepEqual(posts.map((post) => [post.link, post.date]), [[`${site.url}/blog/race/`, "2024-05-01T12:00:00"]]);
  assert.equal((await fetch(posts[0].link, { redirect: "manual" })).status, 200);

  const canvas = await openEditor(await logIn(await openBrowser(t), site), site, (await site.pages()).home.id);
  await canvas.getByText("My words").waitFor();
  assert.equal(await canvas.locator(".block-editor-warning").count(), 0);
  assert.equal(site.log(), "");
});
