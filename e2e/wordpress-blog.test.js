// A generator's blog as WordPress's own, on the servers that hosts run: MariaDB under Apache and under nginx, in a subfolder.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { writeBakery } from "./support/bakery.js";
import { openBrowser } from "./support/browser.js";
import { writeJournal } from "./support/journal.js";
import { catchMail } from "./support/mail.js";
import { project, run, sandbox } from "./support/trimsail.js";
import { FORCED_SERVER, logIn, openEditor, startWordPress } from "./support/wordpress.js";

const all = (pattern, html) => [...html.matchAll(pattern)].map((match) => match[1].trim());
const titles = (html) => all(/<h2 ?>\s*<a [^>]*>([^<]*)/g, html);
const words = (html) => html.replace(/<[^>]*>/g, "").replace(/\s+/g, " ");

for (const server of FORCED_SERVER ? [FORCED_SERVER] : ["apache", "nginx"]) {
  test(`a real blog, under ${server}`, async (t) => {
    const box = sandbox(t);
    writeJournal(box.path("logbook"));
    const [site, { stdout }] = await Promise.all([startWordPress(t, { server }), run(box, ["theme", "logbook", "--json"])]);
    const { structure } = JSON.parse(stdout.trim().split("\n").at(-1)).data;
    await site.install(box.path("logbook.zip"));
    await site.imported();
    const post = (slug) => `get_page_by_path('${slug}', OBJECT, 'post')->ID`;

    await t.test("posts hold their text, and their fields are WordPress's", async () => {
      assert.equal(structure.model, "about/index.html");
      const [newest] = await (await fetch(`${site.url}/wp-json/wp/v2/posts?_embed`)).json();
      assert.equal(newest.link, `${site.url}/p/gales/`);
      assert.match(words(newest.content.rendered), /^( ?All that we know of Gales[^.]*\.){2} ?$/);
      const { author, "wp:term": terms, "wp:featuredmedia": media } = newest._embedded;
      assert.deepEqual([author[0].name, terms[1][0].name, terms[1][0].link, media[0].title.rendered], ["Skipper", "Weather", `${site.url}/tags/weather/`, "gales"]);
      assert.match(words(await site.get("/p/knots/")), /Knots ?By Bosun on Feb 5 2024 ?All that.*Rope Weather ?After Knots/);
      assert.deepEqual([titles(await site.get("/")), titles(await site.get("/page/2/"))], [["Gales", "Knots"], ["Tides"]]);
    });

    await t.test("stubs and the feed redirect, and the site has its name and icon", async () => {
      for (const [old, now] of [["/start/", "/about/"], ["/index.xml", "/feed/"], ["/ja/about/", "/ja/about/"]]) {
        const answer = await fetch(site.url + old);
        assert.deepEqual([answer.url, answer.status], [site.url + now, 200]);
      }
      const { name, site_icon } = await (await fetch(`${site.url}/wp-json/`)).json();
      assert.ok(name === "Logbook" && site_icon > 0);
      assert.deepEqual(Object.values(await site.pages()).map((page) => page.title.rendered).sort(), ["About", "Home", "Page not found", "Page not found (ja)", "Rope", "Weather", "Years", "私たち"]);
    });

    await t.test("each language's 404 page answers 404, and is in no sitemap or search", async () => {
      for (const [path, heading] of [["/nowhere/", "Adrift"], ["/404.html", "Adrift"], ["/ja/nowhere/", "漂流中"], ["/ja/404.html", "漂流中"], ["/ja/404/", "漂流中"]]) {
        const answer = await fetch(site.url + path);
        assert.deepEqual([answer.status, all(/<h1 ?>([^<]*)/g, await answer.text())], [404, [heading]], path);
      }
      const listed = all(/<loc>([^<]*)/g, await site.get("/wp-sitemap-posts-page-1.xml")).map((url) => url.slice(site.url.length));
      assert.deepEqual(listed.sort(), ["/", "/about/", "/ja/about/", "/tags/rope/", "/tags/weather/", "/years/"]);
      assert.deepEqual(titles(await site.get("/?s=found")), []);
    });

    await t.test("a new post heads the listing and its tag's, with its own picture, author and date", async () => {
      const year = async () => all(/id="year"[^>]*>([^<]*)/g, await site.get("/years/"));
      assert.deepEqual(await year(), ["2024"]);
      const picture = await site.wp("media", "import", join(project, "examples/images/logo.png"), "--porcelain");
      await site.wp("eval", `foreach (['Calm' => 0, 'Fog' => ${picture}] as $title => $picture) wp_insert_post(['post_title' => $title, 'post_status' => 'publish',
        'post_author' => 1, 'post_content' => 'Words', 'tags_input' => ['Weather'], '_thumbnail_id' => $picture, 'post_date' => $picture ? '2025-06-02' : '2025-06-01']);`);
      const [front, single] = [await site.get("/"), await site.get("/p/fog/")];
      assert.deepEqual(titles(front), ["Fog", "Calm"]);
      assert.equal(front.match(/class="cover"/g).length, 1);
      for (const html of [front, single]) assert.match(html, /class="cover"\s*>\s*<img[^>]*logo/);
      assert.match(words(single), /Fog ?By admin on Jun 2 2025 ?Words ?Weather ?Kept aboard/);
      assert.deepEqual(titles(await site.get("/tags/weather/")), ["Fog", "Calm", "Gales", "Knots", "Tides"]);
      assert.deepEqual(await year(), ["2024–2025"]);
      const last = /href="([^"]*)"\s*>\s*3\s*</.exec(front)[1].replaceAll("&#038;", "&");
      assert.deepEqual(titles(await (await fetch(new URL(last, site.url))).text()), ["Tides"]);
      assert.match(await site.get("/feed/"), /Fog.*Gales/s);
    });

    await t.test("an edit reaches every card, and a trashed post leaves none and no copy", async () => {
      await site.wp("eval", `wp_trash_post(${post("gales")}); wp_update_post(['ID' => ${post("knots")}, 'post_title' => 'Hitches']); set_post_thumbnail(${post("knots")}, get_post_thumbnail_id(${post("fog")}));`);
      assert.deepEqual([titles(await site.get("/page/2/")), titles(await site.get("/p/tides/"))], [["Hitches", "Tides"], ["Hitches"]]);
      assert.match(await site.get("/p/knots/"), /class="cover"\s*>\s*<img[^>]*logo.*Hitches.*After Knots/s);
      const files = await site.wp("eval", "foreach (glob(get_template_directory() . '/content/{,*/}*.*', GLOB_BRACE) as $file) echo str_replace(ABSPATH, '/', $file), ' ';");
      for (const file of files.split(" ")) assert.equal(await site.get(file), "", file);
    });

    await t.test("the source's search index has the new and the edited posts, and none that is trashed or locked", async () => {
      await site.wp("eval", `wp_update_post(['ID' => ${post("calm")}, 'post_password' => 'x']);`);
      const records = JSON.parse(await site.get("/wp-content/themes/logbook/site/search/index.json"));
      assert.deepEqual(records.map(({ title, permalink }) => `${title} ${permalink}`), ["Hitches /sub/p/knots/", "Tides /sub/p/tides/", "Fog /sub/p/fog/"]);
      assert.deepEqual(records.map(({ content }) => content.slice(0, 8)), ["All that", "Of Tides", "Words"]);
    });

    await t.test("a change to the Single template reaches imported posts, which keep what only they had", async () => {
      await site.edit("templates/logbook//single", "<!-- wp:post-content", "<!-- wp:paragraph --><p>Ahoy</p><!-- /wp:paragraph --><!-- wp:post-content");
      assert.match(words(await site.get("/p/tides/")), /Jan 2 2024 ?Ahoy ?All that.*After Tides/);
    });

    await t.test("a page with a password wears the design", async () => {
      await site.wp("post", "update", String((await site.pages()).about.id), "--post_password=x");
      assert.match(words(await site.get("/about/")), /Home About ?About ?This content is password.*Kept aboard/);
    });

    if (server === "apache") {
      await t.test("the editor shows a post on its white panel, though the body is dark", async () => {
        const canvas = await openEditor(await logIn(await openBrowser(t), site), site, await site.wp("eval", `echo ${post("tides")};`));
        const root = canvas.locator(".is-root-container[style*=color]");
        assert.equal(await root.evaluate((node) => `${node.style.color} on ${node.style.backgroundColor}`), "rgb(34, 34, 34) on rgb(255, 255, 255)");
      });
    }

    await t.test("another site asks before it imports, gets past a refused picture, and its form is mailed", async () => {
      writeBakery(box.path("crumb"));
      await run(box, ["theme", "crumb"]);
      await site.install(box.path("crumb.zip"));
      await site.get("/");
      assert.equal((await site.pages()).contact, undefined);
      site.plugin("strict.php", "add_filter('wp_upload_bits', fn($file) => str_contains($file['name'], 'loaf') ? 'Refused' : $file);");
      await site.wp("eval", "Trimsail\\Import::load()->start(takes_over: true);");
      await site.imported();
      assert.match(await site.get("/"), /themes\/crumb\/site\/loaf/);
      const mails = await catchMail(t, site);
      const url = /action="([^"]*trimsail-form[^"]*)"/.exec(await site.get("/contact/"))[1].replaceAll(/&(amp|#038);/g, "&");
      const fields = { "trimsail-token": (await (await fetch(url)).json()).token, "trimsail-homepage": "", email: "someone@example.com", message: "Two loaves" };
      assert.equal((await fetch(url, { method: "POST", body: new URLSearchParams(fields) })).status, 200);
      assert.match(mails[0].text, /message: Two loaves/);
    });

    assert.equal(site.log(), "");
  });
}
