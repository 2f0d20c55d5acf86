import path from 'node:path';
import type { TrashEntry } from '../../protocol/methods/rescue';
import { waitFor } from '../../test/rig/wait';
import { timeCommand, type Benchmark, type Sample } from '../measure';
import { makeRepository } from '../repository';

const FILES = 50_000;
const ROUNDS = 3;

export const benchmark: Benchmark = {
  title: 'A repository of 50,000 files',
  async *prepare(box) {
    const repository = makeRepository(box, FILES);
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
