import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { GenieError } from '../../../protocol/errors';
import type { Caller } from '../../../protocol/methods/define';
import type { Selection } from '../../../protocol/methods/transcripts';
import type { GeniePaths } from '../../../protocol/paths';
import { shellHasNoTranscript, unreadableWarning, type Entry } from '../../../protocol/transcripts';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import { viewOf } from '../../state/agents/view';
import type { Agent } from '../../entities/agent';
import { providerOf, providers } from '../../providers/providers';
import type { Handlers, HandlersOf } from '../../system/rpc/handlers';
import { readUserSettings } from '../../config/settings/reader';
import type { AgentLogs } from '../../state/agents/agent-logs';
import type { Conversation } from './conversation';
import { EntryIndex } from './entry-index';
import { Filter } from './filter';
import { growthSince } from './growth';
import { checkLogReach } from './reach';
import { isEntryOf } from './search/passages';
import { fitRange, lastEntries, lastExchanges, numbered, readPage } from './selection';
import { findLogs, openLogFile } from './sources';
import { summarise } from './summary';

/** Providers signal nothing when they write a line, and a log that is not there yet can't be watched. */
const FOLLOW_POLL_MS = 150;
const MAX_RANGE_PAGES = 4;
const MAX_MATCHES = 5000;
/** More than tmux keeps. */
const ALL_PANE_LINES = 1_000_000;

export interface TranscriptHandlerDependencies {
  registry: AgentRegistry;
  directory: Directory;
  logs: AgentLogs;
  paths: GeniePaths;
  screen: Handlers['agents/screen'];
}

interface SourceParams {
  agent?: string | undefined;
  team?: string | undefined;
  logFile?: string | undefined;
}

interface Source {
  agent: Agent | null;
  /** Null for a shell. */
  conversation: Conversation | null;
  warnings: string[];
}

