#!/usr/bin/env node
// cargo-dist cannot be given a binary. As its $CARGO, this answers `build` with $TRIMSAIL_BIN and passes the rest on.
import { execFileSync } from "node:child_process";

const args = process.argv.slice(2);
delete process.env.CARGO;

if (args[0] === "build") {
  /** @type {{ packages: { name: string, id: string, manifest_path: string, targets: object[] }[] }} */
  const { packages } = JSON.parse(execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"], { encoding: "utf8" }));
  const [{ id, manifest_path, targets }] = packages.filter(({ name }) => name === "trimsail");
  const profile = { opt_level: "3", debug_assertions: false, overflow_checks: false, test: false };
  const built = { package_id: id, manifest_path, target: targets[0], profile, features: [], filenames: [process.env.TRIMSAIL_BIN], fresh: true };
  console.log(JSON.stringify({ reason: "compiler-artifact", ...built }));
} else {
  execFileSync("cargo", args, { stdio: "inherit" });
}
