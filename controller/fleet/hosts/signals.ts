import { GenieError, type ErrorCode } from '../../../protocol/errors';
import { providerOf } from '../../providers/providers';
import type { HandlersOf, ServiceHandlers } from '../../system/rpc/handlers';
import { signalHandlers } from '../../work/wishes/signal-handlers';
import type { FleetContext } from './context';

/**
 * The errors that mean a parent can't be reached: its host takes no requests or was
 * forgotten, it was killed, or it is in another project.
 */
const PARENT_OUT_OF_REACH: ErrorCode[] = ['host_refused', 'not_found', 'invalid_state', 'forbidden'];

/** A child's report goes to its parent on another host as mail does, and so waits while that host is away. */
export function fleetSignalHandlers(
  fleet: FleetContext,
  send: ServiceHandlers['messages/send'],
): HandlersOf<'signals'> {
  const { registry, directory, postOffice, stopAfterTurn, wishSignals } = fleet;
  return signalHandlers({
    registry,
    directory,
    postOffice,
    stopAfterTurn,
    wishSignals,
    async reportAfar(report, call) {
      try {
        const parent = await fleet.locator.agent(call.caller, report.to, undefined);
        if (!parent || !providerOf(parent.provider).converses) return false;
        await send(report, call);
        return true;
      } catch (error) {
        if (error instanceof GenieError && PARENT_OUT_OF_REACH.includes(error.code)) return false;
        throw error;
      }
    },
  });
}
