import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import {
  converse,
  fail,
  killController,
  PROVIDERS,
  spawnIdle,
  tell,
  usageLimit,
  useSandbox,
  waitFor,
} from '../rig';

describe('recovery', () => {
  const box = useSandbox({ claudeSubscription: true });
  const turnsOf = (provider: string, name: string) =>
    box.model.requests.findLast(
      (request) => request.provider === provider && request.system.includes(`"${name}"`),
    )!.userTexts;

  it('retries a passing API error but no lasting one, and tells notify.command', async () => {
    const file = path.join(box.root, 'events.jsonl');
    box.writeSettings({ notify: { command: `cat >> ${file}` } });
    box.model.on('Passing', fail(500));
    box.model.on('Lasting', fail(403));
    await Promise.all(
      PROVIDERS.map(async (provider) => {
        await Promise.all([
          spawnIdle(box, `lasting-${provider}`, provider),
          spawnIdle(box, provider, provider),
        ]);
        await tell(box, `lasting-${provider}`, 'Lasting');
        await box.waitForAgent(`lasting-${provider}`, { reason: 'error' });
        await tell(box, provider, 'Passing');
        await box.waitForAgent(provider, { activity: 'done' });
        assert.match(turnsOf(provider, provider).at(-1)!, /from genie\] .*passing API error/);
        assert.equal((await box.json(['inbox', `lasting-${provider}`, '--all'])).length, 1);

        const events = () =>
          readFileSync(file, 'utf8')
            .trim()
            .split('\n')
            .map((line) => JSON.parse(line))
            .filter(({ agent }) => agent.name.endsWith(provider));
        await waitFor('the events', () => events().length >= 2);
        // Nobody is told of an error that genie retries by itself.
        assert.deepEqual(
          events().map(({ event, agent }) => [agent.name, event, agent.reason]),
          [
            [`lasting-${provider}`, 'needs-you', 'error'],
            [provider, 'done', null],
          ],
        );
      }),
    );
  });

  it('goes on once after a usage limit is reset, also across a killed controller', async () => {
    const resetsAt = new Date(Date.now() + 8000);
    box.model.on('Use it up', usageLimit(resetsAt));
    await Promise.all(
      PROVIDERS.flatMap((provider) => [
        tell(box, provider, 'Use it up'),
        box.waitForAgent(provider, { reason: 'limit' }),
      ]),
    );
    await killController(box);
    await Promise.all(
      PROVIDERS.map(async (provider) => {
        // Codex names its reset only to the minute.
        await box.waitForAgent(provider, { activity: 'done' }, { timeout: 100_000 });
        assert.ok(
          box.model.requests.findLast((request) => request.provider === provider)!.arrivedAt >
            resetsAt.getTime(),
        );
        await converse(box, provider, `Last ${provider}`);
        const turns = turnsOf(provider, provider);
        assert.equal(
          turns.slice(turns.findIndex((text) => text.includes('Use it up')) + 1, -1).length,
          1,
          turns.join('\n'),
        );
      }),
    );
  });
});
