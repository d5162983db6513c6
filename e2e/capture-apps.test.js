// The apps under apps/, captured and then visited and edited in WordPress.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { convert, differingPixels, hostApp, look } from "./support/apps.js";
import { openBrowser } from "./support/browser.js";
import { project, sandbox } from "./support/trimsail.js";
import { logIn, openEditor, startWordPress } from "./support/wordpress.js";

const [PHONE, DESKTOP] = [
  { width: 390, height: 844 },
  { width: 1280, height: 800 },
];

/** Converts an app, and gives two tabs: one for the original and one for its theme. */
async function publish(t, build, fallback) {
  const [box, folder] = [sandbox(t), join(project, "e2e/apps", build)];
  assert.ok(existsSync(folder), `${build} is not built; run scripts/test`);
  const [report, site, origin, browser] = await Promise.all([
    convert(box, folder),
    startWordPress(t),
    hostApp(t, folder, fallback),
    openBrowser(t),
  ]);
  await site.install(box.path("theme.zip"));
  await site.get("/");
  const tabs = [await browser.newPage(), await browser.newPage()];
  const problems = [];
  tabs[1].on("pageerror", (error) => problems.push(error.message));
  tabs[1].on(
    "response",
    (answer) => answer.status() >= 400 && answer.request().resourceType() !== "document" && problems.push(answer.url()),
  );
  const both = (act) => Promise.all(tabs.map(act));
  return {
    report,
    site,
    browser,
    problems,
    both,
    tab: tabs[1],
    show: (route, viewport) =>
      both(async (tab, side) => (await tab.setViewportSize(viewport), look(tab, [origin, site.url][side] + route))),
    async assertAlike(what, options) {
      const share = await differingPixels(tabs, options);
      t.diagnostic(`${what}: ${share.toFixed(3)}% of pixels differ`);
      assert.ok(share <= 0.1, `${what}: ${share}% of pixels differ`);
    },
  };
}

async function assertRoutesAlike({ show, assertAlike }, routes) {
  for (const route of routes) {
    for (const viewport of [PHONE, DESKTOP]) {
      await show(route, viewport);
      await assertAlike(`${route} at ${viewport.width}`);
    }
  }
}

/** Retypes texts of a page in the block editor. A text in a closed panel is selected first, as in the List View. */
async function retype(editor, site, slug, texts) {
  const canvas = await openEditor(editor, site, (await site.pages())[slug].id);
  for (const [old, text] of Object.entries(texts)) {
    const block = await canvas.getByText(old).evaluate((node) => node.closest("[data-block]").dataset.block);
    await editor.evaluate((id) => globalThis.wp.data.dispatch("core/block-editor").selectBlock(id), block);
    await canvas.getByText(old).click();
    await editor.keyboard.press("ControlOrMeta+a");
    await editor.keyboard.type(text);
  }
  await editor.getByRole("button", { name: "Save", exact: true }).click();
  await editor.getByTestId("snackbar").getByText("Page updated").waitFor();
}

