import { waitFor } from '../../test/rig';
import { timeGenie } from '../big-log';
import { bareNode, type Benchmark } from '../measure';
import { isIndexing, talkativeAgent, word } from '../talkative-agent';

export const benchmark: Benchmark = {
  title: 'genie search over 100,000 entries',
  async prepare(box) {
    await talkativeAgent(box, 100_000);
    await waitFor('the log to be indexed', async () => !(await isIndexing(box)), { timeout: 1_800_000 });
    const search = async (name: string, query: string) => {
      if ((await box.json(['search', query])).length === 0) throw new Error(`Nothing matches ${query}.`);
      return { name, sample: timeGenie(box, 'search', query), maxWallMs: 100 };
    };
    return [
      bareNode(box),
      await search('a rare word', word(15_000)),
      await search('a word in 4% of them', word(100)),
      await search('the beginning of that word', word(100).slice(0, -1)),
      await search('a word in most', word(1)),
      await search('two words', `${word(20)} ${word(50)}`),
      await search('a phrase', `"${word(20)} ${word(50)}"`),
      await search('a phrase of common words', `"${word(2)} ${word(3)}"`),
    ];
  },
};
