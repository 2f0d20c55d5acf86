import type { AgentView } from '../../protocol/agents';
import { PROVIDERS, spawnIdle, type Sandbox } from '../../test/rig';
import { timeGenie } from '../big-log';
import { bareNode, timeCommand, type Benchmark, type Stage } from '../measure';
import { coldStart, firstRun, idleStage } from '../scale/controller';
import { growPast } from '../scale/past';
import { barePaste, bareSpawn, claudeInBackground, genieSend, genieSpawn } from '../scale/to-model';

const AGENTS = Number(process.env.GENIE_BENCH_AGENTS ?? 50);
const HISTORIES = [100_000, 1_000_000];

/** Half on each provider. Returns one of each. */
async function startAgents(box: Sandbox): Promise<AgentView[]> {
  const agents: AgentView[] = [];
  while (agents.length < AGENTS) {
    const starting = PROVIDERS.map((provider) =>
      spawnIdle(box, `${provider}-${agents.length / 2}`, provider),
    );
    agents.push(...(await Promise.all(starting)));
  }
  return agents.slice(0, PROVIDERS.length);
}

/** Peers that no target is measured from run only without a history, of which they know nothing. */
async function* stages(box: Sandbox, recipients: AgentView[], history: number): AsyncIterable<Stage> {
  const state = `${AGENTS} agents, ${history > 0 ? `${history.toLocaleString('en')} events and messages` : 'no history'}`;
  const peers = <T>(...contenders: T[]) => (history === 0 ? contenders : []);
  const slow = (maxRounds: number) => ({ maxRounds, warmUpRounds: 1 });
  const node = bareNode(box);

  yield { title: `Cold start: ${state}`, ...slow(3), contenders: [node, coldStart(box)] };
  yield idleStage(box, `Idle: ${state}`);

  const claude = {
    name: 'claude agents --json',
    sample: () => timeCommand(box, ['claude', 'agents', '--json']),
  };
  const ls = (...flags: string[]) => ({
    name: ['genie ls', ...flags].join(' '),
    sample: timeGenie(box, 'ls', ...flags),
    target: { wall: 2 },
    aheadOf: peers(claude)[0],
  });
  yield { title: `List: ${state}`, contenders: [node, ...peers(claude), ls(), ls('--json')] };

  const sends = recipients.flatMap((agent) => {
    const paste = barePaste(box, agent);
    return [paste, genieSend(box, agent, paste)];
  });
  yield { title: `Send, until the model has it: ${state}`, ...slow(21), contenders: [node, ...sends] };

  for (const provider of history === 0 ? PROVIDERS : (['claude'] as const)) {
    const others = provider === 'claude' ? peers(claudeInBackground(box)) : [];
    const contenders = [await bareSpawn(box, provider), ...others, genieSpawn(box, provider)];
    yield {
      title: `Spawn, until the model has the prompt: ${state}`,
      ...slow(15),
      contenders,
    };
  }
}

export const benchmark: Benchmark = {
  title: 'Real agents, and a growing history',
  async *prepare(box) {
    const contenders = [bareNode(box), firstRun(box)];
    yield { title: 'The very first run', maxRounds: 3, warmUpRounds: 0, contenders };
    yield idleStage(box, 'Idle, right after the first run');

    const recipients = await startAgents(box);
    yield* stages(box, recipients, 0);
    for (const [index, history] of HISTORIES.entries()) {
      await growPast(box, HISTORIES[index - 1] ?? 0, history);
      yield* stages(box, recipients, history);
    }
  },
};
