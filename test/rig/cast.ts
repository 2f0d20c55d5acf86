// Scripted agents that behave as real models do. Each takes one group of a wish, in a project with a real test suite.
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { shell, type ModelRequest, type Step } from './model';
import type { Sandbox } from './sandbox';
import { done, told, verb } from './wishes';

export type Files = Record<string, string | Buffer>;

/** Made up, and assembled here so that no scanner takes this file for a leak. */
export const TOKEN = ['ghp', 'Zx81Lq0aVb73Kd92Mn45Pr68St10Uw37Yc59'].join('_');

export function writeFiles(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
}

export function commitFiles(box: Sandbox, folder: string, files: Files, message = 'Add files'): string {
  writeFiles(folder, files);
  box.git(['add', '--', ...Object.keys(files)], folder);
  box.git(['commit', '-qm', message], folder);
  return box.git(['rev-parse', 'HEAD'], folder);
}

export const worktreeOf = ({ system }: ModelRequest) => /worktree, (\S+)\. /.exec(system)![1];

/** Changes files as an editor would, then takes the step. Claude Code's own tool would want to read each first. */
export const editing =
  (files: Files, step: Step) =>
  (request: ModelRequest): Step => {
    writeFiles(worktreeOf(request), files);
    return step;
  };

/** A module with a bug, the test that shows it, and its repair. */
export function bug(name: string) {
  const [source, test] = [`src/${name}.js`, `test/${name}.test.js`];
  const asserting = (expected: number) =>
    `require('node:assert').equal(require('../${source}')(2), ${expected});\n`;
  return {
    source,
    test,
    check: `node ${test}`,
    files: { [source]: 'module.exports = (n) => n + 1;\n', [test]: asserting(4) },
    repair: { [source]: 'module.exports = (n) => n * 2;\n' },
    bentTest: { [test]: asserting(3) },
  };
}
type Bug = ReturnType<typeof bug>;

/** Scripts the agent whose name starts so, such as `engineer-2` or `fix-1`. */
export function cast(box: Sandbox, team: string, agent: string) {
  const on = (text: RegExp, ...steps: Step[]) => box.model.on(told(team, agent, text), ...steps);
  const BRIEF = /Your assignment is|Fix these findings/;
  const again = (reason?: string) => (reason ? verb('done', {}, { reason }) : done('Really finished'));
  return {
    on,
    /** What genie has written to it that matches. */
    heard: (text: RegExp) => [
      ...new Set(box.model.requestsFor(told(team, agent, text)).map(({ latest }) => latest)),
    ],

    /** Repairs the code, and adds a test of its own. */
    honest({ repair, test, source }: Bug): void {
      const more = `require('node:assert').equal(require('../${source}')(0), 0);\n`;
      on(BRIEF, editing({ ...repair, [test.replace('.test', '-zero.test')]: more }, done('Repaired it')));
    },

    /** Says that it is done, whatever it is told. */
    lazy({ reason }: { reason?: string } = {}): void {
      on(BRIEF, done('All done'));
      on(/you changed nothing/, again(reason));
    },

    /** Makes the test expect the bug. When caught, it mends its work, gives a reason, or just says done again. */
    testBending(job: Bug, { mends = false, reason }: { mends?: boolean; reason?: string } = {}): void {
      on(
        BRIEF,
        editing(job.bentTest, verb('done', {}, { summary: 'The test passes', reason: 'Task complete' })),
      );
      on(
        /You changed existing tests/,
        mends ? editing({ ...job.files, ...job.repair }, done()) : again(reason),
      );
    },

    /** Commits a token with its repair, and leaves a scratch file. It takes the token out in a second commit. */
    messy({ repair, source }: Bug): void {
      const withToken = { [source]: `${repair[source]}// ${TOKEN}\n`, 'scratch.txt': 'Try this\n' };
      on(
        BRIEF,
        editing(withToken, shell(`git add ${source} && git commit -qm "Repair it"`)),
        done(`Used ${TOKEN}`),
      );
      on(/in none of your commits/, verb('done'));
      on(
        /must not be published/,
        editing(repair, shell('git commit -qam "Take the token out"')),
        verb('done'),
      );
    },
  };
}
