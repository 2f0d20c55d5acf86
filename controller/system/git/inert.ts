import { readSettings, type GitConfig } from './config';
import { driversIn, withConfig } from './programs';
import { Git, type GitCall } from './run';

/**
 * Git for looking at a checkout that an agent may have rigged. It runs no hook, monitor or filter, reaches no remote,
 * and does not look into submodules. So a filtered file that was touched may show as changed.
 */
export function inertGit(cwd: string): Git {
  let config: GitConfig | undefined;
  async function admit(call: GitCall): Promise<GitCall> {
    config ??= (await readSettings(new Git(cwd))).config;
    const filters = driversIn(config).flatMap(([key]) => /^(filter\..+)\./.exec(key)?.[1] ?? []);
    const off = filters.flatMap((name) => ['clean', 'process', 'required'].map((key) => `${name}.${key}`));
    const env = withConfig({ ...call.env, GIT_ALLOW_PROTOCOL: 'none' }, [
      ['core.hooksPath', '/dev/null'],
      ...['core.fsmonitor', ...off].map((key): [string, string] => [key, '']),
    ]);
    const [program, ...args] = call.words;
    const shallow = args.map((arg) =>
      arg === '--ignore-submodules=none' ? '--ignore-submodules=dirty' : arg,
    );
    return { ...call, words: [program, ...shallow], env };
  }
  return new Git(cwd, process.env, {}, { admit });
}
