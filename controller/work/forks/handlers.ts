import { GenieError } from '../../../protocol/errors';
import type { HandlersOf } from '../../system/rpc/handlers';

export function forkHandlers(): HandlersOf<'forks' | 'adoptions'> {
  const refuse = (): never => {
    throw new GenieError('unsupported', 'This build can neither fork nor adopt.');
  };
  return { 'forks/create': refuse, 'adoptions/list': refuse, 'adoptions/create': refuse };
}
