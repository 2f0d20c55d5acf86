import { asFields } from '../log-format';
import type { Checkpoint } from '../signals';

/** Codex has logged the last response when PreModelRequest fires. It waits for that hook, but ignores its answer. */
export function checkpointOf(payload: unknown): Checkpoint | null {
  return asFields(payload).hook_event_name === 'PreModelRequest' ? { afterCall: null, halt: null } : null;
}
