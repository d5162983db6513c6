// The licences of the code that is built into the binary or the addon, as each crate ships them.
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

import { crates, run, target } from "./project.js";

/** @typedef {import("./project.js").Crate} Crate */

const LICENCE_FILE = /^(licen[cs]e|copying|copyright|notice|patents|unlicense)(?!.*\.(rs|py|sh|toml|json)$)/i;
const NOT_BUILT = /^(tests|benches|examples)[\\/]/;
/** These licences name no holder, so a crate that ships no file can share the text of another. */
const STANDARD_TEXTS = { "Apache-2.0": /^Apache License\s+Version 2\.0[^]*END OF TERMS AND CONDITIONS$/, "MPL-2.0": /^Mozilla Public License Version 2\.0/ };
/** The copyright lines of repositories under MIT alone whose crates ship no file. */
const MIT_HOLDERS = new Map([
  ["https://github.com/apalis-dev/apalis", "Copyright (c) 2020-2025 apalis Contributors"],
  ["https://github.com/evanw/thumbhash", "Copyright (c) 2023 Evan Wallace"],
  ["https://github.com/napi-rs/napi-rs", "Copyright (c) 2020 LongYinan\nCopyright (c) 2018 GitHub"],
  ["https://github.com/oxc-project/oxc", "Copyright (c) 2024-present VoidZero Inc. & Contributors\nCopyright (c) 2023 Boshen"],
]);
const MUSL_HOLDERS = "Copyright © 2005-2020 Rich Felker, et al.";

const PREFACE = `Third-party notices

trimsail is built with the Rust standard library (MIT OR Apache-2.0, copyright The Rust Project Developers) and with the
crates below, each unmodified. The source of each is at https://crates.io/crates/NAME/VERSION. This software is based in
part on the work of the Independent JPEG Group.`;

/** Asks `cargo tree`, since `cargo metadata` also lists what only tests and unused features need. */
export function linkedCrates(product = "trimsail") {
  const tree = run("cargo", ["tree", "--locked", `--package=${product}`, "--edges=normal,no-proc-macro", "--prefix=none", `--target=${target}`]);
  const linked = new Set(tree.split("\n").map((line) => line.split(" ", 2).join(" ")));
  return crates.filter(({ name, version, source }) => source && linked.has(`${name} v${version}`));
}

/**
 * Looks in subfolders too, where vendored C libraries keep theirs.
 * @param {Crate} crate
 */
function shippedTexts(crate) {
  const folder = dirname(crate.manifest_path);
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  return paths
    .filter((path) => LICENCE_FILE.test(basename(path)) && !NOT_BUILT.test(path) && !paths.some((other) => dirname(other) === path))
    .map((path) => readFileSync(join(folder, path), "utf8").replaceAll("\r\n", "\n").trim());
}

/** Each text once, however it is spaced, under the crates that it covers. */
export function notices(product = "trimsail") {
  const shipped = linkedCrates(product).map((crate) => ({ crate, texts: shippedTexts(crate) }));
  const known = shipped.flatMap(({ texts }) => texts);
  const mitTerms = known.map((text) => /^MIT License\s+Copyright.*\s+(Permission is hereby[^]*SOFTWARE\.)$/.exec(text)?.[1]).find(Boolean);
  /** @type {Map<string, { text: string, names: Set<string> }>} */
  const covered = new Map();
  for (const { crate, texts } of shipped) {
    const standard = () => {
      const { repository, license } = crate;
      if (MIT_HOLDERS.has(repository)) return `MIT License\n\n${MIT_HOLDERS.get(repository)}\n\n${mitTerms}`;
      const choices = license.split(/ OR |\//);
      const pattern = Object.entries(STANDARD_TEXTS).find(([name]) => choices.includes(name))?.[1];
      const siblings = shipped.filter((other) => repository && other.crate.repository === repository && other.crate.license === license);
      const text = known.find((text) => pattern?.test(text)) ?? siblings.flatMap(({ texts }) => texts)[0];
      if (!text) throw new Error(`${crate.name} ships no text of its licence, ${license}; ask its authors for one`);
      return text;
    };
    for (const text of texts.length > 0 ? texts : [standard()]) {
      const words = text.replace(/\s+/g, " ");
      const section = covered.get(words) ?? { text, names: new Set() };
      section.names.add(`${crate.name} ${crate.version} (${crate.license ?? "as below"})`);
      covered.set(words, section);
    }
  }
  if (target.endsWith("-musl")) covered.set("musl", { text: `${MUSL_HOLDERS}\n\n${mitTerms}`, names: new Set(["musl, the C library (MIT)"]) });
  const sections = [...covered.values()].map(({ text, names }) => `${"=".repeat(100)}\n${[...names].join("\n")}\n\n${text}`);
  return `${[PREFACE, ...sections].join("\n\n")}\n`;
}
