import { execFileSync } from 'node:child_process';
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { SNAPSHOT_LIMITS, type SnapshotLimits } from '../../controller/system/git/snapshots/limits';
import { restoreSnapshot } from '../../controller/system/git/snapshots/restore';
import { SnapshotStore } from '../../controller/system/git/snapshots/store';
import { takeSnapshot } from '../../controller/system/git/snapshots/take';

/** For `printf`: a byte that makes a name no UTF-8, where the file system takes one. */
export const ODD_BYTE = process.platform === 'linux' ? '\\377' : '_';

/** A repository without commits, and a store for its snapshots. */
export class Scene {
  readonly root = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-snapshots-')));
  readonly repo = path.join(this.root, 'repo');
  store = new SnapshotStore(path.join(this.root, 'store'));
  limits: SnapshotLimits = { ...SNAPSHOT_LIMITS };

  constructor() {
    const config = '[user]\nname = T\nemail = t@example.com\n[protocol "file"]\nallow = always\n';
    writeFileSync(path.join(this.root, '.gitconfig'), config);
    mkdirSync(this.repo);
    this.sh('git init -q -b main');
  }

  sh(script: string, cwd = this.repo): string {
    const env = {
      PATH: process.env.PATH,
      HOME: this.root,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_OPTIONAL_LOCKS: '0',
    };
    return execFileSync('sh', ['-ec', script], { cwd, env, stdio: 'pipe' }).toString('latin1').trimEnd();
  }

  take(folder = this.repo) {
    return takeSnapshot(this.store, folder, { limits: this.limits });
  }

  /** `from` is the snapshot that undoes it. */
  async rewind(to: { id: string }, folder = this.repo, takenAt?: Date) {
    const from = await this.take(folder);
    return { from, ...(await restoreSnapshot(this.store, { folder, from: from.id, to: to.id, takenAt })) };
  }

  /** As a new controller would find it. */
  reopen(): void {
    this.store = new SnapshotStore(this.store.folder);
  }

  /** Every file's permissions and bytes, read without git. */
  files(top = this.repo, withGit = false): Record<string, string> {
    const found: Record<string, string> = {};
    const visit = (folder: string): void => {
      for (const name of readdirSync(Buffer.from(`${top}/${folder}`, 'latin1'), 'latin1')) {
        if (name === '.git' && !withGit) continue;
        const place = Buffer.from(`${top}/${folder}${name}`, 'latin1');
        const stats = lstatSync(place);
        if (stats.isDirectory()) visit(`${folder}${name}/`);
        else if (stats.isSymbolicLink()) found[folder + name] = `-> ${readlinkSync(place, 'latin1')}`;
        else found[folder + name] = `${(stats.mode & 0o777).toString(8)} ${readFileSync(place, 'latin1')}`;
      }
    };
    visit('');
    return found;
  }

  /** The files, with all that git says of HEAD and the index. */
  state(top = this.repo) {
    const git = this.sh(
      `git symbolic-ref -q HEAD || echo detached; git rev-parse -q --verify HEAD || echo unborn
       git ls-files --stage -v; git diff --cached --no-ext-diff --binary`,
      top,
    );
    return { files: this.files(top), git };
  }

  /** Makes git forget all that no branch has. */
  prune(cwd = this.repo): void {
    this.sh('git reflog expire --expire=now --all; git gc -q --prune=now', cwd);
  }

  dispose(): void {
    rmSync(this.root, { recursive: true, force: true });
  }
}
