// dist/bridge.js <spec file>: runs in the pane of an agent that speaks the Agent Client Protocol.
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { inspect } from 'node:util';
import type { BridgeRequests, BridgeSpec } from '../wire';
import { Bridge } from './bridge';

const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGTERM: 143 };

const spec = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8')) as BridgeSpec;
const bridge = new Bridge(spec);

// This is how the protocol's library tells of a message that it can't read.
console.error = (...words: unknown[]): void =>
  bridge.warn(
    'has sent a message that genie does not know',
    inspect(words, { maxStringLength: 80, breakLength: Infinity }),
  );

async function answer(line: string): Promise<string> {
  const { type, params } = JSON.parse(line) as { type: keyof BridgeRequests; params: never };
  return JSON.stringify(await bridge.handlers[type](params));
}

rmSync(spec.socket, { force: true });
createServer((link) => {
  createInterface({ input: link })
    .on('error', () => link.destroy())
    .once('line', (line) => {
      // A request that fails gets no answer, which its sender takes for a refusal.
      answer(line).then(
        (result) => link.end(result),
        () => link.destroy(),
      );
    });
  link.on('error', () => undefined);
}).listen(spec.socket, () => void bridge.start());

process.on('exit', () => {
  bridge.close();
  rmSync(spec.socket, { force: true });
});
for (const [signal, code] of Object.entries(SIGNAL_EXIT_CODES)) process.on(signal, () => process.exit(code));
