import { PLANNER_TOOLS } from '../../protocol/plans';

/** A planner is spared the tools that would be refused. */
export function isOffered(tool: string): boolean {
  return !process.env.GENIE_PLANNER || PLANNER_TOOLS.includes(tool);
}
