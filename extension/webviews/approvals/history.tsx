import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { approvalLine, describeDecision } from '../../wording/approval';
import { whoNeeds } from '../../wording/need';
import type { PastRequest } from '../contracts';
import { Empty, Icon } from '../shared/controls';
import { formatTime } from '../shared/time';
import { ToolInput } from '../shared/tool-input';
import { ask } from './ask';

const LOOKS = {
  allow: { icon: 'pass', color: 'testing.iconPassed' },
  deny: { icon: 'circle-slash', color: 'editorError.foreground' },
  unknown: { icon: 'question', color: 'editorWarning.foreground' },
};

export function History({ history }: { history: PastRequest[] }): VNode {
  if (history.length === 0)
    return (
      <Empty icon="history" title="Nothing has been decided yet">
        Each decision is kept here, with who made it and by which rule.
      </Empty>
    );
  return (
    <ul class="history" aria-label="Decisions">
      {history.map((request) => (
        <Past key={request.id} request={request} />
      ))}
    </ul>
  );
}

function Past({ request }: { request: PastRequest }): VNode {
  const [input, setInput] = useState<Record<string, unknown> | null>(null);
  const toggle = async (): Promise<void> => setInput(input ? null : await ask('inputOf', { id: request.id }));
  return (
    <li>
      <button type="button" aria-expanded={input !== null} onClick={() => void toggle()}>
        <Icon {...LOOKS[request.decision ?? 'unknown']} />
        <span class="clipped mono">{approvalLine(request, request.folder)}</span>
        <span class="asked muted">{formatTime(request.decided_at ?? '')}</span>
        <span class={input || request.rule !== null ? 'verdict muted' : 'verdict muted clipped'}>
          {whoNeeds({ name: request.agent_name, agent: undefined, approval: request })} ·{' '}
          {describeDecision(request)}
        </span>
      </button>
      {input && <ToolInput tool={request.tool_name} input={input} folder={request.folder} />}
    </li>
  );
}
