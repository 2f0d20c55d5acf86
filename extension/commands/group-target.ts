import { isFields } from '../../protocol/fields';
import type { GroupTarget } from '../../protocol/runs';
import { GroupNode } from '../views/nodes/wish-node';

/** The group whose row, lens or button was clicked. */
export function groupTargetOf(target: unknown): GroupTarget | undefined {
  if (target instanceof GroupNode) return target.team && { teamId: target.team.id, group: target.part.id };
  const { teamId, group } = isFields(target) ? target : {};
  return typeof teamId === 'string' && typeof group === 'string' ? { teamId, group } : undefined;
}
