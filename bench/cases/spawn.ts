import { PROVIDERS } from '../../test/rig';
import type { Benchmark } from '../measure';
import { bareSpawn, genieSpawn } from '../scale/to-model';

export const benchmark: Benchmark = {
  title: 'Spawn, until the model has the prompt, with no other agent',
  async *prepare(box) {
    for (const provider of PROVIDERS) {
      const contenders = [await bareSpawn(box, provider), genieSpawn(box, provider)];
      yield { title: `${this.title}: ${provider}`, maxRounds: 15, contenders };
    }
  },
};
