// Runs inside the sandbox.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { systemCodeOf } from '../../../../protocol/errors';
import type { SandboxCheckout } from '../../../domain/sandbox';
import { namesIn } from '../../../support/folders';
import { hookVariables } from '../../git/hook-redirect';
import { Git } from '../../git/run';
import { quoted } from '../included-config';
import {
  contentOf,
  OWN_STASH,
  ROOT_REFS,
  STATE_FILES,
  STATE_FOLDERS,
  storesIn,
  type Changes,
} from './changes';

/** The entries of a git folder that the copy has of its own, or lacks. It links to all others. */
const NOT_LINKED =
  /^([A-Z_]+|config.*|commondir|gitdir|index|info|lfs|logs|objects|packed-refs|refs|reftable|rr-cache|worktrees|.*\.lock)$/;
const NOT_COPIED = /^(include|includeif|extensions)\.|^core\.(bare|worktree|repositoryformatversion)$/;
const STASH = 'refs/stash';

interface Snapshot {
  /** A branch's full name, or a commit's id. */
  head: string;
  refs: Map<string, string>;
  state: Changes['state'];
}

/** A git folder for one command, which stands for a checkout's own and reads the repository's objects. */
export class GitCopy {
  readonly folder: string;
  private readonly real: Git;
  private stashLog = '';
  private before: Snapshot = { head: '', refs: new Map(), state: {} };
  private index: Buffer = Buffer.alloc(0);
  private logSize = 0;

  constructor(
    private readonly checkout: SandboxCheckout,
    private readonly commonDir: string,
    private readonly temp: string,
  ) {
    const { home } = storesIn(temp);
    mkdirSync(home, { recursive: true });
    this.folder = mkdtempSync(path.join(home, 'copy-'));
    this.real = new Git(checkout.root).with({ GIT_DIR: checkout.gitDir });
  }

  async fill(): Promise<void> {
    const { gitDir, branch } = this.checkout;
    this.linkStores();
    this.linkRest();
    const [refs] = await Promise.all([this.copyRefs(), this.copyConfig()]);
    this.before = { ...refs, state: stateIn(gitDir) };
    for (const name of Object.keys(this.before.state)) this.take(gitDir, name);
    if (existsSync(path.join(gitDir, 'index'))) {
      // Git tells by the index's time which files it must read again.
      const time = Math.floor(statSync(path.join(gitDir, 'index')).mtimeMs / 1000);
      this.index = contentOf(path.join(gitDir, 'index'));
      this.write('index', this.index);
      utimesSync(this.at('index'), time, time);
    }
    // A reftable keeps no reflog in a file, and before the first commit HEAD has none.
    if (existsSync(path.join(gitDir, 'reftable'))) await this.copyLog('HEAD', 'HEAD').catch(() => '');
    else this.take(gitDir, 'logs/HEAD');
    if (branch !== null) this.take(this.commonDir, `logs/${branch}`);
    this.logSize = contentOf(this.at('logs/HEAD')).length;
    if (this.before.refs.has(OWN_STASH)) await this.copyStash();
  }

  /** Where HEAD was at first, and where it is: a branch's full name, or a commit's id. */
  heads(): { from: string; to: string } {
    return { from: this.before.head, to: this.text('HEAD').replace('ref: ', '').trim() };
  }

  /** What the command has done to refs and state. */
  async changes(): Promise<Pick<Changes, 'refs' | 'head' | 'message' | 'stash' | 'state'>> {
    const { before } = this;
    const { refs } = await refsOf(this.real.with({ GIT_DIR: this.folder }));
    for (const name of ROOT_REFS) if (existsSync(this.at(name))) refs.set(name, this.text(name).trim());
    const head = this.heads().to;
    const state = stateIn(this.folder);
    const stashLog = this.text(`logs/${STASH}`);
    const logged = contentOf(this.at('logs/HEAD')).subarray(this.logSize).toString();
    return {
      refs: [...new Set([...before.refs.keys(), ...refs.keys()])]
        .map((name) => ({ name, from: before.refs.get(name) ?? '', to: refs.get(name) ?? '' }))
        .filter(({ from, to }) => from !== to),
      head: head === before.head ? '' : head,
      message: /\t(.*)\n$/.exec(logged)?.[1] ?? '',
      stash:
        stashLog === this.stashLog
          ? null
          : [...stashLog.matchAll(/^\w+ (\w+) [^\t\n]*\t?(.*)$/gm)].map(([, id = '', message = '']) => ({
              id,
              message,
            })),
      state: Object.fromEntries(
        Object.keys({ ...before.state, ...state })
          .filter((name) => !isDeepStrictEqual(before.state[name], state[name]))
          .map((name) => [name, state[name] ?? null]),
      ),
    };
  }

