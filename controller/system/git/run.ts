import { spawn } from 'node:child_process';
import { GenieError, type ErrorCode } from '../../../protocol/errors';
import type { SandboxRefusal } from '../../../protocol/sandbox';
import { oneLine } from '../../../protocol/text';
import type { Diagnosis } from '../../domain/sandbox';
import { isFolder } from '../../support/files';
import { findProgram } from '../../support/programs';

export type GitFailure = 'not_a_repository' | 'already_exists' | 'locked' | 'timed_out' | 'other';

/** Callers branch on `failure`; `code` is what a client sees. */
export class GitError extends GenieError {
  constructor(
    readonly failure: GitFailure,
    message: string,
    readonly run: {
      args: string[];
      status: number | null;
      stderr: string;
      advice?: string;
      bySandbox?: SandboxRefusal[];
    },
  ) {
    super(CODES[failure] ?? 'git_failed', message, { bySandbox: run.bySandbox });
  }
}

const CODES: Partial<Record<GitFailure, ErrorCode>> = {
  not_a_repository: 'not_a_repository',
  already_exists: 'already_exists',
};
const FAILURES: [RegExp, GitFailure][] = [
  [/^fatal: not a git repository|^fatal: invalid gitfile format/m, 'not_a_repository'],
  [/\.lock': File exists/, 'locked'],
  [/^fatal: .* already exists/m, 'already_exists'],
];

/** Git sets these for its hooks. Inherited, they would aim our commands at some other repository. */
export const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|NAMESPACE|PREFIX|INTERNAL_SUPER_PREFIX|GRAFT_FILE|SHALLOW_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|CONFIG|CONFIG_PARAMETERS)$/;
const FIXED_VARIABLES = {
  LC_ALL: 'C',
  GIT_PAGER: 'cat',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
};

/** What genie's commands count on, whatever the user has set for their own. Submodules are moved apart. */
const FIXED_SETTINGS = [
  'submodule.recurse=false',
  'fetch.recurseSubmodules=false',
  'diff.ignoreSubmodules=none',
  'status.showUntrackedFiles=normal',
  'merge.autoStash=false',
  'merge.verifySignatures=false',
  'log.showSignature=false',
  'worktree.useRelativePaths=false',
  ...['ui', 'diff', 'grep', 'status', 'branch'].map((part) => `color.${part}=false`),
].map((setting) => `'${setting}'`);

/** A variable with which a guarded runner starts git itself in the sandbox, where it may write the submodules' git folders. */
export const CONFINED = 'GENIE_GIT_CONFINED';

/** The setting, for `-c`, with which a command runs none of the repository's hooks. */
export const NO_HOOKS = 'core.hooksPath=/dev/null';

/** The command of a guarded runner that runs a hook as the main checkout has it. `git hook` needs git 2.36. */
export const RUN_HOOK = 'run-hook';

/** Long enough to check out a very large repository. */
const DEFAULT_DEADLINE_MS = 600_000;
/** How long output may go on after git has exited: a daemon that a hook started keeps the pipes open. */
const LINGER_MS = 1000;

/** A command as it is about to start. */
export interface GitCall {
  words: [string, ...string[]];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** What the sandbox has to do with a failure that printed this. */
  diagnose?: (printed: string) => Promise<Diagnosis | null>;
}

/** Sees each command of a runner before it starts, and may change or refuse it. */
export interface GitGuard {
  admit(call: GitCall): Promise<GitCall>;
}

/** Runs git in one folder. Pass the caller's environment where git may need their credentials. */
export class Git {
  constructor(
    readonly cwd: string,
    readonly env: NodeJS.ProcessEnv = process.env,
    private readonly own: Record<string, string> = {},
    readonly guard?: GitGuard,
  ) {}

  at(cwd: string): Git {
    return new Git(cwd, this.env, this.own, this.guard);
  }

  /** The same runner with more environment variables. Unlike inherited ones, these are never filtered out. Git's settings add up. */
  with(variables: Record<string, string>): Git {
    const settings = [this.own, variables].map((some) => some.GIT_CONFIG_PARAMETERS);
    const own = { ...this.own, ...variables, GIT_CONFIG_PARAMETERS: settings.filter(Boolean).join(' ') };
    return new Git(this.cwd, this.env, own, this.guard);
  }

  /** Only for a place in which no agent has been. */
  unguarded(): Git {
    return new Git(this.cwd, this.env, this.own);
  }

  /** What another thread needs to make the same runner, less its guard: there it may only read objects. */
  parts(): ConstructorParameters<typeof Git> {
    return [this.cwd, { ...this.env }, this.own];
  }

  /** Runs a command that was given `-z`, and splits its output into entries. */
  async list(args: string[]): Promise<string[]> {
    return (await this.run(args)).split('\0').filter(Boolean);
  }

