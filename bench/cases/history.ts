import { bareParse, bigLog, timeGenie } from '../big-log';
import type { Benchmark } from '../measure';

export const benchmark: Benchmark = {
  title: 'genie history of a 100 MB log',
  maxRounds: 7,
  async prepare(box) {
    const [claude, codex] = [await bigLog(box, 'claude', 100), await bigLog(box, 'codex', 100)];
    return [
      bareParse(box, claude),
      {
        name: 'history, Claude Code',
        sample: timeGenie(box, 'history', '--log-file', claude),
        target: { wall: 3 },
      },
      { name: 'history, Codex', sample: timeGenie(box, 'history', '--log-file', codex), target: { wall: 3 } },
    ];
  },
};
