import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { cachesAmong } from '../../controller/system/git/trash/caches';

describe("tools' files in the trash", () => {
  it('are no unsaved work, unlike what lies beside them', () => {
    const made =
      `coverage/clover.xml coverage/lcov.info coverage/coverage-final.json coverage/lcov-report/base.css
      coverage/lcov-report/block-navigation.js coverage/lcov-report/index.html coverage/lcov-report/lib/a.ts.html
      apps/web/coverage/block-navigation.js apps/web/coverage/favicon.png node_modules/.pnpm/lock.yaml
      .opencode/.gitignore .opencode/package.json .opencode/package-lock.json`.split(/\s+/);
    const work =
      `apps/web/coverage/.env coverage/plan.md coverage/lcov-report/notes.txt src/coverage/index.html
      src/coverage/base.css src/block-navigation.js src/index.html node_modules/.pnpm/a/index.js
      .opencode/plugin/mine.js`.split(/\s+/);
    const stats = statSync(__filename);
    const files = [...made, ...work];
    const isCache = cachesAmong(__dirname, new Map(files.map((file) => [file, stats])));
    assert.deepEqual(
      files.filter((file) => !isCache(file, stats)),
      work,
    );
  });
});
