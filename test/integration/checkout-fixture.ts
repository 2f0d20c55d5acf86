import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gitAsGenie } from '../../controller/system/git/commit';
import { TeamsFixture } from './teams-fixture';

export const read = (...names: string[]) => readFileSync(path.join(...names), 'utf8');

export function write(folder: string, files: Record<string, string>) {
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    writeFileSync(path.join(folder, file), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** For tests of what a team's worktrees hold. */
export class CheckoutFixture extends TeamsFixture {
  constructor() {
    super();
    afterEach(() => {
      rmSync(this.paths.sandboxTemp, { recursive: true, force: true });
      rmSync(path.join(this.repos.root, '.gitconfig'), { force: true });
    });
  }

  git = (cwd: string, ...args: string[]) => this.repos.git(cwd, args);

  commit = (cwd: string, files: Record<string, string> = {}) => {
    write(cwd, files);
    this.git(cwd, 'add', '-A');
    this.git(cwd, 'commit', '-m', 'Change');
    return this.git(cwd, 'rev-parse', 'HEAD');
  };

  /** Creates the team "crew". `add` gives git in a further worktree of it. */
  async start(repo: string, sandbox: boolean, params: object = {}) {
    const booted = await this.boot();
    const { warnings } = await booted.create(repo, 'crew', { sandbox, spawn: false, ...params });
    const team = booted.teams.get('crew');
    const main = await gitAsGenie(booted.teams.gitOf(team));
    const add = async (label: string, { from = team.branch, branch = true } = {}) =>
      main.at((await booted.worktrees.ensure(team, label, { from, branch })).path);
    return { ...booted, team, warnings, own: main.at(team.worktree), add };
  }
}
