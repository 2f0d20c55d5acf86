import { GenieError } from '../../../protocol/errors';
import type { Agent, Choices } from '../../entities/agent';
import { checkOptions, providerOf } from '../../providers/providers';
import { refuseIfKilled } from '../../state/agents/directory';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import type { Mailbox } from '../../state/messages/mailbox';
import type { Tracker } from '../activity/tracker';
import { modeNow } from '../approvals/modes';
import type { Driver } from '../driver/driver';
import type { Launcher } from '../launch/launcher';
import type { AgentLifecycle } from '../launch/lifecycle';
import type { Interrupter } from '../messages/interrupter';

const GO_ON =
  'Your turn was interrupted to change your model or your permission mode. ' +
  'Your last step may not have finished: check where things stand, then go on with your task.';
const TRY_AGAIN = 'Your last turn failed, and you have another model now. Go on with your task.';

export interface SwitcherDependencies {
  registry: AgentRegistry;
  files: LaunchFiles;
  mailbox: Mailbox;
  driver: Pick<Driver, 'observe'>;
  tracker: Pick<Tracker, 'noteChoice'>;
  launcher: Pick<Launcher, 'check'>;
  lifecycle: AgentLifecycle;
  interrupter: Pick<Interrupter, 'interrupt'>;
}

/**
 * Resumes an agent with another model or permission mode. They are flags of a new process, because the providers'
 * own commands for them also change the user's settings.
 */
export class Switcher {
  constructor(private readonly deps: SwitcherDependencies) {}

  /** Returns false if it runs with these choices already. */
  async resume(agent: Agent, choices: Choices, fresh: boolean | undefined): Promise<boolean> {
    const { registry, mailbox, lifecycle, interrupter } = this.deps;
    refuseIfKilled(agent);
    checkOptions(providerOf(agent.provider), choices);
    if (agent.status === 'running' && (await this.hasAlready(agent, choices))) return false;
    await this.checkRestart(agent);
    // Ending the process would do, but an interruption saves the prompt and closes an open request.
    const wasCut = await interrupter.interrupt(agent);
    return registry.exclusive(agent, async (locked) => {
      if (agent.status === 'running') {
        if (wasCut || agent.progress.turn === 'running')
          await mailbox.post({ from: 'genie', to: agent, body: GO_ON });
        // If the controller is killed here, its next mail wakes it.
        await lifecycle.retire(locked, 'suspended', 'It was stopped to change its model or permission mode.');
      }
      const { failure } = agent.progress;
      await this.storeAndResume(locked, choices, fresh);
      // The new model ends the wait for a reset or a retry, after which it would have been told to go on.
      if (failure && choices.model && !fresh && mailbox.openFor(agent).length === 0)
        await mailbox.post({ from: 'genie', to: agent, body: TRY_AGAIN });
      return true;
    });
  }

  private async hasAlready(agent: Agent, { model, permissionMode }: Choices): Promise<boolean> {
    if (model !== undefined && model !== agent.model) return false;
    if (permissionMode === undefined) return true;
    // A key in the pane, or an accepted plan, changes the mode without an event.
    const seen = agent.pane === null ? undefined : await this.deps.driver.observe(agent);
    if (seen?.isPlanning === (permissionMode !== 'plan')) return false;
    return permissionMode === (seen?.mode ?? modeNow(agent));
  }

  /** Throws for what would be lost with a running agent's process, or keep it from coming back. */
  private async checkRestart(agent: Agent): Promise<void> {
    const { files, driver, launcher } = this.deps;
    if (agent.status !== 'running' || agent.pane === null) return;
    await launcher.check(agent, files.environmentOf(agent));
    const { state, mayHaveDraft } = await driver.observe(agent);
    if (!mayHaveDraft || (state !== 'resting' && state !== 'busy')) return;
    throw new GenieError(
      'invalid_state',
      `Agent "${agent.name}" must start again for that, which would lose the draft in its input box. Send or clear it first: 'genie attach ${agent.name}'.`,
    );
  }

  private async storeAndResume(
    agent: LockedAgent,
    choices: Choices,
    fresh: boolean | undefined,
  ): Promise<void> {
    const { registry, tracker, lifecycle } = this.deps;
    const { options, model, progress } = agent;
    const extraArgs =
      providerOf(agent.provider).argsWithout?.(choices, options.extraArgs) ?? options.extraArgs;
    await tracker.noteChoice(agent, choices, { options: { ...options, ...choices, extraArgs } });
    try {
      await lifecycle.resume(agent, { fresh });
    } catch (error) {
      await registry.update(agent, { options, model, progress });
      throw error;
    }
  }
}
