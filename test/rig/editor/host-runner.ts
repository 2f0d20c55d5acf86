import { connect } from 'node:net';
import { createInterface } from 'node:readline';

/**
 * Runs inside the extension host. It sends its tests' titles over the socket, then answers each title that it
 * gets with that test's errors. It ends when the socket does.
 */
export async function serveTests(load: () => void, socketPath: string): Promise<void> {
  const { default: Mocha } = await import('mocha');
  const mocha = new Mocha({ timeout: 70_000, forbidPending: true }).cleanReferencesAfterRun(false);
  // Gives the bundled files their `describe` and `it`.
  mocha.suite.emit('pre-require', globalThis, socketPath, mocha);
  load();
  const tests: Mocha.Test[] = [];
  mocha.suite.eachTest((test) => tests.push(test));

  const socket = connect(socketPath);
  const send = (lines: string[]) => socket.write(`${JSON.stringify(lines)}\n`);
  send(tests.map(({ title }) => title));
  for await (const wanted of createInterface(socket)) {
    const test = tests.find(({ title }) => title === wanted)!;
    const errors: string[] = [];
    mocha.grep(new RegExp(`^${test.fullTitle().replace(/\W/g, '\\$&')}$`));
    await new Promise((resolve) =>
      mocha.run(resolve).on('fail', (_, error) => errors.push(error.stack ?? `${error}`)),
    );
    send(errors.length > 0 || test.isPassed() ? errors : ['It did not run.']);
  }
}
