import { wholeInput, type FileChange, type ShownApproval } from '../protocol/approvals';
import { countOf, linesOfChange, type DiffLine } from '../protocol/file-changes';
import { onHost } from '../protocol/hosts';
import { revealed } from '../protocol/text';
import type { Line } from './output';

const STYLES: Record<DiffLine['kind'], (text: string) => Line> = {
  added: (text) => ({ text: `+${text}`, color: 'green' }),
  removed: (text) => ({ text: `-${text}`, color: 'red' }),
  same: (text) => ` ${text}`,
  gap: (text) => ({ text: `@@ ${text}`, color: 'dim' }),
};

/** A request whole, and then what it would change in each file. */
export function approvalLines({ approval, changes }: ShownApproval): Line[] {
  const { agent_name: agent, tool_name: tool, decision, decided_by: by } = approval;
  const state = decision ? `${decision} by ${by ?? ''}` : 'pending';
  return [
    { text: revealed(`${agent}${onHost(approval)} asks to use ${tool} (${state})`), color: 'bold' },
    wholeInput(approval),
    ...(changes?.files ?? []).flatMap(changeLines),
  ];
}

function changeLines(change: FileChange): Line[] {
  const lines = linesOfChange(change);
  const count = change.before === null ? null : countOf(lines);
  const head = [change.path, ...change.remarks, count].filter(Boolean).join(' · ');
  return [
    '',
    { text: revealed(head).replaceAll('\n', '\\n'), color: 'bold' },
    ...lines.map(({ kind, text }) => STYLES[kind](revealed(text))),
  ];
}
