import { LEAD_ROLE } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { Caller } from '../../../protocol/methods/define';
import type { Directory } from '../../state/agents/directory';
import { checkLead } from '../../agents/approvals/rights';
import type { Agent } from '../../entities/agent';
import type { Teams } from '../../state/teams/teams';
import { draftFrom } from './commit-messages';
import { gitOf, tipOf, type TeamRun } from './context';
import type { WishEngine } from './engine';
import type { Fact } from './facts';
import { notNow, type RunLookup } from './lookup';
import { wordingFrom } from './proposal';
import { masked } from './publish-guard';
import { hasEnded, isFinished, nameOf, type Task } from '../../domain/run';
import { canSubmit } from './task-facts';

/** A note is limited because it goes into briefs, the status and the pull request. */
const MAX_NOTE_LENGTH = 20_000;
export const END_TURN = 'End your turn now.';

type Target = Pick<ParsedParams<'signals/done'>, 'group' | 'team'>;

/**
 * Handles `done`, `blocked` and `verdict` for a wish. Each returns the reply, or null if
 * the signal concerns no wish.
 */
export class WishSignals {
  constructor(
    private readonly deps: { teams: Teams; directory: Directory; engine: WishEngine; lookup: RunLookup },
  ) {}

  async done(
    { summary, reason, message, title, ...target }: ParsedParams<'signals/done'>,
    caller: Caller,
  ): Promise<string | null> {
    const { engine, teams, directory } = this.deps;
    const found = await this.taskMeant(target, caller, 'signal for a group');
    if (title !== undefined && (found ?? !this.runLedBy(caller))) {
      throw new GenieError(
        'usage',
        "--title is for a wish's lead, when genie asks for the pull request's text. Signal again without it.",
      );
    }
    if (!found) {
      if (message !== undefined) {
        throw new GenieError(
          'usage',
          "--message is for the work of a wish's group or fix. genie commits nothing at this signal: commit with git, and signal again without it.",
        );
      }
      const led = this.runLedBy(caller);
      if (!led) return null;
      if (!led.run.isApproved) {
        throw new GenieError(
          'invalid_state',
          `The wish is not through its review yet. You will be asked for the pull request's text. ${END_TURN}`,
        );
      }
      const wording = await wordingFrom(teams, led.team, { title, summary }, directory.agentOf(caller));
      await engine.apply(led, [{ type: 'pr-wanted', ...wording }]);
      return 'Noted. genie opens the pull request.';
    }
    const { current, task } = found;
    if (task.kind === 'review')
      throw new GenieError('usage', "A review ends with a verdict: 'genie verdict SHIP|FIX-FIRST|BLOCKED'.");
    if (task.state === 'merged') return 'Its work is merged already; later changes are not part of it.';
    if (!canSubmit(task)) throw notNow(task, 'nobody is working on it');
    const [told, why] = await Promise.all([
      this.maskedNote(current, summary),
      this.maskedNote(current, reason),
    ]);
    const given =
      message === undefined
        ? undefined
        : await draftFrom(teams, current.team, message, directory.agentOf(caller));
    await engine.apply(current, [
      { type: 'signalled-done', task: task.id, summary: told, reason: why, message: given },
    ]);
    return `Noted. genie now validates and merges ${nameOf(task)}, and writes only if something is wrong.`;
  }

  async blocked(
    { reason, ...target }: ParsedParams<'signals/blocked'>,
    caller: Caller,
  ): Promise<string | null> {
    const { engine } = this.deps;
    const found = await this.taskMeant(target, caller, 'block a group');
    const current = found?.current ?? this.runLedBy(caller);
    if (!current) return null;
    if (found && !['working', 'ready', 'blocked'].includes(found.task.state))
      throw notNow(found.task, "it can't be blocked now");
    const why = (await this.maskedNote(current, reason)) ?? '';
    await engine.apply(current, [
      found
        ? { type: 'blocked', task: found.task.id, reason: why }
        : { type: 'team-blocked', reason: `The lead: ${why}` },
    ]);
    return `Noted: ${found ? nameOf(found.task) : 'the team'} is blocked.`;
  }

  /** A verdict counts only from the assigned reviewer or a person, and only for the commit that was reviewed. */
  async verdict(
    { verdict, notes, team: name }: ParsedParams<'signals/verdict'>,
    caller: Caller,
  ): Promise<string | null> {
    const { teams, directory, engine, lookup } = this.deps;
    const actor = directory.agentOf(caller);
    const own = actor && this.assignmentOf(actor);
    const current = actor
      ? (own?.current ?? this.runAround(actor))
      : lookup.runOf(await lookup.teamOf(caller, name));
    if (!current) return null;
    if (actor && own?.task.kind !== 'review') {
      throw new GenieError(
        'forbidden',
        "A verdict counts only from the agent that was assigned the review, or from a person. Send your findings with 'genie send'.",
      );
    }
    if (own?.task.verdict === verdict) return 'Noted.';
    const open = (own ? [own.task] : current.run.tasks).filter(
      (task) => task.kind === 'review' && !isFinished(task),
    );
    if (open.length === 0)
      throw new GenieError(
        'invalid_state',
        `No review of "${current.team.name}" waits for that verdict. 'genie status' shows where it stands.`,
      );
    if ((await tipOf(await gitOf(teams, current.team), current.team)) !== open[0]?.commit) {
      await engine.apply(current, [{ type: 'branch-moved' }]);
      return `${current.team.branch} has moved since this review began, so the verdict does not count. It will be validated and reviewed again.`;
    }
    const findings = await this.maskedNote(current, notes);
    await engine.apply(
      current,
      open.map(({ id }): Fact => ({ type: 'verdict', task: id, verdict, notes: findings })),
    );
    return `Noted: ${verdict}.`;
  }

  private async maskedNote(current: TeamRun, text: string | undefined): Promise<string | null> {
    const note = noteOf(text);
    return note === null ? null : masked(this.deps.teams, current.team, note);
  }

  private async taskMeant(
    { group, team }: Target,
    caller: Caller,
    what: string,
  ): Promise<{ current: TeamRun; task: Task } | undefined> {
    const { directory, lookup } = this.deps;
    const actor = directory.agentOf(caller);
    const own = actor && this.assignmentOf(actor);
    if (group === undefined) return own;
    const current = lookup.runOf(await lookup.teamOf(caller, team, group));
    const task = lookup.taskOf(current, group);
    if (task !== own?.task) checkLead(actor, current.team.name, `${what} that is not its own`);
    return { current, task };
  }

  private assignmentOf(agent: Agent): { current: TeamRun; task: Task } | undefined {
    const found = this.deps.lookup.assignmentOf(agent);
    if (!found || (found.isCurrent && !hasEnded(found.current.run))) return found;
    throw new GenieError(
      'invalid_state',
      `Your assignment, ${nameOf(found.task)}, is over, so the signal changes nothing. ${END_TURN}`,
    );
  }

  private runLedBy(caller: Caller): TeamRun | undefined {
    const actor = this.deps.directory.agentOf(caller);
    return actor?.role === LEAD_ROLE ? this.runAround(actor) : undefined;
  }

  private runAround(agent: Agent): TeamRun | undefined {
    return this.deps.engine.unfinished().find(({ team }) => team.name === agent.team);
  }
}

function noteOf(text: string | undefined): string | null {
  const note = text?.trim() ?? '';
  if (note.length <= MAX_NOTE_LENGTH) return note === '' ? null : note;
  throw new GenieError(
    'limit_exceeded',
    `The text has ${note.length} characters; the limit is ${MAX_NOTE_LENGTH}. Shorten it, and signal again.`,
  );
}
