import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { done, gate, useSandbox, verdict, waitFor, waitForStatus, writeFile, writeWish } from '../rig';
import { startPostgres, type Postgres } from '../rig/postgres';

describe('a wish on a Postgres server that restarts', function () {
  this.timeout(400_000);
  const box = useSandbox({ emptyHome: true });
  let server: Postgres;
  before(async () => {
    server = await startPostgres();
    box.writeSettings({
      database: { url: await server.createDatabase() },
      sandbox: { write: [box.makeFolder('signals')] },
    });
  });
  after(() => server?.stop());

  it('goes on when a validation ends, and an agent signals, while the server is down', async () => {
    const [started, go, ended] = ['started', 'go', 'ended'].map((name) =>
      path.join(box.root, 'signals', name),
    );
    const validation = `test -f part1\ntouch ${started}\nuntil test -f ${go}; do sleep 0.1; done\ntouch ${ended}`;
    writeWish(box.repo, 'dark', [{ validation }, { validation: 'test -f part2' }]);
    const signal = gate(done());
    const again = gate(done());
    box.model.on('is group 1 of the wish', writeFile('part1', '1\n'), done());
    box.model.on('is group 2 of the wish', writeFile('part2', '2\n'), signal, again);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done());

    const creation = box.startGenie(['team', 'create', 'dark', '--wish', 'dark', '--trust', '--wait']);
    await signal.reached();
    await waitFor('the validation', () => existsSync(started!), { explain: () => box.controllerLog() });
    await server.restart(async () => {
      writeFileSync(go!, '');
      signal.release();
      await waitFor('its end', () => existsSync(ended!));
      const { toolResults } = await again.reached();
      assert.match(toolResults.at(-1)!.text, /database/);
    });
    again.release();

    const { groups } = await waitForStatus(
      box,
      'dark',
      ({ phase }) => phase === 'done' || phase === 'blocked',
    );
    assert.deepEqual(
      groups.map(({ state, attempts }) => [state, attempts]),
      [
        ['merged', 1],
        ['merged', 1],
      ],
    );
    assert.deepEqual(
      [1, 2].map((part) => box.git(['show', `team/dark:part${part}`])),
      ['1', '2'],
    );
    assert.equal((await creation.result).code, 0);
  });
});
