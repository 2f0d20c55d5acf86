import type { GenieEvent } from '../../../protocol/events';
import type { Login } from '../../../protocol/login';
import type { MethodName, ParsedParams, Result } from '../../../protocol/methods';
import type { Caller } from '../../../protocol/methods/define';

/** One request, as its handler sees it. */
export interface Call {
  caller: Caller;
  /** Only from a person on this host. It is never logged, forwarded or stored in the database. */
  login?: Login | undefined;
  /** Aborts when the client cancels the request or its connection closes. */
  signal: AbortSignal;
  /** Sends an event to this client, for as long as it is connected. */
  notify: (event: GenieEvent) => void;
}

/** The reason on a call's signal when this controller makes way for another, which the client will ask again. */
export const RESTARTING = new DOMException('The controller is restarting.', 'AbortError');

export type Handlers = {
  [Name in MethodName]: (params: ParsedParams<Name>, call: Call) => Result<Name> | Promise<Result<Name>>;
};

/** The handlers whose names start with `Family/`. */
export type HandlersOf<Family extends string> = Pick<Handlers, Extract<MethodName, `${Family}/${string}`>>;

/** All but those about the controller's own process and its database. */
export type ServiceHandlers = Omit<Handlers, `${'controller' | 'db'}/${string}`>;

/** For a method that is known only at run time, with params that were checked against its schema. */
export function runHandler(
  handlers: ServiceHandlers,
  name: keyof ServiceHandlers,
  params: object,
  call: Call,
): unknown {
  return (handlers[name] as (params: object, call: Call) => unknown)(params, call);
}

/** For what the controller does by itself, or for a caller who is gone. */
export function unattendedCall(caller: Caller): Call {
  return { caller, signal: new AbortController().signal, notify: () => undefined };
}
