import type { ComponentChildren, VNode } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { plural } from '../../../protocol/text';
import { dotted } from '../../wording/line';
import type { Draft } from '../contracts';
import { pickFiles, usePasteAndDrop } from './attaching';
import { Chips } from './chips';
import { Failure, Icon, IconButton, State } from './controls';
import { useAttempt } from './hooks';
import { keepDrafts } from './host';
import { MessageBox } from './message-box';
import { Hindrance, UnsentDrafts } from './mount';
import { Outbox } from './outbox';

interface ComposerProps {
  label: string;
  /** With `now`, the message interrupts its reader. */
  send: (draft: Draft, now: boolean) => Promise<unknown>;
  takesFocus?: boolean;
  /** Its panel answers `AttachmentsContract`. */
  takesFiles?: boolean;
  /** Given while its reader is in a turn. */
  interrupt?: () => Promise<unknown>;
  /** Escape has another use on the page just now, so it does not interrupt. */
  isEscapeTaken?: boolean;
  /** Shown under the box. */
  children?: ComponentChildren;
}

/** Text and files stay, across errors, reloads and closing the tab, until the controller has stored them. */
export function Composer(props: ComposerProps): VNode {
  const { label, send, takesFocus, takesFiles, interrupt, isEscapeTaken, children } = props;
  const hindrance = useContext(Hindrance);
  const outbox = useOutbox(
    hindrance === null ? send : () => Promise.reject(new Error(`Not sent. ${hindrance}`)),
  );
  const isDraggedOver = usePasteAndDrop(takesFiles ? outbox : null);
  const stopping = useAttempt();
  const root = useRef<HTMLDivElement>(null);
  const { text, files, error, sending } = outbox;
  const canSend = hindrance === null && !outbox.isEmpty;
  const stop = interrupt && hindrance === null ? () => stopping.start(interrupt) : undefined;
  const progress = stopping.isBusy
    ? 'Stopping…'
    : sending.length > 0
      ? `Sending ${plural(sending.length, 'message')}…`
      : outbox.isAttaching && 'Attaching…';
  /** These buttons go or are disabled once they are pressed, and the keyboard would be lost with them. */
  const thenType = (action: () => void) => (): void => {
    action();
    root.current?.querySelector('textarea')?.focus();
  };

  return (
    <div class="composer" ref={root}>
      <Failure error={error ?? (interrupt ? stopping.error : null)} />
      <Chips files={files} onRemove={(file) => thenType(() => outbox.detach(file))()} />
      <MessageBox
        label={label}
        placeholder={hindrance ?? label}
        text={text}
        takesFocus={takesFocus}
        onChange={(typed) => outbox.type(typed)}
        onEnter={({ altKey }) => outbox.submit(altKey)}
        onEscape={isEscapeTaken ? undefined : stop}
      >
        {stop && canSend && (
          <TurnButton
            icon="zap"
            label="Send Now"
            keys="Alt+Enter"
            does="Interrupt, and send"
            onClick={thenType(() => outbox.submit(true))}
          />
        )}
        {stop && (
          <TurnButton
            icon="stop-circle"
            label="Stop"
            keys="Escape"
            does="End this turn"
            onClick={thenType(stop)}
          />
        )}
        {takesFiles && (
          <IconButton
            icon="attach"
            label="Attach Files"
            onClick={thenType(() => outbox.attach(pickFiles()))}
          />
        )}
        <IconButton icon="send" label="Send" disabled={!canSend} onClick={thenType(() => outbox.submit())} />
      </MessageBox>
      <div class="composer-status muted">
        <span role="status">
          {progress ? <State look={{ icon: 'loading~spin', words: progress }} /> : children}
        </span>
        <span class="composer-hint">
          {dotted('Enter sends', stop ? 'Alt+Enter sends now · Esc stops' : 'Shift+Enter adds a line')}
        </span>
      </div>
      {isDraggedOver && (
        <div class="drop-zone">
          <Icon icon="attach" /> Drop to attach
        </div>
      )}
    </div>
  );
}

function useOutbox(send: ComposerProps['send']): Outbox {
  const unsent = useContext(UnsentDrafts);
  const latestSend = useRef(send);
  latestSend.current = send;
  const [, setChanges] = useState(0);
  const [outbox] = useState(
    () =>
      new Outbox(
        unsent,
        (draft, now) => latestSend.current(draft, now),
        (drafts) => {
          keepDrafts(drafts);
          setChanges((changes) => changes + 1);
        },
      ),
  );
  return outbox;
}

type TurnButtonProps = Record<'icon' | 'label' | 'keys' | 'does', string> & { onClick: () => void };

function TurnButton({ icon, label, keys, does, onClick }: TurnButtonProps): VNode {
  return (
    <button
      type="button"
      class="icon-button worded"
      title={`${does} (${keys})`}
      aria-keyshortcuts={keys}
      onClick={onClick}
    >
      <Icon icon={icon} />
      {label}
    </button>
  );
}
