import { writeFileSync } from 'node:fs';

export interface Outcome {
  title: string;
  error?: string;
}

/** Runs inside the extension host, whose console reaches no terminal: the outcomes go to a file. */
export async function runSuite(load: () => void, resultsFile: string): Promise<void> {
  const { default: Mocha } = await import('mocha');
  const mocha = new Mocha({ timeout: 70_000, forbidPending: true, bail: true });
  // Gives the bundled file its `describe` and `it`.
  mocha.suite.emit('pre-require', globalThis, resultsFile, mocha);
  load();
  const outcomes: Outcome[] = [];
  await new Promise((resolve) =>
    mocha
      .run(resolve)
      .on('pass', (test) => outcomes.push({ title: test.fullTitle() }))
      .on('fail', (test, error) =>
        outcomes.push({ title: test.fullTitle(), error: error.stack ?? `${error}` }),
      ),
  );
  writeFileSync(resultsFile, JSON.stringify(outcomes));
}