  /** Gives the command text, or a list in the form of `-z`, on its standard input. */
  feed(args: string[], input: string | string[]): Promise<string> {
    const text = typeof input === 'string' ? input : input.map((entry) => `${entry}\0`).join('');
    return this.run(args, DEFAULT_DEADLINE_MS, text);
  }

  /** Resolves with the output, less its final line break. */
  async run(args: string[], deadlineMs = DEFAULT_DEADLINE_MS, input = ''): Promise<string> {
    return (await this.output(args, deadlineMs, input)).replace(/\n$/, '');
  }

  async output(args: string[], deadlineMs = DEFAULT_DEADLINE_MS, input = ''): Promise<string> {
    return (await this.bytes(args, deadlineMs, input)).toString();
  }

  async bytes(
    args: string[],
    deadlineMs = DEFAULT_DEADLINE_MS,
    input: string | Buffer = '',
  ): Promise<Buffer> {
    const plain = this.callOf(args);
    const call = this.guard ? await this.guard.admit(plain) : plain;
    const { status, signal, stdout, stderr, timedOut } = await this.execute(call, deadlineMs, input);
    if (status === 0) return Buffer.concat(stdout);
    const failure = timedOut ? 'timed_out' : (FAILURES.find(([sign]) => sign.test(stderr))?.[1] ?? 'other');
    const cause = timedOut
      ? `no answer within ${deadlineMs / 1000} seconds`
      : signal
        ? `it was ended by ${signal}`
        : oneLine(stderr, 500) || `exit status ${status ?? 'unknown'}`;
    const message =
      failure === 'not_a_repository'
        ? `${this.cwd} is not in a git repository. Run this in one, or create one with 'git init'.`
        : `'git ${args[0] ?? ''}' failed in ${this.cwd}: ${cause}`;
    // Git does not add every hook's standard output to its errors.
    const diagnosis = await call.diagnose?.(`${Buffer.concat(stdout).toString()}\n${stderr}`);
    if (!diagnosis?.refused) throw new GitError(failure, message, { args, status, stderr });
    const advice = diagnosis.notes.join('\n');
    throw new GitError(failure, `${advice}\n${message}`, {
      args,
      status,
      stderr,
      advice,
      bySandbox: diagnosis.refused,
    });
  }

  /** Like `run`, but gives null on exit status 1, by which some commands say "no" or "none". */
  async ask(args: string[]): Promise<string | null> {
    try {
      return await this.run(args);
    } catch (error) {
      if (error instanceof GitError && error.run.status === 1) return null;
      throw error;
    }
  }

  private callOf(args: string[]): GitCall {
    const program = findProgram('git', this.env.PATH);
    if (!program) {
      throw new GenieError('git_missing', 'git is not on PATH. Install it with your package manager.');
    }
    checkFolder(this.cwd);
    const inherited = Object.entries(this.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
    const env = { ...Object.fromEntries(inherited), ...FIXED_VARIABLES, ...this.own };
    const settings = [...FIXED_SETTINGS, this.own.GIT_CONFIG_PARAMETERS].filter(Boolean).join(' ');
    return { words: [program, ...args], cwd: this.cwd, env: { ...env, GIT_CONFIG_PARAMETERS: settings } };
  }

  private execute(
    { words, cwd, env }: GitCall,
    deadlineMs: number,
    input: string | Buffer,
  ): Promise<Outcome> {
    const [program, ...args] = words;
    // Detached, it has no terminal for ssh to ask on, and a process group that the deadline can end whole.
    const child = spawn(program, args, { cwd, env, detached: true });
    // Git may exit without reading its input. The exit status then reports the failure.
    child.stdin.on('error', () => undefined).end(input);
    const outcome: Outcome = { status: null, signal: null, stdout: [], stderr: '', timedOut: false };
    child.stdout.on('data', (chunk: Buffer) => outcome.stdout.push(chunk));
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => (outcome.stderr += chunk));
    let timer = setTimeout(() => {
      outcome.timedOut = true;
      // On SIGTERM git removes its lock files.
      if (child.pid) process.kill(-child.pid, 'SIGTERM');
    }, deadlineMs);
    return new Promise<Outcome>((resolve, reject) => {
      child.on('error', (error) =>
        reject(new GenieError('git_failed', `Could not run ${program}: ${error.message}`)),
      );
      child.on('close', () => resolve(outcome));
      child.on('exit', (status, signal) => {
        Object.assign(outcome, { status, signal });
        clearTimeout(timer);
        timer = setTimeout(() => setImmediate(resolve, outcome), LINGER_MS);
      });
    }).finally(() => clearTimeout(timer));
  }
}

interface Outcome {
  status: number | null;
  signal: NodeJS.Signals | null;
  stdout: Buffer[];
  stderr: string;
  timedOut: boolean;
}

export function checkFolder(folder: string): void {
  if (isFolder(folder)) return;
  throw new GenieError(
    'invalid_folder',
    `There is no folder ${oneLine(folder, 500)}. Choose one that exists.`,
  );
}
