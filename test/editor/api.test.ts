import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { useSandbox } from '../rig';
import { launcherFor, runInHost, type Launcher } from '../rig/editor';

describe('the API suites, inside the extension host', function () {
  this.timeout(1_200_000);

  function suite(
    name: string,
    file: string,
    target: (box: ReturnType<typeof useSandbox>) => string | undefined,
  ) {
    describe(name, () => {
      let editor: Launcher | undefined;
      after(() => editor?.close());
      const box = useSandbox();

      it('passes', async () => {
        editor = await launcherFor(box);
        await runInHost(box, editor, path.join(__dirname, 'host', file), target(box));
      });
    });
  }

  suite('a multi-root workspace', 'workspace.ts', (box) => {
    box.makeRepo('other');
    const file = path.join(box.root, 'both.code-workspace');
    writeFileSync(file, JSON.stringify({ folders: [{ path: box.repo }] }));
    return file;
  });

  suite('a window without a folder', 'no-folder.ts', () => undefined);
});
