import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { GenieError } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { findProgram } from '../../support/programs';

const DEADLINE_MS = 120_000;
/** Of more output than this, the start and the end are kept. */
const MAX_OUTPUT_BYTES = 32 * 2 ** 20;
/** These would colour or page its JSON, fill its errors with logs, or aim it at another repository. */
const DISTURBING = /^(CLICOLOR(_FORCE)?|GH_(FORCE_TTY|REPO|DEBUG|PAGER)|DEBUG|PAGER)$/;
const TOKEN = /^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$/;
/** These decide who gh is signed in as, and how it reaches a host. */
const IDENTIFYING =
  /^((GH|GITHUB)_(ENTERPRISE_)?TOKEN|GH_CONFIG_DIR|XDG_CONFIG_HOME|HOME|(HTTPS?|NO)_PROXY)$/i;
const FIXED_VARIABLES = {
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  // Following would otherwise report a command every minute.
  GH_TELEMETRY: 'false',
  NO_COLOR: '1',
  // It runs `git status`, which would otherwise write the index of the user's checkout.
  GIT_OPTIONAL_LOCKS: '0',
};

export interface GhOutput {
  isOk: boolean;
  /** It was ended at its deadline. */
  isLate: boolean;
  stdout: string;
  stderr: string;
}

interface CallOptions {
  input?: string;
  deadlineMs?: number;
  signal?: AbortSignal | undefined;
}

/** Runs the user's own `gh`. */
export class Gh {
  private constructor(
    private readonly program: string,
    private readonly cwd: string,
    readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Null if it is not installed. */
  static find(cwd: string, env: NodeJS.ProcessEnv): Gh | null {
    const program = findProgram('gh', env.PATH);
    return program === null ? null : new Gh(program, cwd, without(DISTURBING, env));
  }

  /** The same for two that use the same sign-in. */
  get identity(): string {
    const variables = Object.entries(this.env).filter(([name]) => IDENTIFYING.test(name));
    return createHash('sha256')
      .update(JSON.stringify([this.program, variables.sort()]))
      .digest('hex');
  }

  /** Whether the user has set gh up for this host. Asking the host itself would hand it their token. */
  async knows(host: string): Promise<boolean> {
    if (host === 'github.com' || host === this.env.GH_HOST?.toLowerCase()) return true;
    return (await this.execute(['auth', 'token', '--hostname', host], {}, without(TOKEN, this.env))).isOk;
  }

  async run(args: string[], input = ''): Promise<string> {
    const { isOk, isLate, stdout, stderr } = await this.call(args, { input });
    if (isOk) return stdout;
    const cause = isLate ? 'It did not end in time.' : oneLine(stderr, 500);
    throw new GenieError('gh_failed', `'gh ${args.slice(0, 2).join(' ')}' failed: ${cause}`);
  }

  /** Never rejects. */
  async call(args: string[], options: CallOptions = {}): Promise<GhOutput> {
    const first = await this.execute(args, options, this.env);
    const hasToken = Object.keys(this.env).some((name) => TOKEN.test(name));
    if (first.isOk || !first.stderr.includes('HTTP 401') || !hasToken) return first;
    // An expired token in a variable would hide a later `gh auth login` for good.
    const second = await this.execute(args, options, without(TOKEN, this.env));
    return !second.isOk && /gh auth login|HTTP 401/.test(second.stderr) ? first : second;
  }

  private execute(args: string[], options: CallOptions, env: NodeJS.ProcessEnv): Promise<GhOutput> {
    const { input = '', deadlineMs = DEADLINE_MS, signal } = options;
    const child = spawn(this.program, args, {
      cwd: this.cwd,
      env: { ...env, ...FIXED_VARIABLES },
      timeout: deadlineMs,
      signal,
    });
    const chunks: Buffer[] = [];
    let [size, stderr] = [0, ''];
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      while (size > MAX_OUTPUT_BYTES) size -= chunks.splice(chunks.length >> 1, 1)[0]?.length ?? 0;
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
    child.stdin.on('error', () => undefined).end(input);
    return new Promise((resolve) => {
      child.on('error', ({ message }) =>
        resolve({ isOk: false, isLate: child.killed, stdout: '', stderr: message }),
      );
      // What a wrapper script has started would keep the pipes open.
      child.on('exit', () => child.killed && [child.stdout, child.stderr].map((pipe) => pipe.destroy()));
      child.on('close', (code) =>
        resolve({ isOk: code === 0, isLate: child.killed, stdout: Buffer.concat(chunks).toString(), stderr }),
      );
    });
  }
}

function without(names: RegExp, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}
