import {
  ErrorCode,
  LATEST_PROTOCOL_VERSION,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/sdk/types.js';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';

const clientInfo = { name: 'build', version: '0' };
const OPENING = [
  ['server/discover', {}],
  ['initialize', { protocolVersion: LATEST_PROTOCOL_VERSION, capabilities: {}, clientInfo }],
  ['tools/list', {}],
];

/** Records the built server's first answers, for cli/mcp/opening.ts. */
export async function recordMcpOpening(dist) {
  const file = path.join(dist, 'mcp-opening.json');
  // Without a recording, the server itself answers.
  rmSync(file, { force: true });
  const home = mkdtempSync(path.join(tmpdir(), 'genie-build-'));
  const server = spawn(process.execPath, [path.join(dist, 'cli.js'), 'mcp'], {
    env: { HOME: home, GENIE_HOME: home },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const closed = once(server, 'close');
  const replies = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const answers = [];
  try {
    for (const [id, [method, params]] of OPENING.entries()) {
      server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
      const { value = '{}' } = await replies.next();
      const { result, error } = JSON.parse(value);
      // An SDK that learns `server/discover` answers it by its parameters, which no recording can.
      const isExpected = method === 'server/discover' ? error?.code === ErrorCode.MethodNotFound : result;
      if (!isExpected) throw new Error(`The MCP server answered ${method} with ${value}.`);
      answers.push(result ?? error);
    }
  } finally {
    server.stdin.end();
    await closed;
    rmSync(home, { recursive: true });
  }
  const [discover, initialize, tools] = answers;
  writeFileSync(
    file,
    JSON.stringify({ protocolVersions: SUPPORTED_PROTOCOL_VERSIONS, discover, initialize, tools }),
  );
}
