import type { Entry } from './transcripts';

export interface SearchHit {
  agent: string;
  agentId: string;
  team: string | null;
  role: Entry['role'];
  timestamp: string | null;
  /** With `timestamp`, names the entry to `transcripts/find`. */
  passage: string;
  /** One line around the best match. */
  snippet: string;
  /** Where the matching words are in `snippet`, as start and end offsets. */
  matches: [number, number][];
}
