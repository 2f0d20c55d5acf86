import { SAMPLE_PROMPT, scriptSampleTurn } from '../../test/rig/logs';
import { growLog, timeGenie } from '../big-log';
import type { Benchmark } from '../measure';

export const benchmark: Benchmark = {
  title: "genie read of the end of an agent's log",
  async prepare(box) {
    scriptSampleTurn(box);
    const agentWith = async (megabytes: number) => {
      const { name } = await box.json([
        'spawn',
        'worker',
        SAMPLE_PROMPT,
        '--extra-args',
        '--allowedTools',
        'Bash,Write',
      ]);
      const { transcript } = await box.waitForAgent(name, { activity: 'done' });
      await box.json(['stop', name]);
      growLog(transcript!, transcript!, megabytes);
      return { name: `read, ${megabytes} MB`, sample: timeGenie(box, 'read', name) };
    };
    return [await agentWith(0.1), { ...(await agentWith(100)), target: { wall: 1.2 } }];
  },
};
