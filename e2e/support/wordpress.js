// A fresh WordPress behind a web server, and the way into its editor.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

import { startMariaDb, startWebServer } from "./servers.js";
import { project, sandbox } from "./trimsail.js";

const kit = join(project, "target/wordpress-kit");
const ADMIN = { log: "admin", pwd: "test" };

/** PHP's built-in server. Returns its origin. */
async function startBuiltIn(running, cwd, folder) {
  const args = ["-d", "opcache.revalidate_freq=0", "-S", "127.0.0.1:0", join(project, "e2e/support/router.php")];
  const env = { ...process.env, PHP_CLI_SERVER_WORKERS: "3", WORDPRESS_FOLDER: folder };
  const server = spawn("php", args, { cwd, env, detached: true, stdio: ["ignore", "ignore", "pipe"] });
  running.push(server);
  return /http:\/\/[\d.:]+/.exec(await once(server.stderr, "data"))[0];
}

/** Set to "apache" or "nginx", it runs every test under that server and in a subfolder. */
export const FORCED_SERVER = process.env.TRIMSAIL_TEST_SERVER;

/**
 * Starts WordPress on a free port, until the test `t` ends. With a `server`, "apache" or "nginx", it runs on MariaDB in
 * a subfolder, and otherwise on SQLite behind PHP's built-in server.
 */
export async function startWordPress(t, options = {}) {
  const server = FORCED_SERVER || options.server;
  const { folder = server ? "/sub" : "", rewrites = true } = options;
  if (!existsSync(kit)) throw new Error("WordPress is not installed; run scripts/test");
  const running = [];
  // A server's workers are its process group. They must go before their folder does.
  t.after(() => running.filter(({ exitCode }) => exitCode === null).forEach(({ pid }) => process.kill(-pid, "SIGKILL")));
  const { cwd } = sandbox(t);
  const [root, scratch] = [join(cwd, folder), dirname(cwd)];
  const content = join(root, "wp-content");
  cpSync(join(kit, "latest/wordpress"), root, { recursive: true, filter: (path) => !/themes.twenty/.test(path) });
  cpSync(join(project, "e2e/support/offline.php"), join(content, "mu-plugins/offline.php"));
  if (server) {
    // Started by root, its workers run as another user.
    chmodSync(scratch, 0o755);
  } else {
    cpSync(join(kit, "sqlite-database-integration"), join(content, "plugins/sqlite-database-integration"), { recursive: true });
    cpSync(join(kit, "sqlite-database-integration/db.copy"), join(content, "db.php"));
  }
  const database = server ? await startMariaDb(running, scratch) : {};
  const origin = await (server ? startWebServer(running, server, { scratch, documents: cwd, folder, rewrites }) : startBuiltIn(running, cwd, folder));
  const url = origin + folder;

  const constants = { WP_HOME: url, WP_SITEURL: url, DB_NAME: "wordpress", DB_USER: "", DB_PASSWORD: "", DB_HOST: "", DB_CHARSET: "utf8mb4", ...database };
  Object.assign(constants, { WP_DEBUG: true, WP_DEBUG_LOG: true, WP_DEBUG_DISPLAY: false, DISABLE_WP_CRON: true });
  const defines = Object.entries(constants).map(([name, value]) => `define('${name}', ${JSON.stringify(value)});`);
  const config = ["<?php", ...defines, "$table_prefix = 'wp_';", "require_once ABSPATH . 'wp-settings.php';"];
  writeFileSync(join(root, "wp-config.php"), config.join("\n"));

  const cli = [join(kit, "wp-cli/wp-cli.phar"), `--path=${root}`, "--allow-root"];
  const wp = async (...words) => (await promisify(execFile)("php", [...cli, ...words])).stdout.trim();
  const account = [`--admin_user=${ADMIN.log}`, `--admin_password=${ADMIN.pwd}`, "--admin_email=admin@example.com"];
  await wp("core", "install", `--url=${url}`, "--title=Test", "--skip-email", ...account);
  await wp("option", "update", "permalink_structure", "");
  const log = join(content, "debug.log");
  writeFileSync(log, "");

  return {
    url,
    server,
    wp,
    install: (zip) => wp("theme", "install", zip, "--activate", "--force"),
    get: async (path) => (await fetch(url + path)).text(),
    /** Sends requests until the import has taken its last step. */
    async imported() {
      do await fetch(`${url}/`);
      while (await wp("eval", "echo Trimsail\\Import::load()->is_running();"));
    },
    /** Replaces words in the content at a route such as `pages/5`, as the editor would save it. */
    edit: (route, old, now) =>
      wp("eval", "--user=admin", `[$route, $old, $now] = json_decode(base64_decode('${Buffer.from(JSON.stringify([route, old, now])).toString("base64")}'));
        $read = new WP_REST_Request('GET', "/wp/v2/$route");
        $read['context'] = 'edit';
        $write = new WP_REST_Request('POST', "/wp/v2/$route");
        $write['content'] = str_replace($old, $now, rest_do_request($read)->data['content']['raw'], $count);
        exit($count && rest_do_request($write)->status === 200 ? 0 : 1);`),
    /** As Settings > Permalinks does, with the `.htaccess` that Apache needs. */
    setPermalinks: (structure) =>
      wp("eval", `$GLOBALS['wp_rewrite']->set_permalink_structure('${structure}');
        insert_with_markers(ABSPATH . '.htaccess', 'WordPress', $GLOBALS['wp_rewrite']->mod_rewrite_rules());
        delete_option('rewrite_rules');`),
    plugin: (name, code) => writeFileSync(join(content, "mu-plugins", name), `<?php ${code}`),
    /** The imported and other published pages, by slug. */
    async pages() {
      const pages = await (await fetch(`${url}/?rest_route=/wp/v2/pages&per_page=100`)).json();
      return Object.fromEntries(pages.map((page) => [page.slug, page]));
    },
    log: () => readFileSync(log, "utf8"),
  };
}

