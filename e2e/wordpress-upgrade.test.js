// A newer zip brings its changes and keeps the owner's.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { writeBakery } from "./support/bakery.js";
import { openBrowser } from "./support/browser.js";
import { project, run, sandbox } from "./support/trimsail.js";
import { logIn, startWordPress } from "./support/wordpress.js";

const words = (html) => html.slice(html.indexOf("<body")).replace(/<(script|style).*?<\/\1>|<[^>]*>/gs, " ").replace(/\s+/g, " ").trim();

/** A shop built with a utility framework, whose sheet has only the classes in use. */
function writeShop(folder, { price = "Ten pounds", hours = "Nine to five", tone = "bg-rose", more = [], footer = "Ours" } = {}) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const paths = ["index", "about", ...more];
  const header = `<div class="bar">Call us today</div><header><nav>${paths.map((path) => `<a href="${path}.html">${path}</a>`).join(" ")}</nav></header>`;
  const front = `<section><h1>We mend bicycles of every kind</h1><p class="${tone}">${price}</p><p>${hours}</p><a href="about.html">More</a></section>`;
  for (const path of paths) {
    const main = path === "index" ? front : `<h1>${path}</h1><p>A small workshop by the old canal, since the first frost.</p>`;
    writeFileSync(join(folder, `${path}.html`), `<!doctype html><title>${path}</title><link rel="stylesheet" href="site.css">${header}<main>${main}</main><footer><p>${footer}</p><p>Goodbye</p></footer>`);
  }
  writeFileSync(join(folder, "site.css"), `h1,h2{font-size:inherit}.bar{color:red}.${tone}{background:#fee}`);
}

