import { setTimeout } from 'node:timers/promises';
import { CLI } from '../../test/rig';
import { bigLog, timeGenie } from '../big-log';
import type { Benchmark } from '../measure';

/** Long enough for the command to start and reach the controller, which then reads for a second or more. */
const HEAD_START_MS = 250;

export const benchmark: Benchmark = {
  title: 'genie ls while the controller sums up a 300 MB log',
  maxRounds: 9,
  async prepare(box) {
    const log = await bigLog(box, 'claude', 300);
    const ls = timeGenie(box, 'ls');
    async function duringHistory() {
      const { child, result } = box.start(CLI, ['history', '--log-file', log]);
      await setTimeout(HEAD_START_MS);
      const sample = await ls();
      const overlapped = child.exitCode === null;
      await result;
      if (!overlapped)
        throw new Error('history ended before ls did, so ls was held up or the log is too small.');
      return sample;
    }
    return [
      { name: 'ls', sample: ls },
      { name: 'ls during history', sample: duringHistory, target: { wall: 2 } },
    ];
  },
};
