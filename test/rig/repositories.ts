import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

/** A throw-away folder in which to make real git repositories, out of reach of the user's own git config. */
export class Repositories {
  readonly root = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-git-')));
  /** It names no author, as on a new machine. */
  readonly env = { PATH: process.env.PATH ?? '', HOME: this.root, GIT_CONFIG_NOSYSTEM: '1' };
  private made = 0;

  /** A path that nothing is at yet, in a folder that exists. */
  place(name = 'app'): string {
    const parent = path.join(this.root, String(++this.made));
    mkdirSync(parent);
    return path.join(parent, name);
  }

  git(cwd: string, args: string[], env: Record<string, string> = {}): string {
    const config = ['user.name=Test', 'user.email=test@example.invalid', 'protocol.file.allow=always'];
    return execFileSync('git', [...config.flatMap((entry) => ['-c', entry]), ...args], {
      cwd,
      env: { ...this.env, ...env },
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  }

  empty(name?: string, branch = 'main'): string {
    const folder = this.place(name);
    this.git(this.root, ['init', '-b', branch, folder]);
    return folder;
  }

  create(name?: string, branch?: string): string {
    const folder = this.empty(name, branch);
    this.commit(folder);
    return folder;
  }

  clone(source: string, ...flags: string[]): string {
    const folder = this.place();
    this.git(this.root, ['clone', ...flags, source, folder]);
    return folder;
  }

  /** Each commit is a minute later than the one before. */
  commit(cwd: string): string {
    const file = `file-${++this.made}.txt`;
    writeFileSync(path.join(cwd, file), 'text\n');
    this.git(cwd, ['add', file]);
    this.git(cwd, ['commit', '-m', file], { GIT_COMMITTER_DATE: `${1_700_000_000 + this.made * 60} +0000` });
    return this.git(cwd, ['rev-parse', 'HEAD']);
  }

  hook(repository: string, name: string, script: string): void {
    mkdirSync(path.join(repository, '.git/hooks'), { recursive: true });
    writeFileSync(path.join(repository, '.git/hooks', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true });
  }
}
