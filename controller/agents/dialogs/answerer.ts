import type { Decision } from '../../../protocol/approvals';
import { GenieError } from '../../../protocol/errors';
import { USER } from '../../../protocol/messages';
import type { AnswerOutcome } from '../../../protocol/methods/approvals';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import { checkNotDoubted, type Rights } from '../approvals/rights';
import type { Tracker } from '../activity/tracker';
import { viewOf } from '../../state/agents/view';
import type { PermissionDialogs } from '../approvals/permission-dialogs';
import type { Agent } from '../../entities/agent';
import { checkBody } from '../../state/messages/envelope';
import type { Mailbox } from '../../state/messages/mailbox';
import type { Dialog, DialogAnswer } from '../../domain/provider-signals';
import type { Call } from '../../system/rpc/handlers';
import type { AwakeClock } from '../../support/clock';
import { isRefusal, noSuchOption, optionFor, parseChoice, type Choice } from '../../domain/choice';
import { takesSeveral } from '../../domain/dialog-subject';
import { awaitRedraw, cameTooLate, isSameDialog, stalePrompt } from '../driver/dialogs';
import type { Driver } from '../driver/driver';
import { requireTerminal } from '../driver/processes';
import type { PastPrompts } from './past-prompts';

const MAX_TRIES = 3;

export interface AnswererDependencies {
  registry: AgentRegistry;
  directory: Directory;
  rights: Rights;
  tracker: Tracker;
  driver: Pick<Driver, 'answer' | 'observe' | 'processes' | 'terminal'>;
  permissionDialogs: PermissionDialogs;
  pastPrompts: PastPrompts;
  mailbox: Mailbox;
  clock: AwakeClock;
}

export interface Answer {
  choice: string;
  /** The prompt that it is meant for; by default the one open now. */
  promptId?: string | undefined;
}

/** Answers an agent's dialog, and makes sure that the answer never lands in the dialog after it. */
export class Answerer {
  constructor(private readonly deps: AnswererDependencies) {}

  async answer(agent: Agent, answer: Answer, { caller, signal }: Call): Promise<AnswerOutcome> {
    const actor = this.deps.directory.agentOf(caller);
    const by = actor?.name ?? caller.kind;
    const { registry, rights, tracker, pastPrompts } = this.deps;
    const { dialog } = agent.progress;
    const openId = dialog ? viewOf(agent).prompt?.id : undefined;
    if (answer.promptId !== undefined && answer.promptId !== openId)
      throw stalePrompt(agent, await pastPrompts.endOf(agent, answer.promptId));
    if (!dialog || openId === undefined) {
      const missedId = pastPrompts.justMissed(agent, by, answer.choice);
      return {
        type: 'nothing-pending',
        ...(missedId && { missed: await pastPrompts.endOf(agent, missedId) }),
      };
    }
    const choice = parseChoice(answer.choice, dialog);
    if (choice.type === 'text') checkBody(choice.text);
    if (actor) {
      const asking = { agent: actor, requestId: undefined, signal };
      await rights.checkAnswer(
        asking,
        agent,
        dialog,
        choice.type === 'keys' ? choice : effectOf(choice, dialog),
      );
    }

    const attempt = async (locked: LockedAgent): Promise<AnswerOutcome> => {
      const current = await this.openDialog(agent, openId);
      const outcome = await this.apply(locked, current, choice, actor, caller.kind);
      pastPrompts.noteAnswer(agent, openId, { by, choice: answer.choice, words: wordsOf(choice, dialog) });
      return outcome;
    };
    for (let tries = 1; ; tries++) {
      const seen = agent.progress.dialog ?? dialog;
      try {
        return await registry.exclusive(agent, attempt).finally(() => tracker.refresh(agent));
      } catch (error) {
        if (!cameTooLate(error)) throw error;
        // After a resize, the screen shows another part of the same prompt.
        const isRedrawn = viewOf(agent).prompt?.id === openId && !isSameDialog(agent.progress.dialog, seen);
        if (!isRedrawn || tries === MAX_TRIES)
          throw stalePrompt(agent, await pastPrompts.endOf(agent, openId));
      }
    }
  }

