import { z } from 'zod';
import { GenieError, messageOf } from '../../../protocol/errors';
import { oneLine, quoted } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import { findProgram, runProgram, type Environment } from '../../support/programs';

const DEADLINE_MS = 120_000;
const MAX_BODY_LENGTH = 60_000;
const MAX_SUMMARY_LENGTH = 4000;
const PR_URL = /https?:\/\/\S+\/pull\/\d+/;
const NO_DRAFTS = /Draft pull requests are not supported/;
const FAILED = ['FAILURE', 'ERROR', 'TIMED_OUT', 'STARTUP_FAILURE', 'ACTION_REQUIRED'];

const text = z.string().nullish();
const checkSchema = z.object({
  name: text,
  context: text,
  conclusion: text,
  state: text,
  detailsUrl: text,
  targetUrl: text,
});
const pullRequestSchema = z.object({
  url: z.string(),
  state: z.string(),
  isDraft: z.boolean().nullish(),
  headRefOid: text,
  statusCheckRollup: z.array(checkSchema).nullish(),
});
const checkRunsSchema = z.object({
  check_runs: z.array(z.object({ name: z.string(), output: z.object({ summary: text }).nullish() })),
});
type PullRequest = z.output<typeof pullRequestSchema>;

export class NotOnGitHub extends Error {}

/** A team's pull request, through the user's own `gh`. */
export class GitHub {
  private constructor(
    private readonly program: string,
    private readonly team: Team,
    private readonly env: Environment,
  ) {}

  /** Null without `gh`. */
  static for(team: Team, env: Environment): GitHub | null {
    const program = findProgram('gh', env.PATH);
    return program === null ? null : new GitHub(program, team, env);
  }

  async view(withChecks = false): Promise<PullRequest | null> {
    const fields = `url,state,isDraft,headRefOid${withChecks ? ',statusCheckRollup' : ''}`;
    try {
      return pullRequestSchema.parse(
        JSON.parse(await this.run(['pr', 'view', this.team.branch, '--json', fields])),
      );
    } catch (error) {
      if (/no (open )?pull requests found/i.test(messageOf(error))) return null;
      throw error;
    }
  }

  /** Opens the pull request, or brings the open one up to date: there is never a second. Returns its URL. */
  async publish({
    title,
    body,
    isDraft,
  }: {
    title: string;
    body: string;
    isDraft: boolean;
  }): Promise<string> {
    const { branch, base } = this.team;
    const open = await this.view();
    const shortened = body.slice(0, MAX_BODY_LENGTH);
    if (open?.state === 'OPEN') {
      // The push has already updated the pull request, so a failure to update its text is ignored.
      await this.run(['pr', 'edit', branch, '--body-file', '-'], shortened).catch(() => undefined);
      // This fails if the repository has no drafts. The text still opens with the concerns then.
      if (isDraft && !open.isDraft) await this.run(['pr', 'ready', branch, '--undo']).catch(() => undefined);
      return open.url;
    }
    const create = (...flags: string[]): Promise<string> =>
      this.run(['pr', 'create', '--head', branch, '--base', base, '--body-file', '-', ...flags], shortened);
    const output = await create('--title', title, ...(isDraft ? ['--draft'] : [])).catch((error: unknown) => {
      if (NO_DRAFTS.test(messageOf(error))) return create('--title', `Draft: ${title}`);
      // A killed controller's `gh` may have opened it already. The error then names its URL.
      if (messageOf(error).includes('already exists')) return messageOf(error);
      throw error;
    });
    const url = PR_URL.exec(output)?.[0];
    if (url === undefined)
      throw new GenieError('gh_failed', `gh named no pull request: ${oneLine(output, 300)}`);
    return url;
  }

  /** An item for each check of the pull request that failed, with what the check says about it. */
  async failedChecks({ statusCheckRollup, headRefOid }: PullRequest): Promise<string[]> {
    const summaries = await this.summariesOf(headRefOid);
    return (statusCheckRollup ?? []).flatMap(
      ({ name, context, conclusion, state, detailsUrl, targetUrl }) => {
        const result = conclusion ?? state ?? '';
        if (!FAILED.includes(result)) return [];
        const item =
          `- ${name ?? context ?? 'A check'}: ${result} ${detailsUrl ?? targetUrl ?? ''}`.trimEnd();
        const summary = summaries.get(name ?? '')?.trim();
        return summary ? `${item}\n${quoted(summary.slice(0, MAX_SUMMARY_LENGTH))}` : item;
      },
    );
  }

  /** Each check's summary by its name, which `gh pr view` leaves out. Empty if they can't be fetched. */
  private async summariesOf(commit: PullRequest['headRefOid']): Promise<Map<string, string>> {
    try {
      const reply = await this.run([
        'api',
        `repos/{owner}/{repo}/commits/${commit ?? this.team.branch}/check-runs?per_page=100`,
      ]);
      const runs = checkRunsSchema.parse(JSON.parse(reply)).check_runs;
      return new Map(runs.map(({ name, output }) => [name, output?.summary ?? '']));
    } catch {
      return new Map();
    }
  }

  private async run(args: string[], input = ''): Promise<string> {
    const env = { ...this.env, GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1', NO_COLOR: '1' };
    const running = runProgram(this.program, args, { cwd: this.team.workspace, env, timeout: DEADLINE_MS });
    running.child.stdin?.on('error', () => undefined).end(input);
    try {
      return (await running).stdout;
    } catch (error) {
      const { stderr } = error as { stderr?: string };
      if (stderr?.includes('known GitHub host')) throw new NotOnGitHub();
      throw new GenieError(
        'gh_failed',
        `'gh ${args.slice(0, 2).join(' ')}' failed: ${oneLine(stderr ? stderr : messageOf(error), 500)}`,
      );
    }
  }
}
