import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { PROVIDERS, spawnIdle } from '../../test/rig';
import { bareNode, type Benchmark, type Contender } from '../measure';

/** Lets the agent finish drawing its last turn, as it would between a person's messages. */
const SETTLE_MS = 400;

export const benchmark: Benchmark = {
  title: 'From starting genie send to the model receiving the text',
  maxRounds: 21,
  async prepare(box) {
    const contenders: Contender[] = [bareNode(box)];
    for (const provider of PROVIDERS) {
      const { pane } = await spawnIdle(box, provider, provider);
      const timed = (send: (text: string) => Promise<unknown>) => async () => {
        const text = `Message ${randomUUID()}`;
        const start = performance.timeOrigin + performance.now();
        await send(text);
        const { arrivedAt } = await box.model.waitForRequest(text);
        await box.waitForAgent(provider, { activity: 'done' });
        await pause(SETTLE_MS);
        return { wallMs: arrivedAt - start };
      };
      const paste = (text: string) =>
        box.tmux([
          'set-buffer',
          text,
          ';',
          'paste-buffer',
          '-dp',
          '-t',
          pane!,
          ';',
          'send-keys',
          '-t',
          pane!,
          'Enter',
        ]);
      contenders.push(
        { name: `tmux paste, ${provider}`, sample: timed(paste) },
        {
          name: `genie send, ${provider}`,
          sample: timed((text) => box.genie(['send', text, '--to', provider])),
          target: { wall: 4 },
        },
      );
    }
    return contenders;
  },
};