  /** That prompt's dialog as the pane shows it now. */
  private async openDialog(agent: Agent, promptId: string): Promise<Dialog> {
    const { dialog } = agent.progress;
    if (!dialog || viewOf(agent).prompt?.id !== promptId) throw stalePrompt(agent);
    const current = await awaitRedraw(this.deps, agent, dialog);
    if (!current) throw stalePrompt(agent);
    return { ...current, reason: dialog.reason };
  }

  private async apply(
    agent: LockedAgent,
    dialog: Dialog,
    choice: Choice,
    actor: Agent | undefined,
    via: string,
  ): Promise<AnswerOutcome> {
    const { permissionDialogs, driver, mailbox } = this.deps;
    if (choice.type === 'keys') {
      await requireTerminal(driver).sendKeys(agent, dialog, choice.keys);
      return choice;
    }

    const approval = permissionDialogs.shownIn(agent, dialog);
    const [index, ...more] = choice.type === 'options' ? choice.indexes : [];
    if (approval && more.length === 0) {
      const effect = effectOf(choice, agent.progress.dialog ?? dialog);
      if (effect === 'widen') checkWithinSight(agent, dialog, choice);
      const decision: Decision = effect === 'deny' ? 'deny' : 'allow';
      if (actor && decision === 'allow') checkNotDoubted(approval);
      const reason = choice.type === 'text' ? choice.text : undefined;
      const verdict = { decision, by: actor?.name ?? via, reason };
      await permissionDialogs.deliver(agent, approval, {
        verdict,
        option: effect === 'widen' ? index : undefined,
      });
    } else if (!(await this.perform(agent, dialog, choice))) {
      const no = dialog.reason === 'approval' ? optionFor('no', dialog) : undefined;
      if (choice.type !== 'text')
        throw noSuchOption('This dialog takes one option, and free text only after "text:"', dialog);
      // A dialog that asks for approval and takes no text is refused, and the text follows as mail.
      if (no === undefined || !(await this.perform(agent, dialog, { type: 'options', indexes: [no] })))
        throw noSuchOption('This dialog takes no text', dialog);
      await mailbox.post({ from: actor ?? USER, to: agent, body: choice.text, mode: 'typed' });
    }
    if (choice.type === 'options')
      return { type: 'selected', options: choice.indexes.map((each) => each + 1) };
    return choice.type === 'text' ? choice : { type: 'dismissed' };
  }

  /** False if the dialog takes no such answer. */
  private async perform(agent: LockedAgent, dialog: Dialog, answer: DialogAnswer): Promise<boolean> {
    checkWithinSight(agent, dialog, answer);
    const isTaken = await this.deps.driver.answer(agent, dialog, answer);
    if (isTaken) await this.deps.tracker.note(agent, 'dialog-answered');
    return isTaken;
  }
}

function wordsOf(choice: Choice, { options }: Dialog): string {
  if (choice.type === 'options') return choice.indexes.map((index) => options[index]).join(', ');
  if (choice.type === 'keys') return choice.keys;
  return choice.type === 'text' ? choice.text : 'no';
}

/** Keys are pressed only where the screen shows their effect, and a small pane cuts a menu short. */
function checkWithinSight({ name, progress }: Agent, shown: Dialog, choice: DialogAnswer): void {
  const { length } = shown.options;
  if (length >= (progress.dialog?.options.length ?? 0) || choice.type === 'dismiss') return;
  if (choice.type === 'options' && !takesSeveral(shown) && Math.max(...choice.indexes) < length) return;
  throw new GenieError(
    'invalid_state',
    `The terminal of ${name} is too small to show all the options, so nothing was sent. Enlarge or close it, and answer again.`,
  );
}

/** What a choice would do to a permission dialog. `widen` allows more than this one call. */
function effectOf(choice: DialogAnswer, dialog: Dialog): 'allow' | 'deny' | 'widen' {
  if (choice.type !== 'options') return 'deny';
  if (choice.indexes.every((index) => isRefusal(dialog.options[index] ?? ''))) return 'deny';
  return choice.indexes.every((index) => index === optionFor('yes', dialog)) ? 'allow' : 'widen';
}
