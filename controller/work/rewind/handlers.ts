import { GenieError } from '../../../protocol/errors';
import type { HandlersOf } from '../../system/rpc/handlers';

export function rewindHandlers(): HandlersOf<'rewinds'> {
  const refuse = (): never => {
    throw new GenieError('unsupported', 'This build does not rewind.');
  };
  return { 'rewinds/preview': refuse, 'rewinds/run': refuse };
}
