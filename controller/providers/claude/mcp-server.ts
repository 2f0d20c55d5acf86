import path from 'node:path';

/** Claude Code takes a prompt without waiting for MCP servers. So genie's deletes this file once it has listed its tools. */
export const TOOLS_PENDING = 'tools-pending';

export function mcpServer(genie: string, folder: string): object {
  // Without `alwaysLoad`, the model would have to search for the tools first.
  return {
    command: genie,
    args: ['mcp'],
    env: { GENIE_TOOLS_PENDING: path.join(folder, TOOLS_PENDING) },
    alwaysLoad: true,
  };
}
