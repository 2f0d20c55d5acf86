import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { CLI, gate, PROVIDERS, spawnIdle } from '../../test/rig';
import { bareNode, type Benchmark, type Contender } from '../measure';
import { toModel } from '../scale/to-model';

/** Lets the agent draw its turn, as it would have before a person reacts. */
const BUSY_MS = 300;

export const benchmark: Benchmark = {
  title: 'Send --now, until the model of a busy agent has the message',
  maxRounds: 15,
  async prepare(box) {
    const contenders: Contender[] = [bareNode(box)];
    for (const provider of PROVIDERS) {
      const { name } = await spawnIdle(box, provider, provider);
      const sendNow = toModel(
        box,
        (text) => [CLI, 'send', text, '--to', name, '--now'],
        () => box.waitForAgent(name, { activity: 'done' }),
      );
      contenders.push({
        name: `genie send --now, ${provider}`,
        maxWallMs: 1000,
        async sample() {
          const [prompt, held] = [`Ponder ${randomUUID()}`, gate()];
          box.model.on(prompt, held);
          await box.json(['send', prompt, '--to', name]);
          await held.reached();
          await pause(BUSY_MS);
          return sendNow();
        },
      });
    }
    return contenders;
  },
};
