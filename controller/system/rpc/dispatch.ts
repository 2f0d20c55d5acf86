import { z } from 'zod';
import { controllerLost } from '../../../protocol/client';
import { GenieError, messageOf } from '../../../protocol/errors';
import { loginIn } from '../../../protocol/login';
import { methods, type MethodName } from '../../../protocol/methods';
import { callerSchema } from '../../../protocol/methods/define';
import { oneLine } from '../../../protocol/text';
import { VERSION } from '../../../protocol/version';
import { outageIn } from '../store/outage';
import { isDiskFull } from '../../support/disk-full';
import type { Log } from '../../support/log';
import { confinedCaller, type Peer } from './confinement';
import type { Call, Handlers } from './handlers';

/** Finds a method's handler, waiting for the controller to be ready where the method needs that. */
export type HandlerSource = (name: MethodName) => Promise<Handlers[MethodName]>;

const envelope = z.object({
  caller: callerSchema,
  login: z.record(z.string(), z.string().regex(/^[^\0]*$/)).optional(),
});

/** Checks a request against the method table and runs its handler. */
export async function dispatch(
  name: string,
  params: unknown,
  connection: Omit<Call, 'caller'>,
  handlerFor: HandlerSource,
  peer?: Peer,
): Promise<unknown> {
  if (!isMethodName(name)) {
    throw new GenieError(
      'unknown_method',
      `The controller (version ${VERSION}) has no method "${oneLine(name, 80)}". Update Genie Teams, then run 'genie controller restart'.`,
    );
  }
  const { caller: claimed, login } = checked(name, envelope, params);
  const caller = peer ? confinedCaller(peer, name, claimed) : claimed;
  const parsed = checked<unknown>(name, methods[name].params, params);
  // The table ties each name to its own params; a lookup by a name that is known only now cannot show that.
  const handler = (await handlerFor(name)) as (params: unknown, call: Call) => unknown;
  return handler(parsed, {
    ...connection,
    caller,
    login: login && !caller.session ? loginIn(login) : undefined,
  });
}

function isMethodName(name: string): name is MethodName {
  return Object.hasOwn(methods, name);
}

export function checked<Value>(method: string, schema: z.ZodType<Value>, params: unknown): Value {
  const result = schema.safeParse(params);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const param = oneLine(issue?.path.join('.') ?? '', 80) || 'params';
  // The usual cause is a shell variable that is not set.
  const isEmpty = issue?.code === 'too_small' && issue.origin === 'string' && issue.minimum === 1;
  const message = isEmpty
    ? `The value for "${param}" is empty. Give one; in a script, check the variable that holds it.`
    : `Bad value for "${param}" in ${method}. ${issue?.message ?? ''}.`;
  throw new GenieError('usage', message, { param });
}

/** What to tell the client of a handler that threw. */
export function explained(name: string, error: unknown, signal: AbortSignal, log: Log): GenieError {
  const known = error instanceof GenieError ? error : outageIn(error);
  if (known) return known;
  if (signal.aborted && error instanceof Error && error.name === 'AbortError') return controllerLost();
  log.error(`${name} failed`, error);
  if (isDiskFull(error)) {
    const cause = oneLine(messageOf(error), 300);
    return new GenieError('disk_full', `The disk is full (${cause}). Free some space, then try again.`);
  }
  return new GenieError(
    'internal',
    `${name} failed unexpectedly (${oneLine(messageOf(error), 300)}). 'genie controller logs' has the details.`,
  );
}

/** For a request that an exiting controller has not begun, which any client may therefore repeat. */
export function turnedAway(): GenieError {
  const { code, message } = controllerLost();
  return new GenieError(code, message, { notBegun: true });
}
