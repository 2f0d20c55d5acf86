import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { Readable, Writable } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';
import { client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import type { AgentView } from '../../protocol/agents';
import { spawnIdle, type Sandbox } from '../../test/rig';
import { bareNode, type Benchmark, type Contender } from '../measure';
import { cpuMsOf, residentMbOf } from '../scale/controller';
import { genieSend } from '../scale/to-model';

const SETTLE_MS = 300;
const FALLING_IDLE_MS = 10_000;
const IDLE_MS = 20_000;

/** A prompt on a connection that is open already: no process starts, and nothing is stored or checked. */
async function barePrompt(box: Sandbox, atEnd: (cleanUp: () => Promise<void>) => void): Promise<Contender> {
  const child = spawn('opencode', ['acp'], {
    cwd: box.repo,
    env: box.env,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  atEnd(async () => void child.kill());
  const stream = ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as any);
  const { agent } = client({ name: 'bench' })
    .onNotification('session/update', () => undefined)
    .connect(stream);
  await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  const { sessionId } = await agent.request('session/new', { cwd: box.repo, mcpServers: [] });
  return {
    name: 'a bare ACP prompt',
    async sample() {
      const [text, startedAt] = [`Message ${randomUUID()}`, Date.now()];
      await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
      const { arrivedAt } = await box.model.waitForRequest(text);
      await pause(SETTLE_MS);
      return { wallMs: arrivedAt - startedAt };
    },
  };
}

function idleBridge(box: Sandbox, { pid }: AgentView): Contender {
  return {
    name: 'the bridge',
    maxCorePercent: 0.01,
    maxResidentMb: 60,
    async sample() {
      await pause(FALLING_IDLE_MS);
      const before = await cpuMsOf(box, pid!);
      await pause(IDLE_MS);
      const cpuMs = (await cpuMsOf(box, pid!)) - before;
      return { wallMs: IDLE_MS, cpuMs, residentMb: await residentMbOf(box, pid!) };
    },
  };
}

export const benchmark: Benchmark = {
  title: 'An agent that speaks ACP',
  async *prepare(box, atEnd) {
    const agent = await spawnIdle(box, 'engineer', 'opencode');
    const bare = await barePrompt(box, atEnd);
    const contenders = [bareNode(box), bare, genieSend(box, agent, bare)];
    yield { title: 'Send, until the model of an OpenCode agent has the message', contenders, maxRounds: 21 };
    yield { title: 'Its idle bridge', contenders: [idleBridge(box, agent)], maxRounds: 1, warmUpRounds: 0 };
  },
};
