// The official conformance suite against `trimsail mcp --http`: its release, and the preview that covers 2026-07-28.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";

import { project, sandbox, serveMcp } from "./support/trimsail.js";

/** Scenarios that are written for the suite's own example server, by what they ask it for. */
const NEED_FIXTURES = new Set([
  // Tools, such as test_simple_text.
  "elicitation-sep1034-defaults",
  "elicitation-sep1330-enums",
  "http-custom-header-server-validation",
  "input-required-result-basic-elicitation",
  "input-required-result-basic-list-roots",
  "input-required-result-basic-sampling",
  "input-required-result-capability-check",
  "input-required-result-ignore-extra-params",
  "input-required-result-missing-input-response",
  "input-required-result-multi-round",
  "input-required-result-multiple-input-requests",
  "input-required-result-request-state",
  "input-required-result-result-type",
  "input-required-result-tampered-state",
  "json-schema-2020-12",
  "tasks-capability-negotiation",
  "tasks-dispatch-and-envelope",
  "tasks-lifecycle",
  "tasks-mrtr-composition",
  "tasks-mrtr-input",
  "tasks-request-headers",
  "tasks-request-state-removal",
  "tasks-required-task-error",
  "tasks-wire-fields",
  "tools-call-audio",
  "tools-call-elicitation",
  "tools-call-embedded-resource",
  "tools-call-error",
  "tools-call-image",
  "tools-call-mixed-content",
  "tools-call-sampling",
  "tools-call-simple-text",
  "tools-call-with-logging",
  "tools-call-with-progress",
  // Resources, such as test://watched-resource.
  "resources-read-binary",
  "resources-read-text",
  "resources-subscribe",
  "resources-templates-read",
  "resources-unsubscribe",
  // Prompts, such as test_simple_prompt.
  "input-required-result-non-tool-request",
  "prompts-get-embedded-resource",
  "prompts-get-simple",
  "prompts-get-with-args",
  "prompts-get-with-image",
]);

/** Checks that call such a tool, in scenarios whose other checks must pass. */
const CHECKS_THAT_NEED_FIXTURES = new Set([
  "sep-2575-http-server-no-independent-requests-on-stream",
  "sep-2575-missing-capability-http-400",
  "sep-2575-server-no-log-without-loglevel",
  "sep-2575-server-rejects-undeclared-capability",
  "server-sse-disconnect-resume",
]);

describe("every scenario that needs no fixture passes, without a warning", { concurrency: true }, () => {
  for (const [suite, count] of [["@modelcontextprotocol/conformance", 32], ["conformance-next", 65]]) {
    it(suite, async (t) => {
      const box = sandbox(t);
      const { url } = await serveMcp(t, box);
      const args = [join(project, "node_modules", suite, "dist/index.js"), "server", "--url", url.href, "--suite", "all", "--output-dir", "results"];
      await once(spawn(join(project, "target/node-22"), args, { cwd: box.cwd, stdio: ["ignore", "ignore", "inherit"] }), "exit");

      const results = readdirSync(box.path("results"));
      assert.equal(results.length, count);
      for (const result of results) {
        const [, scenario] = /^server-(.+)-\d{4}-\d\d-\d\dT/.exec(result);
        const checks = JSON.parse(readFileSync(box.path("results", result, "checks.json")));
        const faults = checks.filter(({ id, status }) => ["FAILURE", "WARNING"].includes(status) && !CHECKS_THAT_NEED_FIXTURES.has(id));
        if (NEED_FIXTURES.has(scenario)) assert.ok(faults.length > 0, `${scenario} passes: take it off the list`);
        else assert.deepEqual(faults, [], scenario);
      }
    });
  }
});
