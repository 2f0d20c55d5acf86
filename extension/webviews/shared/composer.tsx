import type { ComponentChildren, VNode } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { plural } from '../../../protocol/text';
import type { Draft } from '../contracts';
import { Failure, IconButton, State } from './controls';
import { keepDrafts } from './host';
import { MessageBox } from './message-box';
import { Hindrance, UnsentDrafts } from './mount';
import { Outbox } from './outbox';

interface ComposerProps {
  label: string;
  send: (draft: Draft) => Promise<unknown>;
  takesFocus?: boolean;
  /** Shown under the box. */
  children?: ComponentChildren;
}

/** The text stays, across errors, reloads and closing the tab, until the controller has stored it. */
export function Composer({ label, send, takesFocus, children }: ComposerProps): VNode {
  const unsent = useContext(UnsentDrafts);
  const hindrance = useContext(Hindrance);
  const latestSend = useRef(send);
  latestSend.current = hindrance === null ? send : () => Promise.reject(new Error(`Not sent. ${hindrance}`));
  const [, setChanges] = useState(0);
  const [outbox] = useState(
    () =>
      new Outbox(
        unsent,
        (draft) => latestSend.current(draft),
        (drafts) => {
          keepDrafts(drafts);
          setChanges((changes) => changes + 1);
        },
      ),
  );
  const { text, error, sending } = outbox;
  const submit = (): void => outbox.submit();

  return (
    <div class="composer">
      <Failure error={error} />
      <MessageBox
        label={label}
        placeholder={hindrance ?? label}
        text={text}
        takesFocus={takesFocus}
        onChange={(typed) => outbox.type(typed)}
        onEnter={submit}
      >
        <IconButton
          icon="send"
          label="Send"
          disabled={hindrance !== null || text.trim() === ''}
          onClick={submit}
        />
      </MessageBox>
      <div class="composer-status muted">
        <span role="status">
          {sending.length > 0 ? (
            <State look={{ icon: 'loading~spin', words: `Sending ${plural(sending.length, 'message')}…` }} />
          ) : (
            children
          )}
        </span>
        <span class="composer-hint">Enter sends · Shift+Enter adds a line</span>
      </div>
    </div>
  );
}
