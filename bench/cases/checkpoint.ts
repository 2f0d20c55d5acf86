import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import type { CheckpointView } from '../../protocol/checkpoints';
import type { Sandbox } from '../../test/rig';
import { timeCommand, type Benchmark, type Contender, type Sample } from '../measure';
import { makeRepository } from '../repository';

const TOOL = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command: 'ls' } };

async function spawnIn(box: Sandbox, cwd: string): Promise<AgentView> {
  box.trustInProviders(cwd);
  const { id } = await box.json<AgentView>(['spawn', path.basename(cwd), '--provider', 'claude'], { cwd });
  return box.waitForAgent(id, { activity: 'idle' });
}

/** From the prompt's hook until the first tool may run. A real model's time to answer would hide all of it. */
async function beginTurn(box: Sandbox, { id }: AgentView): Promise<Sample> {
  const prompt = { hook_event_name: 'UserPromptSubmit', prompt: 'Go', prompt_id: randomUUID() };
  const script = 'printf %s "$2" | "$0" "$1" 1; printf %s "$3" | "$0" "$1" 1 guard';
  const hooks = ['sh', '-c', script, box.paths.hookShim, id, JSON.stringify(prompt), JSON.stringify(TOOL)];
  const { wallMs } = await timeCommand(box, hooks);
  await box.run(box.paths.hookShim, [id, '1'], { input: JSON.stringify({ hook_event_name: 'Stop' }) });
  return { wallMs };
}

function turnsIn(box: Sandbox, agent: AgentView, targets: Partial<Contender>): Contender[] {
  const sample = async (): Promise<Sample> => {
    const measured = await beginTurn(box, agent);
    // This also waits for the snapshot of the turn's end, which must not slow the next contender.
    const missed = (await box.json<CheckpointView[]>(['checkpoints', agent.id])).at(-1)?.missed;
    if (missed !== null) throw new Error(`The checkpoint was not saved: ${missed}`);
    return measured;
  };
  const afterEdit = (): Promise<Sample> => {
    appendFileSync(path.join(agent.cwd, 'src/0/0/0.ts'), '// edited\n');
    return sample();
  };
  return [
    { name: 'a turn', sample, ...targets },
    { name: "a turn after a person's edit", sample: afterEdit, ...targets },
  ];
}

export const benchmark: Benchmark = {
  title: 'What a checkpoint adds to a turn',
  async *prepare(box) {
    const outside = await spawnIn(box, box.makeFolder('plain'));
    const without = { name: 'a turn outside git', sample: () => beginTurn(box, outside) };
    const small = await spawnIn(box, makeRepository(box, 5000));
    yield {
      title: 'A checkpoint of 5,000 files',
      contenders: [without, ...turnsIn(box, small, { maxAddedMs: 100 })],
    };

    const large = await spawnIn(box, makeRepository(box, 50_000));
    // The first snapshot may take longer than a turn waits. `git status` is slow until it has refreshed the index.
    await beginTurn(box, large);
    await box.json(['checkpoints', large.id]);
    box.git(['status'], large.cwd);
    const status = { name: 'git status', sample: () => timeCommand(box, ['git', '-C', large.cwd, 'status']) };
    yield {
      title: 'A checkpoint of 50,000 files',
      contenders: [status, without, ...turnsIn(box, large, { within: { baselines: 2, of: without } })],
    };
  },
};
