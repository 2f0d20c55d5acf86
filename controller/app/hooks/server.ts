import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { HOLDS_HEADER, HOOK_ROUTE, MAX_HOOK_BYTES, READY_ROUTE } from '../../../protocol/hooks';
import type { HookInbox } from './inbox';

const CALL = new RegExp(`^${HOOK_ROUTE}/([\\w-]+)/(\\d+)/(\\d+)$`);

/** Serves the hook shim. `ready` waits for the controller, and rejects when it takes no calls. */
export function createHookServer(ready: () => Promise<HookInbox>): Server {
  return createServer((request, response) => {
    // Any failure sends the hook to the spool.
    serve(request, response, ready).catch(() => {
      if (!response.writableEnded) response.writeHead(503).end();
    });
  });
}

async function serve(
  request: IncomingMessage,
  response: ServerResponse,
  ready: () => Promise<HookInbox>,
): Promise<void> {
  const at = Date.now();
  const gone = new AbortController();
  const closed = new Promise<void>((resolve) => {
    response.on('close', () => {
      if (!response.writableEnded) gone.abort();
      resolve();
    });
  });
  const release = (): Promise<void> => {
    response.end();
    // Wait until the response has been sent, because a database query would block the sending.
    return closed;
  };
  const hold = (): void => {
    if (!response.writableEnded) response.writeProcessing();
  };
  const [, agentId, launch, pid] = CALL.exec(request.url ?? '') ?? [];
  if (agentId === undefined) {
    if (request.url === READY_ROUTE) await ready();
    response.writeHead(request.url === READY_ROUTE ? 204 : 404).end();
    return;
  }
  const body = await readBody(request);
  const inbox = await ready();
  const reply = await inbox.receive(
    { agentId, launch: Number(launch), pid: Number(pid), at, body },
    { signal: gone.signal, release, hold: HOLDS_HEADER in request.headers ? hold : undefined },
  );
  if (!response.writableEnded) response.end(reply === undefined ? '' : JSON.stringify(reply));
}

async function readBody(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_HOOK_BYTES) throw new Error('The payload is too large.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
