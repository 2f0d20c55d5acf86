import { rmSync } from 'node:fs';
import { messageOf } from '../../../protocol/errors';
import { meteredHooksFile } from '../../../protocol/metering';
import type { GeniePaths } from '../../../protocol/paths';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import { replaceFile } from '../../support/files';
import type { Log } from '../../support/log';
import type { Budgets } from './budgets';

/** Keeps the file that makes an agent's hooks wait for a controller in step with its budgets. */
export class MeteredHooks {
  private readonly written = new WeakMap<Agent, boolean>();

  constructor(private readonly deps: { paths: GeniePaths; budgets: Budgets; log: Log }) {}

  /** Never throws: a full disk or broken settings must not keep a budget from being checked. */
  update(agent: Agent): void {
    const { paths, budgets, log } = this.deps;
    const { meteredHooks } = providerOf(agent.provider);
    if (!meteredHooks || agent.status === 'killed') return;
    try {
      const isMetered = budgets.ownersOver(agent).length > 0;
      if (this.written.get(agent) === isMetered) return;
      const file = meteredHooksFile(paths, agent.id);
      if (isMetered) replaceFile(file, JSON.stringify(meteredHooks));
      else if (budgets.knowsLimitsIn(agent.workspace)) rmSync(file, { force: true });
      else return;
      this.written.set(agent, isMetered);
    } catch (error) {
      log.error(`Could not tell the hooks of ${agent.name} about its budget`, messageOf(error));
    }
  }
}
