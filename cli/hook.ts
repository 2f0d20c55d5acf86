// The hook shim's fallback: hook.js <agent id> <launch> <shim pid> <untried|unreached|cut|slow> [wait]
import { readFileSync } from 'node:fs';
import { connectTo } from '../protocol/dial';
import { HOOK_PATIENCE_MS, HOOK_ROUTE, MAX_HOOK_BYTES, READY_ROUTE, spoolCall } from '../protocol/hooks';
import { mustBeMetered } from '../protocol/metering';
import { geniePaths } from '../protocol/paths';
import { restartController } from './restart';

const RETRY_MS = 250;

const paths = geniePaths();
const [agentId = '', launch = '', pid = '', attempt, mode] = process.argv.slice(2);

/** The reply's body, or null when the controller did not take the request. */
function post(route: string, body: string, timeoutMs?: number): Promise<string | null> {
  const { request } = process.getBuiltinModule('node:http');
  return new Promise((resolve) => {
    const signal = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
    request(
      { socketPath: paths.hookSocket, path: route, method: 'POST', agent: false, signal },
      (response) => {
        let reply = '';
        response.setEncoding('utf8').on('data', (chunk: string) => (reply += chunk));
        response.on('error', () => resolve(null));
        response.on('end', () => resolve((response.statusCode ?? 500) < 300 ? reply : null));
      },
    )
      .on('error', () => resolve(null))
      .end(body);
  });
}

async function deliver(body: string): Promise<string | null> {
  const route = `${HOOK_ROUTE}/${agentId}/${launch}/${pid}`;
  if (mode !== 'wait') return post(route, body, HOOK_PATIENCE_MS);
  return (await post(READY_ROUTE, '', HOOK_PATIENCE_MS)) === null ? null : post(route, body);
}

/** Holds an agent under a budget until a controller has checked that budget, and returns its answer. */
async function awaitMetering(body: string): Promise<string> {
  // Under another pid, or the controller would drop the call as the twin of the spooled one.
  const route = `${HOOK_ROUTE}/${agentId}/${launch}/${process.pid}`;
  while (mustBeMetered(paths, { agentId, body })) {
    const isReady = (await post(READY_ROUTE, '', HOOK_PATIENCE_MS)) !== null;
    const reply = isReady ? await post(route, body) : null;
    if (reply !== null) return reply;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    const socket = await connectTo(paths.hookSocket);
    if (socket) socket.destroy();
    else await restartController(paths).catch(() => undefined);
  }
  return '';
}

/** A planner's request, or one that stays inside the agent's sandbox, needs no controller, and must not open a dialog for lack of one. */
function answerOfSandbox(body: string): string | null {
  const isConfined = process.env.GENIE_WATCHED_CHANNEL ?? process.env.GENIE_PLANNER;
  if (!isConfined || !body.includes('"PermissionRequest"')) return null;
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const args = [`${__dirname}/guard.js`, agentId, launch, pid];
  const { stdout } = spawnSync(process.execPath, args, { input: body, encoding: 'utf8' });
  return stdout ? stdout : null;
}

async function main(): Promise<void> {
  const at = Math.round(Date.now() - process.uptime() * 1000) - (attempt === 'slow' ? HOOK_PATIENCE_MS : 0);
  const body = readFileSync(0, 'utf8');
  if (Buffer.byteLength(body) > MAX_HOOK_BYTES) return;
  const reply = (attempt === 'untried' ? await deliver(body) : null) ?? answerOfSandbox(body);
  if (reply !== null) {
    process.stdout.write(reply);
    return;
  }
  try {
    spoolCall(paths, { agentId, launch: Number(launch), pid: Number(pid), at, body });
    // One that was too slow is there already.
    if (attempt !== 'slow') await restartController(paths);
  } finally {
    process.stdout.write(await awaitMetering(body));
  }
}

// Whatever goes wrong here must not disturb the agent.
main().catch(() => undefined);