export function transcriptHandlers(deps: TranscriptHandlerDependencies): HandlersOf<'transcripts'> {
  const { directory, logs } = deps;
  const index = new EntryIndex();

  async function open({ agent: reference, team, logFile }: SourceParams, caller: Caller): Promise<Source> {
    if (logFile !== undefined) {
      const formats = Object.values(providers).flatMap(({ logFormat }) => logFormat ?? []);
      const file = path.resolve(caller.cwd, logFile);
      const reader = directory.agentOf(caller);
      if (reader) checkLogReach(deps, reader, file);
      const conversation = await openLogFile(file, formats);
      return { agent: null, conversation, warnings: [] };
    }
    if (reference === undefined)
      throw new GenieError('usage', 'Name an agent, or a log with --log-file <path>.');
    const agent = await directory.find(caller, { agent: reference, team });
    const { logFormat } = providerOf(agent.provider);
    if (!logFormat) return { agent, conversation: null, warnings: [] };
    const { conversation, missing } = findLogs(logs.logsOf(agent.id), logFormat, agent.options.rewinds);
    // A log is named at once, but written only during the first turn.
    const isAwaited = (file: string): boolean => file === agent.transcript && agent.progress.turn !== 'ended';
    const warnings = missing
      .filter((file) => !isAwaited(file))
      .map((file) => `The log ${file} is missing. 'genie search' still finds what was said in it.`);
    return { agent, conversation, warnings };
  }

  async function openTranscript(
    params: SourceParams,
    caller: Caller,
  ): Promise<Source & { conversation: Conversation }> {
    const { conversation, ...source } = await open(params, caller);
    if (conversation) return { ...source, conversation };
    throw shellHasNoTranscript(source.agent?.name ?? '');
  }

  return {
    'transcripts/select': (params, { caller, signal }) =>
      Filter.using(params, async (filter): Promise<Selection> => {
        const { agent, conversation, warnings } = await open(params, caller);
        const found = { agent: agent && viewOf(agent), hasTranscript: conversation !== null, warnings };
        if (!conversation) return { ...found, stretch: null, count: null, range: null, bookmark: null };

        const reading = { conversation, filter, signal };
        const bookmark = await conversation.end();
        if (bookmark?.isTorn && agent?.status !== 'running')
          warnings.push('The last line of the log is incomplete and was skipped.');
        let stretch = bookmark && conversation.upTo(bookmark);
        let range: Selection['range'] = null;
        if ((params.from ?? params.to) !== undefined) {
          const numbering = await index.number(conversation, signal);
          range = fitRange(params, numbering.total, 'entries');
          stretch = await numbering.stretchOf(range.from, range.to);
        }
        if (stretch && params.exchanges)
          ({ stretch } = await lastExchanges(reading, stretch, params.exchanges));
        const tail = stretch && params.last ? await lastEntries(reading, stretch, params.last) : null;
        return { ...found, stretch, count: null, ...tail, range, bookmark };
      }),

    async 'transcripts/page'(params, { caller, signal }) {
      const { conversation } = await openTranscript(params, caller);
      return Filter.using(params, (filter) =>
        readPage({ conversation, filter, signal }, params.stretch, params),
      );
    },

    async 'transcripts/wait'({ bookmark, ...target }, { caller, signal }) {
      const agent = await directory.find(caller, target);
      const { logFormat } = providerOf(agent.provider);
      if (!logFormat) throw shellHasNoTranscript(agent.name);
      for (;;) {
        const isOver = agent.status === 'killed';
        const growth = await growthSince(logs.logsOf(agent.id), logFormat, bookmark);
        if (growth ?? isOver) return growth ?? { stretch: null, bookmark, warnings: [] };
        await setTimeout(FOLLOW_POLL_MS, undefined, { signal });
      }
    },

    async 'transcripts/range'(params, { caller, signal }) {
      const { conversation } = await openTranscript(params, caller);
      const numbering = await index.number(conversation, signal);
      const { total } = numbering;
      const from = params.from ?? Math.max(1, total - params.count + 1);
      const to = Math.min(total, from + params.count - 1);
      let rest = from <= to ? await numbering.stretchOf(from, to) : null;
      let entries: Entry[] = [];
      await Filter.using({}, async (filter) => {
        for (let pages = 0; rest && pages < MAX_RANGE_PAGES; pages++) {
          const page = await readPage({ conversation, filter, signal }, rest, {});
          [entries, rest] = [entries.concat(page.entries), page.rest];
        }
      });
      return { from, entries, total };
    },

    async 'transcripts/find'(params, { caller, signal }) {
      const { conversation } = await openTranscript(params, caller);
      return Filter.using(params, async (filter) => {
        const numbers: number[] = [];
        let hitAt: number | null = null;
        for await (const matches of numbered({ conversation, filter, signal })) {
          for (const [number, entry] of matches) {
            if (params.hit && hitAt === null && isEntryOf(params.hit, entry)) hitAt = numbers.length;
            numbers.push(number);
          }
        }
        const skipped = Math.max(0, Math.min(numbers.length - MAX_MATCHES, hitAt ?? Infinity));
        return {
          numbers: numbers.slice(skipped, skipped + MAX_MATCHES),
          total: numbers.length,
          skipped,
          hitIndex: hitAt === null ? null : hitAt - skipped,
        };
      });
    },

    async 'transcripts/summary'(params, { caller, signal }) {
      const { agent, conversation, warnings } = await openTranscript(params, caller);
      const isLive = agent?.status === 'running';
      const { unreadable, ...summary } = await summarise(conversation, {
        prices: readUserSettings(deps.paths).settings,
        isLive,
        signal,
      });
      if (unreadable > 0) warnings.push(unreadableWarning(unreadable));
      // A bridge's log does not say which agent was behind it.
      const writers = agent
        ? [providerOf(agent.provider)]
        : Object.values(providers).filter(({ logFormat }) => logFormat === conversation.format);
      const bound = writers.some((one) => one.usageIsLowerBound) && { usageIsLowerBound: true as const };
      return { agent: agent && viewOf(agent), ...summary, ...bound, warnings };
    },

    'transcripts/pane': ({ agent: reference, team, last, ...params }, call) =>
      Filter.using(params, async (filter) => {
        const needsAll =
          params.all === true || (params.from ?? params.to ?? params.search ?? params.grep) !== undefined;
        const lines = needsAll ? ALL_PANE_LINES : last;
        const { agent, screen } = await deps.screen({ agent: reference, team, lines }, call);
        const rows = screen === '' ? [] : screen.split('\n');
        const { from, to } = fitRange(params, rows.length, 'lines');
        const matching = await filter.byText(rows.slice(from - 1, to), (row) => row);
        return { agent, lines: matching.slice(last === undefined ? 0 : -last) };
      }),
  };
}