export async function logIn(browser, site, log = ADMIN.log) {
  const tab = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  tab.setDefaultTimeout(90_000);
  await tab.request.post(`${site.url}/wp-login.php`, { form: { ...ADMIN, log }, maxRedirects: 0 });
  return tab;
}

/** Opens a page in the block editor and returns its canvas. */
export async function openEditor(tab, site, id) {
  await tab.goto(`${site.url}/wp-admin/post.php?post=${id}&action=edit`);
  await tab.evaluate("wp.data.dispatch('core/preferences').set('core/edit-post', 'welcomeGuide', false)");
  const canvas = tab.frameLocator("[name=editor-canvas]");
  await canvas.locator(".is-root-container [data-block]").first().waitFor({ state: "attached" });
  return canvas;
}

/** Opens `path` of the site editor for editing, and returns its canvas. */
export async function openSiteEditor(tab, site, path) {
  await tab.goto(`${site.url}/wp-admin/site-editor.php?p=${encodeURIComponent(path)}&canvas=edit`);
  await tab.evaluate("wp.data.dispatch('core/preferences').set('core/edit-site', 'welcomeGuide', false)");
  return tab.frameLocator("[name=editor-canvas]");
}

/** Writes a page or a post in the editor and publishes it. Each of `blocks` is a name, attributes and inner blocks. */
export async function publish(tab, site, type, title, text, blocks) {
  await tab.goto(`${site.url}/wp-admin/post-new.php?post_type=${type}`);
  await tab.evaluate("wp.data.dispatch('core/preferences').set('core/edit-post', 'welcomeGuide', false)");
  await tab.frameLocator("[name=editor-canvas]").getByRole("textbox", { name: "Add title" }).fill(title);
  await tab.keyboard.press("Enter");
  await tab.keyboard.type(text);
  await tab.evaluate(`wp.data.dispatch('core/block-editor').insertBlocks(wp.blocks.createBlocksFromInnerBlocksTemplate(${JSON.stringify(blocks)}))`);
  await tab.getByRole("button", { name: "Publish", exact: true }).click();
  await tab.getByRole("region", { name: "Editor publish" }).getByRole("button", { name: "Publish", exact: true }).click();
  await tab.getByTestId("snackbar").getByText("published").waitFor();
}
