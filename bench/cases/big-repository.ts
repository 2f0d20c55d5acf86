import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import type { TrashEntry } from '../../protocol/methods/rescue';
import type { Sandbox } from '../../test/rig';
import { waitFor } from '../../test/rig/wait';
import { timeCommand, type Benchmark, type Sample } from '../measure';

const FILES = 50_000;
const FILES_PER_FOLDER = 50;
const ROUNDS = 3;

function makeRepository(box: Sandbox): string {
  const repository = path.join(box.root, 'big');
  mkdirSync(repository);
  box.git(['init', '-b', 'main'], repository);
  const files = Array.from({ length: FILES }, (_, number) => {
    const folder = Math.floor(number / FILES_PER_FOLDER);
    const text = `export const value = ${number};\n`.repeat(40);
    return `M 100644 inline src/${folder % 40}/${folder}/${number}.ts\ndata ${text.length}\n${text}\n`;
  });
  const commit = 'commit refs/heads/main\ncommitter A <a@example.invalid> 1700000000 +0000\ndata 5\nStart\n';
  execFileSync('git', ['fast-import', '--quiet'], {
    cwd: repository,
    env: box.env,
    input: commit + files.join(''),
  });
  box.git(['reset', '--quiet', '--hard'], repository);
  return repository;
}

export const benchmark: Benchmark = {
  title: 'A repository of 50,000 files',
  async *prepare(box) {
    const repository = makeRepository(box);
    const git = (...args: string[]): Promise<Sample> => timeCommand(box, ['git', '-C', repository, ...args]);
    const genie = async (...args: string[]): Promise<Sample> => {
      const start = performance.now();
      await box.json(args, { cwd: repository });
      return { wallMs: performance.now() - start };
    };
    // The trash is slimmed after a disband has returned, which must not slow the next contender.
    const slimmed = (): Promise<boolean> =>
      waitFor(
        'the trash to be slimmed',
        async () =>
          (await box.json<TrashEntry[]>(['rescue', 'ls', '--all'])).every(({ bytes }) => bytes !== null),
        { timeout: 600_000, interval: 1000 },
      );
    await genie('team', 'ls');
    const [plain, teams]: [string[], string[]] = [[], []];
    const rounds = { maxRounds: ROUNDS, warmUpRounds: 0 };

    yield {
      title: 'Creating a team in a repository of 50,000 files',
      ...rounds,
      contenders: [
        {
          name: 'git worktree add',
          sample() {
            plain.push(path.join(box.root, `plain-${plain.length}`));
            return git('worktree', 'add', '--quiet', plain.at(-1)!);
          },
        },
        {
          name: 'genie team create --no-spawn',
          target: { wall: 1.5 },
          sample() {
            teams.push(`big-${teams.length}`);
            return genie('team', 'create', teams.at(-1)!, '--no-spawn');
          },
        },
      ],
    };
    yield {
      title: 'Disbanding it',
      ...rounds,
      contenders: [
        { name: 'git worktree remove', sample: () => git('worktree', 'remove', plain.pop()!) },
        {
          name: 'genie team disband',
          target: { wall: 2 },
          sample: () => genie('team', 'disband', teams.pop()!).finally(slimmed),
        },
      ],
    };
  },
};
