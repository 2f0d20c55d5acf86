import { CLI } from '../../test/rig';
import { bareNode, timeCommand, type Benchmark } from '../measure';

const AGENTS = 10;

export const benchmark: Benchmark = {
  title: `A warm genie ls, with ${AGENTS} shell agents`,
  async prepare(box) {
    for (let count = 0; count < AGENTS; count++) await box.json(['spawn', 'worker', '--provider', 'shell']);
    const genie = (...args: string[]) => ({
      name: `genie ${args.join(' ')}`,
      sample: () => timeCommand(box, [process.execPath, CLI, ...args]),
      target: { wall: 2 },
    });
    return [bareNode(box), genie('ls'), genie('ls', '--json')];
  },
};
