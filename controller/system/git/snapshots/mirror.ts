// An index of the store's own that follows a checkout's files, so that a snapshot reads only those that changed.
import { randomUUID } from 'node:crypto';
import {
  accessSync,
  constants,
  mkdirSync,
  rmSync,
  statfsSync,
  statSync,
  utimesSync,
  type Stats,
} from 'node:fs';
import path from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type { LeftOut } from '../../../../protocol/checkpoints';
import { GenieError } from '../../../../protocol/errors';
import { digest } from '../../../../protocol/paths';
import { readJson, replaceFileQuickly } from '../../../support/files';
import type { Git } from '../run';
import { sizeLimitFor, type SnapshotLimits } from './limits';
import { entriesOf, inputOf, placeOf, stampOf, statsOf, wayChecker } from './paths';
import type { Snapshot, SnapshotStore } from './store';

/** Git compares times by the second, so it can miss a second change of a file that is younger than this. */
const RECENT_MS = 2000;
const SLICE_FILES = 1000;
/** From here on, new contents go into one pack, which is far quicker than a file for each. */
const BULK_FILES = 200;

/** What goes with the index. Its file is absent while the two may disagree. */
interface Notes {
  index: string;
  tree: string;
  sizeLimit: number;
  usualMode: number;
  modes: [string, number][];
  recent: [file: string, stamp: string][];
}

export type MirroredFiles = Pick<Snapshot, 'tree' | 'usualMode' | 'modes'>;

export class Mirror {
  private readonly git: Git;
  private readonly modes: Map<string, number>;
  private recent: Map<string, string>;
  private held = new Set<string>();
  /** The lists that `held` was last compared with, and the files in them that it lacks. */
  private compared: { lists: string[][]; lacking: string[] } = { lists: [], lacking: [] };
  private isSealed: boolean;

  private constructor(
    private readonly store: SnapshotStore,
    private readonly top: string,
    private readonly limits: SnapshotLimits,
    private readonly notes: Notes,
  ) {
    const variables = { GIT_WORK_TREE: top, GIT_INDEX_FILE: this.fileOf(notes.index) };
    this.git = store.git().at(top).with(variables);
    this.modes = new Map(notes.modes);
    this.recent = new Map(notes.recent);
    this.isSealed = notes.tree !== '';
  }

  static async open(store: SnapshotStore, top: string, limits: SnapshotLimits): Promise<Mirror> {
    const folder = store.fileOf('mirrors', digest(top));
    const notes = readJson(path.join(folder, 'notes')) as Notes | undefined;
    if (notes) {
      const mirror = new Mirror(store, top, limits, notes);
      // A power cut may have left its index unreadable.
      const listing = await mirror.git.bytes(['ls-files', '-z']).catch(() => null);
      mirror.held = new Set(listing && entriesOf(listing));
      if (mirror.size > 0) return mirror;
    }
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // A new name, since the git of a killed controller may still be writing the old index.
    const fresh = { index: randomUUID(), tree: '', sizeLimit: limits.fileBytes, modes: [], recent: [] };
    return new Mirror(store, top, limits, { ...fresh, usualMode: usualModeOf(statsOf(top)) });
  }

  get size(): number {
    return this.held.size;
  }

  /** The files that git sees to have changed, by their times and sizes. */
  async touched(): Promise<string[]> {
    const args = ['diff-files', '-z', '--name-only', '--ignore-submodules'];
    return this.held.size === 0 ? [] : entriesOf(await this.git.bytes(args, this.limits.deadlineMs));
  }

  /** Takes in the present contents of the files in `lists`, and drops all others. Gives those that it can't hold. */
  async follow(lists: string[][], touched: string[]): Promise<LeftOut[]> {
    const { lacking, unwanted } = this.compare(lists);
    const [seen, dropped] = [new Set([...touched, ...lacking]), new Set(unwanted)];
    const candidates = [...new Set([...seen, ...this.recent.keys()])].filter((file) => !dropped.has(file));
    const recentSince = this.fileTime() - RECENT_MS;
    const { found, unreadable } = await this.look(candidates);
    const changed = [...found].filter(
      ([file, stats]) => seen.has(file) || stampOf(stats) === '' || stampOf(stats) !== this.recent.get(file),
    );
    const sizes = changed.map(([, { size }]) => size);
    const sizeLimit = sizeLimitFor(sizes, this.notes.sizeLimit, this.limits.newBytes);
    const large = changed.filter(([, { size }]) => size > sizeLimit).map(([file]) => file);
    const added = changed.filter(([, { size }]) => size <= sizeLimit);
    for (const file of large) found.delete(file);

    const absent = candidates.filter((file) => !found.has(file));
    // Git reads a file that looks unchanged to it only if the index lacks it.
    const unseen = added.map(([file]) => file).filter((file) => !seen.has(file));
    const removed = [...unwanted, ...absent, ...unseen].filter((file) => this.held.has(file));
    this.notes.sizeLimit = sizeLimit;
    if (removed.length + added.length > 0) await this.update(removed, added);
    this.compared = { lists, lacking: absent };
    this.recent = new Map(
      [...found].flatMap(([file, stats]) => (stats.ctimeMs > recentSince ? [[file, stampOf(stats)]] : [])),
    );
    return [
      ...large.map((file): LeftOut => ({ path: file, why: 'large' })),
      ...unreadable.map((file): LeftOut => ({ path: file, why: 'unreadable' })),
    ];
  }

