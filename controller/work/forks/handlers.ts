import type { HandlersOf } from '../../system/rpc/handlers';
import { Adopter, type AdopterDependencies } from './adopter';
import type { Forker } from './forker';

export function forkHandlers(
  deps: AdopterDependencies & { forker: Forker },
): HandlersOf<'forks' | 'adoptions'> {
  const adopter = new Adopter(deps);
  return {
    'forks/create': (params, call) => deps.forker.fork(params, call),
    'adoptions/list': (params, call) => adopter.list(params, call),
    'adoptions/create': (params, call) => adopter.adopt(params, call),
  };
}
