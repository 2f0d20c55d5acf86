import { messageOf } from '../../../protocol/errors';
import { providerOf } from '../../providers/providers';
import type { AgentRegistry } from '../../state/agents/registry';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { Log } from '../../support/log';
import type { Driver } from '../driver/driver';

const ROUND_MS = 2000;

export interface StopSignalDependencies {
  registry: AgentRegistry;
  driver: Pick<Driver, 'continueStopped'>;
  clock: AwakeClock;
  log: Log;
}

/** Lets agents go on that a signal has stopped. A shell's jobs are its user's business. */
export class StopSignalWatch {
  private cancelRound: Cancel | undefined;

  constructor(private readonly deps: StopSignalDependencies) {}

  start(): void {
    const { registry, driver, clock, log } = this.deps;
    this.cancelRound = clock.after(ROUND_MS, () => {
      this.start();
      driver
        .continueStopped?.(registry.running().filter(({ provider }) => providerOf(provider).converses))
        .catch((error: unknown) => log.error('Could not look for stopped processes', messageOf(error)));
    });
  }

  close(): void {
    this.cancelRound?.();
  }
}
