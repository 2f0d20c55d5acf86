import { readFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { readControllerInfo } from '../../protocol/controller-info';
import { commitFiles, waitFor } from '../../test/rig';
import { GH_BUILDS, startGitHub } from '../../test/rig/github';
import type { Benchmark, Contender } from '../measure';
import { cpuMsOf } from '../scale/controller';

const PULL_REQUESTS = 20;
const HOURLY_LIMIT = 5000;
/** The follower keeps a quicker pace for a minute after the last change. */
const SETTLE_MS = 90_000;
const WINDOW_MS = 180_000;
const MS_PER_TICK = 10;

/** Of the children that have ended. Only Linux tells. */
function childrenCpuMsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ');
  return (Number(fields[13]) + Number(fields[14])) * MS_PER_TICK;
}

export const benchmark: Benchmark = {
  title: `Following ${PULL_REQUESTS} quiet pull requests`,
  async *prepare(box, atEnd) {
    const github = await startGitHub(box);
    atEnd(() => github.stop());
    github.ci(() => Array.from({ length: 10 }, (_, at) => ({ name: `job ${at}`, conclusion: 'success' })));
    for (let number = 1; number <= PULL_REQUESTS; number++) {
      const name = `team-${number}`;
      const { worktree } = await box.json(['team', 'create', name, '--no-spawn']);
      commitFiles(box, worktree, { [name]: 'work\n' });
      await box.json(['team', 'pr', name]);
      github.addThread(number, { author: 'ann', body: 'Why?', path: name, isResolved: true });
    }
    // The day's backup would otherwise fall into the measurement.
    await box.json(['db', 'backup']);
    const isGreen = async () =>
      (await box.json(['team', 'ls'])).every((team: any) => team.pullRequest.checks === 'passing');
    await waitFor('all to be green', isGreen, { timeout: 300_000, interval: 20_000 });
    await pause(SETTLE_MS);

    const { pid } = readControllerInfo(box.paths)!;
    const cpuMs = async () => (await cpuMsOf(box, pid)) + childrenCpuMsOf(pid);
    const points = () => github.spent.core + github.spent.graphql;
    const contenders = GH_BUILDS.map((build): Contender => ({
      name: `the controller and the ${build} gh`,
      maxCorePercent: 0.4,
      maxLimitPercent: 5,
      async sample() {
        github.useGh(build);
        const [cpuBefore, pointsBefore] = [await cpuMs(), points()];
        await pause(WINDOW_MS);
        const hourly = ((points() - pointsBefore) * 3_600_000) / WINDOW_MS;
        const limitPercent = (100 * hourly) / HOURLY_LIMIT;
        return { wallMs: WINDOW_MS, cpuMs: (await cpuMs()) - cpuBefore, limitPercent };
      },
    }));
    yield { title: benchmark.title, contenders, maxRounds: 1, warmUpRounds: 0 };
  },
};
