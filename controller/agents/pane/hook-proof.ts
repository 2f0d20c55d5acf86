import { existsSync, readFileSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../../protocol/errors';
import type { Observation } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import { silenced, UNPROVEN_HOOKS, wordingOf, type Limit } from '../../providers/limits';
import { providerOf } from '../../providers/providers';
import type { AwakeClock } from '../../support/clock';
import type { DriverEvent } from '../driver/driver';
import { surroundingsOf, type OpeningDependencies } from './opening';

/** After a start-up screen is up for this long without its hook, the settings are searched for a cause. */
const SUSPICIOUS_MS = 1500;
/** Without a known cause, a busy machine gets this long to run the hook. */
const OVERDUE_MS = 20_000;

interface Wait {
  launch: number;
  /** Since when it has been ready for a prompt. */
  upSince: number | null;
  isAsked: boolean;
  refusal: string | null;
}

/** Holds a launch back until genie's hooks are known to run in it. Without them, no deny rule would hold. */
export class HookProof {
  private readonly waits = new WeakMap<Agent, Wait>();

  constructor(
    private readonly deps: OpeningDependencies,
    private readonly clock: AwakeClock,
    private readonly announce: (event: DriverEvent) => void,
  ) {}

  /** Whether an agent that is seen in this state must count as still booting. Announces one that can't go on. */
  holdsBack(agent: Agent, state: Observation['state']): boolean {
    const file = path.join(this.deps.files.folderOf(agent), UNPROVEN_HOOKS);
    const launched = !agent.progress.booted && existsSync(file) ? readFileSync(file, 'utf8') : '';
    if (launched === '') return false;

    const { label, checkHooks } = providerOf(agent.provider);
    const wait = this.waitOf(agent);
    const isUp = state === 'resting' || state === 'busy';
    wait.upSince = isUp ? (wait.upSince ?? this.clock.now()) : null;
    const upMs = wait.upSince === null ? 0 : this.clock.now() - wait.upSince;
    if (!wait.isAsked && (checkHooks || upMs > SUSPICIOUS_MS)) void this.ask(agent, wait, file, launched);

    const refusal = wait.refusal ?? (!checkHooks && upMs > OVERDUE_MS ? wordingOf(unexplained(label)) : null);
    // Until it is up, the program may still exit or open a dialog, which tells more.
    if (isUp && refusal !== null)
      this.announce({ type: 'unfit', agentId: agent.id, launch: agent.launch, reason: refusal });
    return isUp;
  }

  private async ask(agent: Agent, wait: Wait, file: string, launched: string): Promise<void> {
    wait.isAsked = true;
    const { checkHooks, findLimits } = providerOf(agent.provider);
    try {
      const surroundings = await surroundingsOf(this.deps, agent);
      const limits = await (checkHooks ? checkHooks(surroundings, launched) : findLimits?.(surroundings));
      const blocker = limits?.find(({ effect }) => effect === 'blocks');
      if (blocker) wait.refusal = wordingOf(blocker);
      else if (checkHooks && agent.launch === wait.launch) truncateSync(file);
    } catch (error) {
      // A hook that proves itself may still do so.
      if (checkHooks) wait.refusal = messageOf(error);
    }
    this.announce({ type: 'stirred', agentId: agent.id });
  }

  private waitOf(agent: Agent): Wait {
    const known = this.waits.get(agent);
    if (known?.launch === agent.launch) return known;
    const wait = { launch: agent.launch, upSince: null, isAsked: false, refusal: null };
    this.waits.set(agent, wait);
    return wait;
  }
}

function unexplained(label: string): Limit {
  return silenced(
    `${label} started without running its start-up hook. A flag, a variable or a setting must have turned hooks off`,
    `Check the agent's --extra-args and any wrapper around the program; ${label}'s /hooks says more.`,
  );
}
