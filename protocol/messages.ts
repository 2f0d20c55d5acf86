/** The name under which a person sends and gets mail. */
export const USER = 'user';

/** The address of a team's chat. */
export const TEAM = 'team';

export type MessageState = 'queued' | 'sent' | 'delivered' | 'failed';

export interface MessageView {
  id: string;
  from: string;
  to: string;
  /** Set on a member's copy of team chat. */
  via?: typeof TEAM;
  /** Set on mail to the user that was written on another host. */
  host?: string;
  body: string;
  /** The names of the files that come with it. */
  files?: string[];
  state: MessageState;
  /** What a queued message waits for, or why one failed. */
  detail: string | null;
  createdAt: string;
}

/** A message without its body, which can be large. */
export type Receipt = Omit<MessageView, 'body'> & {
  /** For team chat: whether it starts a turn for members at rest. */
  wakes?: boolean;
  /** For team chat: the members that get a copy, and those of them that get it only once they are resumed. */
  recipients?: string[];
  stopped?: string[];
};

const ENVELOPE = /^\s*\[genie mail \w+ from ([^\]]+?)( to team)?\] /;

/** A prompt as it was written and, if it came as mail, by whom. */
export function openEnvelope(prompt: string): { body: string; from: string | null; isChat: boolean } {
  const [prefix = '', from = null, audience] = ENVELOPE.exec(prompt) ?? [];
  return { body: prompt.slice(prefix.length), from, isChat: audience !== undefined };
}
