import type { VNode } from 'preact';
import type { ChatLine } from '../../../protocol/chat';
import { USER } from '../../../protocol/messages';
import { Composer } from '../shared/composer';
import { formatTime } from '../shared/time';
import { MessageText } from '../shared/written';
import { ask } from './ask';

export function Chat({ lines, audience }: { lines: ChatLine[]; audience: string }): VNode {
  return (
    <section class="box chat" aria-label="Chat">
      <h2>Chat</h2>
      <div class="chat-lines" role="log" aria-label="Messages" tabIndex={0}>
        <div>
          {lines.length === 0 && <p class="muted">No chat yet.</p>}
          {lines.map(({ id, from, body, createdAt }) => (
            <div class="chat-line" key={id}>
              <strong>{from === USER ? 'You' : from}</strong>{' '}
              <span class="muted">{formatTime(createdAt)}</span>
              <MessageText from={from} text={body} />
            </div>
          ))}
        </div>
      </div>
      <p class="audience muted" title={audience}>
        {audience}
      </p>
      <Composer label="Message the team" send={(draft) => ask('send', draft)} />
    </section>
  );
}
