// The declarations of @trimsail/sharp, against the package itself and against programs that import it as sharp.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { test } from "node:test";

import ts from "typescript";

import { loadPackage } from "./support/sharp.js";
import { project } from "./support/trimsail.js";

const { sharp, folder } = loadPackage();

const USE = `
  const resize: sharp.ResizeOptions = { width: 10, fit: sharp.fit.cover, position: sharp.strategy.attention };
  const image: Sharp = sharp(Buffer.alloc(1), { animated: true }).resize(resize).webp({ quality: "auto" });
  image.toBuffer({ resolveWithObject: true }).then(({ data, info }) => data.length + info.width);
  new sharp().on("info", () => {}).pipe(process.stdout);
  // @ts-expect-error
  image.tile();
  // @ts-expect-error
  image.resize({ fit: "stretch" });`;

const callers = Object.entries({
  "caller.mts": `import sharp, { type Sharp } from "sharp";${USE}`,
  "caller.cts": `import sharp = require("sharp"); import type { Sharp } from "sharp";${USE}`,
}).map(([name, text]) => {
  const path = join(folder, "../..", name);
  writeFileSync(path, text);
  return path;
});
const options = { strict: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, types: ["node"], typeRoots: [join(project, "node_modules/@types")] };
const program = ts.createProgram(callers, options);
const checker = program.getTypeChecker();

const exportsOf = (name) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(join(folder, name))));
const namesOf = (symbols) => symbols.map(({ name }) => name).sort();
const types = exportsOf("index.d.cts").filter(({ flags }) => flags & ts.SymbolFlags.Type);

function membersOf(type) {
  const { members } = types.find(({ name }) => name === type);
  return namesOf([...members.values()]).filter((name) => !name.startsWith("__"));
}

function isOffered(method) {
  try {
    sharp()[method]()?.catch?.(() => {});
    return true;
  } catch ({ message }) {
    return !message.startsWith(`${method}() is not supported`);
  }
}

test("an ES module and a CommonJS one compile, and their mistakes do not", () => {
  assert.deepEqual(ts.getPreEmitDiagnostics(program).map(({ messageText }) => messageText), []);
});

test("both module systems export the same types", () => {
  assert.deepEqual(namesOf(exportsOf("index.d.mts")), [...namesOf(types), "default"]);
});

test("every method and constant has a type, and nothing else has", () => {
  const methods = [];
  for (let level = sharp.prototype; level !== Duplex.prototype; level = Object.getPrototypeOf(level)) {
    methods.push(...Object.getOwnPropertyNames(level).filter((name) => !(name in Duplex.prototype) && !name.startsWith("_")));
  }
  assert.deepEqual(membersOf("Sharp"), methods.filter(isOffered).sort());
  assert.deepEqual(membersOf("SharpConstructor"), Object.keys(sharp).sort());
});
