import { GenieError } from '../../../protocol/errors';
import type { HandlersOf } from '../../system/rpc/handlers';
import { Adopter, type AdopterDependencies } from './adopter';

export function forkHandlers(deps: AdopterDependencies): HandlersOf<'forks' | 'adoptions'> {
  const adopter = new Adopter(deps);
  return {
    'forks/create'() {
      throw new GenieError('unsupported', 'This build can not fork.');
    },
    'adoptions/list': (params, call) => adopter.list(params, call),
    'adoptions/create': (params, call) => adopter.adopt(params, call),
  };
}
