import type { Decision } from '../../../protocol/approvals';
import { USER } from '../../../protocol/messages';
import type { AnswerOutcome } from '../../../protocol/methods/approvals';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Rights } from '../approvals/rights';
import type { Tracker } from '../pane/tracker';
import { tagOf, viewOf } from '../../state/agents/view';
import type { PermissionDialogs } from '../approvals/permission-dialogs';
import type { Agent } from '../../entities/agent';
import { checkBody } from '../../state/messages/envelope';
import type { Mailbox } from '../../state/messages/mailbox';
import { providers } from '../../providers/providers';
import type { Dialog, KeyStep } from '../../domain/provider-signals';
import type { Call } from '../../system/rpc/handlers';
import type { Tmux } from '../../tmux/tmux';
import { isRefusal, noSuchOption, optionFor, parseChoice, type Choice } from '../pane/choice';
import { isSameDialog, stalePrompt, type Keyboard } from '../pane/keyboard';

const KEY_NAME =
  /^((C|M|S)-\S+|Enter|Escape|Tab|BTab|Space|BSpace|Up|Down|Left|Right|Home|End|PageUp|PageDown|F\d+)$/;

export interface AnswererDependencies {
  registry: AgentRegistry;
  directory: Directory;
  rights: Rights;
  tracker: Tracker;
  keyboard: Keyboard;
  permissionDialogs: PermissionDialogs;
  mailbox: Mailbox;
  tmux: Tmux;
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
    const { registry, rights, keyboard, tracker } = this.deps;
    const { dialog } = agent.progress;
    const openId = dialog ? viewOf(agent).prompt?.id : undefined;
    if (answer.promptId !== undefined && answer.promptId !== openId) throw stalePrompt(agent);
    if (!dialog || openId === undefined) return { type: 'nothing-pending' };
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

    try {
      return await registry.exclusive(agent, async () => {
        const isOpen = viewOf(agent).prompt?.id === openId;
        const current =
          isOpen && (await keyboard.awaitDialog(agent, (seen) => isSameDialog(seen, dialog), false));
        if (!current) throw stalePrompt(agent);
        return this.apply(agent, current, choice, actor, caller.kind);
      });
    } finally {
      await tracker.refresh(agent);
    }
  }

  private async apply(
    agent: Agent,
    dialog: Dialog,
    choice: Choice,
    actor: Agent | undefined,
    via: string,
  ): Promise<AnswerOutcome> {
    const { permissionDialogs, keyboard, tmux, mailbox } = this.deps;
    if (choice.type === 'keys') {
      await keyboard.awaitListening(agent, dialog);
      const names = choice.keys.trim().split(/\s+/);
      if (names.every((name) => KEY_NAME.test(name))) await tmux.press(tagOf(agent), ...names);
      else await tmux.type(tagOf(agent), choice.keys);
      return choice;
    }

    const approval = permissionDialogs.shownIn(agent, dialog);
    const [index, ...more] = choice.type === 'options' ? choice.indexes : [];
    if (approval && more.length === 0) {
      const effect = effectOf(choice, dialog);
      const decision: Decision = effect === 'deny' ? 'deny' : 'allow';
      const reason = choice.type === 'text' ? choice.text : undefined;
      const verdict = { decision, by: actor?.name ?? via, reason };
      await permissionDialogs.deliver(agent, approval, verdict, effect === 'widen' ? index : undefined);
    } else if (choice.type === 'dismiss') {
      await this.perform(agent, dialog, [{ key: 'Escape' }]);
    } else {
      const steps = providers[agent.provider].answerSteps(dialog, choice);
      const no = optionFor('no', dialog);
      if (steps) {
        await this.perform(agent, dialog, steps);
      } else if (choice.type === 'text' && dialog.reason === 'approval' && no !== undefined) {
        await this.perform(agent, dialog, [{ select: no }, { key: 'Enter' }]);
        await mailbox.post({ from: actor ?? USER, to: agent, body: choice.text, mode: 'typed' });
      } else {
        const problem =
          choice.type === 'text'
            ? 'This dialog takes no text'
            : 'This dialog takes one option, and free text only after "text:"';
        throw noSuchOption(problem, dialog);
      }
    }
    if (choice.type === 'options')
      return { type: 'selected', options: choice.indexes.map((each) => each + 1) };
    return choice.type === 'text' ? choice : { type: 'dismissed' };
  }

  private async perform(agent: Agent, dialog: Dialog, steps: KeyStep[]): Promise<void> {
    const { keyboard, registry } = this.deps;
    await keyboard.perform(agent, dialog, steps);
    const provider = providers[agent.provider];
    const review = await keyboard.awaitDialog(agent, (next) => provider.isReviewPage(next), false);
    if (review) await keyboard.perform(agent, review, [{ select: 0 }, { key: 'Enter' }]);
    await registry.update(agent, { progress: { ...agent.progress, dialog: null } });
  }
}

/** What a choice would do to a permission dialog. `widen` allows more than this one call. */
function effectOf(choice: Exclude<Choice, { type: 'keys' }>, dialog: Dialog): 'allow' | 'deny' | 'widen' {
  if (choice.type !== 'options') return 'deny';
  if (choice.indexes.every((index) => isRefusal(dialog.options[index] ?? ''))) return 'deny';
  return choice.indexes.every((index) => index === optionFor('yes', dialog)) ? 'allow' : 'widen';
}
