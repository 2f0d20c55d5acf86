import { Option } from 'commander';
import { GenieError } from '../../protocol/errors';
import { ENTRY_ROLES, shellHasNoTranscript, type EntryRole } from '../../protocol/transcripts';
import { choiceOption, positiveInteger } from '../arguments';
import { command, TEAM_FIRST, type Family } from '../command';
import type { Session } from '../session';
import { printStretch, type Listing, type Style } from '../transcripts/listing';
import { summaryLines } from '../transcripts/summary-lines';

interface Flags {
  full?: boolean;
  since?: number;
  last?: number;
  type?: EntryRole;
  after?: string;
  raw?: boolean;
  ndjson?: boolean;
  logFile?: string;
  team?: string;
}

export const register: Family = (program, session) => {
  command(
    program,
    'history [agent]',
    'sum up what an agent did; any flag that chooses entries lists them instead',
    'history engineer',
    'history engineer --since 2 --type tool_call',
    'history --log-file session.jsonl --ndjson',
  )
    .option('--full', 'list entries without shortening them')
    .option('--since <exchanges>', 'only from that many prompts ago', positiveInteger)
    .option('--last <entries>', 'only the last entries', positiveInteger)
    .addOption(choiceOption('--type <role>', 'only entries of this kind', ENTRY_ROLES))
    .option('--after <time>', 'only later entries: an ISO date or time, or a span such as 2h')
    .option('--ndjson', 'print an entry a line, as JSON')
    .addOption(new Option('--raw', "print the provider's own lines").conflicts('ndjson'))
    .option('--log-file <path>', 'read this transcript file in place of an agent')
    .option(...TEAM_FIRST)
    .action((agent: string | undefined, flags: Flags) => history(session, agent, flags));
};

async function history(session: Session, agent: string | undefined, flags: Flags): Promise<void> {
  const { request, out } = session;
  const { since: exchanges, last, type: role, after, logFile, team } = flags;
  if ((agent ?? logFile) === undefined) {
    throw new GenieError(
      'usage',
      "Name an agent, or a log with --log-file <path>. 'genie ls --all' lists the agents.",
    );
  }
  const isChosen = (exchanges ?? last ?? role ?? after) !== undefined;

  if (!isChosen && !flags.full && !flags.raw && !flags.ndjson) {
    const { warnings, ...summary } = await request('transcripts/summary', { agent, team, logFile });
    for (const warning of warnings) out.warn(warning);
    out.result({ ok: true, ...summary }, () => summaryLines(summary));
    return;
  }

  const choice = { agent, team, logFile, role, after };
  const selection = await request('transcripts/select', { ...choice, exchanges, last });
  for (const warning of selection.warnings) out.warn(warning);
  if (!selection.hasTranscript) throw shellHasNoTranscript(selection.agent?.name ?? '');
  const style = styleOf(flags, out.json);
  const query: Listing['query'] = { ...choice, agent: selection.agent?.id };
  if (flags.raw) query.raw = isChosen ? 'matching' : 'all';
  const count = await printStretch(session, selection.stretch, {
    query,
    style,
    head: { agent: selection.agent },
  });
  if (count === 0 && (style === 'brief' || style === 'full'))
    out.note(isChosen ? 'No entries match.' : 'No entries yet.');
}

function styleOf({ raw, ndjson, full }: Flags, isJson: boolean): Style {
  if (raw) return 'raw';
  if (ndjson) return 'ndjson';
  if (isJson) return 'json';
  return full ? 'full' : 'brief';
}
