// Real agents on the scripted model, brought to a busy afternoon and held there.
import path from 'node:path';
import {
  ask,
  asAgent,
  done,
  gate,
  pendingApproval,
  say,
  shell,
  tell,
  together,
  tool,
  verb,
  verdict,
  waitForStatus,
  withUsage,
  writeFile,
  type Sandbox,
} from '../../test/rig';
import { GROUPS, ROUNDS_EACH_LINE, ROUNDS_ONCE, WISH } from './project';

const IN_THE_SCENE = 9;
const CHORES = ['audit', 'bench', 'changelog', 'deps', 'docs', 'flaky', 'i18n'];

const CHORE_PROVIDERS = ['claude', 'codex', 'gemini', 'opencode', 'copilot'];

const costing = (step: Parameters<typeof withUsage>[0], thousands: number) =>
  withUsage(step, { inputTokens: thousands * 1000, outputTokens: thousands * 60 });

const allowOneUse = (file: string) => [
  tool('Read', { file_path: file }),
  tool('Edit', { file_path: file, old_string: '5', new_string: '1' }),
];

/** Resolves with a function that lets the wish go on to its pull request. */
export async function playScene(box: Sandbox, agents: number): Promise<() => Promise<unknown>> {
  await box.json(['trust']);
  await startOwnAgents(box);
  for (let index = 0; index < agents - IN_THE_SCENE; index++) {
    const name = `${CHORES[index % CHORES.length]}-${Math.floor(index / CHORES.length) + 1}`;
    const provider = CHORE_PROVIDERS[index % CHORE_PROVIDERS.length]!;
    const isWorking = provider === 'claude';
    box.model.on(
      `Take on ${name}`,
      ...(isWorking
        ? [costing(shell('ls'), 4 + index), gate()]
        : [costing(say('Nothing to change.'), 4 + index)]),
    );
    await box.json(['spawn', name, `Take on ${name}`, '--provider', provider]);
    await box.waitForAgent(name, { activity: isWorking ? 'working' : 'done' });
  }
  return startWish(box);
}

async function startWish(box: Sandbox): Promise<() => Promise<unknown>> {
  const held = gate(done('Sessions end after 30 days without use.'));
  GROUPS.forEach(({ title, module }, index) =>
    box.model.on(
      `is group ${index + 1} of the wish`,
      costing(
        writeFile(`src/auth/${module}.js`, `// ${title}.\nexports.${module} = (session) => session;\n`),
        30 + 9 * index,
      ),
      ...(index === 1 ? ['src/auth/policy.js', 'test/policy.test.js'].flatMap(allowOneUse) : []),
      index === 2 ? held : done(`${title}: see \`src/auth/${module}.js\`.`),
    ),
  );
  box.model.on('You changed existing tests', verb('done', {}, { reason: 'A token now works once.' }));
  box.model.on(
    /Review commit/,
    verdict(
      'SHIP',
      'All four groups meet their criteria. A refresh token works **once**, and reuse ends the session.',
    ),
  );
  box.model.on(/text for the pull request/, done('Refresh tokens are stored hashed.'));
  await box.json(['team', 'create', 'auth', '--wish', WISH]);
  await held.reached();
  await waitForStatus(box, 'auth', ({ groups }) => groups[1]?.state === 'merged');
  await box.json([
    'send',
    'Keep the old cookie name, the mobile app reads it.',
    '--to',
    'team',
    '--team',
    'auth',
  ]);
  await asAgent(box, await box.agent('team-lead'), [
    'send',
    'Noted. Only group 4 touches the cookie, in `src/auth/client.js`.',
    '--to',
    'team',
  ]);
  return () => {
    held.release();
    return waitForStatus(box, 'auth', ({ phase }) => phase === 'done');
  };
}

async function startOwnAgents(box: Sandbox): Promise<void> {
  const file = (name: string) => path.join(box.repo, name);
  const total = file('src/cart/total.js');
  box.model.on(
    'off by a cent',
    costing(tool('Read', { file_path: total }), 20),
    shell('grep -rn round src/cart'),
    together(
      say(
        '`src/cart/total.js:4` rounds **each line** after the discount, while the invoice rounds the sum. I will round once.',
      ),
      tool('Edit', { file_path: total, old_string: ROUNDS_EACH_LINE, new_string: ROUNDS_ONCE }),
    ),
    say('The totals agree now.'),
  );
  box.model.on('stored carts', costing(shell('npm run migrate -- --recompute-carts'), 24));
  await box.json([
    'spawn',
    'checkout',
    'Some cart totals are off by a cent from the invoice. Find out why, and fix it.',
    '--permission-mode',
    'acceptEdits',
  ]);
  await box.waitForAgent('checkout', { activity: 'done' });
  await tell(box, 'checkout', 'Good. Recompute the stored carts too.');
  await pendingApproval(box, 'checkout');

  const limits = file('src/api/limits.js');
  box.model.on(
    'Allow short bursts',
    costing(tool('Read', { file_path: limits }), 15),
    tool('Edit', {
      file_path: limits,
      old_string: '  windowSeconds: 60,\n  requests: 100,\n  burst: 0,',
      new_string:
        '  windowSeconds: 60,\n  requests: 120,\n  // A page load makes up to 20 calls at once.\n  burst: 20,',
    }),
  );
  await box.json(['spawn', 'rate-limits', 'Allow short bursts of requests.']);
  await pendingApproval(box, 'rate-limits');

  box.model.on(
    'Release 2.4',
    costing(shell('git push origin v2.4.0 # \u202esesaeler', { escalate: true }), 8),
  );
  await box.json(['spawn', 'release', 'Release 2.4', '--provider', 'codex']);
  await pendingApproval(box, 'release');

  box.model.on(
    'Add product search',
    costing(ask('Which index should product search use?', ['Postgres full text', 'Trigrams']), 12),
  );
  for (const [command, ...verdict] of [
    ['npm install minisearch', 'allow'],
    ['rm -rf node_modules', 'deny', '--reason', 'Run npm ci instead'],
  ]) {
    const { id } = await box.json([
      'approval',
      'request',
      '--tool',
      'Bash',
      '--input',
      command!,
      '--agent',
      'search',
    ]);
    await box.json(['approval', 'resolve', id, '--decision', ...verdict]);
  }
  await box.json(['spawn', 'search', 'Add product search.']);
  await box.waitForAgent('search', { activity: 'needs-you' });
}
