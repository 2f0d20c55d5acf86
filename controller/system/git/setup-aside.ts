// Undoes the set-up's changes while git merges or resets, and then redoes them. Each step is recorded first,
// so that the next call finishes an interrupted one.
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { isSame, readContent, writeContent } from './content';
import { fillLargeFiles } from './lfs';
import { isUntouched } from './local-files';
import type { LocalRecord } from './local-record';
import type { Git } from './run';
import { differingFrom } from './scratch';
import { ownWorkIn, withEdit } from './setup-edits';
import { currentRecord, noteBefore } from './setup-output';
import { isUntracked, statusOf } from './status';
import { withSubmodules } from './submodules/follow';

/**
 * Runs a merge of `commit` with the set-up's changes out of its way. A file that also holds
 * uncommitted work is left as it is.
 */
export function withSetupAside<T>(git: Git, commit: string, merge: () => Promise<T>): Promise<T> {
  const range = `HEAD...${commit}`;
  const move = (): Promise<T> => completing(git, range, { force: false }, merge);
  return around(git, range, move, async (record, incoming) => {
    const { edits, copied } = record.state;
    if (![...incoming].some((file) => record.has(file)) && !edits.some(({ file }) => incoming.has(file)))
      return;
    const changes = (await statusOf(git)).filter(({ file }) => incoming.has(file));
    const changed = new Set(changes.map(({ file }) => file));
    const { contents, entangled } = await ownWorkIn(git, record);
    const withWork = await differingFrom(git, 'HEAD', contents);
    const inTheWay = edits.filter(
      ({ file }) => changed.has(file) && !withWork.has(file) && !entangled.includes(file),
    );
    for (const edit of inTheWay) edit.isAside = true;
    record.save();
    for (const { file } of inTheWay) await writeContent(path.join(git.cwd, file), contents.get(file) ?? null);
    if (inTheWay.length > 0) {
      await git.feed(
        ['--literal-pathspecs', 'reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul'],
        inTheWay.map(({ file }) => file),
      );
    }
    for (const { file } of changes.filter(isUntracked)) {
      if (!Object.hasOwn(copied, file) && (await isUntouched(git, record, file)))
        await rm(path.join(git.cwd, file));
    }
  });
}

/** Runs a command that forces the tracked files to be those of `commit`, and then redoes the set-up's edits. */
export function keepingSetup<T>(git: Git, commit: string, force: () => Promise<T>): Promise<T> {
  const range = `HEAD..${commit}`;
  const move = (): Promise<T> => completing(git, range, { force: true }, force);
  return around(git, range, move, (record) => {
    for (const edit of record.state.edits) edit.isAside = true;
    record.save();
  });
}

/** Adds to a move what git leaves undone. */
async function completing<T>(
  git: Git,
  range: string,
  options: { force: boolean },
  move: () => Promise<T>,
): Promise<T> {
  const result = await withSubmodules(git, range, options, move);
  await fillLargeFiles(git);
  return result;
}

async function around<T>(
  git: Git,
  range: string,
  move: () => Promise<T>,
  putAside: (record: LocalRecord, incoming: Set<string>) => Promise<void> | void,
): Promise<T> {
  const record = await currentRecord(git);
  const { state } = record;
  const { run } = state;
  if (record.isEmpty && !run) return move();
  state.run = undefined;
  const incoming = new Set(await git.list(['diff', '--name-only', '--no-renames', '-z', range, '--']));
  const displaced = [...incoming].filter((file) => record.has(file));
  state.adopted = [...new Set([...state.adopted, ...displaced])];
  const edited = new Set(state.edits.map(({ file }) => file));
  const isOutdated =
    displaced.some((file) => !Object.hasOwn(state.copied, file)) ||
    state.pastEdits.some(({ file }) => incoming.has(file) && !edited.has(file));
  if (isOutdated) state.command = '';
  try {
    await putAside(record, incoming);
    return await move();
  } finally {
    await putBack(git, record);
    if (state.adopted.length > 0) {
      const tracked = new Set(await git.list(['ls-files', '-z']));
      state.adopted = state.adopted.filter((file) => tracked.has(file));
    }
    // If a set-up is still running, note the new state, so that what git just wrote is not taken for its output.
    if (run) await noteBefore(git, record, run);
    else if (displaced.length > 0 || isOutdated) record.save();
  }
}

async function putBack(git: Git, record: LocalRecord): Promise<void> {
  const { state } = record;
  const aside = state.edits.filter(({ isAside }) => isAside);
  for (const edit of aside) {
    const file = path.join(git.cwd, edit.file);
    const now = await readContent(file);
    if (isSame(now, record.contentOf(edit.with)) && !(await isCommitted(git, edit.file))) continue;
    const { content, isWhole } = withEdit(record, edit, now);
    if (!isSame(now, record.contentOf(edit.without))) {
      if (!isWhole) state.command = '';
      state.pastEdits.push({ ...edit });
      if (isSame(now, content)) state.edits = state.edits.filter((other) => other !== edit);
      else Object.assign(edit, { without: record.keep(now), with: record.keep(content) });
      record.save();
    }
    if (!isSame(now, content)) await writeContent(file, content);
  }
  for (const edit of aside) edit.isAside = false;
  if (aside.length > 0) record.save();
}

/** Whether the file is as HEAD has it. If so, the repository has made the same edit as the set-up. */
async function isCommitted(git: Git, file: string): Promise<boolean> {
  return (await git.ask(['--literal-pathspecs', 'diff', '--quiet', 'HEAD', '--', file])) !== null;
}
