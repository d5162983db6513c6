// What MCP clients install from: the bundle for desktop applications, and the entry for the MCP Registry.
import { join } from "node:path";

import { packExtension } from "@anthropic-ai/mcpb";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { NOTICES, platform, readJson, root, stage, trimsail, writeJson } from "./project.js";

const { version, description, license } = trimsail;

/**
 * @param {string} binary
 * @param {string} state
 */
async function toolsOf(binary, state) {
  const client = new Client({ name: "trimsail-packaging", version });
  await client.connect(new StdioClientTransport({ command: binary, args: ["mcp"], env: { TRIMSAIL_CONFIG_DIR: state } }));
  const { tools } = await client.listTools();
  await client.close();
  return tools.map(({ name, title }) => ({ name, description: title }));
}

/**
 * Some clients unpack a bundle without the run bit, so a shell sets it first.
 * @param {string} program
 */
function startOf(program) {
  const args = ["mcp", "--root", "${user_config.folders}"];
  if (platform.os === "win32") return { command: program, args };
  return { command: "/bin/sh", args: ["-c", '[ -x "$0" ] || command -p chmod u+x "$0"; exec "$0" "$@"', program, ...args] };
}

/**
 * @param {{ binary: string, notices: string }} built
 * @param {string} scratch
 * @param {string} output
 */
export async function packBundle({ binary, notices }, scratch, output) {
  const folder = join(scratch, "bundle");
  const entry = `server/${platform.executable}`;
  stage(folder, { [entry]: binary, [NOTICES]: notices });
  writeJson(join(folder, "manifest.json"), {
    ...readJson(join(root, "packaging/mcpb/manifest.json")),
    version,
    description,
    license,
    server: { type: "binary", entry_point: entry, mcp_config: startOf(`\${__dirname}/${entry}`) },
    tools: await toolsOf(binary, join(scratch, "state")),
    compatibility: { platforms: [platform.os] },
  });
  const outputPath = join(output, `trimsail-${version}-${platform.name}.mcpb`);
  if (!(await packExtension({ extensionPath: folder, outputPath, silent: true }))) throw new Error(`mcpb did not pack ${outputPath}`);
}

/** @param {string} output */
export function writeRegistryEntry(output) {
  const entry = readJson(join(root, "packaging/server.json"));
  for (const part of [entry, ...entry.packages]) part.version = version;
  writeJson(join(output, "server.json"), entry);
}
