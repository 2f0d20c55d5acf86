import type { AgentRegistry } from '../../state/agents/registry';
import type { Tracker } from '../../agents/pane/tracker';
import type { PermissionDialogs } from '../../agents/approvals/permission-dialogs';
import type { RuleChecker } from '../../agents/approvals/rule-checker';
import type { PassiveChat } from '../../agents/messages/chat/passive-chat';
import type { Courier } from '../../agents/messages/courier';
import type { Receipts } from '../../agents/messages/receipts';
import type { NativeSendRedirect } from '../../agents/messages/native-send-redirect';
import { providers } from '../../providers/providers';
import type { Turns } from '../../work/sessions/turns';
import type { HookHandler } from '../../domain/hook-call';

export interface RouterDependencies {
  registry: AgentRegistry;
  tracker: Tracker;
  ruleChecker: RuleChecker;
  permissionDialogs: PermissionDialogs;
  courier: Courier;
  receipts: Receipts;
  turns: Turns;
  nativeSendRedirect: NativeSendRedirect;
  passiveChat: PassiveChat;
  /** Sees every hook that no rule stopped, and may answer it. */
  onSpending: HookHandler;
}

/** Takes each hook of a running agent to the services that it concerns, and returns their answer. */
export function hookRouter(deps: RouterDependencies): HookHandler {
  const {
    registry,
    tracker,
    ruleChecker,
    permissionDialogs,
    courier,
    receipts,
    turns,
    nativeSendRedirect,
    passiveChat,
    onSpending,
  } = deps;
  return async (hook) => {
    const agent = registry.get(hook.agentId);
    if (!agent) return undefined;
    const provider = providers[agent.provider];
    const signals = provider.readHook(hook.payload);

    // Deny rules come first: they hold whatever state the agent or the database is in.
    const starting = signals.find((signal) => signal.type === 'tool-starting');
    const objection = starting && ruleChecker.objection(agent, starting.call);
    if (objection) return provider.hookOutput(objection);

    // A native message counts as sent even if its sender has stopped since, so this comes before
    // the check of the launch.
    const diverted = await nativeSendRedirect.onHook(agent, hook);

    const isCurrent = (): boolean => agent.status === 'running' && agent.launch === hook.launch;
    // Checked before taking the agent's lock too, because a stop holds that lock while the
    // provider runs its last hooks.
    if (!isCurrent()) return diverted ?? onSpending(hook);
    // A prompt hook's answer only ever carries chat, so without chat the hook is released at once. If this
    // controller dies before it has handled the hook, the screen and the transcript tell the next one the same.
    const hasNoAnswer = signals.some(({ type }) => type === 'prompt') && !passiveChat.areDue(agent);
    if (!starting) {
      await registry.exclusive(agent, async () => {
        if (hasNoAnswer) await hook.release();
        if (!isCurrent()) return;
        for (const signal of signals) {
          if (signal.type === 'turn-ended') turns.noteReply(agent, signal.reply);
          await permissionDialogs.onSignal(agent, signal);
        }
        await tracker.applySignals(agent, signals, hook.replayed);
        for (const signal of signals) await receipts.onSignal(agent, signal);
      });
      // A receipt makes way for the next message.
      void courier.deliverTo(agent.id);
    }

    const permission = signals.find((signal) => signal.type === 'permission');
    if (!permission) {
      const answer = diverted ?? (await onSpending(hook));
      // A starting tool must not wait for the agent's lock.
      return answer ?? (starting || hasNoAnswer ? undefined : passiveChat.onHook(agent, hook));
    }
    const reply = await permissionDialogs.onPermission(agent, permission.call, hook);
    return reply && provider.hookOutput(reply);
  };
}
