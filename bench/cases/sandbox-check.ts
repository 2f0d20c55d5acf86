// The settings' reader imports the built-in roles.
import '../../test/rig/markdown.cjs';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { SettingsReader } from '../../controller/config/settings/reader';
import { Sandboxes } from '../../controller/state/sandboxes/sandboxes';
import { AwakeClock } from '../../controller/support/clock';
import type { Team } from '../../controller/entities/team';
import { checkSandbox, validate } from '../../controller/work/wishes/validation';
import type { Benchmark, Contender } from '../measure';

export const benchmark: Benchmark = {
  title: "A check that does nothing, from making its sandbox's policy to its last process's end",
  prepare(box) {
    writeFileSync(path.join(box.repo, 'package.json'), '{}');
    const cwd = path.join(box.paths.worktrees, 'check');
    box.git(['worktree', 'add', '--detach', cwd]);
    const env = box.env as Record<string, string>;
    const sandboxes = new Sandboxes(box.paths, new SettingsReader(box.paths, { stateOf: () => 'trusted' }));
    const team = { id: randomUUID() } as Team;
    const { signal } = new AbortController();
    const request = {
      team,
      command: 'true',
      isBaseline: false,
      cwd,
      env,
      variables: {},
      timeoutMs: 0,
      signal,
    };
    const contender = (name: string, isSandboxed: boolean): Contender => ({
      name,
      ...(isSandboxed && { maxAddedMs: 500 }),
      async sample() {
        const start = performance.now();
        const made = isSandboxed
          ? await sandboxes.prepare({ owner: cwd, workspace: box.repo, cwd, env, movesBranch: false })
          : null;
        const sandbox = made && checkSandbox(sandboxes, made, box.repo, env);
        const { failure, output } = await validate({ ...request, sandbox }, new AwakeClock());
        if (failure !== null) throw new Error(output);
        return { wallMs: performance.now() - start };
      },
    });
    return Promise.resolve([contender('without a sandbox', false), contender('in the sandbox', true)]);
  },
};
