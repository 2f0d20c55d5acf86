import assert from 'node:assert/strict';
import { PermissionDialogs } from '../../controller/agents/approvals/permission-dialogs';
import { retryDelayMs } from '../../controller/agents/supervision/recovery';
import { shownAmong } from '../../controller/agents/approvals/shown';
import { previewOf } from '../../controller/state/approvals/view';
import { optionFor } from '../../controller/agents/pane/choice';
import { limitReset } from '../../controller/providers/codex/limit';
import { GenieError } from '../../protocol/errors';

const bash = (command: string) => ({ tool: 'Bash', input: { command }, command });

describe('an approval', () => {
  it('shows line breaks and hidden characters in its preview', () => {
    assert.equal(previewOf(bash('echo a\nrm\u200b -rf\u202e x')), 'echo a ⏎ rm\\u200b -rf\\u202e x');
  });

  it('is told from others of its agent by the longest match on the screen', () => {
    const pending = [{ call: bash('ls') }, { call: bash('ls; rm x') }];
    const showing = (text: string) => shownAmong(pending, { reason: 'approval', text, options: [] });
    assert.deepEqual(
      [showing('Run ls;\nrm x ?'), showing('Run ls ?'), showing('Run make?')],
      [pending[1], pending[0], undefined],
    );
  });

  it('takes for yes only an option that changes nothing lasting', () => {
    assert.equal(optionFor('yes', { options: ['Yes, and use auto mode', 'Yes, manually approve edits'] }), 1);
    assert.equal(optionFor('yes', { options: ['Yes, set it as my default', 'No'] }), undefined);
    assert.equal(optionFor('no', { options: ['Yes', 'None of the above', 'No'] }), 2);
  });
});

describe('going on after a failed turn', () => {
  const failure = (reason: 'error' | 'limit', isPassing = true) => ({ reason, isPassing, text: '', at: '' });

  it('backs off from a passing error, and leaves a lasting one to a person', () => {
    assert.deepEqual(
      [1, 2, 5, 6].map((count) => retryDelayMs(failure('error'), count, null)),
      [5000, 15_000, 600_000, null],
    );
    assert.equal(retryDelayMs(failure('error', false), 1, null), null);
  });

  it('waits for the reset of a limit, and never hammers one that still holds', () => {
    assert.equal(retryDelayMs(failure('limit'), 1, 3_600_000), 3_605_000);
    assert.deepEqual(
      [2, 3, 9].map((count) => retryDelayMs(failure('limit'), count, -1)),
      [60_000, 300_000, 900_000],
    );
    assert.equal(retryDelayMs(failure('limit'), 1, null), 60_000);
  });

  it("reads Codex's reset as the end of the minute that it names", () => {
    const failedAt = new Date(2026, 11, 25, 9, 0);
    assert.deepEqual(limitReset('Try again at 12:09 PM.', failedAt), new Date(2026, 11, 25, 12, 10));
    assert.deepEqual(
      limitReset('or try again at Jan 2nd, 2027 12:30 AM.', failedAt),
      new Date(2027, 0, 2, 0, 31),
    );
    assert.equal(limitReset('Try again later.', failedAt), null);
  });
});

describe('a permission request on a full disk', () => {
  const agent: any = { id: 'a', name: 'a', provider: 'codex', pane: '%1', launch: 1 };
  const hook: any = { replayed: false, signal: new AbortController().signal };
  const call = (command: string) => ({ tool: 'Bash', input: {}, command });

  function onFullDisk() {
    const disk = { isFull: true, filed: [] as unknown[] };
    const timers = new Set<() => void>();
    const permissionDialogs = new PermissionDialogs({
      registry: { exclusive: async (_: unknown, task: () => unknown) => task() },
      queue: { pending: () => [] },
      tracker: { expectDialog() {} },
      clock: { after: (_: number, action: () => void) => (timers.add(action), () => timers.delete(action)) },
      ruleChecker: {
        async file(_: unknown, { call }: any, mayUseRules: boolean) {
          if (disk.isFull) throw new Error('could not extend file "base/5/1": No space left on device');
          disk.filed.push([call.command, mayUseRules]);
          return { decision: null };
        },
      },
    } as any);
    async function passTime() {
      for (const action of [...timers]) if (timers.delete(action)) action();
      await new Promise(setImmediate);
    }
    return { permissionDialogs, disk, passTime };
  }

  it('is left to its dialog, and filed once there is room', async () => {
    const { permissionDialogs, disk, passTime } = onFullDisk();
    assert.equal(await permissionDialogs.onPermission(agent, call('make'), hook), undefined);
    await passTime();
    disk.isFull = false;
    await passTime();
    await passTime();
    assert.deepEqual(disk.filed, [['make', false]]);
  });

  it('is forgotten once the agent has moved on', async () => {
    const { permissionDialogs, disk, passTime } = onFullDisk();
    await permissionDialogs.onPermission(agent, call('make'), hook);
    disk.isFull = false;
    await permissionDialogs.onPermission(agent, call('make clean'), hook);
    await passTime();
    assert.deepEqual(disk.filed, [['make clean', true]]);
  });
});

describe('an answer that the controller did not live to record', () => {
  /** What the next controller puts into the trail, when the agent has died too. */
  async function recordedAfter(pressKeys: () => Promise<void>) {
    const agent: any = { id: 'a', name: 'a', pane: '%1', launch: 1, progress: { dialog: null } };
    const row: any = { agentId: 'a', kind: 'permission', launch: 1, decision: null, answer: null };
    const deps: any = {
      bus: { subscribe() {} },
      registry: { lookUp: async () => agent, exclusive: async (_: unknown, task: () => unknown) => task() },
      keyboard: { awaitDialog: async () => ({ options: ['Yes', 'No'] }), perform: pressKeys },
      queue: {
        pending: () => (row.decision ? [] : [row]),
        intend: async (_: unknown, answer: unknown) => (row.answer = answer),
        decide: async (_: unknown, verdict: object) => Object.assign(row, verdict),
      },
    };
    new PermissionDialogs(deps).deliver(agent, row, { decision: 'allow', by: 'cli' }, 0).catch(() => {});
    await new Promise(setImmediate);
    agent.pane = null;
    new PermissionDialogs(deps).start();
    await new Promise(setImmediate);
    return `${row.decision} by ${row.by}`;
  }

  it('enters the trail as it was given, since the call may have run', async () => {
    assert.equal(await recordedAfter(() => new Promise(() => {})), 'allow by cli');
  });

  it('stays out of it when it came too late for its dialog', async () => {
    const tooLate = () => Promise.reject(new GenieError('stale_prompt', 'It is no longer open.'));
    assert.equal(await recordedAfter(tooLate), 'deny by genie');
  });
});