  /** Makes a tree of what it holds. This no longer reads the checkout. */
  async seal(): Promise<MirroredFiles> {
    const { notes } = this;
    if (!this.isSealed) {
      notes.tree = await this.git.run(['write-tree', '--missing-ok']);
      notes.modes = [...this.modes].sort(([one], [other]) => (one < other ? -1 : 1));
      this.trustTimes();
      this.store.setRef(`mirrors/${digest(this.top)}`, notes.tree);
      replaceFileQuickly(this.fileOf('notes'), JSON.stringify({ ...notes, recent: [...this.recent] }));
      this.isSealed = true;
    }
    return { tree: notes.tree, usualMode: notes.usualMode, modes: notes.modes };
  }

  private compare(lists: string[][]): { lacking: string[]; unwanted: string[] } {
    const before = this.compared.lists;
    const isSame = (list: string[], at: number): boolean =>
      list === before[at] ||
      (list.length === before[at]?.length && list.every((file, place) => file === before[at]?.[place]));
    if (lists.length === before.length && lists.every(isSame))
      return { lacking: this.compared.lacking, unwanted: [] };
    const wanted = new Set<string>();
    for (const list of lists) for (const file of list) wanted.add(file);
    return {
      lacking: [...wanted].filter((file) => !this.held.has(file)),
      unwanted: [...this.held].filter((file) => !wanted.has(file)),
    };
  }

  private async look(files: string[]): Promise<{ found: Map<string, Stats>; unreadable: string[] }> {
    const isReached = wayChecker(this.top);
    const found = new Map<string, Stats>();
    const unreadable: string[] = [];
    for (const [at, file] of files.entries()) {
      if (at % SLICE_FILES === SLICE_FILES - 1) await breathe();
      const place = placeOf(this.top, file);
      try {
        const stats = isReached(file) ? statsOf(place) : undefined;
        if (stats?.isFile()) accessSync(place, constants.R_OK);
        if (stats?.isFile() || stats?.isSymbolicLink()) found.set(file, stats);
      } catch {
        unreadable.push(file);
      }
    }
    return { found, unreadable };
  }

  private async update(removed: string[], added: [string, Stats][]): Promise<void> {
    const { deadlineMs, freeBytes } = this.limits;
    const { bavail, bsize } = statfsSync(this.store.folder);
    if (bavail * bsize < added.reduce((sum, [, { size }]) => sum + size, freeBytes)) {
      throw new GenieError('disk_full', `The disk of ${this.store.folder} is nearly full. Free some space.`);
    }
    this.isSealed = false;
    rmSync(this.fileOf('notes'), { force: true });
    if (removed.length > 0) {
      await this.git.bytes(['update-index', '--force-remove', '-z', '--stdin'], deadlineMs, inputOf(removed));
      this.trustTimes();
    }
    if (added.length > 0) {
      const bulk = added.length < BULK_FILES ? [] : ['-c', 'core.bigFileThreshold=1'];
      const args = [...bulk, 'update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
      await this.git.bytes(args, deadlineMs, inputOf(added.map(([file]) => file).sort()));
      this.trustTimes();
    }
    for (const file of removed) {
      this.held.delete(file);
      this.modes.delete(file);
    }
    for (const [file, stats] of added) {
      this.held.add(file);
      const mode = stats.mode & 0o777;
      if (stats.isFile() && mode !== modeFor(this.notes.usualMode, (mode & 0o100) !== 0))
        this.modes.set(file, mode);
      else this.modes.delete(file);
    }
  }

  /** With no time on its index, git does not read recent files again and again. `recent` covers those. */
  private trustTimes(): void {
    utimesSync(this.fileOf(this.notes.index), 0, 0);
  }

  /** Now, by the clock that stamps files, which need not be this process's. */
  private fileTime(): number {
    const folder = this.fileOf('');
    utimesSync(folder, new Date(), new Date());
    return statSync(folder).ctimeMs;
  }

  private fileOf(name: string): string {
    return this.store.fileOf('mirrors', digest(this.top), name);
  }
}

/** A program may be run by whoever may read it. */
export function modeFor(usualMode: number, isProgram: boolean): number {
  return isProgram ? usualMode | ((usualMode & 0o444) >> 2) : usualMode;
}

/** A checkout's top folder was most likely made under the same umask as its files. */
function usualModeOf(top: Stats | undefined): number {
  return (top?.mode ?? 0o644) & 0o666;
}
