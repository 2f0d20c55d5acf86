import assert from 'node:assert/strict';
import type { PullRequestSnapshot } from '../../controller/domain/pull-request';
import { pullRequestOf } from '../../controller/state/teams/pull-request-view';
import { EventBus } from '../../controller/support/event-bus';
import { Git } from '../../controller/system/git/run';
import { Follower } from '../../controller/work/following/follower';
import { commitFiles, waitFor, type Sandbox } from '../rig';
import type { GitHub } from '../rig/github';

const log = { info() {}, error: (message: string, cause: unknown) => assert.fail(`${message}: ${cause}`) };
let branches = 0;

/** The real follower and the real gh, on a virtual clock. Its teams are rows in memory. */
export class Following {
  readonly teams: any[] = [];
  readonly heard: { team: string; snapshot: PullRequestSnapshot; isNew: boolean }[] = [];
  readonly settings = { pullRequests: { follow: true } };
  follower!: Follower;
  writes = 0;
  private now = 0;
  private timer: { at: number; action: () => void } | null = null;
  private readonly bus = new EventBus(log);

  constructor(
    private readonly box: Sandbox,
    private readonly github: GitHub,
  ) {
    this.boot();
  }

  /** As a new controller does. */
  boot(): void {
    const { box, bus } = this;
    const after = (ms: number, action: () => void) => {
      this.timer = { at: this.now + ms, action };
      return () => (this.timer = null);
    };
    const teams = {
      all: () => this.teams,
      update: async (team: any, changes: object) => this.update(team, changes),
      gitOf: () => new Git(box.repo, box.env),
      environments: { readForGit: (team: any) => ({ ...box.env, ...team.env }) },
    };
    const [clock, settings] = [{ now: () => this.now, after }, { ifReadable: () => this.settings }];
    this.follower = new Follower({ teams, settings, bus, log, clock } as any);
    this.follower.onSnapshot(
      ({ name }, snapshot, isNew) => void this.heard.push({ team: name, snapshot, isNew }),
    );
    this.follower.start();
  }

  /** A team whose pull request genie has just opened, from `remote`. */
  open(remote = this.github.bare, owner = '') {
    const name = `t${++branches}`;
    const team: any = { id: name, name, phase: 'done', prReading: null, prNeed: null, pr: null, remote };
    this.box.git(['branch', name, 'main']);
    this.push(team);
    const { number, url } = this.github.open({ head: owner + name });
    this.teams.push(Object.assign(team, { number }));
    this.update(team, { pr: url });
    return team;
  }

  /** Genie's own push. */
  push(team: any): string {
    const { box } = this;
    box.git(['switch', '-q', team.name]);
    const commit = commitFiles(box, box.repo, { [team.name]: `${team.prPushed}\n` });
    box.git(['push', '-q', team.remote, team.name]);
    box.git(['switch', '-q', 'main']);
    this.update(team, { prPushed: commit });
    return commit;
  }

  view(team: any) {
    return pullRequestOf(team)!;
  }

  /** Moves this clock and GitHub's from one look to the next. */
  async pass(seconds: number): Promise<void> {
    const end = this.now + seconds * 1000;
    const moveTo = (time: number) => {
      this.github.pass((time - this.now) / 1000);
      this.now = time;
    };
    for (let due = this.timer; due && due.at <= end; due = this.timer) {
      moveTo(due.at);
      due.action();
      const pulls: any[] = [...(this.follower as any).pulls.values()];
      await waitFor('the look to end', () => pulls.every(({ looks }) => looks === 0), { interval: 5 });
    }
    moveTo(end);
  }

  private update(team: any, changes: object): void {
    this.writes++;
    this.bus.publish({ type: 'team', workspace: '', team: Object.assign(team, changes) });
  }
}
