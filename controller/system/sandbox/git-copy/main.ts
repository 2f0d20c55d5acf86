// The program behind a sandbox's `git`, for commands that may write: `git-copy <policy file> <command> <arguments…>`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { constants } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { dialChannelOrWait } from '../../../../protocol/channel';
import { messageOf } from '../../../../protocol/errors';
import { canonical } from '../../../../protocol/paths';
import { doorOf, GIT_SERVICE } from '../../../../protocol/pipes';
import type { SandboxCheckout, SandboxPolicy } from '../../../domain/sandbox';
import { namesIn } from '../../../support/folders';
import { Git } from '../../git/run';
import { ASIDE } from '../command';
import {
  contentOf,
  digestOf,
  isBranch,
  LFS_OBJECT_NAME,
  mayChange,
  OBJECT_NAME,
  storesIn,
  type Changes,
  type Reply,
} from './changes';
import { GitCopy, link } from './copy';
import { innerGitOf } from './script';

const TRIES = 5;

async function run([policyFile = '', command = '', ...args]: string[]): Promise<number> {
  const policy = JSON.parse(readFileSync(policyFile, 'utf8')) as SandboxPolicy;
  const { checkout, commonDir, channel, temp } = policy;
  const { [`${ASIDE}NODE_OPTIONS`]: options, ...inherited } = process.env;
  const env: NodeJS.ProcessEnv = { ...inherited, NODE_OPTIONS: options, ELECTRON_RUN_AS_NODE: undefined };
  // In the main checkout the changes may be the user's, who would not find them in their own stash.
  if (!checkout || commonDir === null || (command === 'stash' && checkout.gitDir === commonDir))
    return git(args, env);
  if (!existsSync(doorOf(channel))) {
    const status = await git(args, env);
    if (status !== 0)
      say("git can't write here while the controller is stopped. Ask for 'genie controller start'.");
    return status;
  }
  const copy = new GitCopy(checkout, commonDir, temp);
  try {
    const [programs] = await Promise.all([programsFor(policy), copy.fill()]);
    if (canonical(env.GIT_INDEX_FILE ?? '') === path.join(checkout.gitDir, 'index'))
      delete env.GIT_INDEX_FILE;
    Object.assign(env, { GIT_DIR: copy.folder, GENIE_GIT_COPY: copy.folder, GIT_EXEC_PATH: programs });
    return await runOn(copy, { checkout, policy, command, args, env });
  } finally {
    copy.remove();
  }
}

