import { timeGenie } from '../big-log';
import { bareNode, type Benchmark } from '../measure';
import { talkativeAgent } from '../talkative-agent';

const ENTRIES = 200_000;

export const benchmark: Benchmark = {
  title: 'genie ls while the controller indexes a backlog of 200,000 entries',
  async prepare(box) {
    await talkativeAgent(box, ENTRIES);
    const ls = timeGenie(box, 'ls');
    async function duringIndexing() {
      const sample = await ls();
      // Each entry is one token, and a row shows its tokens once its log is read.
      if ((await box.agent('talker')).tokens >= ENTRIES)
        throw new Error('Indexing ended too soon. Use fewer rounds.');
      return sample;
    }
    return [bareNode(box), { name: 'ls during indexing', sample: duringIndexing, target: { wall: 2 } }];
  },
};
