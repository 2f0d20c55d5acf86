import { methodsWith, type MethodWith } from '../../../protocol/methods';
import type { Route } from '../../../protocol/methods/define';

export type Forwardable = MethodWith<'routedBy'>;

/**
 * All that one host may ask of another, with the parameter that says whose it is. A method without `routedBy`
 * runs only for this host's own clients: trust, settings, roles, signals and the controller itself.
 */
export const ROUTES = Object.fromEntries(methodsWith('routedBy')) as Readonly<Record<Forwardable, Route>>;

export function isForwardable(method: string): method is Forwardable {
  return Object.hasOwn(ROUTES, method);
}
