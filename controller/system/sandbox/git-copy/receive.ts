// Runs outside the sandbox, and writes to the repository what a sandbox's git has done. Nothing is taken on trust.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Duplex } from 'node:stream';
import { messageOf } from '../../../../protocol/errors';
import { asCount, asFields, asList, asText } from '../../../domain/log-format';
import { accessTo, type SandboxCheckout, type SandboxPolicy } from '../../../domain/sandbox';
import { unlockIndex, unlockRefs } from '../../git/locks';
import { Git, NO_HOOKS } from '../../git/run';
import {
  contentOf,
  digestOf,
  LFS_OBJECT_NAME,
  mayChange,
  OBJECT_NAME,
  OWN_STASH,
  STATE_FILES,
  STATE_FOLDERS,
  storesIn,
  type Changes,
  type Reply,
} from './changes';
import { addLfsObjects, addObjects } from './objects';

/** Room for the index of a repository with a million files. */
const MAX_REQUEST_BYTES = 256 * 1024 * 1024;
const LOCK_PATIENCE_MS = 3000;
const ID = /^([\da-f]{40}|[\da-f]{64})$/;
/** The hooks have run in the sandbox. */
const QUIET = [NO_HOOKS, 'core.fsmonitor=', `core.filesRefLockTimeout=${LOCK_PATIENCE_MS}`].flatMap(
  (setting) => ['-c', setting],
);

/** Answers the one request of a connection. */
export function receiveChanges(connection: Duplex, policy: SandboxPolicy | undefined): void {
  const chunks: Buffer[] = [];
  let size = 0;
  connection.on('data', function collect(chunk: Buffer) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_REQUEST_BYTES) connection.destroy();
    if (!chunk.includes('\n')) return;
    connection.off('data', collect);
    void apply(Buffer.concat(chunks).toString(), policy)
      .catch((error: unknown): Reply => ({ error: messageOf(error) }))
      .then((reply) => connection.write(`${JSON.stringify(reply)}\n`));
  });
}

/** The last work on each git folder, which takes one request at a time. */
const turns = new Map<string, Promise<unknown>>();

async function apply(request: string, policy: SandboxPolicy | undefined): Promise<Reply> {
  if (!policy?.checkout || policy.commonDir === null || accessTo(policy, policy.checkout.root) !== 'write')
    throw new Error('This sandbox may not change the checkout.');
  const { checkout, commonDir } = policy;
  const changes = changesIn(JSON.parse(request), checkout);
  const stores = storesIn(policy.temp);
  await addObjects(stores.objects, path.join(commonDir, 'objects'), changes.objects);
  await addLfsObjects(
    path.join(stores.lfs, 'objects'),
    path.join(checkout.lfs, 'objects'),
    changes.lfsObjects,
  );
  const done = Promise.allSettled([turns.get(checkout.gitDir)]).then(() =>
    write(changes, checkout, commonDir),
  );
  turns.set(checkout.gitDir, done);
  return done.finally(() => turns.get(checkout.gitDir) === done && turns.delete(checkout.gitDir));
}

async function write(changes: Changes, { root, gitDir }: SandboxCheckout, commonDir: string): Promise<Reply> {
  const git = new Git(gitDir).with({ GIT_DIR: gitDir });
  const { index, state } = changes;
  const [indexFile, lock] = [path.join(gitDir, 'index'), path.join(gitDir, 'index.lock')];
  const content = Buffer.from(index?.content ?? '', 'base64');
  const isStale = (): boolean =>
    index !== null && ![index.replaces, digestOf(content)].includes(digestOf(contentOf(indexFile)));
  // Stashed changes are gone from the files already, so they are saved whatever fails below.
  if (changes.stash) await writeStash(git, changes.stash);
  // A sandbox can't remove a lock that a killed git has left.
  if (index) await unlockIndex(git, root, lock);
  if (isStale()) return { isStale: true };
  await moveRefs(git, commonDir, changes);
  if (index) await unlockIndex(git, root, lock);
  if (isStale()) return { isStale: true };

  // Each file is made here and then moved, so that no link in a worktree's git folder is followed.
  const drafts = mkdtempSync(path.join(commonDir, 'genie-drafts-'));
  try {
    if (index) {
      writeFileSync(path.join(drafts, 'index'), content);
      utimesSync(path.join(drafts, 'index'), index.time, index.time);
      writeFileSync(lock, '', { flag: 'wx' });
      renameSync(path.join(drafts, 'index'), indexFile);
      rmSync(lock);
    }
    for (const [name, value] of Object.entries(state)) {
      const [draft, target] = [path.join(drafts, name), path.join(gitDir, name)];
      if (typeof value === 'string') writeFileSync(draft, value, 'base64');
      else if (value) {
        mkdirSync(draft);
        for (const [file, text] of Object.entries(value))
          writeFileSync(path.join(draft, file), text, 'base64');
      }
      if (existsSync(target)) renameSync(target, `${draft}.old`);
      if (value !== null) renameSync(draft, target);
    }
  } finally {
    rmSync(drafts, { recursive: true, force: true });
  }
  return {};
}

