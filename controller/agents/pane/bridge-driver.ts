import { GenieError } from '../../../protocol/errors';
import type { Dialog, DialogAnswer, Observation } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import { askBridge, type BridgeRequests, type BridgeState } from '../../providers/acp/wire';
import { providerOf } from '../../providers/providers';
import { isAtRest } from '../../state/agents/progress';
import type { LockedAgent } from '../../state/agents/registry';
import { stalePrompt, whileAlive } from '../driver/dialogs';
import type { BoxContent, Prompt, Route } from '../driver/driver';
import { bridgeSocketOf } from './bridge-places';
import { PaneDriver } from './pane-driver';

const ANSWER_PATIENCE_MS = 10_000;

function hasBridge({ provider }: Agent): boolean {
  return providerOf(provider).bridge !== undefined;
}

/**
 * Also runs the agents that speak the Agent Client Protocol. Their panes, processes and reports are like the others',
 * but a bridge in the pane takes the place of the screen and the keys.
 */
export class BridgeDriver extends PaneDriver {
  override async prompt(agent: LockedAgent, prompt: Prompt): Promise<Route> {
    if (!hasBridge(agent)) return super.prompt(agent, prompt);
    const state = (await this.stateOf(agent))?.state ?? 'booting';
    const closed = (waitsFor: string, isBrief = false): Route => ({ isOpen: false, waitsFor, isBrief });
    if (state === 'waiting') return closed('a dialog to be answered');
    if (state === 'booting' || !agent.progress.booted) return closed('the agent to start');
    if (state === 'busy' || !isAtRest(agent.progress)) return closed('the turn to end', state === 'resting');
    const { label, bridge } = providerOf(agent.provider);
    const [rule] = bridge?.seesEveryCall
      ? []
      : Object.values(this.deps.settings.denyRules(agent.workspace, agent.options.checkouts)).flat();
    if (rule !== undefined)
      return closed(`the rule ${rule} to be lifted, since genie can't keep ${label} to it`);
    const send = async (): Promise<void> => {
      await this.ask(agent, 'prompt', { text: prompt.text, images: prompt.images });
    };
    return { isOpen: true, send };
  }

  // Mail never passes through a bridge's input line.
  override async resubmit(agent: LockedAgent, text: string): Promise<boolean> {
    return !hasBridge(agent) && super.resubmit(agent, text);
  }

  override async findInBox(agent: LockedAgent, text: string): Promise<BoxContent> {
    return hasBridge(agent) ? 'nothing' : super.findInBox(agent, text);
  }

  override async clearBox(agent: LockedAgent, text: string): Promise<boolean> {
    return !hasBridge(agent) && super.clearBox(agent, text);
  }

  override async answer(agent: LockedAgent, dialog: Dialog, answer: DialogAnswer): Promise<boolean> {
    if (!hasBridge(agent)) return super.answer(agent, dialog, answer);
    const [index, ...more] = answer.type === 'options' ? answer.indexes : [];
    if (index === undefined || more.length > 0) return false;
    if (await whileAlive(this, agent, this.ask(agent, 'answer', { dialog: dialog.text, index }))) return true;
    throw stalePrompt(agent);
  }

  override async interrupt(agent: LockedAgent, options?: { keepsPrompt: boolean }): Promise<void> {
    await (hasBridge(agent) ? this.ask(agent, 'interrupt', {}) : super.interrupt(agent, options));
  }

  override async afterInterrupt(agent: LockedAgent): Promise<void> {
    if (!hasBridge(agent)) await super.afterInterrupt(agent);
  }

  override async observe(agent: Agent): Promise<Observation> {
    if (!hasBridge(agent)) return super.observe(agent);
    const seen = await this.stateOf(agent);
    // The pane tells whether there is a process at all.
    if (!seen)
      return { ...(await super.observe(agent)), state: agent.progress.booted ? 'unknown' : 'booting' };
    const { state, dialog, hasDraft, unfit, background = false } = seen;
    if (unfit !== null)
      this.announce({ type: 'unfit', agentId: agent.id, launch: agent.launch, reason: unfit });
    return { state, dialog, background, mayHaveDraft: hasDraft };
  }

  /** Null before its bridge listens, and after it has ended. */
  private stateOf(agent: Agent): Promise<BridgeState | null> {
    return this.ask(agent, 'observe', {}).catch(() => null);
  }

  private async ask<Type extends keyof BridgeRequests>(
    agent: Agent,
    type: Type,
    params: BridgeRequests[Type]['params'],
  ): Promise<BridgeRequests[Type]['result']> {
    const socket = bridgeSocketOf(this.deps.paths, agent);
    return askBridge(socket, type, params, AbortSignal.timeout(ANSWER_PATIENCE_MS)).catch(() => {
      // Under this code, it stays open whether the request has arrived.
      throw new GenieError(
        'tmux_failed',
        `The pane of ${agent.name} does not answer. 'genie read ${agent.name}' shows it.`,
      );
    });
  }
}
