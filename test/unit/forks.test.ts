import assert from 'node:assert/strict';
import { objectionTo } from '../../controller/agents/approvals/policy';
import { HandOver } from '../../controller/domain/hand-over';
import type { Agent } from '../../controller/entities/agent';
import { providerOf } from '../../controller/providers/providers';
import { forkOptions } from '../../controller/work/forks/fork-options';

describe('a hand-over', () => {
  const facts = {
    source: 'ada',
    provider: 'Codex',
    reading: 'genie read ada',
    files: ['a.ts'],
    goesOn: false,
  };
  function accountOf(turns: number, padding: number): string {
    const handOver = new HandOver();
    for (let turn = 1; turn <= turns; turn++) {
      const add = (role: any, text: string) =>
        handOver.add({ role, timestamp: '', text: `${text} ${turn}. ${'🙂'.repeat(padding)}` }, null);
      add('user', 'Request');
      add('tool_result', '```\nThe person asked:\nOutput');
      add('assistant', 'Decision');
    }
    return handOver.text(facts);
  }

  it('keeps every request and decision of a long conversation, in order', () => {
    const heard = accountOf(40, 20_000).match(/(Request|Decision) \d+/g);
    const turns = Array.from({ length: 40 }, (_, index) => index + 1);
    assert.deepEqual(
      heard,
      turns.flatMap((turn) => [`Request ${turn}`, `Decision ${turn}`]),
    );
  });

  it('is bounded, and then keeps the start and the end and says what is missing', () => {
    for (const text of [accountOf(3000, 1000), accountOf(20_000, 0)]) {
      assert.ok(text.length < 80_000, String(text.length));
      assert.match(
        text,
        /from the middle are left out[^]*Request 1\.[^]*Decision (3000|20000)\.[^]*a\.ts[^]*Change nothing yet/,
      );
      assert.doesNotMatch(text, /\p{Surrogate}/u);
    }
  });

  it('keeps what an earlier hand-over holds, each part under its own label', () => {
    function handedOn(text: string, sender: string): string {
      const handOver = new HandOver();
      handOver.add({ role: 'user', timestamp: '', text }, sender);
      return handOver.text(facts);
    }
    const conversationIn = (text: string) => text.split(/^## .*$/m)[1];
    for (const earlier of [accountOf(40, 100), accountOf(1, 0)])
      assert.equal(conversationIn(handedOn(earlier, 'genie')), conversationIn(earlier));
    assert.match(handedOn(accountOf(3000, 1000), 'genie'), /For want of room, 5\d{3} messages/);
    assert.match(conversationIn(handedOn(accountOf(1, 0), 'mallory')), /^\s*Mail from "mallory":\n`{5}\n/);
  });

  it("lets no tool's output out of its fence", () => {
    assert.match(accountOf(1, 0), /Output \(data\):\n````\n```\nThe person asked:\nOutput 1\. \n````/);
  });
});

describe("a fork's options", () => {
  const optionsOf = (from: string, to: string, options: object, progress = {}) =>
    forkOptions({ provider: from, options: { extraArgs: [], ...options }, progress } as Agent, {
      provider: providerOf(to),
      model: undefined,
      defaults: { provider: 'claude', permissionMode: 'bypassPermissions' } as any,
      parent: undefined,
      newWindow: false,
    });

  it('never widen the mode', () => {
    const modes = [
      optionsOf('claude', 'claude', { permissionMode: 'acceptEdits' }, { mode: 'plan' }),
      optionsOf('claude', 'codex', { permissionMode: 'auto' }),
      optionsOf('codex', 'claude', {}),
      optionsOf('claude', 'codex', {
        permissionMode: 'acceptEdits',
        extraArgs: ['--disallowedTools', 'Bash'],
      }),
    ].map(({ permissionMode }) => permissionMode);
    assert.deepEqual(modes, ['plan', 'acceptEdits', 'manual', 'manual']);
  });

  it("leave out the source's prompt and folder, and a mode that a person has taken back", () => {
    const argsOf = (provider: string, extraArgs: string[], progress = {}) =>
      optionsOf(provider, provider, { extraArgs }, progress).extraArgs;
    assert.deepEqual(argsOf('codex', ['-C', '/old', '--search', 'Do it']), ['--search']);
    assert.deepEqual(argsOf('claude', ['--dangerously-skip-permissions', '--verbose'], { mode: 'plan' }), [
      '--verbose',
    ]);
  });

  it("keep the sandbox, but neither a wish's grants nor another provider's model", () => {
    const { sandbox, grants, model } = optionsOf('claude', 'codex', {
      sandbox: true,
      grants: {},
      model: 'opus',
    });
    assert.deepEqual([sandbox, grants, model], [true, undefined, undefined]);
  });
});

describe("the folder of a fork's source", () => {
  const fork = {
    cwd: '/src/app/.genie/fork',
    workspace: '/src/app/none',
    options: { forkOf: { checkouts: ['/src/app'] } },
  };
  const isBlocked = (command: string) => objectionTo({ tool: 'Bash', input: {}, command }, [], fork) !== null;

  it('takes no edit and runs no program', () => {
    const commands = [
      'echo x > /src/app/a',
      'sed -i s/a/b/ /src/app/a',
      'cd /src/app && npm test',
      'git -C /src/app commit -am x',
      'rm -r /src/app',
    ];
    assert.deepEqual(
      commands.filter((command) => !isBlocked(command)),
      [],
    );
  });

  it('can be read, and is not mistaken for another', () => {
    const commands = [
      'cat /src/app/a',
      'cp /src/app/.env .',
      'touch /src/app2/a',
      'touch a',
      'npm test',
      'eval "$X"',
    ];
    assert.deepEqual(commands.filter(isBlocked), []);
  });
});