  /** The index as it was and as it is, if the command has written it. */
  indexes(): { before: Buffer; after: Buffer; time: number } | null {
    const after = contentOf(this.at('index'));
    if (after.length === 0 || after.equals(this.index)) return null;
    return { before: this.index, after, time: Math.floor(statSync(this.at('index')).mtimeMs / 1000) };
  }

  /** Whether this index stages the same as the one that was copied, as after a `git status` outside. */
  async stagesAsBefore(index: Buffer): Promise<boolean> {
    const [before, now] = await Promise.all(
      [this.index, index].map((content, number) => {
        if (content.length > 0) this.write(`index-${number}`, content);
        const git = this.real.with({ GIT_INDEX_FILE: this.at(`index-${number}`) });
        return git.run(['-c', 'core.fsmonitor=', 'ls-files', '--stage', '-v']);
      }),
    );
    return before === now;
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async copyStash(): Promise<void> {
    const last = await this.copyLog(OWN_STASH, STASH);
    if (last !== '') this.write(STASH, `${last}\n`);
    this.stashLog = this.text(`logs/${STASH}`);
  }

  /** Writes a ref's reflog as that of `name`, and gives its newest id. */
  private async copyLog(ref: string, name: string): Promise<string> {
    const format = '--format=%H %gn <%ge> %ct +0000%x09%gs';
    const entries = await this.real.list([
      'log',
      '--walk-reflogs',
      '--no-show-signature',
      '-z',
      format,
      ref,
      '--',
    ]);
    let [last, log] = ['', ''];
    for (const entry of entries.reverse()) {
      const id = entry.slice(0, entry.indexOf(' '));
      log += `${last || '0'.repeat(id.length)} ${entry}\n`;
      last = id;
    }
    this.write(`logs/${name}`, log);
    return last;
  }

  private async copyRefs(): Promise<Omit<Snapshot, 'state'>> {
    const names = ['HEAD', ...ROOT_REFS];
    const [{ refs, links }, branch, found] = await Promise.all([
      refsOf(this.real),
      this.real.ask(['symbolic-ref', '--quiet', 'HEAD']),
      this.real.feed(['cat-file', '--batch-check=%(objectname)'], `${names.join('\n')}\n`),
    ]);
    mkdirSync(this.at('refs/heads'), { recursive: true });
    const packed: string[] = [];
    for (const [name, id] of refs) {
      if (/^refs\/(bisect|rewritten|worktree)\//.test(name)) this.write(name, `${id}\n`);
      else packed.push(`${id} ${name}\n`);
    }
    this.write('packed-refs', packed.join(''));
    for (const [name, target] of links) this.write(name, `ref: ${target}\n`);
    const [commit = '', ...ids] = found.split('\n');
    for (const [at, name] of ROOT_REFS.entries()) {
      const id = ids[at] ?? '';
      if (!/^[\da-f]+$/.test(id)) continue;
      refs.set(name, id);
      this.write(name, `${id}\n`);
    }
    this.write('HEAD', branch === null ? `${commit}\n` : `ref: ${branch}\n`);
    return { head: branch ?? commit, refs };
  }

  /** The settings are written out, since some are included only for a repository at a certain path. */
  private async copyConfig(): Promise<void> {
    const git = this.real.with(hookVariables(this.commonDir));
    const fields = await git.list(['config', '--list', '--show-origin', '-z']);
    const entries = fields
      // Those that are in no file are genie's own, or still in the command's environment.
      .filter((_, at) => at % 2 === 1 && fields[at - 1]?.startsWith('file:'))
      .map((entry): [string, string | null] => {
        const end = entry.indexOf('\n');
        return end < 0 ? [entry, null] : [entry.slice(0, end), entry.slice(end + 1)];
      });
    const format = new Map(entries).get('extensions.objectformat') ?? 'sha1';
    const own = {
      'core.repositoryformatversion': '1',
      'extensions.objectformat': format,
      'core.bare': 'false',
      'core.worktree': this.checkout.root,
      'core.logallrefupdates': 'true',
      'lfs.storage': storesIn(this.temp).lfs,
      // Only the index itself and loose objects are handed over.
      'core.splitindex': 'false',
      'core.bigfilethreshold': '1024g',
      'fetch.unpacklimit': '1000000000',
      'rerere.enabled': 'false',
    };
    const settings: [string, string | null][] = [
      ['core.hookspath', path.join(this.commonDir, 'hooks')],
      ...entries.filter(([key]) => !NOT_COPIED.test(key)),
      ...Object.entries(own),
    ];
    this.write('config', settings.map(([key, value]) => settingText(key, value)).join(''));
    // A setting that was changed here would seem to be saved.
    this.write('config.lock', '');
  }

  private linkStores(): void {
    const { home, objects } = storesIn(this.temp);
    // Git LFS looks for the files that it lacks beside each alternate folder of objects.
    const shared = path.join(home, 'shared');
    link(path.join(this.commonDir, 'objects'), path.join(shared, 'objects'));
    link(this.checkout.lfs, path.join(shared, 'lfs'));
    // A folder that is read-only and holds no packs.
    link(path.join(this.commonDir, 'refs'), path.join(objects, 'pack'));
    this.write('alternates', `${path.join(shared, 'objects')}\n`);
    mkdirSync(path.join(objects, 'info'), { recursive: true });
    renameSync(this.at('alternates'), path.join(objects, 'info/alternates'));
    link(objects, this.at('objects'));
  }

  private linkRest(): void {
    const { gitDir } = this.checkout;
    for (const folder of new Set([gitDir, this.commonDir])) {
      const names = [
        ...namesIn(folder).filter((name) => !NOT_LINKED.test(name) && !STATE_FOLDERS.includes(name)),
        ...namesIn(path.join(folder, 'info')).map((name) => `info/${name}`),
      ];
      for (const name of names) {
        const isOfMainCheckout = folder !== gitDir && ['modules', 'info/sparse-checkout'].includes(name);
        if (!isOfMainCheckout) link(path.join(folder, name), this.at(name));
      }
    }
  }

  private at(name: string): string {
    return path.join(this.folder, name);
  }

  private text(name: string): string {
    return contentOf(this.at(name)).toString();
  }

  private write(name: string, content: string | Buffer): void {
    mkdirSync(path.dirname(this.at(name)), { recursive: true });
    writeFileSync(this.at(name), content);
  }

  private take(from: string, name: string): void {
    if (existsSync(path.join(from, name))) cpSync(path.join(from, name), this.at(name), { recursive: true });
  }
}

async function refsOf(git: Git): Promise<Record<'refs' | 'links', Map<string, string>>> {
  const [refs, links] = [new Map<string, string>(), new Map<string, string>()];
  const listing = await git.run(['for-each-ref', '--format=%(refname) %(objectname) %(symref)']);
  for (const [name = '', id = '', target = ''] of listing.split('\n').map((line) => line.split(' '))) {
    if (target !== '') links.set(name, target);
    else if (name !== '' && name !== STASH) refs.set(name, id);
  }
  return { refs, links };
}

function stateIn(gitDir: string): Changes['state'] {
  const encoded = (...names: string[]): string => contentOf(path.join(gitDir, ...names)).toString('base64');
  const exists = (name: string): boolean => existsSync(path.join(gitDir, name));
  const state: Changes['state'] = {};
  for (const name of STATE_FILES.filter(exists)) state[name] = encoded(name);
  for (const name of STATE_FOLDERS.filter(exists))
    state[name] = Object.fromEntries(
      namesIn(path.join(gitDir, name)).map((file) => [file, encoded(name, file)]),
    );
  return state;
}

/** A key without a value is true. */
function settingText(key: string, value: string | null): string {
  const [first, last] = [key.indexOf('.'), key.lastIndexOf('.')];
  const section = key.slice(0, first) + (first === last ? '' : ` ${quoted(key.slice(first + 1, last))}`);
  return `[${section}]\n${key.slice(last + 1)}${value === null ? '' : ` = ${quoted(value)}`}\n`;
}

/** The first link at a place stays. */
export function link(target: string, place: string): void {
  mkdirSync(path.dirname(place), { recursive: true });
  try {
    symlinkSync(target, place);
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST') throw error;
  }
}
