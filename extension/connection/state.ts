import type { GenieError } from '../../protocol/errors';
import type { Backup } from '../../protocol/methods/data';

export type ConnectionState =
  | { kind: 'connecting' | 'connected' | 'reconnecting' }
  /** By the user's `genie controller stop`. */
  | { kind: 'stopped' }
  /** It would not start or stay up, and the editor has given up trying. */
  | { kind: 'failed'; cause: string; backup?: Backup };

/** Whether only the user, or another client, can bring the controller back. */
export function isDown({ kind }: ConnectionState): boolean {
  return kind === 'stopped' || kind === 'failed';
}

/** Whether a request failed only because the controller is away, which the views already say. */
export function isOutage({ code }: GenieError): boolean {
  return code.startsWith('controller_');
}
