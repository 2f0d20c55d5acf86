import type { ComponentChildren, VNode } from 'preact';
import { memo } from 'preact/compat';
import { openEnvelope, USER, type MessageView } from '../../../protocol/messages';
import { visible } from '../../../protocol/text';
import { splitAttachments } from '../../wording/attachments';
import type { Attachment, Turn } from '../contracts';
import { Chips } from '../shared/chips';
import { Failure, Icon, LinkButton } from '../shared/controls';
import { Markdown } from '../shared/markdown';
import { formatTime } from '../shared/time';
import { AsWritten, MessageText } from '../shared/written';
import { tell } from './ask';
import { Fold, ToolRow, type ToolRowProps } from './tool-row';
import { TurnActions, TurnChanges } from './turn';

/** Enough of waiting mail to know it by. */
const WAITING_LENGTH = 2000;

interface EntryRowProps extends ToolRowProps {
  /** The turn that it begins. */
  starts: Turn | undefined;
  /** The turn that it ends. */
  ends: Turn | undefined;
}

export const EntryRow = memo((props: EntryRowProps): VNode => {
  const { entry, result, isCurrent, ends } = props;
  const cut = [entry, result].find((part) => part?.isCut);
  const isTool = entry.role === 'tool_call' || entry.role === 'tool_result';
  const rest = cut && (
    <p>
      <LinkButton onClick={() => tell('showWhole', { number: cut.number })}>
        This is cut short. Show all of it
      </LinkButton>
    </p>
  );
  return (
    <div
      class={`row ${isTool ? 'tool' : entry.role}${isCurrent ? ' current' : ''}${entry.isRewound ? ' rewound' : ''}`}
      data-entries={`${entry.number} ${result?.number ?? ''}`}
    >
      {isTool ? (
        <ToolRow {...props}>{rest}</ToolRow>
      ) : entry.isNotice ? (
        <Fold icon="info" subject={entry.text} isOpen={isCurrent} onUnfold={props.onUnfold}>
          <AsWritten text={entry.text} />
          {rest}
        </Fold>
      ) : (
        <>
          <Speech {...props} />
          {rest}
        </>
      )}
      {ends && <TurnChanges turn={ends} onUnfold={props.onUnfold} />}
    </div>
  );
});

function Speech({ entry, starts, isCurrent }: EntryRowProps): VNode {
  const { role, text, timestamp, isError, isRewound } = entry;
  if (isError) return <Failure error={visible(text)} />;
  if (role === 'assistant') return <Markdown text={text} />;
  const { body, from, isChat } = openEnvelope(text);
  const { words, files } = splitAttachments(body);
  // A search may have found what the chips stand for, and an agent could hide words behind one.
  const shown = from === USER && !isCurrent ? words : body;
  return (
    <Prompt
      from={from}
      isChat={isChat}
      remark={formatTime(timestamp)}
      body={shown}
      files={files}
      isRewound={isRewound}
    >
      {starts && <TurnActions turn={starts} />}
    </Prompt>
  );
}

export function WaitingMail({
  message: { from, via, state, detail, body, files },
}: {
  message: MessageView;
}): VNode {
  const remark = state === 'sent' ? 'Sent, and not confirmed yet' : `Queued. ${detail ?? ''}`;
  const text = [body.slice(0, WAITING_LENGTH), files && `Attached: ${files.join(', ')}`]
    .filter(Boolean)
    .join('\n\n');
  return (
    <div class="waiting">
      <Prompt from={from} isChat={via !== undefined} remark={remark} body={text} />
    </div>
  );
}

/** `from` is null for what was typed in the pane, or given at the start. */
function Prompt({
  from,
  isChat,
  remark,
  body,
  files = [],
  isRewound,
  children,
}: {
  from: string | null;
  isChat: boolean;
  remark: string;
  body: string;
  files?: Attachment[];
  isRewound?: boolean;
  /** Shown at the end of its head. */
  children?: ComponentChildren;
}): VNode {
  const isFromAgent = from !== null && from !== USER;
  return (
    <div class="prompt">
      <div class="prompt-head">
        <Icon icon={isFromAgent ? 'mail' : 'account'} />
        <strong>{from === USER ? 'You' : visible(from ?? 'Prompt')}</strong>
        {isChat && <span class="muted">to the team</span>}
        {isRewound && <span class="rewound-badge">Rewound</span>}
        <span class="muted prompt-remark">{remark}</span>
        {children}
      </div>
      <MessageText from={from} text={body} />
      <Chips files={files} />
    </div>
  );
}
