import { z } from 'zod';
import type { AgentView } from '../agents';
import { ENTRY_ROLES, type Bookmark, type Entry, type Stretch, type Summary } from '../transcripts';
import { agentTarget, returning, type Warnings } from './define';

const count = z.int().positive();
const offset = z.int().nonnegative();

/** An agent, or a log file of any provider. */
const source = {
  agent: agentTarget.agent.optional(),
  team: agentTarget.team,
  logFile: z.string().min(1).optional(),
};

const textFilter = {
  /** Text in any letter case. */
  search: z.string().min(1).optional(),
  /** A JavaScript regular expression. */
  grep: z.string().min(1).max(10_000).optional(),
};
const filter = {
  ...textFilter,
  role: z.enum(ENTRY_ROLES).optional(),
  /** An ISO date or time, or a span back from now such as `2h`. */
  after: z.string().optional(),
};

/** Counted from 1, both ends included. `last` applies after the range and the filter. */
const range = { from: count.optional(), to: count.optional(), last: count.optional() };

const stretch = z.object({
  start: z.object({ log: z.string(), offset, skip: offset.optional() }),
  end: z.object({ log: z.string(), offset, keep: offset.optional() }),
});

export interface Selection extends Warnings {
  agent: AgentView | null;
  /** False for a shell. */
  hasTranscript: boolean;
  /** Null where there is no log. */
  stretch: Stretch | null;
  /** How many entries it holds; known only with `last`. */
  count: number | null;
  /** Known only with `from` or `to`. */
  range: { from: number; to: number; total: number } | null;
  bookmark: Bookmark | null;
}

export interface Page {
  entries: Entry[];
  /** With `raw`, in place of entries. */
  lines: string[];
  unreadable: number;
  /** What is left to ask for. */
  rest: Stretch | null;
}

export interface Growth extends Warnings {
  /** Null once the agent has been killed and nothing is left. */
  stretch: Stretch | null;
  bookmark: Bookmark | null;
}

export interface EntryRange {
  /** The number of `entries[0]`, counted from 1. */
  from: number;
  entries: Entry[];
  total: number;
}

export interface Matches {
  numbers: number[];
  total: number;
  /** How many matches come before these. */
  skipped: number;
  /** Where the hit's entry is in `numbers`. Null without a hit, or if the logs no longer have it. */
  hitIndex: number | null;
}

export const transcriptMethods = {
  'transcripts/select': returning<Selection>()(
    'Find a stretch of a conversation. Without `from` or `to`, the log is read from its end, only as far as needed.',
    { ...source, ...filter, ...range, exchanges: count.optional() },
    { routedBy: 'agent' },
  ),
  'transcripts/page': returning<Page>()(
    'Read the first page of a stretch or, with `reverse`, the last.',
    {
      ...source,
      ...filter,
      stretch,
      reverse: z.boolean().optional(),
      /** The log's own lines: all, or those that hold an entry which passes the filter. */
      raw: z.enum(['all', 'matching']).optional(),
    },
    { routedBy: 'agent' },
  ),
  'transcripts/wait': returning<Growth>()(
    'Wait until a conversation has grown past a bookmark.',
    {
      ...agentTarget,
      bookmark: z.object({ log: z.string(), offset, mark: z.string() }).nullable(),
    },
    { routedBy: 'agent' },
  ),
  'transcripts/range': returning<EntryRange>()(
    'Read entries by number; without `from`, the last ones. Very large entries may make it return fewer.',
    { ...source, from: count.optional(), count: offset.max(5000) },
    { agentVerb: 'read', tool: 'read', routedBy: 'agent' },
  ),
  'transcripts/find': returning<Matches>()(
    'Number the entries that hold a text, in any letter case: the last 5000 of `total`, or 5000 that include the entry of a search hit.',
    {
      ...source,
      search: z.string().min(1),
      hit: z.object({ passage: z.string(), timestamp: z.string().nullable() }).optional(),
    },
    { routedBy: 'agent' },
  ),
  'transcripts/summary': returning<Summary & Warnings>()('Sum up a conversation, without a model.', source, {
    agentVerb: 'history',
    tool: 'history',
    routedBy: 'agent',
  }),
  'transcripts/pane': returning<{ agent: AgentView; lines: string[] }>()(
    "Read chosen lines of an agent's pane. With no choice, those on the screen.",
    { ...agentTarget, ...textFilter, ...range, all: z.boolean().optional() },
    { routedBy: 'agent' },
  ),
};
