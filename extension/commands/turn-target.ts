import type { CheckpointView } from '../../protocol/checkpoints';
import { GenieError } from '../../protocol/errors';

/** A command's target from a transcript: the turn of an agent that follows a checkpoint. */
export class TurnTarget {
  constructor(
    readonly agentId: string,
    readonly checkpoint: string,
  ) {}

  /** Its checkpoint, from among its agent's. */
  among(checkpoints: CheckpointView[]): CheckpointView {
    const found = checkpoints.find(({ id }) => id === this.checkpoint);
    if (found) return found;
    throw new GenieError('not_found', 'That checkpoint is no longer kept. "Genie: Rewind" lists the others.');
  }
}
