/** The name under which a person sends and gets mail. */
export const USER = 'user';

/** The address of a team's chat. */
export const TEAM = 'team';

export type MessageState = 'queued' | 'sent' | 'delivered' | 'failed';

export interface MessageView {
  id: string;
  from: string;
  to: string;
  body: string;
  state: MessageState;
  /** What a queued message waits for, or why one failed. */
  detail: string | null;
  createdAt: string;
}

/** A message without its body, which can be large. */
export type Receipt = Omit<MessageView, 'body'>;
