import { GenieError } from '../../../protocol/errors';
import { USER } from '../../../protocol/messages';
import type { MethodName } from '../../../protocol/methods';
import type { AgentRegistry } from '../../state/agents/registry';
import { sameName } from '../../support/names';
import { runHandler, type Call, type ServiceHandlers } from '../../system/rpc/handlers';
import { isPlanner, type Planner, type Planners } from './planners';

const OPEN: MethodName[] = ['wishes/check', 'wishes/list'];

interface Words {
  requestId?: string;
  to?: string;
  text?: string;
  reason?: string;
}

/** The same handlers, but a planner can only check wishes and write to the person. Another agent might do what it asks. */
export function confiningPlanners(
  { registry, planners }: { registry: AgentRegistry; planners: Planners },
  handlers: ServiceHandlers,
): ServiceHandlers {
  async function forPlanner(
    agent: Planner,
    name: keyof ServiceHandlers,
    params: Words,
    call: Call,
  ): Promise<unknown> {
    if (OPEN.includes(name)) return runHandler(handlers, name, params, call);
    if (name === 'signals/done') return { message: 'End your turn now. Genie then checks your wish.' };
    const isToPerson =
      name === 'signals/blocked' || (name === 'messages/send' && sameName(params.to ?? USER, USER));
    if (!isToPerson) {
      throw new GenieError(
        'forbidden',
        'A planner may only check its wish, and write to "user". Put what should be done into the wish.',
      );
    }
    // Words alone: a file that is attached could be any.
    const { requestId, text, reason } = params;
    const result = await runHandler(handlers, name, { requestId, text, reason, to: USER }, call);
    await planners.noteQuestion(agent, text ?? reason ?? '');
    return result;
  }

  const confined = (Object.keys(handlers) as (keyof ServiceHandlers)[]).map((name) => [
    name,
    (params: Words, call: Call): unknown => {
      const agent = registry.get(call.caller.session);
      return isPlanner(agent)
        ? forPlanner(agent, name, params, call)
        : runHandler(handlers, name, params, call);
    },
  ]);
  return Object.fromEntries(confined) as ServiceHandlers;
}
