import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { z } from 'zod';
import { messageOf, type GenieError } from '../../protocol/errors';
import { methods, type MethodName } from '../../protocol/methods';
import { SUPPLIED_PARAMS, TOOLS } from '../../protocol/methods/tools';
import { VERSIONED } from '../../protocol/sessions';
import { VERSION } from '../../protocol/version';
import type { Session } from '../session';
import { isOffered } from './offered';
import { WATCH_TOOL, Watcher } from './watcher';

/** By then the first call has run the code that every call needs. */
const WARM_MS = 1000;

/** Offers methods of the table as tools, with the table's own summaries and schemas. Resolves when stdin ends. */
export async function serve(parent: Session, onWarm: () => void): Promise<void> {
  const server = new McpServer({ name: 'genie', version: VERSION });
  const watcher = new Watcher(parent.fork());
  for (const [tool, method] of Object.entries(TOOLS).filter(([name]) => isOffered(name))) {
    if (method === 'sessions/watch') {
      server.registerTool(tool, WATCH_TOOL, (params, { signal }) =>
        resultOf(method, watcher.next(params, signal)),
      );
      continue;
    }
    const shape: z.ZodRawShape = methods[method].params.shape;
    const inputSchema = Object.fromEntries(
      Object.entries(shape).filter(([name]) => !SUPPLIED_PARAMS.includes(name)),
    );
    server.registerTool(tool, { description: methods[method].summary, inputSchema }, (params, { signal }) =>
      resultOf(method, call(parent, method, params, signal)),
    );
  }
  setTimeout(onWarm, WARM_MS).unref();
  await server.connect(new StdioServerTransport());
  await once(process.stdin.resume(), 'end');
  await server.close();
  watcher.close();
}

async function resultOf(method: MethodName, asking: Promise<unknown>): Promise<CallToolResult> {
  const versioned = method.startsWith('sessions/') ? VERSIONED : undefined;
  try {
    const value = await asking;
    const text = JSON.stringify(versioned ? { ok: true, ...versioned, ...(value as object) } : value);
    return { content: [{ type: 'text', text }] };
  } catch (error) {
    const { code = 'internal', details } = error as Partial<GenieError>;
    const text = JSON.stringify({
      ...details,
      ...versioned,
      ok: false,
      error: code,
      message: messageOf(error),
    });
    return { content: [{ type: 'text', text }], isError: true };
  }
}

/** A connection per call: closing it is how the controller learns that a wait was cancelled. */
async function call(
  parent: Session,
  method: MethodName,
  params: object,
  signal: AbortSignal,
): Promise<unknown> {
  const session = parent.fork();
  signal.addEventListener('abort', () => session.cancel());
  const isRepeatable = 'requestId' in methods[method].params.shape && method !== 'sessions/send';
  const request = (isRepeatable ? session.request : session.requestOnce) as (
    name: MethodName,
    params: object,
  ) => Promise<unknown>;
  try {
    return await request(method, { ...params, requestId: randomUUID(), env: session.env });
  } finally {
    session.close();
  }
}
