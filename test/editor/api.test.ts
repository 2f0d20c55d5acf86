import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { hostTests } from '../rig/editor/host-tests';

const suites = (...names: string[]) => names.map((name) => path.join(__dirname, 'host', `${name}.ts`));

describe('the API suites, inside the extension host', function () {
  this.timeout(600_000);

  describe('a multi-root workspace', () => {
    hostTests(suites('multi-root', 'wishes', 'recovery', 'palette', 'commands'), (box) => {
      const target = path.join(box.root, 'both.code-workspace');
      writeFileSync(target, JSON.stringify({ folders: [{ path: box.repo }] }));
      return { target, workspaces: [box.repo, box.makeRepo('other')] };
    });
  });

  describe('a window without a folder', () => {
    hostTests(suites('no-folder'), (box) => ({ workspaces: [box.home] }));
  });
});
