// What MCP clients install from: the bundle for desktop applications, and the entry for the MCP Registry.
import { join } from "node:path";

import { packExtension } from "@anthropic-ai/mcpb";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { generated, host, NOTICES, platformOf, readJson, root, stage, trimsail, writeJson } from "./project.js";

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
 * @param {string} binary
 * @param {string} scratch
 * @param {string} output
 */
export async function packBundle(binary, scratch, output) {
  const [folder, platform] = [join(scratch, "bundle"), platformOf(host)];
  const entry = `server/${platform.executable}`;
  stage(folder, { [entry]: binary, [NOTICES]: join(generated, NOTICES) });
  writeJson(join(folder, "manifest.json"), {
    ...readJson(join(root, "packaging/mcpb/manifest.json")),
    version,
    description,
    license,
    server: { type: "binary", entry_point: entry, mcp_config: { command: `\${__dirname}/${entry}`, args: ["mcp", "--root", "${user_config.folders}"] } },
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
