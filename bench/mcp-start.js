// The time from starting `trimsail mcp` to its answer to `initialize`.
import { spawn } from "node:child_process";
import { once } from "node:events";

import { binary, env, median } from "./measure.js";

const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "0" } };
const times = [];
for (let run = 0; run < 50; run++) {
  const start = performance.now();
  const server = spawn(binary, ["mcp"], { env });
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  const [answer] = await once(server.stdout, "data");
  times.push(performance.now() - start);
  if (!JSON.parse(answer).result) throw new Error(`unexpected answer: ${answer}`);
  server.stdin.end();
  await once(server, "close");
}
console.log(`initialize: median ${median(times).toFixed(1)} ms, worst ${Math.max(...times).toFixed(1)} ms, of ${times.length} starts`);
