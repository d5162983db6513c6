// The owner's side of a theme: editing in the block editor, and importing again.
import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { openBrowser } from "./support/browser.js";
import { project, run, sandbox } from "./support/trimsail.js";
import { logIn, openEditor, startWordPress } from "./support/wordpress.js";

// Where WordPress removes a class attribute, it leaves the space beside it.
const body = (html) => html.slice(html.indexOf("<body")).replace(/<[^>]+>/g, (tag) => tag.replace(/ +(?=[ >]|\/>)/g, ""));

test("an owner edits a converted site", async (t) => {
  const box = sandbox(t);
  cpSync(join(project, "examples/site"), box.path("club"), { recursive: true });
  const front = readFileSync(box.path("club/index.html"), "utf8");
  writeFileSync(box.path("club/index.html"), front.replace("</main>", `<a href="about.html">Read on</a></main>`));
  const site = await startWordPress(t);
  async function publish() {
    assert.equal((await run(box, ["theme", "club", "--output", "club.zip"])).status, 0);
    await site.install(box.path("club.zip"));
    return site.get("/");
  }
  const original = await publish();
  const pages = await site.pages();
  const tab = await logIn(await openBrowser(t), site);
  let edited;

  await t.test("a retyped heading, a retyped button and a replaced image are all that changes", async () => {
    const sunset = await site.wp("media", "import", join(project, "examples/images/sunset.jpg"), "--porcelain");
    const canvas = await openEditor(tab, site, pages.home.id);
    assert.equal(await canvas.locator("header").evaluate((node) => globalThis.getComputedStyle(node).display), "flex");
    for (const [old, text] of [["Sail with us", "Row with <us> & co"], ["Show the next high water", "Tide times now"]]) {
      await canvas.getByText(old).click();
      await tab.keyboard.press("ControlOrMeta+a");
      await tab.keyboard.type(text);
    }
    await canvas.getByText("Races start at").click({ position: { x: 5, y: 10 } });
    await tab.keyboard.press("End");
    await tab.keyboard.type(" Do come.");
    await canvas.locator("img.photo").click();
    await tab.getByRole("button", { name: "Replace", exact: true }).click();
    await tab.getByRole("menuitem", { name: "Open Media Library" }).click();
    await tab.getByRole("tab", { name: "Media Library" }).click();
    await tab.locator(`.attachment[data-id="${sunset}"]`).click();
    await tab.getByRole("button", { name: "Select", exact: true }).click();
    await tab.getByRole("button", { name: "Save", exact: true }).click();
    await tab.getByTestId("snackbar").getByText("Page updated").waitFor();

    edited = body(await site.get("/"));
    const url = /src="([^"]+)regatta\.webp"/.exec(original)[1] + "sunset-1024x683.jpg";
    const expected = body(original)
      .replace("Sail with us", "Row with &lt;us> &amp; co")
      .replace("Show the next high water", "Tide times now")
      .replace("wind allowing.", "wind allowing. Do come.")
      .replace(/<img class="photo"[^>]+>/, `<img class="photo" sizes="1200px" srcset="${url} 1024w" src="${url}" alt=""/>`);
    assert.equal(edited, expected);
  });

  await t.test("a link's field searches the site's pages", async () => {
    const canvas = await openEditor(tab, site, pages.home.id);
    await canvas.getByText("Read on").click();
    const field = tab.getByRole("group", { name: "Link" });
    await field.getByRole("button", { name: "Edit link" }).click();
    await field.getByRole("combobox").fill("first race");
    await field.getByRole("option", { name: /log\/first-race/ }).waitFor();
  });

  await t.test("importing again keeps the edit and adds nothing", async () => {
    const count = () => site.wp("post", "list", "--post_type=page,attachment", "--format=count");
    const before = await count();
    await tab.goto(`${site.url}/wp-admin/themes.php?page=trimsail-import`);
    await Promise.all([tab.waitForEvent("load"), tab.getByRole("button", { name: "Import again" }).click()]);
    await tab.getByText("are imported").waitFor();
    assert.equal(body(await site.get("/")), edited);
    assert.equal(await count(), before);
  });

  await t.test("a newer theme updates every page, and keeps edits and deletions", async () => {
    await site.wp("post", "delete", String(pages["first-race"].id), "--force");
    for (const page of ["club/index.html", "club/about.html"]) {
      writeFileSync(box.path(page), readFileSync(box.path(page), "utf8").replace("</main>", "<p>A newer site</p></main>"));
    }
    const merged = body(await publish());
    for (const text of ["Row with", "Tide times now", "sunset", "A newer site"]) assert.ok(merged.includes(text), text);
    assert.match(await site.get("/about/"), /A newer site/);
    assert.deepEqual(Object.keys(await site.pages()).sort(), ["about", "home", "log", "page-404"]);
  });

  assert.equal(site.log(), "");
});
