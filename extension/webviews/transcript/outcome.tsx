import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ApprovalView } from '../../../protocol/approvals';
import { approvalLine, describeDecision } from '../../wording/approval';
import type { PastRequest } from '../contracts';
import { Banner } from '../shared/controls';

/** Long enough to notice that the request one was reading has gone. */
const HOLD_MS = 3000;

/**
 * The request that was shown until it was decided elsewhere, for a while after that. Call the function when
 * an answer from here has counted, so that the next request follows at once.
 */
export function useEnded(pending: ApprovalView[]): [ApprovalView | undefined, (id: string) => void] {
  const shown = useRef<ApprovalView | undefined>(undefined);
  const [releasedId, release] = useState<string>();
  const isGone = !pending.some(({ id }) => id === shown.current?.id);
  if (!shown.current || (isGone && shown.current.id === releasedId)) shown.current = pending[0];
  const ended = pending.some(({ id }) => id === shown.current?.id) ? undefined : shown.current;
  useEffect(() => {
    const timer = ended && setTimeout(() => release(ended.id), HOLD_MS);
    return () => clearTimeout(timer);
  }, [ended?.id]);
  return [ended, release];
}

interface OutcomeProps {
  approval: ApprovalView;
  decided: PastRequest[];
  folder: string;
}

export function Outcome({ approval, decided, folder }: OutcomeProps): VNode {
  const outcome = decided.find(({ id }) => id === approval.id);
  return (
    <Banner icon="info" tone="info">
      <div class="clipped mono">{approvalLine(approval, folder)}</div>
      {outcome ? describeDecision(outcome) : 'It no longer waits'}
    </Banner>
  );
}
