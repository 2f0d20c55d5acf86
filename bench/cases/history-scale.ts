import { setTimeout } from 'node:timers/promises';
import type { Sandbox } from '../../test/rig';
import { bigLog, timeGenie } from '../big-log';
import type { Benchmark, Contender, Sample } from '../measure';
import { residentMbOf } from '../scale/controller';

const POLL_MS = 50;

/** On a controller that has read no log yet, so that no earlier round has made room for this one. */
async function withMemory(box: Sandbox, sample: Contender['sample']): Promise<Sample> {
  await box.json(['controller', 'restart']);
  const { pid } = await box.json(['controller', 'status']);
  const resident = () => residentMbOf(box, pid);
  const before = await resident();
  const running = sample();
  for (let peak = before; ;) {
    const result = await Promise.race([running, setTimeout(POLL_MS)]);
    peak = Math.max(peak, await resident());
    if (result) return { ...result, addedMb: peak - before };
  }
}

export const benchmark: Benchmark = {
  title: "genie history at ten times the size, and what it adds to the controller's memory",
  maxRounds: 3,
  async prepare(box) {
    const history = async (megabytes: number) => {
      const sample = timeGenie(box, 'history', '--log-file', await bigLog(box, 'claude', megabytes));
      return { name: `history of ${megabytes} MB`, sample: () => withMemory(box, sample) };
    };
    return [
      { ...(await history(100)), maxAddedMb: 100 },
      { ...(await history(1000)), target: { wall: 12 } },
    ];
  },
};