interface Call {
  checkout: SandboxCheckout;
  policy: SandboxPolicy;
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

async function runOn(copy: GitCopy, { checkout, policy, command, args, env }: Call): Promise<number> {
  const isOthers = (head: string): boolean => isBranch(head) && head !== checkout.branch;
  const { branch, movesBranch } = checkout;
  const limit = `this sandbox may move ${movesBranch && branch !== null ? `only ${branch}` : 'no branch'}`;
  const { from } = copy.heads();
  // It could not come back from a rebase that stops half-way.
  if (command === 'rebase' && isOthers(from)) {
    say(`${from} can't be rebased, because ${limit}.`);
    return 1;
  }
  const status = await git(args, env);
  const { to } = copy.heads();
  // The next agent here would take another branch for its own.
  const hasStrayed = to !== from && (isOthers(to) || (isOthers(from) && to !== branch));
  if (hasStrayed) await git(['checkout', '--quiet', from.replace('refs/heads/', ''), '--'], env);
  const refused = await handOver(copy, checkout, policy, hasStrayed);
  if (refused.length > 0) say(`the change to ${refused.join(', ')} is undone, because ${limit}.`);
  else if (hasStrayed)
    say(
      `the switch is undone, because ${limit}. To look at another branch, use 'git checkout --detach <branch>'.`,
    );
  return refused.length > 0 || hasStrayed ? 1 : status;
}

async function git(args: string[], env: NodeJS.ProcessEnv): Promise<number> {
  const child = spawn('git', args, { stdio: 'inherit', env });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

/** Git puts its own programs first on a hook's PATH, so the sandbox's `git` has to be among them. */
async function programsFor(policy: SandboxPolicy): Promise<string> {
  const { temp } = policy;
  const programs = path.join(storesIn(temp).home, 'programs');
  if (existsSync(path.join(programs, 'git'))) return programs;
  const helpers = await new Git(temp).run(['--exec-path']);
  for (const name of namesIn(helpers))
    if (name !== 'git') link(path.join(helpers, name), path.join(programs, name));
  link(innerGitOf(policy), path.join(programs, 'git'));
  return programs;
}

/** Has the command's work written to the repository. Gives the refs that it may not change. */
async function handOver(
  copy: GitCopy,
  checkout: SandboxCheckout,
  policy: SandboxPolicy,
  hasStrayed: boolean,
): Promise<string[]> {
  const stores = storesIn(policy.temp);
  const lfs = path.join(stores.lfs, 'objects');
  const made = await copy.changes();
  const refused = made.refs.filter((ref) => !mayChange(ref, checkout)).map(({ name }) => name);
  const changes: Changes = {
    ...made,
    refs: made.refs.filter(({ name }) => !refused.includes(name)),
    // The files have changed all the same, so the index follows them.
    ...((hasStrayed || refused.includes(copy.heads().to)) && { refs: [], head: '', state: {} }),
    objects: namesIn(stores.objects)
      .filter((folder) => folder.length === 2)
      .flatMap((folder) => namesIn(path.join(stores.objects, folder)).map((name) => `${folder}/${name}`))
      .filter((name) => OBJECT_NAME.test(name)),
    lfsObjects: namesIn(lfs, { recursive: true }).filter((name) => LFS_OBJECT_NAME.test(name)),
    index: null,
  };
  const indexes = copy.indexes();
  const { objects, lfsObjects, refs, head, state, stash } = changes;
  if (
    !indexes &&
    !stash &&
    [objects, lfsObjects, refs, head, Object.keys(state)].every(({ length }) => length === 0)
  )
    return refused;

  let reply: Reply = { isStale: true };
  let replaced = indexes?.before ?? Buffer.alloc(0);
  for (let tries = 0; tries < TRIES; tries++) {
    if (indexes)
      changes.index = {
        content: indexes.after.toString('base64'),
        time: indexes.time,
        replaces: digestOf(replaced),
      };
    reply = await send(policy.channel, changes);
    if (!reply.isStale) break;
    replaced = contentOf(path.join(checkout.gitDir, 'index'));
    if (!(await copy.stagesAsBefore(replaced))) break;
  }
  if (reply.isStale)
    throw new Error('Another git command has changed the index meanwhile. Run this one again.');
  if (reply.error !== undefined) throw new Error(reply.error);
  for (const name of objects) rmSync(path.join(stores.objects, name), { force: true });
  for (const name of lfsObjects) rmSync(path.join(lfs, name), { force: true });
  return refused;
}

/** Changes that are sent twice are made once, so they are sent again if the controller goes away. */
async function send(channel: string, changes: Changes): Promise<Reply> {
  for (let tries = 0; tries < TRIES; tries++) {
    const connection = await dialChannelOrWait(channel, GIT_SERVICE);
    const line = await new Promise<string | null>((resolve) => {
      connection.once('close', () => resolve(null));
      createInterface({ input: connection })
        .once('line', resolve)
        .on('error', () => resolve(null));
      connection.write(`${JSON.stringify(changes)}\n`);
    });
    connection.destroy();
    if (line !== null) return JSON.parse(line) as Reply;
  }
  return { error: "The controller gave no answer. Look at 'git status', then try again." };
}

function say(text: string): void {
  process.stderr.write(`genie: ${text}\n`);
}

run(process.argv.slice(2)).then(
  (status) => process.exit(status),
  (error: unknown) => {
    say(`what this git command did is not in the repository. ${messageOf(error)}`);
    process.exit(1);
  },
);
