import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { isDiskFull } from '../../controller/support/disk-full';
import { callerEnvironment } from '../../protocol/client';
import type { TeamStatus } from '../../protocol/runs';
import { done, PROVIDERS, verdict, writeFile, writeWish, type ModelRequest } from '../rig';
import type { GitHub } from '../rig/github';
import type { Stage } from './stage';

const MAX_CONTINUES = 10;
const REJECTED = 'Your work was not merged. ';

/** Takes one small wish after another to its pull request. Each has a group that claims "done" too early. */
export class Wishes {
  private readonly random;
  private started = 0;

  constructor(
    private readonly stage: Stage,
    private readonly github: GitHub,
  ) {
    this.random = stage.random.fork('wishes');
    const { model } = stage.box;
    // Whatever an agent is told, such as to go on after a crash, it takes up its assignment from the start.
    const was = (text: string) => (request: ModelRequest) =>
      request.system.includes('in the team "wish-') && request.userTexts.some((told) => told.includes(text));
    model.on(was('Your assignment is group 1 '), writeFile('first', '1\n'), done());
    model.on(was('Your assignment is group 2 '), writeFile('draft', 'too early\n'), done());
    // On a full disk, group 1 fails to write its file too.
    const missingFile = ({ userTexts }: ModelRequest) =>
      /test -f (\w+)/.exec(userTexts.findLast((told) => told.includes(REJECTED))!)?.[1] ?? 'second';
    model.on(was(REJECTED), (request) => writeFile(missingFile(request), 'mended\n'), done());
    model.on(was('Review commit'), verdict('SHIP'));
    model.on(was('text for the pull request'), done('Nothing was assumed.'));
  }

  async runOne(): Promise<void> {
    const { box, person, record } = this.stage;
    const team = `wish-${++this.started}`;
    const provider = PROVIDERS[(this.started + 1) % PROVIDERS.length];
    writeWish(box.repo, team, [
      { validation: 'test -f first' },
      { validation: 'test -f second', after: '1' },
    ]);
    const creation = { requestId: randomUUID(), name: team, wish: team, provider, trust: true, spawn: true };
    const created = await person.ask('teams/create', { ...creation, env: callerEnvironment(box.env) });
    record.note(`${team} started on ${provider}`);
    let status = await this.awaitEnd(team);
    for (let continues = 0; status.phase === 'blocked'; status = await this.awaitEnd(team)) {
      record.note(`${team} is blocked: ${status.reason}`);
      record.count('wishes continued by the person');
      if (!isDiskFull(status.reason) && ++continues > MAX_CONTINUES)
        throw new Error(`${team} stays blocked: ${status.reason}\n${await this.explain(team)}`);
      await person.ask('runs/continue', { team }).catch((error) => {
        if (error.code !== 'invalid_state') throw error;
      });
    }
    this.checkResult(team, status);
    await this.disband(team, created.team.worktree);
    record.count('wishes');
    record.note(`${team} is done and disbanded`);
  }

  private async explain(team: string): Promise<string> {
    const { person, box } = this.stage;
    const members = (await person.agents()).filter((one) => one.team === team && one.status === 'running');
    const screens = await Promise.all(members.map(({ id }) => box.explain(id)));
    return [(await box.genie(['status', team])).stdout, ...screens].join('\n');
  }

  private async awaitEnd(team: string): Promise<TeamStatus> {
    const { person } = this.stage;
    const explain = () => this.explain(team);
    for (let known: string | undefined; ;) {
      const moved = async () => {
        const next = await person.ask('runs/wait', { team, digest: known });
        return next.digest !== known && next;
      };
      const { status, digest } = await person.until(`${team} to move on`, moved, explain);
      if (status.phase === 'done' || status.phase === 'blocked') return status;
      known = digest;
    }
  }

  private checkResult(team: string, { branch, groups }: TeamStatus): void {
    const { box, record } = this.stage;
    const filesAt = (commit: string, repo?: string) => box.git(['ls-tree', '--name-only', commit], repo);
    for (const commit of box.git(['log', '-g', '--format=%H', branch]).split('\n')) {
      const files = filesAt(commit).split('\n');
      const isChecked = !files.includes('draft') || files.includes('second');
      record.demand(isChecked, 'validation', `${branch} stood at ${commit}, which fails its validation`);
    }
    const pulls = this.github.pullRequests.filter(({ head }) => head === branch);
    record.demand(pulls.length === 1, 'work', `${team} has ${pulls.length} pull requests`);
    const pushed = filesAt(branch, this.github.bare).split('\n');
    const isWhole = ['first', 'second'].every((file) => pushed.includes(file));
    record.demand(isWhole, 'work', `${team} pushed only ${pushed.join(', ')}`);
    const isMerged = groups.every(({ state }) => state === 'merged');
    record.demand(isMerged, 'validation', `${team} is done with a group that is not merged`);
  }

  /** With a file that only the worktree holds. */
  private async disband(team: string, worktree: string): Promise<void> {
    const { person, record } = this.stage;
    const notes = `Notes ${this.random.between(0, 1e9)} on ${team}`;
    await person.until('room for a file', () => (writeFileSync(path.join(worktree, 'notes'), notes), true));
    await person.ask('teams/disband', { team, force: true }).catch((error) => {
      // The first try had its effect before the controller died.
      if (!['not_found', 'invalid_state'].includes(error.code)) throw error;
    });
    const isGone = async () => !(await person.ask('teams/list', {})).some(({ name }) => name === team);
    await person.until(`${team} to be disbanded`, isGone);
    const saved = await person.until(`${team} to be in the trash`, async () =>
      (await person.ask('rescue/list', { team, all: true })).find(({ label }) => label === ''),
    );
    const file = path.join(saved.folder, 'files/notes');
    record.demand(
      existsSync(file) && readFileSync(file, 'utf8') === notes,
      'work',
      `the uncommitted notes of ${team} are lost`,
    );
  }
}
