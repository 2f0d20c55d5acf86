import { GenieError, messageOf } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { findProgram, runProgram } from '../../support/programs';

const DEADLINE_MS = 120_000;
/** These would colour or page its JSON, fill its errors with logs, or aim it at another repository. */
const DISTURBING = /^(CLICOLOR(_FORCE)?|GH_(FORCE_TTY|REPO|DEBUG|PAGER)|DEBUG|PAGER)$/;
const TOKEN = /^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$/;
const FIXED_VARIABLES = {
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  NO_COLOR: '1',
  // It runs `git status`, which would otherwise write the index of the user's checkout.
  GIT_OPTIONAL_LOCKS: '0',
};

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

  /** Whether the user has set gh up for this host. Asking the host itself would hand it their token. */
  async knows(host: string): Promise<boolean> {
    if (host === 'github.com' || host === this.env.GH_HOST?.toLowerCase()) return true;
    return this.execute(['auth', 'token', '--hostname', host], '', without(TOKEN, this.env)).then(
      () => true,
      () => false,
    );
  }

  async run(args: string[], input = ''): Promise<string> {
    try {
      return await this.execute(args, input, this.env);
    } catch (error) {
      if (!messageOf(error).includes('HTTP 401') || !Object.keys(this.env).some((name) => TOKEN.test(name)))
        throw error;
      // An expired token in a variable would hide a later `gh auth login` for good.
      return this.execute(args, input, without(TOKEN, this.env)).catch((second: unknown) => {
        throw /gh auth login|HTTP 401/.test(messageOf(second)) ? error : second;
      });
    }
  }

  private async execute(args: string[], input: string, env: NodeJS.ProcessEnv): Promise<string> {
    const options = { cwd: this.cwd, env: { ...env, ...FIXED_VARIABLES }, timeout: DEADLINE_MS };
    const running = runProgram(this.program, args, options);
    running.child.stdin?.on('error', () => undefined).end(input);
    try {
      return (await running).stdout;
    } catch (error) {
      const { stderr } = error as { stderr?: string };
      throw new GenieError(
        'gh_failed',
        `'gh ${args.slice(0, 2).join(' ')}' failed: ${oneLine(stderr ? stderr : messageOf(error), 500)}`,
      );
    }
  }
}

function without(names: RegExp, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}
