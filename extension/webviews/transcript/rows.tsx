import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { openEnvelope, USER, type MessageView } from '../../../protocol/messages';
import { visible } from '../../../protocol/text';
import type { NumberedEntry } from '../contracts';
import { Failure, Icon, LinkButton } from '../shared/controls';
import { Markdown } from '../shared/markdown';
import { formatTime } from '../shared/time';
import { AsWritten, MessageText } from '../shared/written';
import { tell } from './ask';
import { Fold, ToolRow, type ToolRowProps } from './tool-row';

/** Enough of waiting mail to know it by. */
const WAITING_LENGTH = 2000;

export const EntryRow = memo((props: ToolRowProps): VNode => {
  const { entry, result, isCurrent } = props;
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
      class={`row ${isTool ? 'tool' : entry.role}${isCurrent ? ' current' : ''}`}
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
          <Speech entry={entry} />
          {rest}
        </>
      )}
    </div>
  );
});

function Speech({ entry: { role, text, timestamp, isError } }: { entry: NumberedEntry }): VNode {
  if (isError) return <Failure error={visible(text)} />;
  if (role === 'assistant') return <Markdown text={text} />;
  const { body, from, isChat } = openEnvelope(text);
  return <Prompt from={from} isChat={isChat} remark={formatTime(timestamp)} body={body} />;
}

export function WaitingMail({
  message: { from, via, state, detail, body },
}: {
  message: MessageView;
}): VNode {
  const remark = state === 'sent' ? 'Sent, and not confirmed yet' : `Queued. ${detail ?? ''}`;
  return (
    <div class="waiting">
      <Prompt from={from} isChat={via !== undefined} remark={remark} body={body.slice(0, WAITING_LENGTH)} />
    </div>
  );
}

/** `from` is null for what was typed in the pane, or given at the start. */
function Prompt({
  from,
  isChat,
  remark,
  body,
}: {
  from: string | null;
  isChat: boolean;
  remark: string;
  body: string;
}): VNode {
  const isFromAgent = from !== null && from !== USER;
  return (
    <div class="prompt">
      <div class="prompt-head">
        <Icon icon={isFromAgent ? 'mail' : 'account'} />
        <strong>{from === USER ? 'You' : visible(from ?? 'Prompt')}</strong>
        {isChat && <span class="muted">to the team</span>}
        <span class="muted prompt-remark">{remark}</span>
      </div>
      <MessageText from={from} text={body} />
    </div>
  );
}