test("an app of Vite, React Router and Tailwind", async (t) => {
  const app = await publish(t, "bakery/dist", "index.html");
  const { report, site, tab, both, show, assertAlike } = app;

  await t.test("its routes are found through links, clicks and its route table, and its scripts stay out", () => {
    const sources = [
      "404.html",
      "breads/rye.html",
      "breads/spelt.html",
      "imprint.html",
      "index.html",
      "prices.html",
      "questions.html",
    ];
    assert.deepEqual(
      report.captured.map((page) => page.source),
      sources,
    );
    assert.deepEqual(
      report.files.filter((file) => file.endsWith(".js")),
      ["trimsail-replay.js"],
    );
  });

  await t.test("the report names the one control that needs the app", () => {
    const lost = report.warnings.filter(({ kind }) => kind !== "unsure").map(({ kind, message }) => `${kind}: ${message}`);
    assert.deepEqual(lost, [
      `interaction_lost: breads/rye.html and 1 more: these controls need the app's own code, and now do nothing: "Add to basket"`,
    ]);
  });

  await t.test("each route looks as it did", () =>
    assertRoutesAlike(app, ["/", "/prices", "/questions", "/breads/rye", "/breads/spelt", "/imprint", "/no-such-page"]),
  );

  await t.test("the menu opens, closes in each of its ways, and leads on", async () => {
    await show("/", PHONE);
    await both((side) => side.getByLabel("Open the menu").click());
    await assertAlike("the open menu", {});
    for (const close of [
      () => tab.getByLabel("Close the menu").click(),
      () => tab.keyboard.press("Escape"),
      () => tab.mouse.click(20, 400),
    ]) {
      await close();
      assert.equal(await tab.getByRole("dialog").count(), 0);
      await tab.getByLabel("Open the menu").click();
    }
    await tab.getByRole("dialog").getByText("Prices").click();
    await tab.waitForURL("**/prices/");
  });

  await t.test("tabs, the accordion and the header follow the original step by step", async () => {
    for (const [route, labels] of [
      ["/prices", ["Cakes", "Buns", "Loaves"]],
      ["/questions", ["Do you deliver?", "When do you open?", "When do you open?"]],
    ]) {
      await show(route, DESKTOP);
      for (const label of labels) {
        await both((side) => side.getByText(label, { exact: true }).click());
        await assertAlike(`${route} after ${label}`);
      }
    }
    await show("/", DESKTOP);
    await both(async (side) => (await side.evaluate("scrollTo(0, 200)"), side.locator("header.shadow").waitFor()));
    await assertAlike("the scrolled header", {});
  });

  await t.test("a card that navigated by script, and a link to a redirect, lead to their pages", async () => {
    await tab.getByText("Dark, sour").click();
    await tab.getByText("Our rye loaf").waitFor();
    await tab.getByText("Ask us").click();
    await tab.waitForURL("**/questions/");
  });

  await t.test("the menu opens on a page that the owner adds", async () => {
    await site.wp(
      "post",
      "create",
      "--post_type=page",
      "--post_status=publish",
      "--post_title=Jobs",
      "--post_content=We need a baker.",
    );
    await tab.setViewportSize(PHONE);
    await tab.goto(`${site.url}/jobs/`);
    assert.equal(await tab.getByRole("dialog").count(), 0);
    await tab.getByLabel("Open the menu").click();
    await tab.getByRole("dialog").getByText("Questions").click();
    await tab.waitForURL("**/questions/");
  });

  await t.test("a question and its hidden answer are edited, and a copy of them opens by itself", async () => {
    const editor = await logIn(app.browser, site);
    await retype(editor, site, "questions", { "Do you deliver?": "Will you bring it?", "By bicycle": "By rowing boat." });
    await editor.evaluate(async () => {
      const { select, dispatch } = globalThis.wp.data;
      const blocks = select("core/block-editor");
      const question = blocks
        .getClientIdsWithDescendants()
        .find((id) => blocks.getBlockAttributes(id).html?.includes("Will you bring it?"));
      await dispatch("core/block-editor").duplicateBlocks([blocks.getBlockParents(question).at(-2)]);
      await dispatch("core/editor").savePost();
    });
    await tab.reload();
    for (const question of await tab.getByText("Will you bring it?").all()) {
      await question.click();
      assert.deepEqual(await tab.locator("main p:visible").allTextContents(), ["By rowing boat."]);
    }
    assert.equal(await tab.getByText("Will you bring it?").count(), 2);
  });

  assert.deepEqual([app.problems, site.log()], [[], ""]);
});

test("a static export of Next", async (t) => {
  const app = await publish(t, "observatory/out", "404.html");
  const { report, site, tab, both, show, assertAlike } = app;
  assert.deepEqual(
    report.captured.map((page) => page.source),
    ["404.html", "index.html", "sky.html", "visit.html"],
  );
  assert.deepEqual(
    report.files.filter((file) => !file.endsWith(".css")),
    ["trimsail-replay.js"],
  );

  await t.test("each route looks as it did", () => assertRoutesAlike(app, ["/", "/sky", "/visit"]));

  await t.test("the menu opens and closes, and the button navigates", async () => {
    await show("/", PHONE);
    for (const name of ["Menu", "Close"]) {
      await both((side) => side.getByRole("button", { name }).click());
      await assertAlike(`after ${name}`);
    }
    await tab.getByText("Plan a visit").click();
    await tab.waitForURL("**/visit/");
  });

  await t.test("an edit stays, since nothing hydrates the page", async () => {
    await retype(await logIn(app.browser, site), site, "home", { "See the rings": "Count the moons" });
    await look(tab, site.url);
    assert.equal(await tab.locator("h1").textContent(), "Count the moons");
  });

  assert.deepEqual([app.problems, site.log()], [[], ""]);
});
