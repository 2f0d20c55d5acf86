// Runs the commands that make a commit, and tells which hook refused one, and whose message it had.
import { constants } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { GenieError } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { headerIn } from '../../domain/commits/convention';
import { describeRefusal, type Draft, type Drafts, type MessageRefusal } from '../../domain/commits/draft';
import { replaceFileQuickly } from '../../support/files';
import { GitError, type Git } from './run';
import { ownGitFolderOf } from './workspace';

const MESSAGE_HOOKS = ['prepare-commit-msg', 'commit-msg'];
const CONTENT_HOOKS = ['pre-commit', 'pre-merge-commit'];
const MAX_HOOK_OUTPUT = 8000;
/** Runs the hook `$1` if there is one. `git hook run` would need git 2.36. */
const HOOK_ALIAS =
  'alias.genie-hook=!run() { hook=$(git rev-parse --git-path "hooks/$1"); shift; case $hook in /*) ;; *) hook=./$hook ;; esac; [ ! -x "$hook" ] || "$hook" "$@" >&2; }; run';

const traceEvent = z.object({
  sid: z.string(),
  child_id: z.number().optional(),
  hook_name: z.string().optional(),
  code: z.number().optional(),
});

/** A hook refused the files of a commit. */
export class ContentRefused extends GenieError {
  constructor(hook: string, folder: string, { stderr, advice, bySandbox }: GitError['run']) {
    const output = stderr.trim().slice(-MAX_HOOK_OUTPUT);
    super(
      'commit_hook_failed',
      `The ${hook} hook refused the content of the commit in ${folder}. ${advice ?? 'Fix what it reports, then try again.'}\n${output}`,
      { hook, refused: 'content', output, bySandbox },
    );
  }
}

/** A hook refused the message of a commit. */
export class MessageRefused extends GenieError {
  readonly refusal: MessageRefusal;

  constructor(hook: string, { text, by }: Draft, { stderr, advice, bySandbox }: GitError['run']) {
    const output = [stderr.trim().slice(-MAX_HOOK_OUTPUT), advice].filter(Boolean).join('\n');
    const refusal = { hook, by, header: oneLine(headerIn(text), 200), output };
    super('commit_hook_failed', describeRefusal(refusal), {
      hook,
      refused: 'message',
      by,
      output,
      bySandbox,
    });
    this.refusal = refusal;
  }
}

export function isRefusal(error: unknown): error is MessageRefused | ContentRefused {
  return error instanceof MessageRefused || error instanceof ContentRefused;
}

/** Calls `attempt` with each draft until no hook refuses it. If all are refused, throws the first refusal. */
export async function withAcceptedDraft<T>(
  drafts: Drafts,
  attempt: (draft: Draft) => Promise<T>,
): Promise<T> {
  const [first, second, ...others] = drafts;
  try {
    return await attempt(first);
  } catch (error) {
    if (!(error instanceof MessageRefused) || !second) throw error;
    return withAcceptedDraft([second, ...others], attempt).catch((later: unknown) => {
      throw later instanceof MessageRefused ? error : later;
    });
  }
}

/** Runs a `git commit` or a `git merge` with `draft` as its message. Git says which hook failed only in its trace. */
export async function committing(git: Git, draft: Draft, run: (git: Git) => Promise<unknown>): Promise<void> {
  const folder = await mkdtemp(path.join(tmpdir(), 'genie-trace-'));
  const trace = path.join(folder, 'events');
  try {
    await run(git.with({ GIT_TRACE2_EVENT: trace }));
  } catch (error) {
    if (!(error instanceof GitError) || error.run.status !== 1) throw error;
    const hook = failedHookIn(await readFile(trace, 'utf8')) ?? '';
    if (MESSAGE_HOOKS.includes(hook)) throw new MessageRefused(hook, draft, error.run);
    throw CONTENT_HOOKS.includes(hook) ? new ContentRefused(hook, git.cwd, error.run) : error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** For a commit that `commit-tree` makes, which runs no hook: the first draft that the hooks accept, as they leave it. */
export function acceptedMessage(git: Git, drafts: Drafts): Promise<string> {
  return withAcceptedDraft(drafts, async (draft) => {
    const file = await messageFileFor(git, draft);
    for (const hook of MESSAGE_HOOKS) {
      const source = hook === 'commit-msg' ? [] : ['message'];
      await git
        .with({ GIT_EDITOR: ':' })
        .run(['-c', HOOK_ALIAS, 'genie-hook', hook, file, ...source])
        .catch((error: unknown) => {
          const isRefusal = error instanceof GitError && error.failure !== 'timed_out';
          throw isRefusal ? new MessageRefused(hook, draft, error.run) : error;
        });
    }
    // A sandbox can write that folder, so a link there is not followed.
    return (await readFile(file, { encoding: 'utf8', flag: constants.O_NOFOLLOW })).trim();
  });
}

/** Writes a draft where hooks can reach it. A message may quote a wish, so it stays off the command line. */
export async function messageFileFor(git: Git, { text }: Draft): Promise<string> {
  const file = path.join(await ownGitFolderOf(git), 'GENIE_MSG');
  replaceFileQuickly(file, `${text}\n`);
  return file;
}

/** The hook that last failed. The gits that a hook starts write to the same trace, each under a `sid` of its own. */
function failedHookIn(trace: string): string | undefined {
  const lines = trace
    .split('\n')
    .filter((line) => /^\{"event":"(version|child_start|child_exit)".*\}$/.test(line));
  const events = lines.map((line) => traceEvent.parse(JSON.parse(line)));
  const own = events.filter(({ sid }) => sid === events[0]?.sid);
  const failed = own.filter(({ code = 0 }) => code !== 0).map(({ child_id: id }) => id);
  return own.filter(({ child_id: id, hook_name: name }) => name && failed.includes(id)).at(-1)?.hook_name;
}
