import assert from 'node:assert/strict';
import { parsePs } from '../../controller/system/processes/ps';

const row = (ids: string, state: string, command: string) =>
  `${ids} ${state}   Tue Mar  4 09:15:02 2025     ${command}`;
const PROCESSES = [
  ['    1     0     0', 'Ss', '/sbin/launchd', ''],
  ['  410     1   501', 'S+', '/My Apps/claude --resume', ' HOME=/Users/a b GENIE_SESSION=abc TERM=xterm'],
  ['  411   410   501', 'Z ', '<defunct>', ''],
  ['  412     1   501', 'R+', 'grep GENIE_SESSION=abc', ' HOME=/Users/a'],
  ['99999   410    -2', 'S ', 'node', ' MY_GENIE_SESSION=abc GENIE_SESSION=abcd'],
];

describe("the listing of macOS's ps", () => {
  const entries = parsePs(
    PROCESSES.map(([ids, state, command]) => row(ids, state, command)).join('\n'),
    PROCESSES.map(([ids, state, command, environment]) => row(ids, state, command + environment)).join('\n'),
  );

  it('gives each living process with its parent, user and start', () => {
    const ids = entries.map(({ pid, parent, uid }) => `${pid} ${parent} ${uid}`);
    assert.deepEqual(ids, ['1 0 0', '410 1 501', '412 1 501', '99999 410 -2']);
    assert.equal(entries[1].started, 'Tue Mar  4 09:15:02 2025');
  });

  it('finds a marker only as a whole entry of the environment', () => {
    const found = entries.map((entry) => entry.carries('GENIE_SESSION=abc'));
    assert.deepEqual(found, [null, true, false, false]);
  });
});
