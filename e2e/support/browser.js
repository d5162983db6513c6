// A Chromium that tests drive themselves.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

/** A browser that reaches loopback alone, closed when the test `t` ends. */
export async function openBrowser(t) {
  const places = process.env.PATH.split(delimiter).flatMap((path) => ["chromium", "google-chrome"].map((name) => join(path, name)));
  const browser = await chromium.launch({
    executablePath: process.env.TRIMSAIL_CHROMIUM ?? places.find(existsSync),
    args: ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  t.after(() => browser.close());
  return browser;
}
