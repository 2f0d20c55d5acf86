import assert from 'node:assert/strict';
import { news } from '../../cli/runs/board';
import { newRun, type Run } from '../../controller/domain/run';
import type { Agent, Progress } from '../../controller/entities/agent';
import type { Team } from '../../controller/entities/team';
import { NOT_STARTED } from '../../controller/state/agents/progress';
import type { TeamRun } from '../../controller/work/wishes/context';
import { statusOf } from '../../controller/work/wishes/status';
import type { TeamStatus } from '../../protocol/runs';

/** Of a wish whose one group has an agent at work. */
function statusWith(progress: Partial<Progress>, action: string | null = null): TeamStatus {
  const group = { id: '1', title: 'Cart', dependsOn: [], checks: ['true'], role: null, text: '' };
  const planned = newRun([group], 'auto', []);
  const run: Run = {
    ...planned,
    tasks: planned.tasks.map((task) => ({ ...task, state: 'working', agent: 'a' })),
  };
  const agent = {
    id: 'a',
    status: 'running',
    since: new Date(),
    createdAt: new Date(),
    options: {},
    readout: { action },
    progress: { ...NOT_STARTED, booted: true, turn: 'running', ...progress },
  } as Agent;
  return statusOf({ name: 't' } as Team, { id: 'r', run } as TeamRun, { get: () => agent }, () => null);
}

describe("a group's status", () => {
  it('says that its agent needs a person, and the log says what for', () => {
    const status = statusWith({ dialog: { reason: 'question', text: 'Why?', options: [] } });
    assert.equal(status.groups[0]!.needsYou, true);
    assert.deepEqual(news(undefined, status), ['1 Cart: working (needs you (question): Why?)']);
  });

  it('does not go by the words of what the agent does', () => {
    const status = statusWith({}, 'needs you.md');
    assert.equal(status.groups[0]!.needsYou, undefined);
    assert.deepEqual(news(undefined, status), ['1 Cart: working']);
  });
});
