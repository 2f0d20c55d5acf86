import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { CLI, PROVIDERS, spawnIdle, type Sandbox } from '../../test/rig';
import { bareNode, type Benchmark, type Contender } from '../measure';

/** Lets the agent finish drawing its last turn, as it would between a person's messages. */
const SETTLE_MS = 400;

/** Runs a command from bash, as the baseline is, and returns when it was started in epoch milliseconds. Needs bash 5. */
async function startTimeOf(box: Sandbox, command: string[]): Promise<number> {
  const { stdout } = await box.run('bash', ['--norc', '-c', 'echo $EPOCHREALTIME; "$@"', 'bash', ...command]);
  return parseFloat(stdout) * 1000;
}

export const benchmark: Benchmark = {
  title: 'From starting genie send to the model receiving the text',
  maxRounds: 21,
  async prepare(box) {
    const contenders: Contender[] = [bareNode(box)];
    for (const provider of PROVIDERS) {
      const { pane } = await spawnIdle(box, provider, provider);
      const timed = (commandFor: (text: string) => string[]) => async () => {
        const text = `Message ${randomUUID()}`;
        const start = await startTimeOf(box, commandFor(text));
        const { arrivedAt } = await box.model.waitForRequest(text);
        await box.waitForAgent(provider, { activity: 'done' });
        await pause(SETTLE_MS);
        return { wallMs: arrivedAt - start };
      };
      const paste = (text: string) => [
        'tmux',
        '-S',
        box.paths.tmuxSocket,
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
      ];
      const send = (text: string) => [process.execPath, CLI, 'send', text, '--to', provider];
      contenders.push(
        { name: `tmux paste, ${provider}`, sample: timed(paste) },
        { name: `genie send, ${provider}`, sample: timed(send), target: { wall: 4 } },
      );
    }
    return contenders;
  },
};
