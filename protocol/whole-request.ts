import { wholeInput, type ApprovalView } from './approvals';
import { revealed } from './text';

/** Fields that do not change what a command may do. */
export const REMARKS = ['description', 'justification', 'timeout'];

/** All that a request would allow, never cut: a plain command as it is, anything else field by field. */
export function wholeRequest(approval: ApprovalView): string {
  const [[key, value] = [], ...more] = Object.entries(approval.tool_input).filter(
    ([name]) => !REMARKS.includes(name),
  );
  const isPlain = approval.kind === 'request' || (approval.tool_name === 'Bash' && key === 'command');
  return isPlain && more.length === 0 && typeof value === 'string' ? revealed(value) : wholeInput(approval);
}
