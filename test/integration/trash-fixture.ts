import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import type { Team } from '../../controller/entities/team';
import { from, TeamsFixture, type Booted } from './teams-fixture';

/** Every file, link and empty folder but git's own, with its mode and bytes. */
const CONTENTS = `find . -name .git -prune -o -type f -exec cksum {} + | sort
  find . -name .git -prune -o -type f -perm -100 -print -o -type d -empty -print | sort
  find . -name .git -prune -o -type f ! -perm -044 -print | sort
  find . -name .git -prune -o -type l -print -exec readlink {} \\; | sort`;

/** A team `a` in a repository that is shaped by shell scripts. */
export class TrashFixture extends TeamsFixture {
  genie!: Booted;
  repository!: string;
  team!: Team;

  /** The output has one character for each byte. */
  sh(cwd: string, script: string): string {
    const env = { ...this.repos.env, LC_ALL: 'C', GIT_EDITOR: 'true' };
    const save = 'save() { git add -A; git commit -qm "${1:-work}"; }';
    return execFileSync('sh', ['-ec', `${save}\n${script}`], {
      cwd,
      env,
      encoding: 'latin1',
      stdio: 'pipe',
    }).trim();
  }

  /** `setup` is the script that stands for `teams.setup`. */
  async start(
    script = '',
    { setup, repository }: { setup?: string; repository?: string } = {},
  ): Promise<string> {
    const config = '[user]\nname = Test\nemail = test@example.invalid\n[protocol "file"]\nallow = always\n';
    writeFileSync(`${this.repos.root}/.gitconfig`, config);
    this.repository = repository ?? this.repos.place();
    mkdirSync(this.repository, { recursive: true });
    this.sh(
      this.repository,
      `git init -qb main; printf '.env\\n*.local\\nbuild/\\ncoverage/\\nnotes/\\nnode_modules/\\n' > .gitignore
      mkdir src; echo a > a.txt; echo b > src/b.txt; ${script}
      save start`,
    );
    if (setup) writeFileSync(this.paths.settings, '{"teams.setup": "install"}');
    this.genie = await this.boot({
      setup: { run: async (_team: Team, row: any) => void this.sh(row.path, setup!) },
    });
    await this.genie.create(this.repository, 'a', { spawn: false });
    this.team = this.genie.teams.get('a');
    return this.team.worktree;
  }

  /** A script that adds a submodule, which has one of its own. */
  submodule(folder: string): string {
    const [outer, inner] = [this.repos.create(), this.repos.create()];
    writeFileSync(`${outer}/.gitignore`, '.env\n');
    this.repos.git(outer, ['submodule', 'add', inner, 'inner']);
    this.repos.git(outer, ['add', '-A']);
    this.repos.git(outer, ['commit', '-m', 'inner']);
    return `git submodule -q add ${outer} ${folder}; git submodule -q update --init --recursive`;
  }

  async worktree(label: string, branch = true): Promise<string> {
    return (await this.genie.worktrees.ensure(this.team, label, { from: this.team.branch, branch })).path;
  }

  async disband(force = false): Promise<string[]> {
    return (await this.genie['teams/disband']({ team: 'a', force }, from(this.repository))).rescued;
  }

  /** Restores after the worst that can happen meanwhile: slimming, and a gc that spares nothing. */
  async restore(name = 'a'): Promise<string> {
    await this.genie.trash.tidy();
    this.sh(this.repository, 'git reflog expire --expire=now --all; git gc -q --prune=now');
    const { folder } = await this.genie['rescue/restore']({ name }, from(this.repository));
    assert.equal(this.sh(folder, 'git fsck --no-dangling 2>&1 | grep -v ^notice || true'), '');
    return folder;
  }

  contents(folder: string): string {
    return this.sh(folder, CONTENTS);
  }

  listed(all = false): [string, string | null][] {
    return this.genie.trash.list({ all }).map(({ name, unsaved }) => [name, unsaved]);
  }
}
