import { buildSync } from 'esbuild';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { PROJECT_ROOT, useSandbox, type Sandbox } from '../sandbox';
import { launcherFor, type Launcher } from './index';
import { clearLeftovers } from './leftovers';

interface Place {
  /** A folder or a .code-workspace file; without one, the window is empty. */
  target?: string;
  /** Those that the tests leave things in. */
  workspaces: string[];
}

/** Declares the tests of these files here, and runs each in one extension host, which a failure replaces. */
export function hostTests(files: string[], prepare: (box: Sandbox) => Place): void {
  const titles = files.flatMap(titlesIn);
  let editor: Launcher | undefined;
  let place: Place;
  let host: Awaited<ReturnType<typeof startHost>> | undefined;
  let isUsed = false;
  after(async () => {
    try {
      await host?.end();
    } finally {
      await editor?.close();
    }
  });
  const box = useSandbox();

  before(async () => {
    place = prepare(box);
    editor = await launcherFor(box);
  });

  for (const title of titles) {
    it(title, async () => {
      if (isUsed) {
        box.writeSettings({});
        await clearLeftovers(box, place.workspaces);
      }
      isUsed = true;
      try {
        host ??= await startHost(box, editor!, files, place.target);
        assert.deepEqual(host.titles, titles, 'Each test needs a line that starts with its quoted title.');
        const errors = await host.run(title);
        assert.ok(errors.length === 0, errors.join('\n'));
      } catch (error) {
        await host?.end().catch(() => {});
        host = undefined;
        throw error;
      }
    });
  }
}

/** From the source, since the file loads only where there is a `vscode`. */
function titlesIn(file: string): string[] {
  return Array.from(readFileSync(file, 'utf8').matchAll(/^ *it\((['"])(.*)\1, /gm), (match) => match[2]!);
}

async function startHost(box: Sandbox, editor: Launcher, files: string[], target?: string) {
  const socketPath = path.join(box.root, 'host.sock');
  const server = createServer();
  await once(server.listen(socketPath), 'listening');
  const running = editor.runSuite(bundle(files, socketPath), target);
  const gone = running.then(() => assert.fail('The extension host has ended.'));
  const [socket]: Socket[] = await Promise.race([once(server, 'connection'), gone]).finally(() =>
    server.close(),
  );
  const lines = createInterface(socket)[Symbol.asyncIterator]();
  const reply = async (): Promise<string[]> => {
    const { done, value } = await Promise.race([lines.next(), gone]);
    assert.ok(!done, 'The extension host has ended.');
    return JSON.parse(value);
  };
  return {
    titles: await reply(),
    /** Gives the test's errors. */
    run(title: string): Promise<string[]> {
      socket.write(`${title}\n`);
      return reply();
    },
    async end(): Promise<void> {
      // A host that has died would never report its exit.
      if (socket.readableEnded) await editor.close();
      else socket.end();
      await running;
    },
  };
}

function bundle(files: string[], socketPath: string): string {
  // Inside the project, so that it finds mocha and gets this extension's `vscode`.
  const outfile = path.join(PROJECT_ROOT, `.cache/host-suites/${path.basename(files[0]!, '.ts')}.js`);
  const loads = files.map((file) => `require(${JSON.stringify(file)});`).join(' ');
  buildSync({
    stdin: {
      resolveDir: __dirname,
      contents: `import { serveTests } from './host-runner';
        export const run = () => serveTests(() => { ${loads} }, ${JSON.stringify(socketPath)});`,
    },
    outfile,
    bundle: true,
    platform: 'node',
    external: ['vscode', 'mocha'],
    logLevel: 'error',
  });
  return outfile;
}
