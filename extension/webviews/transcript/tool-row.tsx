import type { ComponentChildren, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { oneLine, visible } from '../../../protocol/text';
import type { NumberedEntry } from '../contracts';
import { Icon } from '../shared/controls';
import { readInput } from '../shared/edits';
import { PathLink } from '../shared/path-link';
import { isPath } from '../../wording/paths';
import { ToolInput } from '../shared/tool-input';

const FIRST_DIFF_LINES = 14;
const SUBJECT_WIDTH = 200;
const ICONS: Record<string, string> = {
  Bash: 'terminal',
  Read: 'file',
  Grep: 'search',
  Glob: 'search',
  WebFetch: 'globe',
  WebSearch: 'globe',
  web_search: 'globe',
  Agent: 'hubot',
  AskUserQuestion: 'question',
  TodoWrite: 'checklist',
};

export interface ToolRowProps {
  entry: NumberedEntry;
  result: NumberedEntry | undefined;
  folder: string;
  /** It holds the current match of a search. */
  isCurrent: boolean;
  onUnfold: () => void;
}

export function ToolRow({
  entry,
  result: paired,
  folder,
  isCurrent,
  onUnfold,
  children,
}: ToolRowProps & { children: ComponentChildren }): VNode {
  const { toolCall: call } = entry;
  const result = call ? paired : entry;
  const isEdit = useMemo(
    () => call !== undefined && readInput(call.name, call.input).edits.length > 0,
    [call],
  );
  const input = call && (
    <ToolInput tool={call.name} input={call.input} folder={folder} firstLines={FIRST_DIFF_LINES} />
  );
  // An edit that failed, or that waits for its approval, changed nothing, so it stays folded.
  if (isEdit && result && !result.isError && !isCurrent)
    return (
      <div class="edit">
        {input}
        {children}
      </div>
    );

  const argument = argumentOf(entry);
  const exitCode = result?.toolResult?.exitCode;
  const failure = result?.isError && (exitCode ? `exit ${exitCode}` : 'failed');
  return (
    <Fold
      icon={isEdit ? 'edit' : (ICONS[call?.name ?? ''] ?? 'tools')}
      name={call ? call.name.replace(/^mcp__(.+?)__/, '$1 ') : 'Result'}
      subject={argument.replaceAll(`${folder}/`, '')}
      isOpen={isCurrent}
      onUnfold={onUnfold}
      outcome={
        failure ? (
          <span class="state">
            <Icon icon="error" color="editorError.foreground" />
            {failure}
          </span>
        ) : (
          result?.toolResult?.inBackground && 'in the background'
        )
      }
    >
      {!isEdit && isPath(argument) && (
        <p>
          <PathLink path={argument}>Open the file</PathLink>
        </p>
      )}
      {input}
      {result?.text.trim() && (
        <pre class="output" tabIndex={0}>
          {visible(result.text.trimEnd())}
        </pre>
      )}
      {children}
    </Fold>
  );
}

/** Where a call has no main argument, its text is JSON, whose first string says more than its first keys. */
function argumentOf({ text, toolCall: call }: NumberedEntry): string {
  if (!call) return text;
  const argument = text.slice(call.name.length + 2);
  return (
    (call.command === undefined && argument.startsWith('{') ? firstText(call.input) : undefined) ?? argument
  );
}

function firstText(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  return typeof value === 'object' && value !== null
    ? Object.values(value).map(firstText).find(Boolean)
    : undefined;
}

interface FoldProps {
  icon: string;
  name?: string;
  subject: string;
  outcome?: ComponentChildren;
  /** Holds it open, whatever the user chose. */
  isOpen: boolean;
  onUnfold: () => void;
  children: ComponentChildren;
}

/** One line, whose details enter the page only while it is unfolded. */
export function Fold({
  icon,
  name,
  subject,
  outcome,
  isOpen: isHeldOpen,
  onUnfold,
  children,
}: FoldProps): VNode {
  const [isUnfolded, setUnfolded] = useState(false);
  const isOpen = isUnfolded || isHeldOpen;
  const toggle = (): void => {
    if (!isUnfolded) onUnfold();
    setUnfolded(!isUnfolded);
  };
  return (
    <>
      <button type="button" class="fold muted" aria-expanded={isOpen} onClick={toggle}>
        <Icon icon={icon} />
        {name && <span class="fold-name">{oneLine(name, SUBJECT_WIDTH)}</span>}
        <span class={name ? 'clipped mono' : 'clipped'}>{oneLine(subject, SUBJECT_WIDTH)}</span>
        {outcome}
        <Icon icon={isOpen ? 'chevron-down' : 'chevron-right'} />
      </button>
      {isOpen && <div class="unfolded">{children}</div>}
    </>
  );
}