test("updates that merge", async (t) => {
  const box = sandbox(t);
  const site = await startWordPress(t, { server: "nginx", rewrites: false });
  async function update(changes, name = "shop") {
    writeShop(box.path(name), changes);
    assert.equal((await run(box, ["theme", name])).status, 0);
    await site.install(box.path(`${name}.zip`));
    await site.imported();
    return site.get("/");
  }
  const sheet = (html) => /site\.css\?ver=\w+/.exec(html)[0];
  const first = await update({ more: ["sale"] });
  const { home } = await site.pages();
  const version = () => site.wp("theme", "get", "shop", "--field=version");

  await t.test("a server that does not rewrite keeps plain permalinks", async () => {
    assert.equal(await site.wp("option", "get", "permalink_structure"), "");
  });

  await t.test("both sides' changes to one page, part and menu arrive, after a move to another domain", async () => {
    await site.edit(`pages/${home.id}`, "every kind", "any kind");
    await site.edit(`pages/${home.id}`, "<!-- /wp:heading -->", `<!-- /wp:heading --><!-- wp:paragraph {"className":"bg-rose"} --><p class="bg-rose">Mine</p><!-- /wp:paragraph -->`);
    await site.edit("template-parts/shop//footer", "Goodbye", "Farewell");
    await site.edit(`navigation/${await site.wp("post", "list", "--post_type=wp_navigation", "--field=ID")}`, '"label":"about"', '"label":"story"');
    await site.wp("search-replace", site.url, "https://old.example");
    const html = await update({ price: "Twelve pounds", tone: "bg-sky", more: ["hire"], footer: "Still ours" });
    assert.equal(words(html), "Call us today index story hire We mend bicycles of any kind Mine Twelve pounds Nine to five More Still ours Farewell");
    assert.deepEqual(Object.keys(await site.pages()).sort(), ["about", "hire", "home"]);
    assert.match(html, /<style>\.bg-rose\{background:#fee\}<\/style>/);
    assert.notEqual(sheet(html), sheet(first));
    assert.match(await version(), /^1\.2\+/);
  });

  const now = { price: "Fifteen pounds", hours: "Ten to six", tone: "bg-sky", more: ["hire"], footer: "Still ours" };
  await t.test("true conflicts are shown, and the owner takes either side", async () => {
    await site.edit(`pages/${home.id}`, "Twelve pounds", "Eleven pounds");
    await site.edit(`pages/${home.id}`, "Nine to five", "Always open");
    rmSync(box.state, { recursive: true });
    assert.match(words(await update(now)), /Eleven pounds Always open/);
    assert.match(await version(), /^1\.3\+/);
    const owner = await logIn(await openBrowser(t), site);
    await owner.goto(`${site.url}/wp-admin/edit.php`);
    await owner.locator(".notice", { hasText: "changed the same thing" }).getByRole("link").click();
    for (const [text, side] of [["Fifteen", "Take the new version"], ["Always", "Keep mine"]]) {
      await Promise.all([owner.waitForEvent("load"), owner.locator("form", { hasText: text }).getByRole("button", { name: side }).click()]);
    }
    await owner.getByText("are imported").waitFor();
    assert.match(words(await site.get("/")), /any kind Mine Fifteen pounds Always open/);
  });

  await t.test("a zip from a renamed folder is the same site", async () => {
    const html = await update({ ...now, footer: "Renamed" }, "shop-final");
    assert.equal(words(html), "Call us today index story hire We mend bicycles of any kind Mine Fifteen pounds Always open More Renamed Farewell");
    assert.deepEqual(Object.keys(await site.pages()).sort(), ["about", "hire", "home"]);
  });

  await t.test("the first post makes a blog, and what the owner writes has its form", async () => {
    await site.wp("post", "create", "--post_title=Spring", "--post_status=publish", "--post_content=<!-- wp:heading --><h2>Oil</h2><!-- /wp:heading -->");
    const listing = await (await fetch((await site.pages()).blog.link)).text();
    assert.match(words(listing), /^Call us today index story hire Blog Blog Spring/);
    assert.match(await site.get("/?name=spring"), /own\.css.*<h2 class="trimsail-own\s*">Oil/s);
  });

  await t.test("blocks are merged through moves, wrappers and deletions, and a plugin's bare block renders", async () => {
    assert.equal(await site.wp("eval-file", join(project, "e2e/support/merges.php")), "");
  });

  await t.test("two equal conflicts on a page are both shown, and settling them changes no other post", async () => {
    const code = `$page = fn($word) => str_repeat("<!-- wp:paragraph --><p>$word</p><!-- /wp:paragraph -->", 2);
      [$id, $other] = array_map(fn($content) => wp_insert_post(['post_content' => $content]), [$page('mine'), 'other']);
      add_action('save_post', fn($saved) => $saved === $id ? wp_update_post(['ID' => $other]) : null);
      Trimsail\\merged_content($id, $page('base'), $page('theirs'));
      foreach (array_keys(Trimsail\\conflicts_of($id)) as $name) Trimsail\\settle_conflict($id, $name, true);
      echo get_post($id)->post_content, get_post($other)->post_content;`;
    assert.equal(words(`<body>${await site.wp("eval", code)}`), "theirs theirs other");
  });

  await t.test("two copies of a menu that were edited differently are joined with a conflict", async () => {
    const code = `namespace Trimsail;
      $kept = post_id(ImportList::get()->menus()[0]->key);
      $phone = wp_insert_post(wp_slash(['post_type' => 'wp_navigation', 'post_status' => 'publish', 'post_content' => str_replace('"label":"about"', '"label":"history"', base_of($kept))]));
      set_post_id(source_key("menu\\nphone"), $phone);
      store_base($phone, '', base_of($kept));
      update_option('trimsail_kept_shop-final', ['texts' => ['content/menus/phone.json' => '']]);
      join_menus();
      foreach (conflicts_of($kept) as $conflict) echo implode(' ', array_map(readable(...), $conflict['sides']));`;
    assert.equal(await site.wp("eval", code), "history story");
  });

  assert.equal(site.log(), "");
});

test("content of version 2 migrates with its edits", async (t) => {
  const box = sandbox(t);
  const site = await startWordPress(t, { server: "apache" });
  const stored = readFileSync(join(project, "e2e/support/version-2.json"), "utf8").replaceAll("https://site.example", site.url);
  writeFileSync(box.path("stored.json"), stored);
  await site.wp("eval-file", join(project, "e2e/support/restore.php"), box.path("stored.json"));
  await site.setPermalinks(await site.wp("option", "get", "permalink_structure"));
  writeBakery(box.path("crumb"), "Closed on Mondays.");
  assert.equal((await run(box, ["theme", "crumb"])).status, 0);
  await site.install(box.path("crumb.zip"));
  await site.imported();

  assert.match(words(await site.get("/about/")), /^Crumb Home Our story Blog Contact About We mix at dusk.*Closed on Mondays\. Baked by the sea$/);
  assert.match(words(await site.get("/blog/rye/")), /^Crumb Home Our story Blog Contact Rye, at last March 9, 2024 We mix at noon.* Baked by the sea$/);
  assert.match(words(await site.get("/blog/")), /Blog Rye, at last On March 9, 2024 It took.*Our new oven/);
  const posts = await (await fetch(`${site.url}/wp-json/wp/v2/posts`)).json();
  assert.deepEqual(posts.map((post) => [post.link, post.template, /<h1/.test(post.content.rendered)]), ["rye", "oven"].map((slug) => [`${site.url}/blog/${slug}/`, "", false]));
  assert.equal(await site.wp("eval", "foreach (Trimsail\\posts_in_conflict() as $id) print_r(array_column(Trimsail\\conflicts_of($id), 'sides'));"), "");
  assert.equal(site.log(), "");
});