async function writeStash(git: Git, entries: NonNullable<Changes['stash']>): Promise<void> {
  const update = [...QUIET, 'update-ref', '--no-deref'];
  await git.run([...update, '-d', OWN_STASH]);
  for (const { id, message } of entries)
    await git.run([...update, '--create-reflog', '-m', message || 'stash', OWN_STASH, id]);
}

async function moveRefs(git: Git, commonDir: string, { refs, head, message }: Changes): Promise<void> {
  const reason = message === '' ? [] : ['-m', message];
  const branch = refs.find(({ name }) => name.startsWith('refs/heads/'));
  const tips = [branch?.to ?? '', head].filter((tip) => ID.test(tip));
  // A commit that lacks some of its objects would break the user's git.
  if (tips.length > 0)
    await git.run([
      ...QUIET,
      'rev-list',
      '--quiet',
      '--objects',
      '--missing=allow-promisor',
      ...tips,
      '--not',
      '--all',
    ]);
  const lines = refs
    .filter((ref) => ref !== branch)
    .map(({ name, to }) => (to === '' ? `delete ${name}\n` : `update ${name} ${to}\n`));
  if (branch) {
    const { name, from, to } = branch;
    if (existsSync(path.join(commonDir, `${name}.lock`))) await unlockRefs(git, [name]);
    const now = (await git.ask(['rev-parse', '--quiet', '--verify', name])) ?? '';
    if (now !== from && now !== to)
      throw new Error(`${name} was moved meanwhile. Look at 'git status', then run the command again.`);
    if (now !== to) lines.push(from === '' ? `create ${name} ${to}\n` : `update ${name} ${to} ${from}\n`);
  }
  if (lines.length > 0)
    await git.feed([...QUIET, 'update-ref', ...reason, '--no-deref', '--stdin'], lines.join(''));
  if (ID.test(head)) await git.run([...QUIET, 'update-ref', ...reason, '--no-deref', 'HEAD', head]);
  else if (head !== '') await git.run([...QUIET, 'symbolic-ref', ...reason, 'HEAD', head]);
}

/** Throws unless all of it is the sandbox's to change. */
function changesIn(request: unknown, checkout: SandboxCheckout): Changes {
  const fields = asFields(request);
  const text = (value: unknown, pattern: RegExp, mayBeEmpty = false): string => {
    if (typeof value === 'string' && (pattern.test(value) || (mayBeEmpty && value === ''))) return value;
    throw new Error('This is not what git writes.');
  };
  const refs = asList(fields.refs)
    .map(asFields)
    .map(({ name, from, to }) => ({
      name: asText(name),
      from: text(from, ID, true),
      to: text(to, ID, true),
    }));
  const state = Object.entries(asFields(fields.state)).map(
    ([name, value]): [string, Changes['state'][string]] => {
      if (STATE_FILES.includes(name)) return [name, value === null ? null : asText(value)];
      if (!STATE_FOLDERS.includes(name)) throw new Error('This sandbox may not write that file.');
      const files = Object.entries(asFields(value)).map(([file, content]): [string, string] => [
        text(file, /^\w[\w.-]*$/),
        asText(content),
      ]);
      return [name, value === null ? null : Object.fromEntries(files)];
    },
  );
  if (!refs.every((ref) => mayChange(ref, checkout))) throw new Error('This sandbox may not move that ref.');
  const { content, time, replaces } = asFields(fields.index);
  return {
    objects: asList(fields.objects).map((name) => text(name, OBJECT_NAME)),
    lfsObjects: asList(fields.lfsObjects).map((name) => text(name, LFS_OBJECT_NAME)),
    refs,
    head: fields.head === checkout.branch ? asText(fields.head) : text(fields.head, ID, true),
    message: asText(fields.message),
    stash: fields.stash
      ? asList(fields.stash)
          .map(asFields)
          .map(({ id, message }) => ({ id: text(id, ID), message: asText(message) }))
      : null,
    index: fields.index
      ? { content: asText(content), time: asCount(time), replaces: asText(replaces) }
      : null,
    state: Object.fromEntries(state),
  };
}
