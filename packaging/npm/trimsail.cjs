#!/usr/bin/env node
// Runs the binary from the optional dependency for this platform. CommonJS, because Node starts it sooner.
"use strict";

const { accessSync, constants, readFileSync } = require("node:fs");

/** Whether this Node runs on musl, as on Alpine. Node's own report would take far longer to say. */
function isOnMusl() {
  try {
    return process.platform === "linux" && readFileSync("/proc/self/maps", "latin1").includes("/ld-musl-");
  } catch {
    return false;
  }
}

const isWindows = process.platform === "win32";
const platform = `${process.platform}-${process.arch}${isOnMusl() ? "-musl" : ""}`;
const dependency = `@trimsail/${platform}`;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

/** @returns {string} */
function locate() {
  try {
    return require.resolve(`${dependency}/bin/trimsail${isWindows ? ".exe" : ""}`);
  } catch {
    const built = Object.keys(require(`${__dirname}/package.json`).optionalDependencies);
    if (!built.includes(dependency)) {
      const names = built.map((name) => name.split("/")[1]).join(", ");
      fail(`trimsail has no binary for ${platform}, only for ${names}; build it from source with cargo`);
    }
    fail(`${dependency}, which holds trimsail's binary, is missing; install trimsail again on this machine, without --omit=optional`);
  }
}

/**
 * Stands between the caller and the binary, and ends the way the binary ends.
 * @param {string} binary
 * @param {string[]} args
 */
function supervise(binary, args) {
  /** @type {NodeJS.Signals[]} */
  const signals = isWindows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
  // A Windows console tells the child itself, and `kill` there would give it no time to finish.
  for (const signal of signals) process.on(signal, () => isWindows || child.kill(signal));
  const child = require("node:child_process").spawn(binary, args, { stdio: "inherit" });
  child.on("error", (cause) => fail(`cannot run ${binary}: ${cause.message}`));
  child.on("exit", (status, signal) => {
    process.exitCode = status ?? 1;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

const [binary, args] = [locate(), process.argv.slice(2)];
try {
  accessSync(binary, constants.X_OK);
} catch {
  fail(`${binary} may not be executed; install trimsail again, on a file system that allows programs`);
}
// From Node 22.15 the binary can take over this process, so that no Node stays in memory.
if (!isWindows && "execve" in process && typeof process.execve === "function") process.execve(binary, [binary, ...args], process.env);
else supervise(binary, args);
